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

// Answer is a person's answer to a run.
type Answer struct {
	// Run is the run's id, or empty for the latest run.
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
	return g.refreshAndAdvance(ctx, a.Run, command, func(run *verification.Run) (*verification.Step, error) {
		if err := requireHuman(a.By, command); err != nil {
			return nil, err
		}
		if err := g.RequireSameSource(ctx, command, run); err != nil {
			return nil, err
		}
		if _, err := g.compareWithFacts(ctx, run, run.After); err != nil {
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

// RequireSameSource fails unless this tree has exactly the contract and the files that a run verified. It compares content, so a
// run that CI verified can be approved from another clone.
func (g *Gate) RequireSameSource(ctx context.Context, command string, run *verification.Run) error {
	change, err := g.describeChange(ctx, run)
	if change != "" {
		return fmt.Errorf("cannot %s: this worktree is not what run %s verified at %s: %s", command, run.ID, run.Path, change)
	}
	return err
}

// Cancel ends an active run, even if its files have changed. Checks that are running are stopped.
func (g *Gate) Cancel(ctx context.Context, a Answer) (*verification.Run, error) {
	return g.advance(ctx, a.Run, onlyInStates("cancel", func(*verification.Run) (*verification.Step, error) {
		return stepTo(verification.Cancelled, a.By, a.Reason), requireHuman(a.By, "cancel")
	}, verification.Planned, verification.Implementing, verification.Verifying, verification.AwaitingApproval, verification.AwaitingAuthorization))
}

func requireHuman(by verification.Actor, command string) error {
	if by != verification.Human {
		return fmt.Errorf("only a person can %s, and says so with --by human", command)
	}
	return nil
}

// AnswerTool records a person's answer about a pending tool call: an approval or a refusal, a retry or an abandonment.
func AnswerTool(ctx context.Context, log *streams.Log, action guarded.Action, answer guarded.Event, by verification.Actor) (*guarded.Action, error) {
	if err := requireHuman(by, "answer for a tool call"); err != nil {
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
