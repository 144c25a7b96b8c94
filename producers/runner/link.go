package runner

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/producers/internal/clock"
	"github.com/ebo/ebo/producers/internal/recording"
	"github.com/ebo/ebo/streams"
)

// link is a runner's connection to the log, which outlasts the node: a study may run for days.
type link struct {
	spool  *recording.Spool
	notice func(string)

	mu  sync.Mutex
	log *streams.Log
	// away is when the connection was found closed.
	away time.Time
}

// open returns the log, or else one failure to reach it.
func (l *link) open(ctx context.Context) (*streams.Log, error) {
	// A node that is stopped for a newer one gets this long to be replaced, before one is started.
	const handover = 2 * time.Second
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.log != nil && !l.log.Conn().IsClosed() {
		return l.log, nil
	}
	if l.log != nil && l.away.IsZero() {
		l.away = time.Now()
		l.notice("the node went away; the attempts go on, and their output waits for the next")
	}
	wait, cancel := context.WithDeadline(ctx, l.away.Add(handover))
	defer cancel()
	log, err := (*streams.Log)(nil), streams.ErrUnavailable
	if wait.Err() == nil {
		log, err = l.spool.Await(wait)
	}
	if err != nil && ctx.Err() == nil {
		log, err = l.spool.Open(ctx)
	}
	if err == nil {
		l.log, l.away = log, time.Time{}
	}
	return log, err
}

// await returns the log once it is there.
func (l *link) await(ctx context.Context) (log *streams.Log, err error) {
	err = l.do(ctx, func(open *streams.Log) error {
		log = open
		return nil
	})
	return log, err
}

// do repeats a request, which must be safe to repeat, for as long as the node is away.
func (l *link) do(ctx context.Context, request func(*streams.Log) error) error {
	// A node on its way out fails requests for a while before it closes its connections.
	const leaving, retryEvery = 5 * time.Second, 200 * time.Millisecond
	for failing := time.Duration(0); ; failing += retryEvery {
		log, err := l.open(ctx)
		if err == nil {
			err = request(log)
		}
		switch {
		case err == nil:
			return nil
		case log == nil && errors.Is(err, streams.ErrUnavailable) || log != nil && log.Conn().IsClosed():
			failing = 0
		case failing >= leaving:
			return err
		}
		if !clock.Pause(ctx, retryEvery) {
			return context.Cause(ctx)
		}
	}
}

func ask[Request, Row any](ctx context.Context, l *link, q query.Query[Request, Row], request Request) (row Row, err error) {
	err = l.do(ctx, func(log *streams.Log) (err error) {
		row, err = streams.One(ctx, log.Conn(), q, request)
		return err
	})
	return row, err
}

func (l *link) close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.log != nil {
		l.log.Conn().Close()
	}
}
