package guarded

import "github.com/ebo/ebo/contracts/fact"

// Fact has the session's id as its key.
var Fact = fact.Declare("guard", fact.Erasure[Entry]{
	Owners: fact.OwnedByKey[Entry]().Owners,
	Blobs:  func(e Entry) []string { return e.Session.Policy.blobs() },
}, fact.Pushed, fact.NotExported)

// FactPolicy holds the policy that a person was last told of, or has accepted. Its key stands for a working tree.
var FactPolicy = fact.Declare("policy", fact.Erasure[Pin]{Owners: fact.Unowned[Pin]().Owners, Blobs: Pin.blobs}, fact.NotPushed, fact.NotExported)
