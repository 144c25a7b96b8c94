// Package gate is the contract gate: no task is complete without fresh evidence and a person's approval.
//
// Each command reads its run from the view, decides, and appends one fact, on the condition
// that the gate's last fact is the one that the view had. So of two commands only one makes a
// transition, and the other decides again on what the first has done.
package gate

import (
	"context"
	"errors"
	"fmt"
	"os/user"
	"slices"
	"strings"
	"time"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/contracts/verification"
	"github.com/ebo/ebo/streams"
)

const maxReason = 4 << 10

// Gate is a site with its runs.
//
// A method that takes an id works on the latest run if that is empty. It returns the run as it
// stands afterwards, also with an error that refuses the command, and nil if there is none.
type Gate struct {
	*Site
	// Key names the gate in the log.
	Key string
	log *streams.Log
}

// Open joins a site to a log.
func Open(site *Site, log *streams.Log) (*Gate, error) {
	key, err := site.key()
	return &Gate{Site: site, Key: key, log: log}, err
}

// ErrNoRun refuses a command in a gate that is CLARIFYING.
var ErrNoRun = errors.New("no run has been planned here; 'ebo gate plan approved --by human' plans one")

// decision returns the step that a run is to make, or nil for none. It may be asked several times.
type decision func(run *verification.Run) (*verification.Step, error)

// advance appends the step that decide makes of a run, which is nil if the gate has none.
func (g *Gate) advance(ctx context.Context, id string, decide decision) (run *verification.Run, err error) {
	key := g.Key
	if id != "" {
		if run, err = streams.One(ctx, g.log.Conn(), query.GateRun, id); err != nil {
			return nil, err
		}
		id, key = run.ID, run.Gate
	}
	var after *verification.Run
	err = streams.Decide(ctx, g.log, verification.Fact, key, func(last *streams.Message) (_ *verification.Step, err error) {
		// The view is at least as new as last. If it is newer, the append fails and this is asked again.
		if run, err = g.lookUp(ctx, id); err != nil {
			return nil, err
		}
		after = run
		step, err := decide(run)
		if step == nil || err != nil {
			return nil, err
		}
		after, err = stamp(step, run, key, last)
		return step, err
	})
	if err != nil {
		return run, err
	}
	return after, nil
}

func (g *Gate) lookUp(ctx context.Context, id string) (*verification.Run, error) {
	if id == "" {
		for run, err := range streams.Ask(ctx, g.log.Conn(), query.LatestGateRun, g.Key) {
			return run, err
		}
		return nil, nil
	}
	return streams.One(ctx, g.log.Conn(), query.GateRun, id)
}

// stamp completes a step, and returns the run that it makes of another.
func stamp(step *verification.Step, run *verification.Run, gate string, last *streams.Message) (*verification.Run, error) {
	step.Time, step.Account = contracts.TimeOf(time.Now()), account()
	step.Reason = contracts.Clip(strings.ToValidUTF8(step.Reason, "?"), maxReason)
	if step.Plan == nil {
		after := *run
		step.Run, step.From = run.ID, run.State
		return &after, after.Apply(step)
	}
	step.Run, step.From = contracts.NewID(), verification.Clarifying
	if last == nil {
		return verification.Open(step, gate, 0)
	}
	return verification.Open(step, gate, last.Position)
}

func account() string {
	if u, err := user.Current(); err == nil {
		return strings.ToValidUTF8(u.Username, "?")
	}
	return ""
}

func stepTo(state verification.State, by verification.Actor, reason string) *verification.Step {
	return &verification.Step{Transition: verification.Transition{To: state, By: by, Reason: reason}}
}

// Refresh records what has happened to a run without the gate: a change to what it is
// bound to, or the death of the process that ran its checks.
func (g *Gate) Refresh(ctx context.Context, id string) (*verification.Run, error) {
	notice := func(run *verification.Run) (*verification.Step, error) {
		if run == nil || run.Gate != g.Key || !run.State.Leads(verification.Stale) {
			return nil, nil
		}
		if change, err := g.change(ctx, run); err != nil {
			return nil, err
		} else if change != "" {
			return stepTo(verification.Stale, verification.Gate, change), nil
		}
		if run.State == verification.Verifying && !g.checking() {
			return stepTo(verification.Blocked, verification.Gate, interrupted), nil
		}
		return nil, nil
	}
	// Mostly nothing has happened, and one question is enough.
	run, err := g.lookUp(ctx, id)
	if err != nil {
		return nil, err
	}
	if step, err := notice(run); step == nil || err != nil {
		return run, err
	}
	return g.advance(ctx, id, notice)
}

// from refreshes a run, and lets decide move it if it is in one of some states.
func (g *Gate) from(ctx context.Context, id, command string, decide decision, states ...verification.State) (*verification.Run, error) {
	if run, err := g.Refresh(ctx, id); err != nil {
		return run, err
	}
	return g.advance(ctx, id, only(command, decide, states...))
}

func only(command string, decide decision, states ...verification.State) decision {
	return func(run *verification.Run) (*verification.Step, error) {
		if run == nil {
			return nil, ErrNoRun
		}
		if slices.Contains(states, run.State) {
			return decide(run)
		}
		return nil, refusal(command, run)
	}
}

func refusal(command string, run *verification.Run) error {
	return fmt.Errorf("cannot %s: %s. %s", command, Standing(run), Next(run))
}

// Standing says which state a run is in, and why if that is a setback.
func Standing(run *verification.Run) string {
	text := fmt.Sprintf("run %s is %s", run.ID, run.State)
	if !run.State.Active() && run.State != verification.Complete {
		text += " (" + run.Last().Reason + ")"
	}
	return text
}

// Next says what moves a run on.
func Next(run *verification.Run) string {
	if run == nil {
		return "A person who agrees with the contract runs 'ebo gate plan approved --by human'."
	}
	switch run.State {
	case verification.Planned:
		return "'ebo gate start' begins the work, and 'ebo gate run' then checks it."
	case verification.Implementing:
		return "When the work is done, 'ebo gate run' checks it."
	case verification.Verifying:
		return "Its checks are running; 'ebo gate status' tells when they have ended."
	case verification.AwaitingApproval:
		return fmt.Sprintf("A person who has seen the evidence runs 'ebo gate approve %s --by human'.", run.ID)
	case verification.AwaitingAuthorization:
		return fmt.Sprintf("A person allows the report to %s with 'ebo gate authorize %s --by human'.", run.Contract.Tracking.Target, run.ID)
	case verification.Complete:
		return "'ebo gate export' signs its evidence, and 'ebo gate plan' begins another task."
	case verification.Superseded:
		return "'ebo gate status' shows the latest run."
	}
	return "'ebo gate retry' opens a new run, and 'ebo gate run' then checks it."
}
