package guard

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/guarded"
	"github.com/ebo/ebo/producers/internal/clock"
	"github.com/ebo/ebo/streams"
)

// Call is a request to run a tool.
type Call struct {
	// ID is chosen by the agent, and is unique in the session. After a restart, the same call must have the same ID.
	ID   string
	Tool string
	// Arguments is JSON, or empty.
	Arguments []byte
	// Dir is the folder that the policy resolves relative paths against. The default is the policy's root.
	Dir string
}

// Action returns what is recorded of a call that has this verdict.
func (c Call) Action(v Verdict) (Action, error) {
	// White space and the order of fields must not change the hash. Numbers are not normalized, because large ones would collide.
	arguments := jsontext.Value(c.Arguments).Clone()
	if len(arguments) > 0 && arguments.Format(jsontext.ReorderRawObjects(true), jsontext.PreserveRawStrings(true), jsontext.AllowInvalidUTF8(true)) != nil {
		return Action{}, errors.New("the call's arguments are not JSON, or name a field twice")
	}
	v.Rule = contracts.Clip(v.Rule, maxName)
	v.Reason = contracts.Clip(v.Reason, 2*maxReason)
	return Action{Name: c.ID, Tool: c.Tool, ArgumentsHash: guarded.Hash(arguments), Verdict: v, Requested: contracts.TimeOf(time.Now())},
		errors.Join(validateName("the call's ID", c.ID), validateName("the tool's name", c.Tool))
}

// Denied is the error of a call that is not run: the policy blocked it, or a person rejected or abandoned it.
type Denied struct{ Action Action }

func (d *Denied) Error() string {
	if d.Action.State == guarded.Blocked {
		return fmt.Sprintf("the call %s is blocked by the rule %s: %s", d.Action.Name, d.Action.Rule, d.Action.Reason)
	}
	return fmt.Sprintf("the call %s was %s by a person", d.Action.Name, d.Action.State)
}

// Done is the error of a call that has run before. Its output is not kept, but the action has the hash.
type Done struct{ Action Action }

func (d *Done) Error() string {
	return fmt.Sprintf("the call %s has %s before, and is not repeated", d.Action.Name, d.Action.State)
}

// Do has the policy judge a call, and runs it at most once. While the call needs approval, or
// is ambiguous after a crash, Do waits for a person or for the end of ctx; it may then be called again.
//
// A tool that fails gives a result with a Failure, and no error. An error is a [*Denied], a
// [*Done], or says that something could not be recorded; nothing runs unrecorded.
func (s *Session) Do(ctx context.Context, call Call) (Result, error) {
	id := guarded.ActionID(s.id, call.ID)
	if !s.acquire(id) {
		return Result{}, fmt.Errorf("%w: the call %s is under way", ErrOrder, call.ID)
	}
	defer s.release(id)
	verdict := s.options.Policy.Judge(call)
	wanted, err := call.Action(verdict)
	if err == nil {
		err = s.catchUp(ctx)
	}
	if err == nil && s.action(id).ID == "" {
		err = s.record(ctx, func(state guarded.Session) (*guarded.Entry, error) { return state.Request(wanted) })
	}
	for notified := guarded.State(""); err == nil; {
		a := s.action(id)
		switch {
		case a.Tool != wanted.Tool || a.ArgumentsHash != wanted.ArgumentsHash:
			return Result{}, fmt.Errorf("the session has another call with the ID %s", call.ID)
		case a.State == guarded.Completed || a.State == guarded.Failed:
			return Result{}, &Done{a}
		case !a.State.Pending():
			return Result{}, &Denied{a}
		case a.State == guarded.Started:
			// An earlier Do could not record its result.
			err = s.move(ctx, id, guarded.Lost, nil)
		case a.State == guarded.Ready && !permits(wanted.Effect, a):
			// The policy has become stricter since the call was requested.
			err = s.move(ctx, id, guarded.Forbidden, func(a *Action) { a.Verdict = wanted.Verdict })
		case a.State == guarded.Ready:
			return s.execute(ctx, id, call)
		default:
			if notified != a.State && s.options.Waiting != nil {
				s.options.Waiting(call, a)
			}
			notified = a.State
			err = s.wait(ctx)
		}
	}
	return Result{}, err
}

// acquire marks an action as being handled by Do. It returns false if the action is marked already.
func (s *Session) acquire(id string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.busy[id] {
		return false
	}
	s.busy[id] = true
	return true
}

func (s *Session) release(id string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.busy, id)
}

// permits reports whether the policy's present effect lets an action run that was made ready earlier.
func permits(effect guarded.Effect, a Action) bool {
	approved := a.Effect == Approve || a.DecidedBy != ""
	return effect == Allow || effect == Approve && approved
}

func (s *Session) action(id string) Action {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.actions[id]
}

// wait pauses, and then reads the log for a person's answer. An unavailable node is no error, because a person may take longer to
// answer than the node runs.
func (s *Session) wait(ctx context.Context) error {
	if !clock.Pause(ctx, pollInterval) {
		return ctx.Err()
	}
	if err := s.catchUp(ctx); !errors.Is(err, streams.ErrUnavailable) || s.log.Conn().IsClosed() {
		return err
	}
	return nil
}

func (s *Session) execute(ctx context.Context, id string, call Call) (Result, error) {
	if err := s.move(ctx, id, guarded.Began, nil); err != nil {
		return Result{}, err
	}
	began := time.Now()
	result := s.options.Runtime.Execute(ctx, call)
	recorded := guarded.Result{OutputHash: guarded.Hash(result.Output), DurationMs: time.Since(began).Milliseconds(), Attestation: result.Attestation}
	if result.Failure != nil {
		recorded.Failure = result.Failure.code()
	}
	// The result is recorded even if the call was cancelled.
	if err := s.move(context.WithoutCancel(ctx), id, guarded.Returned, func(a *Action) { a.Result = &recorded }); err != nil {
		return result, fmt.Errorf("the call %s has run, but its result is not recorded: %w", call.ID, err)
	}
	return result, nil
}
