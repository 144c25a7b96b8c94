// Package fact declares kinds of fact. A kind ties a name to the type of its data, and says what
// an erasure and a push do with it, and whether a bundle may carry it. Each kind is declared beside its type.
package fact

import (
	"fmt"

	"github.com/go-json-experiment/json/jsontext"
)

// Name is what the log calls a kind.
type Name string

// Push says whether 'ebo log push' copies a kind to another log.
type Push int

const (
	// Pushed facts are copied.
	Pushed Push = iota + 1
	// PushedLatestHolds facts are copied too. The last fact of a key is its current state, so a push makes sure that the latest one comes last.
	PushedLatestHolds
	// NotPushed facts are about their own log, or would change every attempt of another.
	NotPushed
)

// Export says whether the import of a bundle may append a kind. It puts nothing into a bundle: an export has only
// the fields of the types in contracts/export. See "A kind of fact" in docs/extending.md.
type Export int

const (
	// Exported facts come out of a bundle as facts of this kind.
	Exported Export = iota + 1
	// NotExported facts do not. The import of a bundle refuses to append one.
	NotExported
)

// Kind is a kind of fact whose data is a T. Only [Declare] makes one.
type Kind[T any] struct {
	name    Name
	erasure Erasure[T]
	push    Push
	export  Export
}

// AnyKind is a [Kind] whatever its type, for code that treats all kinds alike.
type AnyKind interface {
	Name() Name
	Push() Push
	Export() Export
	// References returns the owners of a fact, and the blobs that it needs.
	References(key string, data jsontext.Value) References
	// Without returns what is left of a fact once some of its owners are erased, or nil.
	Without(data jsontext.Value, erased func(owner string) bool) (jsontext.Value, error)
}

var declared = map[Name]AnyKind{}

// Declare makes a kind. Call it for a package's variable. It panics if the name is taken, or a rule is missing.
func Declare[T any](name Name, erasure Erasure[T], push Push, export Export) Kind[T] {
	if declared[name] != nil {
		panic(fmt.Sprintf("the kind of fact %q is declared twice", name))
	}
	if erasure.Owners == nil || push == 0 || export == 0 {
		panic(fmt.Sprintf("the kind of fact %q does not say what erasure, push and export do with it", name))
	}
	kind := Kind[T]{name: name, erasure: erasure, push: push, export: export}
	declared[name] = kind
	return kind
}

// Lookup returns the kind with a name. One that is not declared, which any publisher
// can append, belongs to the attempt that its key names, is pushed, and is not exported.
func Lookup(name Name) AnyKind {
	if kind := declared[name]; kind != nil {
		return kind
	}
	return Kind[jsontext.Value]{name: name, erasure: OwnedByKey[jsontext.Value](), push: Pushed, export: NotExported}
}

// Name returns what the log calls the kind.
func (k Kind[T]) Name() Name { return k.name }

// Push says whether a push copies the kind.
func (k Kind[T]) Push() Push { return k.push }

// Export says whether a bundle may carry the kind.
func (k Kind[T]) Export() Export { return k.export }
