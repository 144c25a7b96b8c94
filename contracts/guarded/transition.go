package guarded

import (
	"errors"
	"fmt"
	"slices"
)

// maxPending bounds the size of an entry.
const maxPending = 64

// ErrOrder says that the session or the action is in a state that does not allow the event.
var ErrOrder = errors.New("out of order")

func outOfOrder(format string, v ...any) error {
	return fmt.Errorf("%w: %s", ErrOrder, fmt.Sprintf(format, v...))
}

var transitions = map[Event]struct {
	from []State
	to   State
}{
	Approved:  {[]State{AwaitingApproval}, Ready},
	Refused:   {[]State{AwaitingApproval}, Rejected},
	Forbidden: {[]State{Ready}, Blocked},
	Began:     {[]State{Ready}, Started},
	HandedOn:  {[]State{Ready}, Admitted},
	Withdrawn: {[]State{AwaitingApproval, Ready}, Abandoned},
	Returned:  {[]State{Started}, Completed},
	Lost:      {[]State{Started}, Ambiguous},
	Retried:   {[]State{Ambiguous}, Ready},
	// An agent that never comes back can leave its action in any of these states.
	GivenUp: {[]State{Ambiguous, Started, Ready}, Abandoned},
}

// Note returns the entry of an event that concerns no action.
func (s Session) Note(event Event) (*Entry, error) {
	if s.Ending != "" {
		return nil, outOfOrder("the session has ended")
	}
	switch event {
	case TurnStarted:
		s.Turns++
	case SentBack:
		s.SentBack++
	case LetStop:
		s.SentBack = 0
	}
	return &Entry{Event: event, Session: s}, nil
}

// End returns the session's last entry.
func (s Session) End(ending string) (*Entry, error) {
	if len(s.Pending) > 0 {
		return nil, outOfOrder("the call %s is still %s", s.Pending[0].Name, s.Pending[0].State)
	}
	e, err := s.Note(Ended)
	if err == nil {
		e.Session.Ending = ending
	}
	return e, err
}

// Request returns the entry of a new action, in the state that its verdict gives it.
func (s Session) Request(a Action) (*Entry, error) {
	if s.Turns == 0 && !s.Hooked {
		return nil, outOfOrder("a tool is called in a turn, and none has started")
	}
	a.ID = ActionID(s.ID, a.Name)
	a.Session, a.Turn = s.ID, s.Turns
	s.Calls++
	switch {
	case a.Effect == Allow && s.Hooked:
		a.State = Admitted
	case a.Effect == Allow:
		a.State = Ready
	case a.Effect == Approve:
		a.State = AwaitingApproval
	default:
		a.State = Blocked
	}
	if s.Find(a.ID) != nil {
		return nil, outOfOrder("the call %s is pending already", a.Name)
	}
	if a.State.Pending() && len(s.Pending) >= maxPending {
		return nil, fmt.Errorf("the session has %d pending calls, which is the limit; 'ebo gate tools' lists them", maxPending)
	}
	return s.withAction(Requested, a)
}

// Move returns the entry of an event of a pending action. If detail is not nil, it is called to fill in more of the action.
func (s Session) Move(id string, event Event, detail func(*Action)) (*Entry, error) {
	pending := s.Find(id)
	if pending == nil {
		return nil, outOfOrder("the action %s has ended, or was never requested", id)
	}
	a, transition := *pending, transitions[event]
	if !slices.Contains(transition.from, a.State) {
		return nil, outOfOrder("the action %s is %s", id, a.State)
	}
	a.State = transition.to
	if detail != nil {
		detail(&a)
	}
	if event == Began {
		a.Executions++
	} else if event == Returned && a.Result.Failure != "" {
		a.State = Failed
	}
	return s.withAction(event, a)
}

// Find returns a pending action, or nil.
func (s Session) Find(id string) *Action {
	if i := slices.IndexFunc(s.Pending, func(a Action) bool { return a.ID == id }); i >= 0 {
		return &s.Pending[i]
	}
	return nil
}

func (s Session) withAction(event Event, a Action) (*Entry, error) {
	s.Pending = slices.DeleteFunc(slices.Clone(s.Pending), func(other Action) bool { return other.ID == a.ID })
	if a.State.Pending() {
		s.Pending = append(s.Pending, a)
	} else if a.State == Blocked {
		s.Blocked++
	}
	e, err := s.Note(event)
	if err == nil {
		e.Action = &a
	}
	return e, err
}
