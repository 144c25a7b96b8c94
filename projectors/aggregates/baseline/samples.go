package baseline

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/study"
	"github.com/ebo/ebo/projectors"
	"github.com/ebo/ebo/projectors/aggregates"
	"github.com/ebo/ebo/projectors/aggregates/internal/brief"
	"github.com/ebo/ebo/projectors/aggregates/studies"
	"github.com/ebo/ebo/streams"
)

// Samples gives a sample for each run of which an attempt passes the filter. The run is taken
// whole, so no filter hides a retry. One that is still running is left out.
const Samples streams.Query[contracts.Filter, *Sample] = contracts.QuerySubjects + "baseline-samples"

// Serve has the service answer the query.
func Serve(s *streams.Service, p *projectors.Pipeline, ag *aggregates.Aggregates) error {
	return projectors.Answer(s, p, aggregates.Name, Samples, func(_ context.Context, views projectors.Views, filter contracts.Filter, rows streams.Rows[*Sample]) error {
		selected, err := ag.Select(views, filter)
		if err != nil {
			return err
		}
		verdict := func(attempt string) *study.Verdict { return studies.VerdictOf(views[aggregates.Name], attempt) }
		return sample(aggregates.Briefs(views), selected, verdict, rows.Add)
	})
}

func sample(all, selected brief.Set, verdict func(attempt string) *study.Verdict, add func(*Sample) error) error {
	runs := map[uint64][]brief.Rank{}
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
		slices.SortFunc(ranks, func(x, y brief.Rank) int {
			if x.After(y) {
				return 1
			}
			return -1
		})
	}
	var measures []brief.Measure
	for _, name := range brief.Measures() {
		if m, _ := brief.ParseMeasure(name); !m.Outcome {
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

func sampleOf(b *brief.Brief, ranks []brief.Rank, measures []brief.Measure, verdict *study.Verdict) *Sample {
	s := &Sample{Task: b.Task, TaskRevision: b.Label(brief.LabelTaskRevision), Trial: b.Replica(), Setup: setup(b), Measures: map[string]float64{}}
	s.LowerBounds = map[string]float64{}
	for _, rank := range ranks {
		s.Attempts = append(s.Attempts, rank.ID)
	}
	if completed, problem := brief.Completed.Of(b); problem == "" {
		s.Completed = new(completed == 1)
	}
	if b.Qualification == contracts.Qualified || b.Qualification == contracts.QualifiedWithGaps {
		for _, m := range measures {
			value, problem := m.Of(b)
			if problem == "" {
				s.Measures[m.Short] = value
			} else if brief.IsLowerBound(problem) {
				s.LowerBounds[m.Short] = value
			}
		}
	}
	s.setEvidence(evidence(b, verdict))
	return s
}

func setup(b *brief.Brief) string {
	var pairs []string
	for _, pair := range [][2]string{
		{"study", b.Study}, {"revision", b.Label(brief.LabelRevision)}, {"condition", b.Condition}, {"harness", b.Harness}, {"model", b.RunModel()},
	} {
		if pair[1] != "" {
			pairs = append(pairs, pair[0]+"="+pair[1])
		}
	}
	return strings.Join(pairs, " ")
}

// evidence returns a verifier's assertions, or the row's verdict as one criterion if that is all there is, or if a label has overruled them.
func evidence(b *brief.Brief, verdict *study.Verdict) (criteria []Criterion) {
	if b.Verified == "" || b.Qualification == contracts.Unqualified {
		return nil
	}
	passed := b.Verified == "true"
	if verdict.Verified() != nil {
		for _, a := range verdict.Assertions {
			criteria = append(criteria, Criterion{a.ID, a.Status == study.Passed, "verifier " + verdict.Digest})
		}
	}
	if !sameTruth(accepted(criteria), &passed) {
		return []Criterion{{"verified", passed, "the attempt's verdict"}}
	}
	return criteria
}
