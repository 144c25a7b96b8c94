package guarded

import (
	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/fact"
)

// Fact has the session's id as its key.
var Fact = fact.Declare("guard", fact.Erasure[Entry]{
	Owners: attemptOf,
	Blobs:  func(e Entry) []fact.Blob { return e.Session.Policy.blobs() },
}, fact.Pushed, fact.NotExported)

// FactPolicy holds the policy that a person was last told of, or has accepted. Its key stands for a working tree.
var FactPolicy = fact.Declare("policy", fact.Erasure[Pin]{Owners: fact.Unowned[Pin]().Owners, Blobs: Pin.blobs}, fact.NotPushed, fact.NotExported)

// attemptOf names the attempt that the session is, where the agent is a harness.
func attemptOf(_ string, e Entry) []string {
	return []string{contracts.SessionID(e.Session.Agent.ID, e.Session.Name)}
}

// blobs returns the policy's text as a blob without an owner, because sessions share it.
func (p Pin) blobs() []fact.Blob {
	if p.Digest == "" {
		return nil
	}
	return []fact.Blob{{Digest: p.Digest, Description: "the tool policy " + p.File}}
}
