package client

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/nats-io/nats.go"

	"github.com/ebo/ebo/contracts"
)

// ErrMissed says that some items were dropped, as too many were waiting to be read.
// The subscription continues.
var ErrMissed = errors.New("the subscriber was too slow, and has missed some items")

// EventFilter selects events by each field that is set. Attempt is a whole id.
type EventFilter struct {
	Harness, Attempt string
	Family           contracts.Family
}

// AssertionFilter selects assertions likewise. Author is a rule or a rubric.
type AssertionFilter struct{ Harness, Attempt, Author string }

// Subscription receives the items that are announced while the client is connected, each at most once. 'ebo tail --json'
// also gives earlier items, and those announced during a restart.
type Subscription[T any] struct{ sub *nats.Subscription }

// Events subscribes to events. It receives those of every record that is stored after it returns.
func (c *Client) Events(f EventFilter) (*Subscription[contracts.Event], error) {
	return subscribe[contracts.Event](c, contracts.EventSubject(f.Harness, f.Attempt, f.Family), f.Harness, f.Attempt, string(f.Family))
}

// Assertions subscribes to assertions. An assertion is announced again when its review changes.
func (c *Client) Assertions(f AssertionFilter) (*Subscription[contracts.Assertion], error) {
	subject := contracts.AssertionSubject(&contracts.Assertion{Harness: f.Harness, Attempt: f.Attempt, Rule: f.Author})
	return subscribe[contracts.Assertion](c, subject, f.Harness, f.Attempt, f.Author)
}

// subscribe subscribes to a subject whose last tokens come from fields, with a wildcard for each field that is empty.
func subscribe[T any](c *Client, subject string, fields ...string) (*Subscription[T], error) {
	tokens := strings.Split(subject, ".")
	for i, field := range fields {
		if field == "" {
			tokens[len(tokens)-len(fields)+i] = "*"
		}
	}
	sub, err := c.conn.SubscribeSync(strings.Join(tokens, "."))
	if err != nil {
		return nil, fmt.Errorf("subscribe: %w", err)
	}
	if err := c.conn.Flush(); err != nil {
		_ = sub.Unsubscribe()
		return nil, fmt.Errorf("subscribe: %w", err)
	}
	return &Subscription[T]{sub}, nil
}

// Next waits for the next item.
func (s *Subscription[T]) Next(ctx context.Context) (*T, error) {
	msg, err := s.sub.NextMsgWithContext(ctx)
	if errors.Is(err, nats.ErrSlowConsumer) {
		return nil, ErrMissed
	} else if err != nil {
		return nil, err
	}
	item := new(T)
	if err := json.Unmarshal(msg.Data, item); err != nil {
		return nil, fmt.Errorf("read a message on %s: %w", msg.Subject, err)
	}
	return item, nil
}

// Close ends the subscription.
func (s *Subscription[T]) Close() { _ = s.sub.Unsubscribe() }
