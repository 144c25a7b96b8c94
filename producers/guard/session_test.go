package guard

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/ebo/ebo/contracts/guarded"
	"github.com/ebo/ebo/producers/internal/journal"
	"github.com/ebo/ebo/producers/internal/logtest"
	"github.com/ebo/ebo/streams"
)

// fixture has a policy by which a tool's name is its effect, and tools that count their runs.
type fixture struct {
	*testing.T
	server  *logtest.Server
	options Options
	runs    atomic.Int32
	during  func()
}

type byName struct{}

func (byName) Judge(c Call) Verdict { return Verdict{Effect: guarded.Effect(c.Tool), Rule: "by-name"} }

func newFixture(t *testing.T) *fixture {
	r := &fixture{T: t, server: logtest.Start(t), during: func() {}}
	tool := func(context.Context, []byte) ([]byte, error) {
		r.runs.Add(1)
		r.during()
		return []byte("private output"), nil
	}
	tools := Functions{Tools: map[string]Func{"allow": tool, "approve": tool, "block": tool, "nonsense": tool}}
	r.options = Options{Agent: Agent{ID: "a"}, Name: "s", Policy: byName{}, Runtime: tools}
	return r
}

func (r *fixture) open() *Session {
	recorder, err := Connect(r.Context(), r.server.URL(streams.Publisher))
	logtest.Check(r, err)
	r.Cleanup(recorder.Close)
	s, err := recorder.Open(r.Context(), r.options)
	logtest.Check(r, err)
	return s
}

func (r *fixture) inTurn() *Session {
	s := r.open()
	logtest.Check(r, s.Turn(r.Context(), []byte("private prompt")))
	return s
}

func (r *fixture) answer(a Action, event guarded.Event) {
	_, err := journal.Record(r.Context(), r.server.Log(), a.Session, func(s guarded.Session) (*guarded.Entry, error) { return s.Move(a.ID, event, nil) })
	logtest.Check(r, err)
}

// do makes a call, and checks its error and how many tools have run in all.
func (r *fixture) do(s *Session, id, tool, want string, runs int32) {
	r.Helper()
	_, err := s.Do(r.Context(), Call{ID: id, Tool: tool, Arguments: []byte(`{"a": "private argument"}`)})
	if !strings.Contains(fmt.Sprint(err), want) || r.runs.Load() != runs {
		r.Fatalf("call %s: got %v after %d runs, want %s after %d", id, err, r.runs.Load(), want, runs)
	}
}

func TestASessionKeepsItsOrderAndStoresOnlyHashes(t *testing.T) {
	r := newFixture(t)
	s := r.open()
	r.do(s, "1", "allow", "a tool is called in a turn", 0)
	logtest.Check(t, s.Turn(t.Context(), []byte("private prompt")))
	r.do(s, "1", "block", "blocked by the rule by-name", 0)
	r.do(s, "2", "nonsense", "blocked", 0)
	r.during = func() {
		if err := s.End(t.Context(), "completed"); !errors.Is(err, ErrOrder) {
			t.Errorf("it ended during a call: %v", err)
		}
	}
	r.do(s, "3", "allow", "<nil>", 1)
	r.do(s, "3", "allow", "has completed before", 1)
	r.do(s, "1", "allow", "another call with the ID 1", 1)
	if _, err := s.Do(t.Context(), Call{ID: "3", Tool: "allow", Arguments: []byte(`{"a":"other"}`)}); !strings.Contains(fmt.Sprint(err), "another call") {
		t.Errorf("other arguments gave %v", err)
	}
	logtest.Check(t, s.End(t.Context(), "completed"))
	r.do(s, "4", "allow", "the session has ended", 1)
	if a := s.Actions()[2]; a.Result.OutputHash != guarded.Hash([]byte("private output")) || a.ArgumentsHash != guarded.Hash([]byte(`{"a":"private argument"}`)) {
		t.Errorf("recorded %+v", a)
	}
	var stored []byte
	for m, err := range r.server.Log().On(t.Context(), ">") {
		logtest.Check(t, err)
		stored, _ = m.Bytes(stored)
	}
	if strings.Contains(string(stored), "private") || !strings.Contains(string(stored), guarded.Hash([]byte("private prompt"))) {
		t.Errorf("the log holds %s", stored)
	}
}

