// Package calibration measures how far rules and judges can be trusted. It draws the
// samples that people review, and weighs their decisions. It has no view of its own.
//
// Its unit is the case: what one author made of one attempt. A rule that flagged three
// turns, or a judge that was asked three times, still gives one.
package calibration

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/projectors"
	"github.com/ebo/ebo/projectors/aggregates"
	"github.com/ebo/ebo/projectors/assertions"
	"github.com/ebo/ebo/streams"
)

// The queries.
const (
	// Draw gives a sample. It counts once a publisher has appended it as a fact.
	Draw streams.Query[DrawRequest, *contracts.Sample] = contracts.QuerySubjects + "review-sample"
	// Queue gives the sampled assertions that can still be reviewed, decided or not.
	Queue streams.Query[Scope, contracts.ReviewItem] = contracts.QuerySubjects + "review-queue"
	// Measure gives the figures of each rule, and of each rubric and evaluator.
	Measure streams.Query[Scope, *Calibration] = contracts.QuerySubjects + "calibration"
)

// Scope says which samples count. By default that is, for each author, the latest that has it.
type Scope struct {
	// Sample is the id of the only one to use, or the start of it.
	Sample string `json:"sample,omitzero"`
	// Names, if any, are the rules and rubrics to keep to.
	Names []string `json:"names,omitempty"`
}

// Serve has the service answer the queries.
func Serve(s *streams.Service, p *projectors.Pipeline, selector projectors.Selector) error {
	return errors.Join(
		Draw.Handle(s, func(ctx context.Context, request DrawRequest, rows streams.Rows[*contracts.Sample]) error {
			if request.Filter.Attempt != "" {
				return contracts.Usagef("a sample is not of one attempt")
			}
			return selector(ctx, aggregates.Name, request.Filter, func(views projectors.Views, attempts []string) error {
				sample, err := draw(census(views, attempts), request)
				if err != nil {
					return err
				}
				return rows.Add(sample)
			})
		}),
		projectors.Answer(s, p, assertions.Name, Queue, queue),
		Measure.Handle(s, func(ctx context.Context, scope Scope, rows streams.Rows[*Calibration]) error {
			return selector(ctx, aggregates.Name, contracts.Filter{}, func(views projectors.Views, attempts []string) error {
				all, err := measure(views, attempts, scope)
				if err != nil {
					return err
				}
				return rows.AddAll(slices.Values(all))
			})
		}),
	)
}

// samples returns those in scope, oldest first, and which of them counts for each author.
func (scope Scope) samples(views projectors.Views) (all []*contracts.Sample, counts map[contracts.Author]*contracts.Sample, err error) {
	counts = map[contracts.Author]*contracts.Sample{}
	for sample := range assertions.Samples(views) {
		if !strings.HasPrefix(sample.ID, strings.ToUpper(scope.Sample)) {
			continue
		}
		if scope.Sample != "" && len(all) > 0 && all[0].ID != sample.ID {
			return nil, nil, errors.New("several samples have an id that starts so; give more of it")
		}
		all = append(all, &sample)
		for _, stratum := range sample.Strata {
			if before := counts[stratum.Author]; named(scope.Names, stratum.Author) && (before == nil || before.Derived || !sample.Derived) {
				counts[stratum.Author] = &sample
			}
		}
	}
	if scope.Sample != "" && len(all) == 0 {
		return nil, nil, errors.New("no sample has that id; 'ebo review sample' draws one and prints its id")
	}
	return all, counts, nil
}

func named(names []string, by contracts.Author) bool {
	return len(names) == 0 || slices.Contains(names, by.Name())
}

// compareAuthors puts rules before rubrics.
func compareAuthors(x, y contracts.Author) int {
	return cmp.Or(strings.Compare(x.Rubric, y.Rubric), strings.Compare(x.String(), y.String()))
}

func queue(_ context.Context, views projectors.Views, scope Scope, rows streams.Rows[contracts.ReviewItem]) error {
	samples, counts, err := scope.samples(views)
	if err != nil {
		return err
	}
	for _, sample := range slices.Backward(samples) {
		for _, c := range sample.Cases {
			if counts[sample.Strata[c.Stratum].Author] != sample {
				continue
			}
			for _, id := range c.Assertions {
				// The evidence of one that is gone or stale is no longer what its author saw.
				a, _ := assertions.Find(views, id)
				if a == nil || a.Stale || assertions.Tallies(views, a.Attempt) == nil {
					continue
				}
				if err := rows.Add(contracts.ReviewItem{Assertion: a, Question: question(views, a), Sample: sample.ID, Chance: c.Chance}); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func question(views projectors.Views, a *contracts.Assertion) string {
	if a.Kind == contracts.AssertionRule {
		return currentRule(a.Author()).Definition
	}
	for j := range assertions.JudgmentsOf(views, a.Attempt) {
		if j.Author() == a.Author() {
			return j.Rubric.Text()
		}
	}
	return ""
}
