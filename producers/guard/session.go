package guard

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"

	"github.com/ebo/ebo/contracts/guarded"
	"github.com/ebo/ebo/producers/internal/journal"
	"github.com/ebo/ebo/streams"
)

var (
	// ErrOrder refuses a call before the first turn, an end while calls are pending, and anything after the end.
	ErrOrder = guarded.ErrOrder
	// ErrTakenOver says that the session has been opened again since.
	ErrTakenOver = errors.New("the session has been resumed by another process")
)

// Session is an agent's turns and calls. It is safe for concurrent use.
type Session struct {
	log       *streams.Log
	options   Options
	id, owner string

	mu sync.Mutex
	// state and actions, which is keyed by id, reflect the log up to position.
	position uint64
	state    guarded.Session
	actions  map[string]Action
	// busy holds the ids of the actions that a call of Do is handling.
	busy map[string]bool
}

// ID names the session to 'ebo gate tools'.
func (s *Session) ID() string { return s.id }

// Turns counts the turns so far, with those from before the session was resumed.
func (s *Session) Turns() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.state.Turns
}

// Actions returns the calls so far, oldest first, with those from before the session was resumed.
func (s *Session) Actions() []Action {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.SortedFunc(maps.Values(s.actions), func(x, y Action) int { return cmp.Compare(x.Requested, y.Requested) })
}

// Turn starts a turn, and records the hash of its input.
func (s *Session) Turn(ctx context.Context, input []byte) error {
	return s.record(ctx, func(state guarded.Session) (*guarded.Entry, error) {
		entry, err := state.Note(guarded.TurnStarted)
		if err == nil {
			entry.InputHash = guarded.Hash(input)
		}
		return entry, err
	})
}

// End ends the session for good, with a word such as completed, failed or cancelled. No call may be pending.
func (s *Session) End(ctx context.Context, ending string) error {
	if err := validateName("the ending", ending); err != nil {
		return err
	}
	return s.record(ctx, func(state guarded.Session) (*guarded.Entry, error) { return state.End(ending) })
}

func (s *Session) record(ctx context.Context, next func(guarded.Session) (*guarded.Entry, error)) error {
	_, err := journal.Record(ctx, s.log, s.id, func(state guarded.Session) (*guarded.Entry, error) {
		if state.Owner != s.owner {
			return nil, ErrTakenOver
		}
		return next(state)
	})
	if err != nil {
		return err
	}
	return s.catchUp(ctx)
}

func (s *Session) move(ctx context.Context, action string, event guarded.Event, detail func(*Action)) error {
	return s.record(ctx, func(state guarded.Session) (*guarded.Entry, error) { return state.Move(action, event, detail) })
}

// catchUp reads the session's new facts, a person's answers among them, and checks their chain.
func (s *Session) catchUp(ctx context.Context) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for m, err := range s.log.Facts(ctx, guarded.Fact, s.id, s.position) {
		if err != nil {
			return err
		}
		if entry, ok := streams.Fact(m, guarded.Fact); ok {
			s.state = entry.Session
			if entry.Action != nil {
				s.actions[entry.Action.ID] = *entry.Action
			}
		}
		s.position = m.Position
	}
	if s.state.Owner != s.owner {
		return ErrTakenOver
	}
	return nil
}
