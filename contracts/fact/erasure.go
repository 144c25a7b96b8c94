package fact

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Erasure says what 'ebo log forget' does with the facts of a kind.
type Erasure[T any] struct {
	// Owners returns the ids of the attempts, or of whatever else can be forgotten, whose text a fact may hold.
	// The fact is removed with any of them.
	Owners func(key string, data T) []string
	// Without returns what the log must still say once some owners are erased, or nil. If it is not set, nothing is left.
	Without func(data T, erased func(owner string) bool) *T
	// Blobs returns the digests of the blobs that a fact needs. It is not set for a kind that has none.
	Blobs func(data T) []string
}

// Unowned is the rule for a kind that holds no text of any attempt.
func Unowned[T any]() Erasure[T] {
	return Erasure[T]{Owners: func(string, T) []string { return nil }}
}

// OwnedByKey is the rule for a kind whose key is the id of its owner.
func OwnedByKey[T any]() Erasure[T] {
	return Erasure[T]{Owners: func(key string, _ T) []string { return []string{key} }}
}

// References is what an erasure must know of one fact.
type References struct {
	Owners []string
	Blobs  []string
}

// References says whose a fact is, and which blobs it needs. Data that is not a T belongs to its key.
func (k Kind[T]) References(key string, data jsontext.Value) References {
	var value T
	if json.Unmarshal(data, &value) != nil {
		return References{Owners: []string{key}}
	}
	references := References{Owners: k.erasure.Owners(key, value)}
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
