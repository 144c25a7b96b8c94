package inspect

import (
	"slices"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
)

// Summary is an attempt's summary, of which some turns may be left out.
type Summary struct {
	query.AttemptSummary `json:",inline"`
	LeftOut              *TurnRange `json:"leftOut,omitzero"`
}

// TurnRange stands for the turns from First to Last.
type TurnRange struct {
	First int `json:"first"`
	Last  int `json:"last"`
	// Interrupted counts the turns that ended so, and Refused those with a refused call.
	Interrupted int                   `json:"interrupted"`
	Refused     int                   `json:"refused"`
	Cost        contracts.Observation `json:"estimatedCostUsd"`
}

// Limit keeps at most limit turns, unless that is zero. It leaves out the middle ones, since the first say what an attempt was for
// and the last how it ended.
func (s *Summary) Limit(limit int) {
	if limit <= 0 || len(s.Turns) <= limit {
		return
	}
	from, to := (limit+1)/2, len(s.Turns)-limit/2
	r := &TurnRange{First: s.Turns[from].Number, Last: s.Turns[to-1].Number}
	for _, t := range s.Turns[from:to] {
		if t.Cost.Value == nil {
			t.Cost = contracts.Unknown(t.Cost.Reason)
		}
		r.Cost = r.Cost.Plus(t.Cost, false)
		if t.Ending == string(contracts.StateInterrupted) {
			r.Interrupted++
		}
		if len(t.Refusals) > 0 {
			r.Refused++
		}
	}
	s.Turns, s.LeftOut = slices.Delete(s.Turns, from, to), r
}

// Adverse returns the adverse findings that have been neither withdrawn nor rejected.
func Adverse(all []*contracts.Assertion) []*contracts.Assertion {
	return slices.DeleteFunc(slices.Clone(all), func(a *contracts.Assertion) bool {
		return a.Assessment != contracts.Adverse || a.Withdrawn() || a.Review == contracts.ReviewRejected
	})
}
