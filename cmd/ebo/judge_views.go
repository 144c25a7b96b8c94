package main

import (
	"context"
	"iter"

	"github.com/nats-io/nats.go"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/export"
	"github.com/ebo/ebo/contracts/prices"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/streams"
)

// archive reads the node's views for the judge, which cannot name them.
type archive struct{ conn *nats.Conn }

func (ar archive) Attempts(ctx context.Context, filter contracts.Filter) iter.Seq2[*contracts.Attempt, error] {
	return streams.Ask(ctx, ar.conn, query.Attempts, filter)
}

func (ar archive) Judgments(ctx context.Context, filter contracts.Filter) iter.Seq2[contracts.Judgment, error] {
	return streams.Ask(ctx, ar.conn, query.Judgments, filter)
}

func (ar archive) Assertions(ctx context.Context, filter contracts.Filter) iter.Seq2[*contracts.Assertion, error] {
	return streams.Ask(ctx, ar.conn, query.Assertions, filter)
}

func (ar archive) Capabilities(ctx context.Context, attempt string) (contracts.Capabilities, error) {
	shown, err := streams.One(ctx, ar.conn, query.Attempt, attempt)
	return shown.Capabilities, err
}

func (ar archive) Events(ctx context.Context, attempt string) iter.Seq2[*contracts.Event, error] {
	return streams.Ask(ctx, ar.conn, query.Events, query.EventsRequest{Filter: contracts.Filter{Attempt: attempt}})
}

func (ar archive) Texts(ctx context.Context, attempt string) iter.Seq2[export.Piece, error] {
	return attemptTexts(ctx, ar.conn, attempt)
}

func (ar archive) Prices(ctx context.Context) (*prices.Table, error) {
	return streams.One(ctx, ar.conn, query.Prices, struct{}{})
}
