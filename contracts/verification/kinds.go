package verification

import "github.com/ebo/ebo/contracts/fact"

// Fact has the gate as its key, so that all runs of a working tree are one
// chain, and a retry ends one run and opens the next in a single append.
var Fact = fact.Declare("gate", fact.Erasure[Step]{Owners: runsOf}, fact.Pushed, fact.NotExported)

func runsOf(_ string, s Step) []string { return []string{s.Run} }
