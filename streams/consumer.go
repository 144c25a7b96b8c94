package streams

import (
	"context"
	"errors"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/ebo/ebo/contracts"
)

// stallCheck is how long a consumer waits before it asks whether the silence is the
// log's end, a message that the server cannot read, or a server that has gone.
const stallCheck = 3 * time.Second

// readAhead is how many messages a consumer buffers.
const readAhead = 32

// ErrErased says that an erasure has been recorded since a consumer began, so that
// what it has read may have left the log.
var ErrErased = errors.New("an operator has erased a part of the log")

// Consumer reads the log in order, through a JetStream consumer of its own.
type Consumer struct {
	log       *Log
	name      string
	factsOnly bool
	erased    erased
	messages  jetstream.MessagesContext
	position  uint64
	pending   uint64
	pace      pace
	// The server forgets a consumer that has not asked for messages for keptFor. Only Next asks, and last did at asked.
	keptFor time.Duration
	asked   time.Time
}

// Consume reads the messages after a position: all of them, or only the facts.
func (l *Log) Consume(ctx context.Context, name string, after uint64, factsOnly bool) (c *Consumer, err error) {
	c = &Consumer{log: l, name: name, factsOnly: factsOnly, position: after, keptFor: time.Minute}
	if c.erased, err = l.erased(ctx); err != nil {
		return nil, err
	}
	return c, c.subscribe(ctx)
}

func (c *Consumer) subscribe(ctx context.Context) error {
	consumer, err := request(ctx, c.log.conn, func(ctx context.Context) (jetstream.Consumer, error) {
		config := jetstream.OrderedConsumerConfig{
			NamePrefix:    c.name + "-" + contracts.NewID(),
			DeliverPolicy: jetstream.DeliverByStartSequencePolicy, OptStartSeq: c.position + 1, InactiveThreshold: c.keptFor,
			// Its own tries would know of no context, and so hold up a node that is stopping.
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
	// A limit in bytes alone gets a channel of a million pointers, which every collection scans.
	messages, err := consumer.Messages(jetstream.PullMaxMessagesWithBytesLimit(readAhead, MaxMessage+1<<20), jetstream.WithMessagesErrOnMissingHeartbeat(false))
	if err == nil {
		c.messages, c.asked = messages, time.Now()
	}
	return explain(c.log.conn, err)
}

// Erasure is the position of the latest erasure when the consumer began. It reads nothing that was erased by then.
func (c *Consumer) Erasure() uint64 { return c.erased.last }

// Next waits for the next message. If that is lost, it returns [ErrDamaged].
func (c *Consumer) Next(ctx context.Context) (*Message, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	// A reader of facts may not come here for hours, and asking a forgotten consumer gives only silence.
	if time.Since(c.asked) > c.keptFor/2 {
		c.messages.Stop()
		if err := c.subscribe(ctx); err != nil {
			return nil, err
		}
	}
	defer func() { c.asked = time.Now() }()
	for stall := stallCheck; ; {
		wait, cancel := context.WithTimeout(ctx, stall)
		msg, err := c.messages.Next(jetstream.NextContext(wait))
		cancel()
		silent := errors.Is(err, context.DeadlineExceeded) || errors.Is(err, nats.ErrTimeout)
		switch {
		case err == nil: // before the context's end is heeded, or the message would be dropped
			if m, err := c.received(context.WithoutCancel(ctx), msg); err != nil || !c.erased.has(m.Position) {
				return m, err
			}
			continue
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case !silent && !remote(c.log.conn):
			return nil, explain(c.log.conn, err)
		}
		behind, err := c.checkStall(ctx)
		if err == nil && (behind || !silent) {
			// The consumer or the server that held it has gone, or the connection is slow.
			c.messages.Stop()
			stall, err = 2*stall, c.subscribe(ctx)
		}
		if err != nil {
			return nil, err
		}
	}
}

func (c *Consumer) received(ctx context.Context, msg jetstream.Msg) (*Message, error) {
	meta, err := msg.Metadata()
	if err != nil {
		return nil, err
	}
	m := &Message{Position: meta.Sequence.Stream, Subject: msg.Subject(), header: msg.Headers(), payload: msg.Data(), arrived: meta.Timestamp}
	if next := c.following(); !c.factsOnly && m.Position > next {
		return nil, c.missing(ctx, next, m.Position-1)
	}
	if e, ok := Fact(m, contracts.FactErasure); ok && !e.More && m.Subject == erasureSubject && e.Log == c.log.id && m.Position > c.erased.last {
		return nil, ErrErased
	}
	c.position, c.pending = m.Position, meta.NumPending
	c.pace.note(m)
	return m, nil
}

// following returns the next position that is not erased.
func (c *Consumer) following() uint64 {
	next := c.position + 1
	for c.erased.has(next) {
		next++
	}
	return next
}

// missing says why some messages are not there.
func (c *Consumer) missing(ctx context.Context, from, to uint64) error {
	switch now, err := c.log.erased(ctx); {
	case err != nil:
		return err
	case now.last > c.erased.last:
		return ErrErased
	}
	return c.log.MarkDamaged(lost(from, to))
}

// checkStall reports whether the log has a message that the consumer has not been sent.
func (c *Consumer) checkStall(ctx context.Context) (bool, error) {
	if c.factsOnly {
		m, err := c.log.next(ctx, contracts.FactSubjects+">", c.position)
		return m != nil, err
	}
	next := c.following()
	state, err := c.log.State(ctx)
	if err != nil || state.Position < next {
		return false, err
	}
	if _, err = c.log.Get(ctx, next); errors.Is(err, ErrDamaged) {
		err = c.missing(ctx, next, next)
	}
	return true, err
}

// Behind reports whether more messages were waiting when the last one was sent. They may have been erased since.
func (c *Consumer) Behind() bool { return c.pending > 0 }

// Close ends the consumer. The server forgets it a minute later.
func (c *Consumer) Close() { c.messages.Stop() }
