package query

import (
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
)

// BaselineSamples gives a sample for each run of which an attempt passes the filter. The run is taken
// whole, so no filter hides a retry. One that is still running is left out.
const BaselineSamples Query[contracts.Filter, *BaselineSample] = contracts.QuerySubjects + "baseline-samples"

// BaselineSample is one run of a task.
type BaselineSample struct {
	Task         string `json:"task"`
	TaskRevision string `json:"taskRevision,omitzero"`
	Trial        string `json:"trial,omitzero"`
	// Setup names the run's study, revision, condition, harness and model.
	Setup string `json:"setup"`
	// Attempts are the run's, oldest first. All but the first are retries.
	Attempts []string `json:"attempts"`
	// Accepted says whether the artifact passed its checks, and Completed whether the agent
	// finished as its protocol asks. Either may hold without the other, or be unknown.
	Accepted  *bool `json:"accepted"`
	Completed *bool `json:"completed"`
	// Measures has those that the latest attempt has an exact value for, by their short names.
	Measures map[string]float64 `json:"measures"`
	// LowerBounds has those of which it has only a lower bound.
	LowerBounds map[string]float64 `json:"lowerBounds,omitempty"`
	// Evidence says what acceptance rests on, by criterion. It is empty if nothing checked the artifact.
	Evidence       []Criterion `json:"evidence"`
	EvidenceDigest string      `json:"evidenceDigest"`
}

// SetEvidence gives the sample its criteria, and the acceptance that follows from them.
func (s *BaselineSample) SetEvidence(criteria []Criterion) {
	slices.SortStableFunc(criteria, func(x, y Criterion) int { return strings.Compare(x.ID, y.ID) })
	s.Evidence, s.EvidenceDigest, s.Accepted = criteria, DigestOf(criteria), Accepted(criteria)
}

// LatestAttempt returns the id of the attempt whose results the sample has.
func (s *BaselineSample) LatestAttempt() string { return s.Attempts[len(s.Attempts)-1] }

// Criterion is one thing that was checked of an artifact.
type Criterion struct {
	ID     string `json:"criterion"`
	Passed bool   `json:"passed"`
	// Source is what says so, with the digest of the verifier or the file.
	Source string `json:"source"`
}

// Accepted reports whether all criteria passed. It returns nil if there are none.
func Accepted(criteria []Criterion) *bool {
	if len(criteria) == 0 {
		return nil
	}
	return new(!slices.ContainsFunc(criteria, func(c Criterion) bool { return !c.Passed }))
}
