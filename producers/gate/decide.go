package gate

import (
	"cmp"
	"context"
	"fmt"

	"github.com/ebo/ebo/contracts/guarded"
	"github.com/ebo/ebo/contracts/verification"
	"github.com/ebo/ebo/producers/internal/journal"
	"github.com/ebo/ebo/streams"
)

// Answer is what someone says to a run.
type Answer struct {
	// Run is its id, or empty for the latest.
	Run    string
	Yes    bool
	By     verification.Actor
	Reason string
}

// Approve records a person's answer to the evidence.
func (g *Gate) Approve(ctx context.Context, a Answer) (*verification.Run, error) {
	return g.answer(ctx, a, "approve", "the evidence", verification.AwaitingApproval)
}

// Authorize records a person's answer to reporting the task to its tracker. The gate itself reports nothing.
func (g *Gate) Authorize(ctx context.Context, a Answer) (*verification.Run, error) {
	return g.answer(ctx, a, "authorize", "the report to the tracker", verification.AwaitingAuthorization)
}

func (g *Gate) answer(ctx context.Context, a Answer, command, subject string, awaiting verification.State) (*verification.Run, error) {
	return g.from(ctx, a.Run, command, func(run *verification.Run) (*verification.Step, error) {
		if err := personal(a.By, command); err != nil {
			return nil, err
		}
		if err := g.Holds(ctx, command, run); err != nil {
			return nil, err
		}
		if _, err := g.reconcile(ctx, run, run.After); err != nil {
			return nil, err
		}
		reason := "a person rejected " + subject
		if a.Yes {
			reason = "a person approved " + subject
		}
		if a.Reason != "" {
			reason += ": " + a.Reason
		}
		step := stepTo(run.Decided(a.Yes), a.By, reason)
		step.Decision = new(run.DecisionOf(a.Yes))
		return step, nil
	}, awaiting)
}

// Holds fails unless this tree has the very files that a run verified. So what CI has verified can be approved from another clone.
func (g *Gate) Holds(ctx context.Context, command string, run *verification.Run) error {
	change, err := g.change(ctx, run)
	if change != "" {
		return fmt.Errorf("cannot %s: this worktree is not what run %s verified at %s: %s", command, run.ID, run.Path, change)
	}
	return err
}

// Cancel ends an active run, whatever has become of its files. Checks that are running are stopped.
func (g *Gate) Cancel(ctx context.Context, a Answer) (*verification.Run, error) {
	return g.advance(ctx, a.Run, only("cancel", func(*verification.Run) (*verification.Step, error) {
		return stepTo(verification.Cancelled, a.By, a.Reason), personal(a.By, "cancel")
	}, verification.Planned, verification.Implementing, verification.Verifying, verification.AwaitingApproval, verification.AwaitingAuthorization))
}

func personal(by verification.Actor, command string) error {
	if by != verification.Human {
		return fmt.Errorf("only a person can %s, and says so with --by human", command)
	}
	return nil
}

// AnswerTool records a person's answer about a pending tool call: an approval or a refusal, a retry or giving it up.
func AnswerTool(ctx context.Context, log *streams.Log, action guarded.Action, answer guarded.Event, by verification.Actor) (*guarded.Action, error) {
	if err := personal(by, "answer for a tool call"); err != nil {
		return nil, err
	}
	entry, err := journal.Record(ctx, log, action.Session, func(s guarded.Session) (*guarded.Entry, error) {
		return s.Move(action.ID, answer, func(a *guarded.Action) { a.DecidedBy = cmp.Or(account(), string(by)) })
	})
	if err != nil {
		return nil, err
	}
	return entry.Action, nil
}
