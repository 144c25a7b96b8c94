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
	return worker.Answer(s, p, aggregates.Name, query.BaselineSamples, func(_ context.Context, views worker.Views, filter contracts.Filter, rows streams.Rows[*query.BaselineSample]) error {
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
		return sample(aggregates.Briefs(views), selected, verdict, rows.Add)
	})
}

func sample(all, selected attemptrow.Set, verdict func(attempt string) *study.Verdict, add func(*query.BaselineSample) error) error {
	runs := map[uint64][]attemptrow.Rank{}
	for b := range selected {
		if b.Run != 0 {
			runs[b.Run] = nil
		}
	}
	for b := range all {
		if ranks, wanted := runs[b.Run]; wanted {
			runs[b.Run] = append(ranks, b.Rank())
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
	for b := range all {
		ranks := runs[b.Run]
		if len(ranks) == 0 || ranks[len(ranks)-1].ID != b.ID || b.State == contracts.StateRunning {
			continue
		}
		if err := add(sampleOf(b, ranks, measures, verdict(b.ID))); err != nil {
			return err
		}
	}
	return nil
}

func sampleOf(b *attemptrow.Row, ranks []attemptrow.Rank, measures []attemptrow.Measure, verdict *study.Verdict) *query.BaselineSample {
	s := &query.BaselineSample{Task: b.Task, TaskRevision: b.Label(attemptrow.LabelTaskRevision), Trial: b.Replica(), Setup: setup(b), Measures: map[string]float64{}}
	s.LowerBounds = map[string]float64{}
	for _, rank := range ranks {
		s.Attempts = append(s.Attempts, rank.ID)
	}
	if completed, problem := attemptrow.Completed.Of(b); problem == "" {
		s.Completed = new(completed == 1)
	}
	if b.Qualification == contracts.Qualified || b.Qualification == contracts.QualifiedWithGaps {
		for _, m := range measures {
			value, problem := m.Of(b)
			if problem == "" {
				s.Measures[m.Short] = value
			} else if query.IsLowerBound(problem) {
				s.LowerBounds[m.Short] = value
			}
		}
	}
	s.SetEvidence(evidence(b, verdict))
	return s
}

func setup(b *attemptrow.Row) string {
	var pairs []string
	for _, pair := range [][2]string{
		{"study", b.Study}, {"revision", b.Label(attemptrow.LabelRevision)}, {"condition", b.Condition}, {"harness", b.Harness}, {"model", b.RunModel()},
	} {
		if pair[1] != "" {
			pairs = append(pairs, pair[0]+"="+pair[1])
		}
	}
	return strings.Join(pairs, " ")
}

// evidence returns a verifier's assertions, or the row's verdict as one criterion if that is all there is, or if a label has overruled them.
func evidence(b *attemptrow.Row, verdict *study.Verdict) (criteria []query.Criterion) {
	if b.Verified == "" || b.Qualification == contracts.Unqualified {
		return nil
	}
	passed := b.Verified == "true"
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
