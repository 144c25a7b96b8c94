package aggregates

import (
	"context"
	"errors"
	"slices"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/projectors"
	"github.com/ebo/ebo/projectors/aggregates/internal/brief"
	"github.com/ebo/ebo/streams"
)

// The view's queries.
const (
	// Attempts gives the rows that pass the filter, oldest first.
	Attempts streams.Query[contracts.Filter, *contracts.Attempt] = contracts.QuerySubjects + "attempts"
	// List gives a stretch of the rows in some order, in one page or more.
	List streams.Query[ListRequest, *Page] = contracts.QuerySubjects + "attempt-list"
	// Facets gives the values that there are to filter by.
	Facets streams.Query[struct{}, Facet] = contracts.QuerySubjects + "facets"
	// Show gives one attempt.
	Show streams.Query[string, Shown] = contracts.QuerySubjects + "show"
	// Report gives the total, and then each group.
	Report streams.Query[ReportRequest, *Group] = contracts.QuerySubjects + "report"
	// Match gives the attempts that rows of labels are about.
	Match streams.Query[contracts.MatchRequest, contracts.Match] = contracts.QuerySubjects + "match"
)

// Shown is an attempt's row, with what its sources can show.
type Shown struct {
	contracts.Attempt `json:",inline"`
	Capabilities      contracts.Capabilities `json:"capabilities"`
	// Channels lists the forms in which it was recorded.
	Channels []string                   `json:"channels"`
	Tallies  map[string]contracts.Tally `json:"tallies"`
}

// Serve has the service answer the view's queries.
func (ag *Aggregates) Serve(s *streams.Service, p *projectors.Pipeline) error {
	return errors.Join(
		projectors.Answer(s, p, Name, Attempts, func(_ context.Context, views projectors.Views, filter contracts.Filter, rows streams.Rows[*contracts.Attempt]) error {
			ids, err := ag.ordered(views, filter)
			for _, id := range ids {
				if row, _ := Row(views, id); err == nil {
					err = rows.Add(&row)
				}
			}
			return err
		}),
		projectors.Answer(s, p, Name, List, func(ctx context.Context, views projectors.Views, request ListRequest, rows streams.Rows[*Page]) error {
			return ag.list(ctx, views, request, rows.Add)
		}),
		projectors.Answer(s, p, Name, Facets, func(_ context.Context, views projectors.Views, _ struct{}, rows streams.Rows[Facet]) error {
			return rows.AddAll(slices.Values(facets(Briefs(views))))
		}),
		projectors.Answer(s, p, Name, Show, ag.show),
		projectors.Answer(s, p, Name, Report, func(_ context.Context, views projectors.Views, request ReportRequest, rows streams.Rows[*Group]) error {
			if err := ag.Resolve(views, &request.Filter); err != nil {
				return err
			}
			groups, err := Groups(views, Briefs(views), request)
			if err != nil {
				return err
			}
			return rows.AddAll(groups)
		}),
		projectors.Answer(s, p, Name, Match, func(_ context.Context, views projectors.Views, request contracts.MatchRequest, rows streams.Rows[contracts.Match]) error {
			set, err := ag.Select(views, request.Filter)
			if err != nil {
				return err
			}
			return match(set, request, rows.Add)
		}),
	)
}

func (ag *Aggregates) show(ctx context.Context, views projectors.Views, name string, rows streams.Rows[Shown]) error {
	id, err := ag.events.Find(views, name)
	if err != nil {
		return err
	}
	e, current := entries.Get(views[Name], id)
	if !current {
		return errors.New("the attempt has only just arrived; run the command again")
	}
	ag.events.MaskFor(ctx, views, id)
	a := ag.events.Open(views, id)
	shown := Shown{Attempt: e.Row, Capabilities: contracts.Capabilities{}, Channels: a.Channels(), Tallies: e.Tallies}
	for _, capability := range contracts.AllCapabilities() {
		shown.Capabilities[capability] = a.Shows.Of(capability)
	}
	return rows.Add(shown)
}

// Selector returns the function with which the other views' queries apply a filter.
// One that names only an attempt does not wait for this view.
func (ag *Aggregates) Selector(p *projectors.Pipeline) projectors.Selector {
	return func(ctx context.Context, view string, filter contracts.Filter, read func(projectors.Views, []string) error) error {
		if filter.Attempt != "" && !filter.Narrows() {
			return p.Read(ctx, view, func(views projectors.Views) error {
				if err := ag.Resolve(views, &filter); err != nil {
					return err
				}
				return read(views, []string{filter.Attempt})
			})
		}
		return p.Read(ctx, Name, func(views projectors.Views) error {
			ids, err := ag.ordered(views, filter)
			if err != nil {
				return err
			}
			return read(views, ids)
		})
	}
}

// Resolve makes a whole id of the filter's attempt.
func (ag *Aggregates) Resolve(views projectors.Views, filter *contracts.Filter) (err error) {
	if filter.Attempt != "" {
		filter.Attempt, err = ag.events.Find(views, filter.Attempt)
	}
	return err
}

// Select returns the attempts that pass the filter.
func (ag *Aggregates) Select(views projectors.Views, filter contracts.Filter) (brief.Set, error) {
	if err := ag.Resolve(views, &filter); err != nil {
		return nil, err
	}
	passes, err := brief.Compile(filter)
	return func(yield func(*brief.Brief) bool) {
		for b := range briefsFrom(views, filter.Attempt) {
			if passes(b) && !yield(b) {
				return
			}
		}
	}, err
}
