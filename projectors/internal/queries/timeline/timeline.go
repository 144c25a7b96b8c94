// Package timeline answers the query for browsing one attempt: an overview of the whole, and one page of its steps. It has no
// view of its own, and an answer's size does not grow with the attempt.
package timeline

import (
	"context"
	"iter"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/projectors/events"
	"github.com/ebo/ebo/projectors/internal/worker"
	"github.com/ebo/ebo/streams"
)

// Serve has the service answer the query.
func Serve(s *streams.Service, p *worker.Pipeline, ev *events.Events) error {
	return worker.Answer(s, p, events.Name, query.Timeline,
		func(ctx context.Context, views worker.Views, request query.TimelineRequest, rows streams.Rows[*query.TimelinePage]) error {
			if request.Show != "" && !slices.Contains(query.StepFilters(), request.Show) {
				return contracts.Usagef("show is one of %v", query.StepFilters())
			}
			id, err := ev.Find(views, request.Attempt)
			if err != nil {
				return err
			}
			all := cacheEvents(func() iter.Seq[*contracts.Event] { return ev.Open(views, id).Events() }, maxCachedBytes)
			maskerOf := ev.MaskFor(ctx, views, id)
			t, wanted := outlineOf(maskForSearch(ctx, maskerOf, all, request.Text), request).selectPage()
			t.Steps = steps(all, wanted)
			return rows.Add(t)
		})
}

// steps collects the events of a page. Wanted maps each event's order to the index of its step.
func steps(all iter.Seq[*contracts.Event], wanted map[int]int) (page []query.Step) {
	if len(wanted) == 0 {
		return nil
	}
	for e := range all {
		step, ok := wanted[e.Order]
		if !ok {
			continue
		}
		if step == len(page) {
			page = append(page, nil)
		}
		page[step] = append(page[step], new(*e))
		delete(wanted, e.Order)
		if len(wanted) == 0 {
			break
		}
	}
	return page
}

// maskForSearch returns the events in which to look for a text. For an analyst it masks the events that match, so that a search
// cannot find a text that occurs only in a credential.
func maskForSearch(ctx context.Context, maskerOf events.MaskerFunc, all iter.Seq[*contracts.Event], text string) iter.Seq[*contracts.Event] {
	if text == "" || !streams.Masked(ctx) {
		return all
	}
	lower := strings.ToLower(text)
	return func(yield func(*contracts.Event) bool) {
		for e := range all {
			if containsText(e, lower) {
				masker, err := maskerOf()
				if err != nil {
					return // adding the answer's first row fails with the same error
				}
				e = events.MaskEvent(masker, e)
			}
			if !yield(e) {
				return
			}
		}
	}
}
