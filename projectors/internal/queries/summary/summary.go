// Package summary answers the queries that explain one attempt turn by turn, and one event in its context. It has no view of its own.
package summary

import (
	"context"
	"errors"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/projectors/events"
	"github.com/ebo/ebo/projectors/internal/worker"
	"github.com/ebo/ebo/projectors/observations"
	"github.com/ebo/ebo/streams"
)

// Handler holds what the answers are read from.
type Handler struct {
	Events       *events.Events
	Observations *observations.Observations
}

// Serve has the service answer the queries.
func (h Handler) Serve(s *streams.Service, p *worker.Pipeline) error {
	return errors.Join(
		worker.AnswerFromFacts(s, p, observations.Name, query.Summary, h.answerSummary),
		worker.AnswerFromFacts(s, p, observations.Name, query.Event, h.answerEvent),
	)
}

func (h Handler) answerSummary(ctx context.Context, views worker.Views, name string, rows streams.Rows[*query.AttemptSummary]) error {
	id, err := h.Events.Find(views, name)
	if err != nil {
		return err
	}
	s, err := h.summarize(ctx, views, h.Events.Open(views, id), func(*contracts.Event) {})
	if err != nil {
		return err
	}
	return rows.Add(s)
}

// summarize reads an attempt once, and passes each of its events to visit.
func (h Handler) summarize(ctx context.Context, views worker.Views, a *events.Attempt, visit func(*contracts.Event)) (*query.AttemptSummary, error) {
	excerpt, err := h.excerpter(ctx, views, a.Row.ID)
	if err != nil {
		return nil, err
	}
	b := newBuilder(a, excerpt)
	return b.finish(h.Observations.CostByTurn(views, a, func(e *contracts.Event) {
		b.add(e)
		visit(e)
	})), nil
}

// maxExcerpt is how many bytes a summary quotes of a text.
const maxExcerpt = 300

// excerpter returns the function that gives the start of one of an attempt's texts, on one line. For an analyst it masks the text
// first, because a cut could leave half of a credential, which nothing would recognise.
func (h Handler) excerpter(ctx context.Context, views worker.Views, id string) (func(string) string, error) {
	maskerOf := h.Events.MaskFor(ctx, views, id)
	if !streams.Masked(ctx) {
		return startOf, nil
	}
	masker, err := maskerOf()
	return func(text string) string { return startOf(masker.Text(text)) }, err
}

// startOf returns a copy of the start of a text, so that the whole text need not stay in memory.
func startOf(text string) string {
	words := strings.Fields(contracts.Clip(strings.TrimSpace(text), 4*maxExcerpt))
	return strings.Clone(contracts.Clip(strings.Join(words, " "), maxExcerpt))
}
