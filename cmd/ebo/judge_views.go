package main

import (
	"context"
	"iter"

	"github.com/nats-io/nats.go"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/dossier"
	"github.com/ebo/ebo/contracts/prices"
	"github.com/ebo/ebo/projectors/aggregates"
	"github.com/ebo/ebo/projectors/assertions"
	"github.com/ebo/ebo/projectors/events"
	"github.com/ebo/ebo/projectors/observations"
)

// archive reads the node's views for the judge, which cannot name them.
type archive struct{ conn *nats.Conn }

func (ar archive) Attempts(ctx context.Context, filter contracts.Filter) iter.Seq2[*contracts.Attempt, error] {
	return aggregates.Attempts.Ask(ctx, ar.conn, filter)
}

func (ar archive) Judgments(ctx context.Context, filter contracts.Filter) iter.Seq2[contracts.Judgment, error] {
	return assertions.Judgments.Ask(ctx, ar.conn, filter)
}

func (ar archive) Assertions(ctx context.Context, filter contracts.Filter) iter.Seq2[*contracts.Assertion, error] {
	return assertions.List.Ask(ctx, ar.conn, filter)
}

func (ar archive) Capabilities(ctx context.Context, attempt string) (contracts.Capabilities, error) {
	shown, err := aggregates.Show.One(ctx, ar.conn, attempt)
	return shown.Capabilities, err
}

func (ar archive) Events(ctx context.Context, attempt string) iter.Seq2[*contracts.Event, error] {
	return events.List.Ask(ctx, ar.conn, events.ListRequest{Filter: contracts.Filter{Attempt: attempt}})
}

func (ar archive) Texts(ctx context.Context, attempt string) iter.Seq2[dossier.Piece, error] {
	return attemptTexts(ctx, ar.conn, attempt)
}

func (ar archive) Prices(ctx context.Context) (*prices.Table, error) {
	return observations.Prices.One(ctx, ar.conn, struct{}{})
}
