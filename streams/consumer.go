package streams

import (
	"context"
	"errors"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/ebo/ebo/contracts"
)

// stallTimeout is how long a consumer waits for a message before it finds out why none comes: it is at the log's end, the
// server cannot read the next message, or the server has gone.
const stallTimeout = 3 * time.Second

// readAhead is how many messages a consumer buffers.
const readAhead = 32

// ErrErased says that an erasure has been recorded since a consumer began, so messages that it has read may no longer be in the log.
var ErrErased = errors.New("an operator has erased a part of the log")

// Consumer reads the log in order, through a JetStream consumer of its own.
type Consumer struct {
	log       *Log
	name      string
	factsOnly bool
	erased    erasureIndex
	messages  jetstream.MessagesContext
	position  uint64
	pending   uint64
	imports   importDetector
	// The server deletes a consumer that has not pulled messages for inactiveThreshold. Only Next pulls, and last did so at lastPull.
	inactiveThreshold time.Duration
	lastPull          time.Time
}

// Consume reads the messages after a position: all of them, or only the facts.
func (l *Log) Consume(ctx context.Context, name string, after uint64, factsOnly bool) (c *Consumer, err error) {
	c = &Consumer{log: l, name: name, factsOnly: factsOnly, position: after, inactiveThreshold: time.Minute}
	if c.erased, err = l.readErasures(ctx); err != nil {
		return nil, err
	}
	return c, c.subscribe(ctx)
}

func (c *Consumer) subscribe(ctx context.Context) error {
	consumer, err := request(ctx, c.log.conn, func(ctx context.Context) (jetstream.Consumer, error) {
		config := jetstream.OrderedConsumerConfig{
			NamePrefix:    c.name + "-" + contracts.NewID(),
			DeliverPolicy: jetstream.DeliverByStartSequencePolicy, OptStartSeq: c.position + 1, InactiveThreshold: c.inactiveThreshold,
			// The library's own retries ignore the context, and so would delay a node that is stopping.
			MaxResetAttempts: 1,
		}
		if c.factsOnly {
			config.FilterSubjects = []string{contracts.FactSubjects + ">"}
		}
		return c.log.stream.OrderedConsumer(ctx, config)
	})
	if err != nil {
		return err
	}
	// With only a limit in bytes, the library allocates a channel of a million pointers, which each garbage collection scans.
	limit := jetstream.PullMaxMessagesWithBytesLimit(readAhead, MaxMessage+1<<20)
	messages, err := consumer.Messages(limit, jetstream.WithMessagesErrOnMissingHeartbeat(false))
	if err == nil {
		c.messages = messages
		c.lastPull = time.Now()
	}
	return explainError(c.log.conn, err)
}

// Erasure returns the position of the latest erasure at the time the consumer began. The consumer skips all that was erased by then.
func (c *Consumer) Erasure() uint64 { return c.erased.last }

// Next waits for the next message. If that is lost, it returns [ErrDamaged].
func (c *Consumer) Next(ctx context.Context) (*Message, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	// A reader of facts may not call Next for hours, and a pull from a consumer that the server has deleted gets no reply.
	if time.Since(c.lastPull) > c.inactiveThreshold/2 {
		c.messages.Stop()
		if err := c.subscribe(ctx); err != nil {
			return nil, err
		}
	}
	defer func() { c.lastPull = time.Now() }()
	for timeout := stallTimeout; ; {
		wait, cancel := context.WithTimeout(ctx, timeout)
		msg, err := c.messages.Next(jetstream.NextContext(wait))
		cancel()
		timedOut := errors.Is(err, context.DeadlineExceeded) || errors.Is(err, nats.ErrTimeout)
		switch {
		case err == nil: // This case comes before the check of the context, or the message would be dropped.
			m, err := c.accept(context.WithoutCancel(ctx), msg)
			if err != nil || !c.erased.has(m.Position) {
				return m, err
			}
			continue
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case !timedOut && !isRemote(c.log.conn):
			return nil, explainError(c.log.conn, err)
		}
		behind, err := c.checkStall(ctx)
		if err == nil && (behind || !timedOut) {
			// The consumer or the server that held it has gone, or the connection is slow.
			c.messages.Stop()
			timeout *= 2
			err = c.subscribe(ctx)
		}
		if err != nil {
			return nil, err
		}
	}
}

func (c *Consumer) accept(ctx context.Context, msg jetstream.Msg) (*Message, error) {
	meta, err := msg.Metadata()
	if err != nil {
		return nil, err
	}
	m := &Message{Position: meta.Sequence.Stream, Subject: msg.Subject(), header: msg.Headers(), payload: msg.Data(), arrived: meta.Timestamp}
	if next := c.nextPosition(); !c.factsOnly && m.Position > next {
		return nil, c.explainGap(ctx, next, m.Position-1)
	}
	e, ok := Fact(m, contracts.FactErasure)
	completesErasure := ok && !e.More && m.Subject == erasureSubject && e.Log == c.log.id
	if completesErasure && m.Position > c.erased.last {
		return nil, ErrErased
	}
	c.position = m.Position
	c.pending = meta.NumPending
	c.imports.observe(m)
	return m, nil
}

// nextPosition returns the next position that is not erased.
func (c *Consumer) nextPosition() uint64 {
	next := c.position + 1
	for c.erased.has(next) {
		next++
	}
	return next
}

// explainGap returns the error for some missing messages: they were erased after the consumer began, or the log is damaged.
func (c *Consumer) explainGap(ctx context.Context, from, to uint64) error {
	switch now, err := c.log.readErasures(ctx); {
	case err != nil:
		return err
	case now.last > c.erased.last:
		return ErrErased
	}
	return c.log.MarkDamaged(describeLoss(from, to))
}

// checkStall reports whether the log has a message that the consumer has not been sent.
func (c *Consumer) checkStall(ctx context.Context) (bool, error) {
	if c.factsOnly {
		m, err := c.log.next(ctx, contracts.FactSubjects+">", c.position)
		return m != nil, err
	}
	next := c.nextPosition()
	state, err := c.log.State(ctx)
	if err != nil || state.Position < next {
		return false, err
	}
	if _, err = c.log.Get(ctx, next); errors.Is(err, ErrDamaged) {
		err = c.explainGap(ctx, next, next)
	}
	return true, err
}

// Behind reports whether more messages were waiting when the last one was sent. They may have been erased since.
func (c *Consumer) Behind() bool { return c.pending > 0 }

// HasBacklog reports whether more messages were waiting than the consumer buffers, as during an import or a replay.
func (c *Consumer) HasBacklog() bool { return c.pending > readAhead }

// Close ends the consumer. The server deletes it a minute later.
func (c *Consumer) Close() { c.messages.Stop() }
