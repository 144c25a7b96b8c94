package runner

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/contracts/study"
	"github.com/ebo/ebo/streams"
)

// queue hands a study's runs to this runner's attempts.
type queue struct {
	*Runner
	// graceCtx stays live for a while after the runner is interrupted, for recording results. fail interrupts the runner.
	graceCtx context.Context
	fail     context.CancelCauseFunc
	// retryable holds the ids of the attempts that had ended when the runner started, and are to be repeated. The set is
	// fixed at the start, so that a run that always fails is not retried for ever.
	retryable map[string]bool
	// skipReason says why the remaining runs are skipped, once a cap has been exceeded or could not be enforced.
	skipReason string
	// capFailure says why a cap on spend could not be enforced for an attempt. This runner then starts no further attempt.
	capFailure    atomic.Pointer[string]
	firstAttempts firstAttempts
	shared        sharedWorld
}

// remaining returns the selected runs that are to be tried, and reports whether any selected run is under way.
func (q *queue) remaining(results []*study.Result) (runs []study.Run, anyRunning bool) {
	if q.retryable == nil {
		q.retryable = q.Selection.retries(results)
		if q.sharesWorld() {
			q.retryWholeWorld(results)
		}
	}
	closed := map[study.Run]bool{}
	for _, r := range results {
		if r.Latest && q.Selection.has(r.Run) {
			anyRunning = anyRunning || r.State == contracts.StateRunning
			closed[r.Run] = !q.claimable(&r.Attempt) || q.skipReason != "" && (r.Skipped != "" || r.End.Finished())
		}
	}
	return slices.DeleteFunc(q.frozen.Runs(), func(run study.Run) bool { return closed[run] || !q.Selection.has(run) }), anyRunning
}

// claimable reports whether a run is to be tried, given its latest fact.
func (q *queue) claimable(last *study.Attempt) bool {
	return last.ID() == "" || last.Skipped != "" || last.End.Abandoned() || last.End != nil && q.retryable[last.ID()]
}

func (q *queue) work(ctx context.Context) error {
	var running sync.WaitGroup
	slots := make(chan struct{}, q.options.Parallel)
	ended := make(chan struct{}, 1)
	var stopErr error
	for ctx.Err() == nil && stopErr == nil {
		began := time.Now()
		results, err := askAll(ctx, q.node, query.StudyResults, q.frozen.Name())
		if err != nil {
			q.fail(err)
			break
		}
		runs, anyRunning := q.remaining(results)
		if len(runs) == 0 && !anyRunning {
			break
		}
		pollInterval := max(250*time.Millisecond, 10*time.Since(began))
		for _, run := range runs {
			slots <- struct{}{}
			if stopErr = q.earlyStop(); stopErr != nil {
				break
			}
			a, err := q.claim(ctx, run)
			if a == nil {
				<-slots
				if err != nil {
					q.fail(err)
					break
				}
				continue
			}
			a.place = q.firstAttempts.start()
			running.Go(func() {
				if err := a.run(ctx); err != nil {
					q.fail(fmt.Errorf("%s under %s, trial %d: %w", run.Task, run.Condition, run.Trial, err))
				}
				<-slots
				select {
				case ended <- struct{}{}:
				default:
				}
			})
		}
		select {
		case <-ended:
		case <-time.After(pollInterval):
		case <-ctx.Done():
		}
	}
	running.Wait()
	return cmp.Or(context.Cause(ctx), stopErr)
}

// earlyStop returns an error if this runner is to start no further attempt, because its first ones all ended in errors.
func (q *queue) earlyStop() error {
	cause := q.firstAttempts.commonError()
	if cause == "" || q.skipReason != "" {
		return nil
	}
	return fmt.Errorf("stopped early, as the first %d attempts all ended in an error: %s\n"+
		"Mend the cause, and run the study again. The agent does not run again for a mended verifier; for any other error, add --rerun-failed",
		firstFew, cause)
}

// claim claims a run, or records that it is skipped. It returns nil unless this runner is to try the run.
func (q *queue) claim(ctx context.Context, run study.Run) (*attempt, error) {
	err := context.Cause(ctx)
	if q.skipReason == "" && err == nil {
		q.skipReason, err = q.exceededStudyCap(ctx)
	}
	if reason := q.capFailure.Load(); reason != nil && q.skipReason == "" {
		q.skipReason = *reason
	}
	if err != nil {
		return nil, err
	}
	task, condition := q.tasks[run.Task], q.conditions[run.Condition]
	if q.skipReason != "" {
		return nil, retryUpdateRun(ctx, q.node, run, func(last study.Attempt) *study.Attempt {
			// A run that has a result keeps it, rather than count as skipped.
			if !q.claimable(&last) || last.Skipped != "" || last.End.Finished() {
				return nil
			}
			last.Run = run
			last.TaskRevision = task.Revision()
			last.Skipped = q.skipReason
			return &last
		})
	}
	a, err := q.newAttempt(ctx, run)
	if err != nil {
		return nil, err
	}
	binding := contracts.Binding{Harness: condition.Harness, Session: contracts.NewID()}
	won := false
	err = retryUpdateRun(q.graceCtx, q.node, run, func(last study.Attempt) *study.Attempt {
		// The claim may have been stored just before the node became unavailable.
		won = last.Binding == binding && last.End == nil
		if last.Binding == binding || !q.claimable(&last) {
			return nil
		}
		won = true
		a.fact = study.Attempt{
			Run: run, TaskRevision: task.Revision(), Binding: binding, Number: last.Number + 1, RetryOf: last.ID(),
			Runner: q.id, Model: condition.Model, Started: now(),
		}
		if q.frozen.Lab != nil {
			a.fact.LaneLabels = q.frozen.Lab.LabelsOf(run.Condition)
		}
		return &a.fact
	})
	if err != nil || !won {
		return nil, err
	}
	return a, nil
}

// exceededStudyCap says which of the study's total caps has been exceeded, or returns "".
func (r *Runner) exceededStudyCap(ctx context.Context) (string, error) {
	caps := r.frozen.Caps
	if caps.TotalUSD == nil && caps.TotalSeconds == nil {
		return "", nil
	}
	used, err := ask(ctx, r.node, query.StudyUsage, study.UsageRequest{Name: r.frozen.Name(), Now: now()})
	return caps.Crossed(used), err
}

// retryUpdateRun is [updateRun], retried while the node is unavailable.
func retryUpdateRun(ctx context.Context, node *streams.Reconnector, run study.Run, next func(last study.Attempt) *study.Attempt) error {
	return node.Retry(ctx, func(log *streams.Log) error { return updateRun(ctx, log, run, next) })
}

// updateRun calls next with a run's latest fact, and appends the result unless it is nil. If another writer appends first,
// next is called again.
func updateRun(ctx context.Context, log *streams.Log, run study.Run, next func(last study.Attempt) *study.Attempt) error {
	return streams.Decide(ctx, log, study.FactRun, run.Key(), func(m *streams.Message) (*study.Attempt, error) {
		last, _ := streams.Fact(m, study.FactRun)
		return next(last), nil
	})
}
