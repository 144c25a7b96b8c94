package gate

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/contracts/verification"
	"github.com/ebo/ebo/producers/gate/internal/checks"
	"github.com/ebo/ebo/producers/internal/clock"
	"github.com/ebo/ebo/streams"
)

const (
	interrupted = "the checks were interrupted"
	// cancelPollInterval is how often the gate looks whether a run has been cancelled while its checks run.
	cancelPollInterval = 250 * time.Millisecond
	// lockTimeout is longer than the two seconds that the checks of a cancelled run get to end.
	lockTimeout = 5 * time.Second
)

var errRunMoved = errors.New("another command has moved the run")

// lock returns the file lock that is held while checks run. The system releases it when its holder dies, which a fact could not
// record.
func (g *Gate) lock() *flock.Flock {
	return flock.New(filepath.Join(g.tree.GitDir, "ebo-gate-"+g.Key+".lock"))
}

func (g *Gate) checksAreRunning() bool {
	lock := g.lock()
	defer func() { _ = lock.Close() }()
	free, _ := lock.TryRLock()
	return !free
}

// Verify binds the latest run to the present source, runs its checks, and calls report with each result. It fails unless the run
// then awaits approval.
func (g *Gate) Verify(ctx context.Context, report func(verification.CheckResult)) (*verification.Run, error) {
	const command = "run the checks"
	run, err := g.refreshAndAdvance(ctx, "", command, func(*verification.Run) (*verification.Step, error) { return nil, nil }, verification.Implementing)
	if err != nil {
		return run, err
	}
	lock := g.lock()
	defer func() { _ = lock.Close() }()
	wait, cancel := context.WithTimeout(ctx, lockTimeout)
	defer cancel()
	if _, err := lock.TryLockContext(wait, 20*time.Millisecond); err != nil {
		return run, fmt.Errorf("cannot %s: another 'ebo gate run' is at work in this worktree (%w)", command, err)
	}
	begin := func(run *verification.Run) (*verification.Step, error) {
		now, err := g.snapshot(ctx, &run.Contract)
		step := stepTo(verification.Verifying, verification.Agent, "the checks began")
		step.Source = &now.Source
		return step, err
	}
	if run, err = g.advance(ctx, run.ID, onlyInStates(command, begin, verification.Implementing)); err != nil {
		return run, err
	}

	watched, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	go g.watch(watched, run.ID, stop)
	step, failure := g.runChecks(watched, run, report)
	if failure != nil && ctx.Err() != nil {
		step = stepTo(verification.Blocked, verification.Gate, interrupted)
	} else if failure != nil {
		step = stepTo(verification.Blocked, verification.Gate, fmt.Sprintf("%s: %v", interrupted, failure))
	}
	finish := func(*verification.Run) (*verification.Step, error) { return step, nil }
	run, err = g.advance(context.WithoutCancel(ctx), run.ID, onlyInStates("finish the checks", finish, verification.Verifying))
	if err == nil && run.State != verification.AwaitingApproval {
		err = fmt.Errorf("%s. %s", DescribeState(run), Next(run))
	}
	return run, err
}

// watch calls stop once another command has moved the run out of VERIFYING.
func (g *Gate) watch(ctx context.Context, id string, stop context.CancelCauseFunc) {
	for clock.Pause(ctx, cancelPollInterval) {
		run, err := streams.One(ctx, g.log.Conn(), query.GateRun, id)
		if err == nil && run.State != verification.Verifying {
			stop(errRunMoved)
		}
	}
}

// runChecks runs the checks, and returns the step that leaves VERIFYING.
func (g *Gate) runChecks(ctx context.Context, run *verification.Run, report func(verification.CheckResult)) (*verification.Step, error) {
	c := &run.Contract
	v := &verification.Verification{}
	change := ""
	state := filepath.Join(g.root(c), c.StateDir)
	runner := checks.Runner{Blobs: g.log, Contract: c, Root: g.root(c), Env: []string{"EBO_GATE_RUN=" + run.ID, "EBO_GATE_STATE=" + state}}
	if err := os.MkdirAll(state, 0o777); err != nil {
		return nil, err
	}
	for _, check := range c.Checks {
		result := verification.CheckResult{ID: check.ID, Status: verification.NotRun}
		if change == "" && !v.BudgetExceeded {
			var err error
			if result, err = runWithinBudget(ctx, &runner, check, v); err != nil {
				return nil, err
			}
			// The source is compared after each check, so that one check cannot undo another's change.
			if change, err = g.describeChange(ctx, run); err != nil {
				return nil, err
			}
		}
		v.Checks = append(v.Checks, result)
		report(result)
	}
	v.Conclude(c)
	step := stepTo(verification.AwaitingApproval, verification.Gate, "the checks passed")
	lacking := v.Lacking(c)
	switch {
	case change != "":
		step.To = verification.Stale
		step.Reason = change + " during the checks; what a check writes belongs in " + c.StateDir + ", or where git ignores it"
	case v.BudgetExceeded:
		step.To = verification.Blocked
		step.Reason = fmt.Sprintf("the checks used up their budget of %v", milliseconds(*c.Budget.MaxDurationMs))
	case len(lacking) > 0:
		step.To = verification.Blocked
		step.Reason = "these checks failed: " + strings.Join(lacking, ", ")
	}
	step.Verification = v
	return step, nil
}

// runWithinBudget runs a check for at most its own timeout and the rest of the budget, and charges its duration to the budget.
func runWithinBudget(ctx context.Context, runner *checks.Runner, check verification.Check, v *verification.Verification) (verification.CheckResult, error) {
	limit, budget := *check.TimeoutMs, runner.Contract.Budget.MaxDurationMs
	if budget != nil {
		limit = min(limit, *budget-v.DurationMs)
	}
	result, err := runner.Run(ctx, check, milliseconds(limit))
	v.DurationMs += result.DurationMs
	v.BudgetExceeded = budget != nil && v.DurationMs >= *budget
	return result, err
}

func milliseconds(n int64) time.Duration { return time.Duration(n) * time.Millisecond }
