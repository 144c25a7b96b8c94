// Package calibration measures how far rules and judges can be trusted. It draws the
// samples that people review, and weighs their decisions. It has no view of its own.
//
// Its unit is the case: one author's result for one attempt. A rule that flagged three
// turns, or a judge that was asked three times, still gives one case.
package calibration

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/projectors/aggregates"
	"github.com/ebo/ebo/projectors/assertions"
	"github.com/ebo/ebo/projectors/internal/worker"
	"github.com/ebo/ebo/streams"
)

// Serve has the service answer the queries.
func Serve(s *streams.Service, p *worker.Pipeline, selector worker.Selector) error {
	// No answer depends on the order of the attempts, and the views are quickest to read in that of their ids.
	selectByID := func(ctx context.Context, filter contracts.Filter, read func(worker.Views, []string) error) error {
		return selector(ctx, aggregates.Name, filter, func(views worker.Views, attempts []string) error {
			slices.Sort(attempts)
			return read(views, attempts)
		})
	}
	return errors.Join(
		streams.Handle(s, query.DrawSample, func(ctx context.Context, request query.DrawRequest, rows streams.Rows[*contracts.Sample]) error {
			if request.Filter.Attempt != "" {
				return contracts.Usagef("a sample is not of one attempt")
			}
			return selectByID(ctx, request.Filter, func(views worker.Views, attempts []string) error {
				sample, err := draw(populationOf(views, attempts), request)
				if err != nil {
					return err
				}
				return rows.Add(sample)
			})
		}),
		worker.Answer(s, p, assertions.Name, query.ReviewQueue, queue),
		streams.Handle(s, query.Calibrations, func(ctx context.Context, scope query.SampleScope, rows streams.Rows[*query.Calibration]) error {
			return selectByID(ctx, contracts.Filter{}, func(views worker.Views, attempts []string) error {
				all, err := measure(views, attempts, scope)
				if err != nil {
					return err
				}
				return rows.AddAll(slices.Values(all))
			})
		}),
	)
}

// samplesIn returns the samples in scope, oldest first, and the sample that counts for each author. That is the latest, but an
// imported sample never replaces one that was drawn in this log.
func samplesIn(scope query.SampleScope, views worker.Views) (all []*contracts.Sample, counts map[contracts.Author]*contracts.Sample, err error) {
	counts = map[contracts.Author]*contracts.Sample{}
	for sample := range assertions.Samples(views) {
		if !strings.HasPrefix(sample.ID, strings.ToUpper(scope.Sample)) {
			continue
		}
		if scope.Sample != "" && len(all) > 0 && all[0].ID != sample.ID {
			return nil, nil, contracts.Usagef("several samples have an id that starts with %.40q; give more of it", scope.Sample)
		}
		all = append(all, &sample)
		for _, stratum := range sample.Strata {
			before := counts[stratum.Author]
			replaces := before == nil || before.Derived || !sample.Derived
			if replaces && isSelected(scope.Names, stratum.Author) {
				counts[stratum.Author] = &sample
			}
		}
	}
	if scope.Sample != "" && len(all) == 0 {
		return nil, nil, contracts.Missingf("no sample has the id %.40q", scope.Sample)
	}
	return all, counts, nil
}

func isSelected(names []string, author contracts.Author) bool {
	return len(names) == 0 || slices.Contains(names, author.Name())
}

// compareAuthors puts rules before rubrics.
func compareAuthors(x, y contracts.Author) int {
	return cmp.Or(strings.Compare(x.Rubric, y.Rubric), strings.Compare(x.String(), y.String()))
}

func queue(_ context.Context, views worker.Views, scope query.SampleScope, rows streams.Rows[contracts.ReviewItem]) error {
	samples, counts, err := samplesIn(scope, views)
	if err != nil {
		return err
	}
	for _, sample := range slices.Backward(samples) {
		for _, c := range sample.Cases {
			if counts[sample.Strata[c.Stratum].Author] != sample {
				continue
			}
			for _, id := range c.Assertions {
				// If an assertion is gone or stale, its evidence is no longer what its author saw.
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

func question(views worker.Views, a *contracts.Assertion) string {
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
