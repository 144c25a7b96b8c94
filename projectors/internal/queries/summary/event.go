package summary

import (
	"context"
	"slices"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/projectors/internal/worker"
	"github.com/ebo/ebo/streams"
)

// neighbours is how many events are given on each side of an event.
const neighbours = 5

func (h Handler) answerEvent(ctx context.Context, views worker.Views, name string, rows streams.Rows[*query.EventDetail]) error {
	e, err := h.Events.FindEvent(views, name)
	if err != nil {
		return err
	}
	a := h.Events.Open(views, e.Attempt)
	whole, err := h.Events.Whole(ctx, a, e)
	if err != nil {
		return err
	}
	d := &query.EventDetail{Event: *whole}
	s, err := h.summarize(ctx, views, a, func(other *contracts.Event) { addIfRelated(d, other) })
	if err != nil {
		return err
	}
	if i := slices.IndexFunc(s.Turns, func(t query.Turn) bool { return t.Number == e.Turn }); i >= 0 {
		d.InTurn = s.Turns[i]
	}
	return rows.Add(d)
}

// addIfRelated keeps an event that is the call, the result or a neighbour of the detail's. It takes the events in order.
func addIfRelated(d *query.EventDetail, e *contracts.Event) {
	if e.ID == d.Parent {
		d.CallEvent = new(*e)
	}
	if e.Parent == d.ID && e.Kind == contracts.KindResult {
		d.ResultEvent = new(*e)
	}
	switch {
	case e.Agent != d.Agent || !isNeighbour(e.Kind):
	case e.Order < d.Order:
		d.Before = append(d.Before[max(len(d.Before)+1-neighbours, 0):], new(*e))
	case e.Order > d.Order && len(d.After) < neighbours:
		d.After = append(d.After, new(*e))
	}
}

func isNeighbour(kind contracts.Kind) bool {
	switch kind {
	case contracts.KindPrompt, contracts.KindReply, contracts.KindCall, contracts.KindResult,
		contracts.KindCompaction, contracts.KindProviderError, contracts.KindOutcome, contracts.KindProcess:
		return true
	}
	return false
}
