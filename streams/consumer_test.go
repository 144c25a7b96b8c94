package streams

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/ebo/ebo/contracts"
)

func TestAFactReachesAConsumerThatTheServerHasDeleted(t *testing.T) {
	t.Parallel()
	log := start(t, t.TempDir()).Log
	ctx, cancel := context.WithTimeout(t.Context(), testTimeout)
	defer cancel()
	c := &Consumer{log: log, name: "idle", factsOnly: true, inactiveThreshold: 100 * time.Millisecond}
	check(t, c.subscribe(ctx))
	defer c.Close()
	for consumers := 1; consumers > 0; time.Sleep(c.inactiveThreshold) {
		info, err := log.stream.Info(ctx)
		check(t, err)
		consumers = info.State.Consumers
	}
	check(t, Append(ctx, log, contracts.FactLabels, contracts.GlobalKey, []contracts.Labelling{}))
	// The consumer must notice without waiting for the stall timeout.
	soon, cancel := context.WithTimeout(ctx, stallTimeout)
	defer cancel()
	if m, err := c.Next(soon); err != nil || !m.IsFact() {
		t.Errorf("got %v, %v", m, err)
	}
}

func TestConsumersReadInOrderFromAPositionAndThenFollow(t *testing.T) {
	t.Parallel()
	log := start(t, t.TempDir()).Log
	ctx, cancel := context.WithTimeout(t.Context(), testTimeout)
	defer cancel()
	check(t, Decide(ctx, log, counter, "k", increment))
	check(t, store(ctx, log, randomBytes(1, 2*(MaxMessage-4096)), MaxMessage-4096))
	check(t, Decide(ctx, log, counter, "k", increment))
	all, err := log.Consume(ctx, "all", 1, false)
	check(t, err)
	defer all.Close()
	facts, err := log.Consume(ctx, "facts", 0, true)
	check(t, err)
	defer facts.Close()
	expect := func(c *Consumer, want ...uint64) {
		t.Helper()
		for i, position := range want {
			m, err := c.Next(ctx)
			check(t, err)
			holds, _ := log.Contains(ctx, m.Mark())
			wantFact := position != 2 && position != 3
			wantBehind := i < len(want)-1
			if m.Position != position || !holds || m.IsFact() != wantFact || c.Behind() != wantBehind {
				t.Errorf("got position %d on %s, held: %v, behind: %v; want %d", m.Position, m.Subject, holds, c.Behind(), position)
			}
		}
	}
	expect(all, 2, 3, 4)
	expect(facts, 1, 4)
	check(t, Decide(ctx, log, counter, "k", increment))
	expect(all, 5)
	expect(facts, 5)
	cancel()
	if _, err := all.Next(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
