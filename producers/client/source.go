package client

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/ebo/ebo/contracts"
)

const (
	// joinUpTo is the size up to which waiting records share a message, and so a sync.
	joinUpTo = 512 << 10
	// maxWaiting is how many messages may wait before Add does.
	maxWaiting = 32
	// headerRoom is what a message needs besides its records.
	headerRoom = 256
	// A message is sent again if it has no answer after ackWait, for up to patience.
	// That must stay below the hour for which the log remembers a message's id.
	ackWait  = 2 * time.Second
	patience = 10 * time.Minute
)

// Source is one stream of native records, such as the output of one run. It stores
// them once each, in the order in which they were added, and is safe for concurrent use.
type Source struct {
	client  *Client
	subject string

	mu    sync.Mutex
	queue []*message
	pace  pace
	// failure ends the source, since later records would hide the hole.
	failure error
}

type message struct {
	records []byte
	// left is set once it takes no more records.
	left bool
	// due ends its wait for more.
	due *time.Timer
	// settled is closed once it is stored, or never will be.
	settled chan struct{}
}

// Source names a source. The harness is one that 'ebo harnesses' lists, and the origin
// and the name are the caller's own. A name that was used before goes on where it ended.
func (c *Client) Source(harness, origin, name string) (*Source, error) {
	subject := contracts.NativeSubject(harness, origin, name)
	// Replacing the characters could give two sources one name.
	if tokens := []string{harness, origin, name}; subject != contracts.NativeSubjects+strings.Join(tokens, ".") {
		return nil, fmt.Errorf("each of %q must be printable ASCII without spaces, dots, * or >", tokens)
	}
	return &Source{client: c, subject: subject}, nil
}

// Add queues one or more whole lines of JSON, of which the last may lack its newline.
// They are sent at once, or, from a busy source, with all that is added within 40 ms,
// or within up to 400 ms while the log is short of syncs.
// Add waits only while the queue is full, and keeps no reference to records.
func (s *Source) Add(ctx context.Context, records []byte) error {
	if limit := int(s.client.conn.MaxPayload()) - headerRoom; len(records) > limit {
		return fmt.Errorf("%d bytes are more than the %d that a message holds; 'ebo import' reads larger records from a file", len(records), limit)
	}
	for {
		oldest, err := s.enqueue(records)
		if oldest == nil {
			return err
		}
		if err := oldest.wait(ctx); err != nil {
			return err
		}
	}
}

// enqueue takes the records, or else returns the message to wait for.
func (s *Source) enqueue(records []byte) (*message, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	n := len(s.queue)
	switch {
	case s.failure != nil || len(records) == 0:
		return nil, s.failure
	case n > 0 && !s.queue[n-1].left && len(s.queue[n-1].records)+len(records) < joinUpTo:
	case n > maxWaiting:
		return s.queue[0], nil
	default:
		s.hurry()
		s.queue = append(s.queue, &message{due: time.NewTimer(time.Until(s.pace.next())), settled: make(chan struct{})})
	}
	last := s.queue[len(s.queue)-1]
	if last.records = append(last.records, records...); !bytes.HasSuffix(records, []byte("\n")) {
		last.records = append(last.records, '\n')
	}
	if n == 0 {
		go s.drain(last)
	}
	return nil, nil
}

// hurry has the last message leave as soon as it can.
func (s *Source) hurry() {
	if n := len(s.queue); n > 0 {
		s.queue[n-1].due.Reset(0)
	}
}

// Flush returns once all that was added before it is on disk. If its context ends
// first, the sending goes on, and Flush may be called again.
func (s *Source) Flush(ctx context.Context) error {
	s.mu.Lock()
	s.hurry()
	queue := s.queue
	s.mu.Unlock()
	if len(queue) > 0 {
		if err := queue[len(queue)-1].wait(ctx); err != nil {
			return err
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.failure
}

func (m *message) wait(ctx context.Context) error {
	select {
	case <-m.settled:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// drain sends messages one at a time, which keeps their order, until the queue is empty.
func (s *Source) drain(next *message) {
	for err := error(nil); next != nil; {
		<-next.due.C
		s.mu.Lock()
		next.left, s.pace.sent = true, time.Now()
		s.mu.Unlock()
		if err == nil {
			err = s.client.store(&nats.Msg{Subject: s.subject, Data: next.records})
		}
		s.mu.Lock()
		close(next.settled)
		s.pace.acknowledged(time.Since(s.pace.sent))
		if s.queue, s.failure, next = s.queue[1:], err, nil; len(s.queue) > 0 {
			next = s.queue[0]
		}
		s.mu.Unlock()
	}
}

// store sends a message until the log has it. Its id makes a repeat harmless.
func (c *Client) store(msg *nats.Msg) error {
	id := jetstream.WithMsgID(contracts.NewID())
	for began := time.Now(); ; time.Sleep(retryAfter) {
		ctx, cancel := context.WithTimeout(context.Background(), ackWait)
		_, err := c.js.PublishMsg(ctx, msg, id)
		cancel()
		_, rejected := errors.AsType[*jetstream.APIError](err)
		switch {
		case err == nil:
			return nil
		// A refusal is no reply: it only shows as the connection's last error.
		case errors.Is(c.conn.LastError(), nats.ErrPermissionViolation):
			return errors.New("this role may not publish; 'ebo url --role publisher' prints the URL of one that may")
		case rejected || c.conn.IsClosed() || time.Since(began) > patience:
			return fmt.Errorf("publish to %s: %w", msg.Subject, err)
		}
	}
}
