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
	// maxBatchSize is the size up to which queued records share a message, and therefore a sync.
	maxBatchSize = 512 << 10
	// maxQueued is how many messages may be queued before Add blocks.
	maxQueued = 32
	// headerRoom is the space that a message needs besides its records.
	headerRoom = 256
	// A message is sent again if it has no acknowledgement after ackTimeout, until retryTimeout has passed. That must stay
	// below the hour for which the log deduplicates messages by their id.
	ackTimeout   = 2 * time.Second
	retryTimeout = 10 * time.Minute
)

// Source is one stream of native records, such as the output of one run. It stores
// them once each, in the order in which they were added, and is safe for concurrent use.
type Source struct {
	client  *Client
	subject string

	mu       sync.Mutex
	queue    []*message
	throttle throttle
	// failure is the first error. It ends the source, because later records would hide the gap.
	failure error
}

type message struct {
	records []byte
	// sealed is set once the message takes no more records.
	sealed bool
	// due fires when the message should be sent.
	due *time.Timer
	// done is closed once the message is stored, or has failed.
	done chan struct{}
}

// Source returns the source with a name. The harness is one that 'ebo harnesses' lists, and the caller chooses the origin
// and the name. A source whose name was used before continues where it ended.
func (c *Client) Source(harness, origin, name string) (*Source, error) {
	subject := contracts.NativeSubject(harness, origin, name)
	// Replacing the characters could give two sources one name.
	tokens := []string{harness, origin, name}
	if subject != contracts.NativeSubjects+strings.Join(tokens, ".") {
		return nil, fmt.Errorf("each of %q must be printable ASCII without spaces, dots, * or >", tokens)
	}
	return &Source{client: c, subject: subject}, nil
}

// Add queues one or more whole lines of JSON, of which the last may lack its newline. They are sent at once or, from a
// busy source, together with all that is added within 40 ms. That rises to at most 400 ms while the log's disk is
// overloaded. Add blocks only while the queue is full, and keeps no reference to records.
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

// enqueue queues the records. If the queue is full, it instead returns the message to wait for.
func (s *Source) enqueue(records []byte) (*message, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	n := len(s.queue)
	switch {
	case s.failure != nil || len(records) == 0:
		return nil, s.failure
	case n > 0 && !s.queue[n-1].sealed && len(s.queue[n-1].records)+len(records) < maxBatchSize: // The last message has room.
	case n > maxQueued:
		return s.queue[0], nil
	default:
		s.sendLastNow()
		s.queue = append(s.queue, &message{due: time.NewTimer(time.Until(s.throttle.nextSend())), done: make(chan struct{})})
	}
	last := s.queue[len(s.queue)-1]
	last.records = append(last.records, records...)
	if !bytes.HasSuffix(records, []byte("\n")) {
		last.records = append(last.records, '\n')
	}
	if n == 0 {
		go s.drain(last)
	}
	return nil, nil
}

// sendLastNow stops the last message from waiting for more records.
func (s *Source) sendLastNow() {
	if n := len(s.queue); n > 0 {
		s.queue[n-1].due.Reset(0)
	}
}

// Flush returns once all records that were added before it are on disk. If its context ends first, the sending continues,
// and Flush may be called again.
func (s *Source) Flush(ctx context.Context) error {
	s.mu.Lock()
	s.sendLastNow()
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
	case <-m.done:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// drain sends messages one at a time, which keeps their order, until the queue is empty.
func (s *Source) drain(next *message) {
	var err error
	for next != nil {
		<-next.due.C
		s.mu.Lock()
		next.sealed = true
		s.throttle.lastSent = time.Now()
		s.mu.Unlock()
		if err == nil {
			err = s.client.store(&nats.Msg{Subject: s.subject, Data: next.records})
		}
		s.mu.Lock()
		close(next.done)
		s.throttle.acknowledged(time.Since(s.throttle.lastSent))
		s.queue = s.queue[1:]
		s.failure = err
		next = nil
		if len(s.queue) > 0 {
			next = s.queue[0]
		}
		s.mu.Unlock()
	}
}

// store sends a message until the log has it. The log deduplicates retries by the message's id.
func (c *Client) store(msg *nats.Msg) error {
	id := jetstream.WithMsgID(contracts.NewID())
	for began := time.Now(); ; time.Sleep(retryInterval) {
		ctx, cancel := context.WithTimeout(context.Background(), ackTimeout)
		_, err := c.js.PublishMsg(ctx, msg, id)
		cancel()
		_, rejected := errors.AsType[*jetstream.APIError](err)
		switch {
		case err == nil:
			return nil
		// A denial is not sent as a reply: it shows only as the connection's last error.
		case errors.Is(c.conn.LastError(), nats.ErrPermissionViolation):
			return errors.New("this role may not publish; 'ebo url --role publisher' prints the URL of one that may")
		case rejected || c.conn.IsClosed() || time.Since(began) > retryTimeout:
			return fmt.Errorf("publish to %s: %w", msg.Subject, err)
		}
	}
}
