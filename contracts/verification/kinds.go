package verification

import (
	"cmp"
	"fmt"

	"github.com/ebo/ebo/contracts/fact"
)

// Fact has the gate as its key, so that all runs of a working tree are one
// chain, and a retry ends one run and opens the next in a single append.
var Fact = fact.Declare("gate", fact.Erasure[Step]{Owners: runsOf, Indivisible: true, Blobs: evidenceOf}, fact.Pushed, fact.NotExported)

// runsOf returns the runs that a step belongs to. For a retry, they include the superseded run, without which the retry cannot
// open.
func runsOf(_ string, s Step) []string {
	if s.Plan != nil && s.Plan.Supersedes != "" {
		return []string{s.Run, s.Plan.Supersedes}
	}
	return []string{s.Run}
}

func evidenceOf(s Step) (blobs []fact.Blob) {
	if s.Verification == nil {
		return nil
	}
	for _, check := range s.Verification.Checks {
		for _, file := range check.Files {
			description := fmt.Sprintf("the %s of the check %s in the gate's run %s", cmp.Or(file.Path, file.Kind), check.ID, s.Run)
			blobs = append(blobs, fact.Blob{Digest: file.SHA256, Owner: s.Run, Description: description})
		}
	}
	return blobs
}
