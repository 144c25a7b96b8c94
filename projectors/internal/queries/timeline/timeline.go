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
			hits, err := search(ctx, ev, views, id, request.Text)
			if err != nil {
				return err
			}
			t, wanted := outlineOf(all, request, hits).selectPage()
			t.Steps = steps(all, wanted)
			t.Excerpts = excerptsOn(t, hits)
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

// search returns the ids of the attempt's events that hold a text, each with an excerpt if the event was cut.
// It also makes the answer mask what the attempt reveals.
func search(ctx context.Context, ev *events.Events, views worker.Views, attemptID, text string) (map[string]string, error) {
	ev.MaskFor(ctx, views, attemptID)
	if text == "" {
		return nil, nil
	}
	hits := map[string]string{}
	err := ev.Search(ctx, views, []string{attemptID}, events.Search{Text: text, Hit: func(hit *query.SearchHit) error {
		hits[hit.ID] = ""
		if hit.Truncated {
			hits[hit.ID] = hit.Excerpt
		}
		return nil
	}})
	return hits, err
}

// excerptsOn returns the excerpts for the page's events that do not keep them.
func excerptsOn(page *query.TimelinePage, hits map[string]string) map[string]string {
	excerpts := map[string]string{}
	for _, e := range slices.Concat(page.Steps...) {
		found := strings.Trim(hits[e.ID], "…")
		inChange := func(c contracts.Change) bool {
			return strings.Contains(c.Added, found) || strings.Contains(c.Removed, found)
		}
		if !strings.Contains(e.Text, found) && !strings.Contains(e.Command, found) && !slices.ContainsFunc(e.Changes, inChange) {
			excerpts[e.ID] = hits[e.ID]
		}
	}
	return excerpts
}
