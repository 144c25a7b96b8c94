package runner

import (
	"context"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/streams"
)

// newReconnector returns the runner's connection. A study may run for days, so the runner starts a node whenever it has lost one.
func newReconnector(config Config) *streams.Reconnector {
	return streams.NewReconnector(config.Spool.Dialer, streams.ReconnectOptions{
		Handover: 2 * time.Second,
		OnLoss:   func() { config.Notice("the node went away; the attempts go on, and their output waits for the next") },
	})
}

// sharedDialer gives the recordings of all attempts the runner's own connection, and waits for it as the runner does.
func sharedDialer(node *streams.Reconnector) streams.Dialer {
	await := func(ctx context.Context) (conn *nats.Conn, err error) {
		err = node.Retry(ctx, func(log *streams.Log) error {
			conn = log.Conn()
			return nil
		})
		return conn, err
	}
	return streams.Dialer{Dial: await, Await: await}
}

// ask asks a query that has one row, and retries while the node is unavailable.
func ask[Request, Row any](ctx context.Context, node *streams.Reconnector, q query.Query[Request, Row], request Request) (row Row, err error) {
	err = node.Retry(ctx, func(log *streams.Log) (err error) {
		row, err = streams.One(ctx, log.Conn(), q, request)
		return err
	})
	return row, err
}

// askAll is like [ask], for a query that has any number of rows.
func askAll[Request, Row any](ctx context.Context, node *streams.Reconnector, q query.Query[Request, Row], request Request) (rows []Row, err error) {
	err = node.Retry(ctx, func(log *streams.Log) (err error) {
		rows, err = streams.All(ctx, log.Conn(), q, request)
		return err
	})
	return rows, err
}
