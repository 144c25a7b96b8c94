package streams

import (
	"context"
	"testing"
	"time"

	"github.com/ebo/ebo/contracts"
)

func TestAFactReachesAConsumerThatTheServerHasForgotten(t *testing.T) {
	t.Parallel()
	log := start(t, t.TempDir()).Log
	ctx, cancel := context.WithTimeout(t.Context(), wait)
	defer cancel()
	c := &Consumer{log: log, name: "idle", factsOnly: true, keptFor: 100 * time.Millisecond}
	check(t, c.subscribe(ctx))
	defer c.Close()
	for consumers := 1; consumers > 0; time.Sleep(c.keptFor) {
		info, err := log.stream.Info(ctx)
		check(t, err)
		consumers = info.State.Consumers
	}
	check(t, Append(ctx, log, contracts.FactLabels, contracts.GlobalKey, []contracts.Labelling{}))
	// It must not take a stall to notice.
	soon, cancel := context.WithTimeout(ctx, stallCheck)
	defer cancel()
	if m, err := c.Next(soon); err != nil || !m.IsFact() {
		t.Errorf("got %v, %v", m, err)
	}
}
