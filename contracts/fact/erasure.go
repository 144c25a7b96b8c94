package fact

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Erasure says what 'ebo log forget' does with the facts of a kind. Whatever it says,
// a search for a text reads every fact, and takes the text out of any that holds it.
type Erasure[T any] struct {
	// Owners returns the ids of the attempts, gate runs or tasks whose text a fact may hold. It is removed with any of them.
	Owners func(key string, data T) []string
	// Without returns what the log must still say once some owners are erased, or nil. If it is not set, nothing is left.
	// It must be idempotent.
	Without func(data T, erased func(owner string) bool) *T
	// Indivisible is set if a fact cannot be changed or removed alone. Its first owner is then erased with it.
	Indivisible bool
	// Task returns the id of the study's task that the fact's owner attempted. A task is erased with its last attempt.
	Task func(data T) string
	// Blobs returns the blobs that a fact names. One is removed once all its owners are erased.
	Blobs func(data T) []Blob
}

// Blob is one use of a blob.
type Blob struct {
	Digest, Owner string
	// Description says to people what it holds.
	Description string
}

// Unowned is the rule for a kind that holds no text of any attempt.
func Unowned[T any]() Erasure[T] {
	return Erasure[T]{Owners: func(string, T) []string { return nil }}
}

// OwnedByKey is the rule for a kind whose key is the id of its owner.
func OwnedByKey[T any]() Erasure[T] {
	return Erasure[T]{Owners: func(key string, _ T) []string { return []string{key} }}
}

// References is what a kind's [Erasure] says of one fact.
type References struct {
	Owners      []string
	Indivisible bool
	Task        string
	Blobs       []Blob
}

// References returns the owners of a fact, and the blobs that it needs. Data that is not a T belongs to its key.
func (k Kind[T]) References(key string, data jsontext.Value) References {
	var value T
	if json.Unmarshal(data, &value) != nil {
		return References{Owners: []string{key}}
	}
	references := References{Owners: k.erasure.Owners(key, value), Indivisible: k.erasure.Indivisible}
	if k.erasure.Task != nil {
		references.Task = k.erasure.Task(value)
	}
	if k.erasure.Blobs != nil {
		references.Blobs = k.erasure.Blobs(value)
	}
	return references
}

// Without returns what is left of a fact once some of its owners are erased, or nil.
func (k Kind[T]) Without(data jsontext.Value, erased func(owner string) bool) (jsontext.Value, error) {
	var value T
	if k.erasure.Without == nil || json.Unmarshal(data, &value) != nil {
		return nil, nil
	}
	rest := k.erasure.Without(value, erased)
	if rest == nil {
		return nil, nil
	}
	return json.Marshal(rest, json.Deterministic(true))
}
