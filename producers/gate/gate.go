// Package gate is the verification gate: no task is complete without fresh evidence and a person's approval.
//
// It uses optimistic concurrency. Each command reads its run from the view, decides, and appends one fact,
// on the condition that the gate has no newer fact. If two commands race, only one append succeeds,
// and the other command decides again from the new state.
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

// Gate is a [Site] together with its runs in the log.
//
// A method that takes an id works on the latest run if the id is empty. It returns the run's resulting state, even together with
// an error that refuses the command. It returns nil if there is no run.
type Gate struct {
	*Site
	// Key names the gate in the log.
	Key string
	log *streams.Log
}

// Open returns the gate of a site, whose runs are in the log.
func Open(site *Site, log *streams.Log) (*Gate, error) {
	key, err := site.key()
	return &Gate{Site: site, Key: key, log: log}, err
}

// ErrNoRun refuses a command in a gate that is CLARIFYING.
var ErrNoRun = errors.New("no run has been planned here; 'ebo gate plan approved --by human' plans one")

// stepFunc returns the next step of a run, or nil for none. It is called again if another writer appends first.
type stepFunc func(run *verification.Run) (*verification.Step, error)

// advance appends the step that decide returns for a run. The run is nil if the gate has none.
func (g *Gate) advance(ctx context.Context, id string, decide stepFunc) (run *verification.Run, err error) {
	key := g.Key
	if id != "" {
		if run, err = streams.One(ctx, g.log.Conn(), query.GateRun, id); err != nil {
			return nil, err
		}
		id, key = run.ID, run.Gate
	}
	var after *verification.Run
	err = streams.Decide(ctx, g.log, verification.Fact, key, func(last *streams.Message) (_ *verification.Step, err error) {
		// The view is at least as new as last. If it is newer, the append fails and this function is called again.
		if run, err = g.lookUp(ctx, id); err != nil {
			return nil, err
		}
		after = run
		step, err := decide(run)
		if step == nil || err != nil {
			return nil, err
		}
		after, err = applyStep(step, run, key, last)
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

// applyStep fills in a step's time, account and run, and returns the run that results from it. It does not modify the given run.
func applyStep(step *verification.Step, run *verification.Run, gate string, last *streams.Message) (*verification.Run, error) {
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

// Refresh records what has happened to a run outside the gate's commands: a change to its contract or source, or the death of the
// process that ran its checks.
func (g *Gate) Refresh(ctx context.Context, id string) (*verification.Run, error) {
	detect := func(run *verification.Run) (*verification.Step, error) {
		if run == nil || run.Gate != g.Key || !run.State.Leads(verification.Stale) {
			return nil, nil
		}
		if change, err := g.describeChange(ctx, run); err != nil {
			return nil, err
		} else if change != "" {
			return stepTo(verification.Stale, verification.Gate, change), nil
		}
		if run.State == verification.Verifying && !g.checksAreRunning() {
			return stepTo(verification.Blocked, verification.Gate, interrupted), nil
		}
		return nil, nil
	}
	// Usually nothing has happened, and then one query is enough.
	run, err := g.lookUp(ctx, id)
	if err != nil {
		return nil, err
	}
	if step, err := detect(run); step == nil || err != nil {
		return run, err
	}
	return g.advance(ctx, id, detect)
}

// refreshAndAdvance refreshes a run, and then advances it if it is in one of the states.
func (g *Gate) refreshAndAdvance(ctx context.Context, id, command string, decide stepFunc, states ...verification.State) (*verification.Run, error) {
	if run, err := g.Refresh(ctx, id); err != nil {
		return run, err
	}
	return g.advance(ctx, id, onlyInStates(command, decide, states...))
}

// onlyInStates returns a stepFunc that refuses the command unless the run is in one of the states.
func onlyInStates(command string, decide stepFunc, states ...verification.State) stepFunc {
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
	return fmt.Errorf("cannot %s: %s. %s", command, DescribeState(run), Next(run))
}

// DescribeState says which state a run is in. Unless the run is active or complete, it adds the reason.
func DescribeState(run *verification.Run) string {
	text := fmt.Sprintf("run %s is %s", run.ID, run.State)
	if !run.State.Active() && run.State != verification.Complete {
		text += " (" + run.Last().Reason + ")"
	}
	return text
}

// Next tells the user which command advances a run.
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
