package main

import (
	"slices"
	"testing"

	"github.com/ebo/ebo/contracts/guarded"
	"github.com/ebo/ebo/producers/internal/journal"
	"github.com/ebo/ebo/producers/internal/logtest"
	"github.com/ebo/ebo/streams"
)

func TestTheExampleEndsOnceItsCallIsApproved(t *testing.T) {
	server, done := logtest.Start(t), make(chan error, 1)
	go func() { done <- work(t.Context(), server.URL(streams.Publisher), "job") }()
	log, session := server.Log(), guarded.SessionID("example", "job")
	logtest.Eventually(t, "the third call can be approved", func() bool {
		_, err := journal.Record(t.Context(), log, session, func(s guarded.Session) (*guarded.Entry, error) {
			return s.Move(guarded.ActionID(session, "3"), guarded.Approved, nil)
		})
		return err == nil
	})
	logtest.Check(t, <-done)
	var endings []guarded.State
	for m, err := range log.Facts(t.Context(), guarded.Fact, session, 0) {
		logtest.Check(t, err)
		if entry, _ := streams.Fact(m, guarded.Fact); entry.Action != nil && !entry.Action.State.Pending() {
			endings = append(endings, entry.Action.State)
		}
	}
	if !slices.Equal(endings, []guarded.State{guarded.Completed, guarded.Blocked, guarded.Completed}) {
		t.Errorf("the calls ended as %v", endings)
	}
}
