package assertions

import (
	"cmp"
	"context"
	"slices"

	"github.com/oklog/ulid/v2"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/store"
	"github.com/ebo/ebo/streams"
)

// unflaggedCase is a sampled attempt in which an author found nothing.
type unflaggedCase struct {
	Attempt, Harness string
	Author           contracts.Author
}

// apply stores facts in the order in which they were made, which after a push may differ from the log's order. Each key ends
// with the fact's position, so a redelivered fact changes nothing. Any publisher can append a fact, so invalid facts are
// ignored.
func apply(_ context.Context, b *store.Batch, m *streams.Message) error {
	at := store.Number(m.Made()) + store.Number(m.Position)
	if j, ok := streams.Fact(m, contracts.FactJudgment); ok && validJudgment(&j) {
		judgments.Set(b, j.Attempt+at, j)
		b.Touch(j.Attempt, m.Position)
	}
	if d, ok := streams.Fact(m, contracts.FactDecision); ok && validDecision(&d) {
		decisions.Set(b, d.Attempt+at, d)
		b.Touch(d.Attempt, m.Position)
	}
	if s, ok := streams.Fact(m, contracts.FactSample); ok && validSample(&s) {
		for i := range s.Strata {
			s.Strata[i].Version = cmp.Or(s.Strata[i].Version, defaultRuleVersions[s.Strata[i].Rule])
		}
		samples.Set(b, at, s)
		for _, c := range s.Cases {
			if stratum := s.Strata[c.Stratum]; stratum.Assessment == contracts.Unflagged {
				unflagged.Set(b, contracts.UnflaggedID(c.Attempt, stratum.Author), unflaggedCase{c.Attempt, c.Harness, stratum.Author})
			}
		}
	}
	return nil
}

// isID reports whether a string has the length of an id. The parts of a key must have a fixed width.
func isID(id string) bool { return len(id) == ulid.EncodedSize }

func validJudgment(j *contracts.Judgment) bool {
	if !isID(j.ID) || !isID(j.Attempt) || j.Rubric.ID == "" {
		return false
	}
	if j.Outcome == contracts.OutcomeProposed {
		return len(j.Evidence) > 0 && slices.Contains(contracts.Assessments(), j.Assessment)
	}
	return j.Outcome == contracts.OutcomeAbstained || j.Outcome == contracts.OutcomeFailed
}

func validDecision(d *contracts.Decision) bool {
	return isID(d.Attempt) && d.Reviewer != "" && slices.Contains(contracts.Decisions(), d.Decision)
}

func validSample(s *contracts.Sample) bool {
	drawn := make([]int, len(s.Strata))
	for _, c := range s.Cases {
		if !isID(c.Attempt) || c.Stratum < 0 || c.Stratum >= len(drawn) || len(c.Assertions) == 0 {
			return false
		}
		drawn[c.Stratum]++
	}
	for i, stratum := range s.Strata {
		if stratum.Drawn != drawn[i] || stratum.Drawn > stratum.Population {
			return false
		}
	}
	return isID(s.ID)
}
