package runner

import (
	"context"
	"testing"
	"time"

	"github.com/ebo/ebo/contracts/fact"
	"github.com/ebo/ebo/contracts/study"
	"github.com/ebo/ebo/producers/internal/logtest"
	"github.com/ebo/ebo/streams"
)

var otherKind = fact.Declare("other", fact.Unowned[study.Runner](), fact.Pushed, fact.NotExported)

func TestOnlyAHeartbeatWakesTheWatcherEvenIfTheSubscriptionMissesIt(t *testing.T) {
	log := logtest.Start(t).Log()
	wakesAfter := func(kind fact.Kind[study.Runner], key string, within time.Duration) bool {
		before, err := log.Tail(t.Context(), heartbeatSubjects)
		logtest.Check(t, err)
		logtest.Check(t, streams.Append(t.Context(), log, kind, key, study.Runner{ID: key}))
		ctx, cancel := context.WithTimeout(t.Context(), within)
		defer cancel()
		awaitHeartbeat(ctx, log, before.Position, nil, time.Millisecond)
		return ctx.Err() == nil
	}
	for _, runner := range []string{"one", "two"} {
		if !wakesAfter(study.FactRunner, runner, time.Minute) {
			t.Errorf("the heartbeat of %s went unnoticed", runner)
		}
		if wakesAfter(otherKind, runner, 50*time.Millisecond) {
			t.Error("another fact woke it")
		}
	}
}
