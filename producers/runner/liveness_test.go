package runner

import (
	"context"
	"testing"
	"time"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/study"
	"github.com/ebo/ebo/producers/internal/logtest"
	"github.com/ebo/ebo/streams"
)

func TestOnlyAHeartbeatWakesTheWatcherAlsoIfItIsNotHeard(t *testing.T) {
	log := logtest.Start(t).Log()
	wakesAfter := func(kind contracts.FactKind, key string, within time.Duration) bool {
		before, err := log.Tail(t.Context(), heartbeats)
		logtest.Check(t, err)
		logtest.Check(t, log.Decide(t.Context(), kind, key, func(*streams.Message) (any, error) { return study.Runner{ID: key}, nil }))
		ctx, cancel := context.WithTimeout(t.Context(), within)
		defer cancel()
		awaitHeartbeat(ctx, log, before.Position, nil, time.Millisecond)
		return ctx.Err() == nil
	}
	for _, runner := range []string{"one", "two"} {
		if !wakesAfter(study.FactRunner, runner, time.Minute) {
			t.Errorf("the heartbeat of %s went unnoticed", runner)
		}
		if wakesAfter(contracts.FactLabels, runner, 50*time.Millisecond) {
			t.Error("another fact woke it")
		}
	}
}