func TestACallWaitsForApprovalAcrossARestart(t *testing.T) {
	r := newFixture(t)
	ctx, giveUp := context.WithCancel(t.Context())
	r.options.Waiting = func(Call, Action) { giveUp() }
	s := r.inTurn()
	if _, err := s.Do(ctx, Call{ID: "1", Tool: "approve", Arguments: []byte(`{"a":"private argument"}`)}); !errors.Is(err, context.Canceled) || r.runs.Load() > 0 {
		t.Fatalf("got %v after %d runs", err, r.runs.Load())
	}
	if err := s.End(t.Context(), "completed"); !errors.Is(err, ErrOrder) {
		t.Errorf("it ended with an open approval: %v", err)
	}
	answers := map[string]guarded.Event{"1": guarded.Approved, "2": guarded.Refused}
	r.options.Waiting = func(c Call, a Action) { r.answer(a, answers[c.ID]) }
	resumed := r.open()
	r.do(s, "1", "approve", ErrTakenOver.Error(), 0)
	r.do(resumed, "1", "approve", "<nil>", 1)
	r.do(resumed, "2", "approve", "rejected by a person", 1)
	r.do(r.open(), "2", "approve", "rejected by a person", 1)
}

type blockAll struct{}

func (blockAll) Judge(Call) Verdict { return Verdict{Effect: Block, Rule: "newer"} }

func TestAResultThatComesAfterATakeOverIsNotRepeated(t *testing.T) {
	r := newFixture(t)
	s := r.inTurn()
	var resumed *Session
	r.options.Policy, r.options.Waiting = blockAll{}, func(_ Call, a Action) { r.answer(a, guarded.Retried) }
	r.during = func() { resumed = r.open() }
	r.do(s, "1", "allow", "has run, but its result is not recorded", 1)
	if a := resumed.Actions()[0]; a.State != guarded.Ambiguous {
		t.Errorf("it is %s", a.State)
	}
	// Not even a person's retry runs what the policy has since forbidden.
	r.do(resumed, "1", "allow", "blocked by the rule newer", 1)
}

type askAll struct{}

func (askAll) Judge(Call) Verdict { return Verdict{Effect: Approve, Rule: "newer"} }

func TestACallThatHadNotStartedSkipsNoNewApproval(t *testing.T) {
	r := newFixture(t)
	s := r.inTurn()
	allowed, err := Call{ID: "1", Tool: "allow", Arguments: []byte(`{"a":"private argument"}`)}.Action(Verdict{Effect: Allow})
	logtest.Check(t, err)
	logtest.Check(t, s.record(t.Context(), func(state guarded.Session) (*guarded.Entry, error) { return state.Request(allowed) }))
	r.options.Policy = askAll{}
	r.do(r.open(), "1", "allow", "blocked by the rule newer", 0)
}

func TestConcurrentCallsEachRunOnce(t *testing.T) {
	r := newFixture(t)
	s := r.inTurn()
	var all sync.WaitGroup
	for i := range 24 {
		all.Go(func() {
			if _, err := s.Do(t.Context(), Call{ID: fmt.Sprint(i % 8), Tool: "allow"}); err != nil && !errors.Is(err, ErrOrder) && !errors.As(err, new(*Done)) {
				t.Error(err)
			}
		})
	}
	all.Wait()
	if r.runs.Load() != 8 {
		t.Errorf("8 calls ran %d times", r.runs.Load())
	}
	logtest.Check(t, s.End(t.Context(), "completed"))
}

func TestNothingRunsUnrecorded(t *testing.T) {
	r := newFixture(t)
	s := r.inTurn()
	s.log.Conn().Close()
	r.do(s, "1", "allow", "went away", 0)
}
