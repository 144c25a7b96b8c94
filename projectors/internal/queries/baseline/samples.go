// Package baseline answers the query for the samples that a baseline records, or is checked against.
package baseline

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/contracts/study"
	"github.com/ebo/ebo/projectors/aggregates"
	"github.com/ebo/ebo/projectors/internal/attemptrow"
	"github.com/ebo/ebo/projectors/internal/worker"
	"github.com/ebo/ebo/streams"
)

// Serve has the service answer the query.
func Serve(s *streams.Service, p *worker.Pipeline, ag *aggregates.Aggregates) error {
	return worker.Answer(s, p, aggregates.Name, query.BaselineSamples,
		func(_ context.Context, views worker.Views, filter contracts.Filter, rows streams.Rows[*query.BaselineSample]) error {
			selected, err := ag.Select(views, filter)
			if err != nil {
				return err
			}
			verdict := func(attempt string) *study.Verdict {
				if result := aggregates.StudyResult(views, attempt); result != nil {
					return result.Verdict
				}
				return nil
			}
			return sample(aggregates.Rows(views), selected, verdict, rows.Add)
		})
}

func sample(all, selected attemptrow.Set, verdict func(attempt string) *study.Verdict, add func(*query.BaselineSample) error) error {
	runs := map[uint64][]attemptrow.Rank{}
	for row := range selected {
		if row.Run != 0 {
			runs[row.Run] = nil
		}
	}
	for row := range all {
		if ranks, wanted := runs[row.Run]; wanted {
			runs[row.Run] = append(ranks, row.Rank())
		}
	}
	for ranks := range maps.Values(runs) {
		slices.SortFunc(ranks, func(x, y attemptrow.Rank) int {
			if x.After(y) {
				return 1
			}
			return -1
		})
	}
	var measures []attemptrow.Measure
	for _, name := range attemptrow.Measures() {
		if m, _ := attemptrow.ParseMeasure(name); !m.Outcome {
			measures = append(measures, m)
		}
	}
	for row := range all {
		ranks := runs[row.Run]
		if len(ranks) == 0 || ranks[len(ranks)-1].ID != row.ID || row.State == contracts.StateRunning {
			continue
		}
		if err := add(sampleOf(row, ranks, measures, verdict(row.ID))); err != nil {
			return err
		}
	}
	return nil
}

func sampleOf(row *attemptrow.Row, ranks []attemptrow.Rank, measures []attemptrow.Measure, verdict *study.Verdict) *query.BaselineSample {
	s := &query.BaselineSample{
		Task: row.Task, TaskRevision: row.Label(attemptrow.LabelTaskRevision), Trial: row.Replica(), Setup: setup(row),
		Measures: map[string]float64{}, LowerBounds: map[string]float64{},
	}
	for _, rank := range ranks {
		s.Attempts = append(s.Attempts, rank.ID)
	}
	if completed, problem := attemptrow.Completed.Of(row); problem == "" {
		s.Completed = new(completed == 1)
	}
	if row.Qualification == contracts.Qualified || row.Qualification == contracts.QualifiedWithGaps {
		for _, m := range measures {
			value, problem := m.Of(row)
			if problem == "" {
				s.Measures[m.Short] = value
			} else if query.IsLowerBound(problem) {
				s.LowerBounds[m.Short] = value
			}
		}
	}
	if score, problem := attemptrow.Score.Of(row); problem == "" && row.Qualification != contracts.Unqualified {
		s.Measures[attemptrow.Score.Short] = score
	}
	s.SetEvidence(evidence(row, verdict))
	return s
}

func setup(row *attemptrow.Row) string {
	var pairs []string
	for _, pair := range [][2]string{
		{"study", row.Study}, {"revision", row.Label(attemptrow.LabelRevision)}, {"condition", row.Condition}, {"harness", row.Harness}, {"model", row.RunModel()},
	} {
		if pair[1] != "" {
			pairs = append(pairs, pair[0]+"="+pair[1])
		}
	}
	return strings.Join(pairs, " ")
}

// evidence returns a verifier's assertions as criteria. If there are none, or a label has overruled them, the row's verdict is
// the only criterion.
func evidence(row *attemptrow.Row, verdict *study.Verdict) (criteria []query.Criterion) {
	if row.Verified == "" || row.Qualification == contracts.Unqualified {
		return nil
	}
	passed := row.Verified == "true"
	if verdict.Verified() != nil {
		for _, a := range verdict.Assertions {
			criteria = append(criteria, query.Criterion{ID: a.ID, Passed: a.Status == study.Passed, Source: "verifier " + verdict.Digest})
		}
	}
	if accepted := query.Accepted(criteria); accepted == nil || *accepted != passed {
		return []query.Criterion{{ID: "verified", Passed: passed, Source: "the attempt's verdict"}}
	}
	return criteria
}
