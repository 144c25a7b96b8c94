// Package insights answers the query for insights. It groups what the observations view holds of each attempt, and reads no events.
package insights

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"strings"
	"sync"
	"unique"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/projectors/aggregates"
	"github.com/ebo/ebo/projectors/events"
	"github.com/ebo/ebo/projectors/internal/attemptrow"
	"github.com/ebo/ebo/projectors/internal/insights"
	"github.com/ebo/ebo/projectors/internal/worker"
	"github.com/ebo/ebo/projectors/observations"
	"github.com/ebo/ebo/streams"
)

// How many examples a row has in a list, and when it is asked for by its id.
const (
	listExamples = 3
	fullExamples = 10
)

// Serve has the service answer the query.
func Serve(s *streams.Service, p *worker.Pipeline, ev *events.Events, ag *aggregates.Aggregates) error {
	return worker.Answer(s, p, aggregates.Name, query.Insights,
		func(ctx context.Context, views worker.Views, request query.InsightsRequest, rows streams.Rows[*query.Insight]) error {
			selected, err := ag.Select(views, request.Filter)
			if err != nil {
				return err
			}
			found, quoted, err := answer(attemptsOf(views, selected), attemptsOf(views, aggregates.Rows(views)), request)
			if err != nil {
				return err
			}
			ev.MaskFor(ctx, views, quoted...)
			return rows.AddAll(slices.Values(found))
		})
}

// attempt is what grouping needs of an attempt's row.
type attempt struct {
	id      string
	started contracts.Time
	place   place
}

// place is the harness and the repository of an attempt. What happens in one place says little about another.
type place struct{ harness, repository string }

// attempts yields attempts in the order of their ids. It can be iterated more than once.
type attempts = iter.Seq2[attempt, insights.Summary]

// attemptsOf leaves out the attempts whose events are not in this log, since they cannot show that something did not happen.
func attemptsOf(views worker.Views, set attemptrow.Set) attempts {
	repositoryOf := attemptrow.KeyOf("repository")
	// The rows are read once, however often the attempts are.
	list := sync.OnceValue(func() (all []attempt) {
		for row := range set {
			repository, _ := repositoryOf(row)
			// A row's own strings would keep many other rows in memory.
			all = append(all, attempt{row.ID, row.Started, unique.Make(place{row.Harness, repository}).Value()})
		}
		return all
	})
	return func(yield func(attempt, insights.Summary) bool) {
		for _, one := range list() {
			summary, exists := observations.InsightsOf(views, one.id)
			if exists && !yield(one, summary) {
				return
			}
		}
	}
}

// answer returns the rows, and the attempts whose text they quote.
func answer(selected, all attempts, request query.InsightsRequest) (rows []*query.Insight, quoted []string, err error) {
	if request.Limit < 0 {
		return nil, nil, contracts.Usagef("a limit is not below zero")
	}
	if request.ID != "" {
		return answerOne(selected, all, request)
	}
	s := collect(selected, recurring(selected))
	listed := s.rank(s.worthListing())
	listed = listed[:min(cmp.Or(request.Limit, len(listed)), len(listed))]
	for _, g := range listed {
		rows = append(rows, s.describe(g, listExamples, request.Filter))
		quoted = append(quoted, g.quoted...)
	}
	slices.Sort(quoted)
	return rows, slices.Compact(quoted), nil
}

// answerOne returns the insight with an id, however seldom it happens. If it happens only outside the selection, the row says so.
func answerOne(selected, all attempts, request query.InsightsRequest) (rows []*query.Insight, quoted []string, err error) {
	prefix := strings.ToUpper(request.ID)
	matches := func(topic insights.Topic) bool { return strings.HasPrefix(idOf(topic), prefix) }
	find := func(in attempts) (*selection, []*group) {
		// An insight about money names its overlap with the others.
		s := collect(in, func(t insights.Topic) bool { return matches(t) || t.Name == "" && slices.Contains(moneyKinds, t.Kind) })
		return s, slices.DeleteFunc(slices.Clone(s.groups), func(g *group) bool { return !matches(g.topic) })
	}
	s, found := find(selected)
	named := s
	if len(found) == 0 {
		named, found = find(all)
	}
	switch {
	case len(found) == 0:
		return nil, nil, contracts.Missingf("no insight has the id %q; 'ebo insights' lists them", request.ID)
	case len(found) > 1:
		return nil, nil, contracts.Usagef("several insights have an id that starts with %q; give more of it", request.ID)
	}
	g := found[0]
	row := named.describe(g, fullExamples, request.Filter)
	if named != s {
		row = &query.Insight{
			ID: row.ID, Kind: row.Kind, Title: row.Title, Definition: row.Definition, Advice: row.Advice, Check: row.Check,
			Trend: s.absence(named.placesOf(g), request.Filter), Citations: []string{}, Examples: []query.InsightExample{},
		}
	}
	return []*query.Insight{row}, g.quoted, nil
}
