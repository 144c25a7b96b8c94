package runner

import (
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
	capFailure atomic.Pointer[string]
}

// RemainingRuns returns the runs that a runner with these options would try, in their order,
// given the results that the log has.
func RemainingRuns(s *study.Study, results []*study.Result, rerunFailed bool) []study.Run {
	q := queue{Runner: &Runner{frozen: study.Frozen{Study: *s}, options: Options{RerunFailed: rerunFailed}}}
	left, _ := q.remaining(results)
	return left
}

// remaining returns the runs to try, and reports whether any run is under way.
func (q *queue) remaining(results []*study.Result) (runs []study.Run, anyRunning bool) {
	first := q.retryable == nil
	if first {
		q.retryable = map[string]bool{}
	}
	closed := map[study.Run]bool{}
	for _, r := range results {
		if !r.Latest {
			continue
		}
		wantsRetry := r.End != nil && (!r.End.Finished() || q.options.RerunFailed && !r.Succeeded())
		if first && wantsRetry {
			q.retryable[r.ID] = true
		}
		anyRunning = anyRunning || r.State == contracts.StateRunning
		closed[r.Run] = !q.claimable(&r.Attempt) || q.skipReason != "" && (r.Skipped != "" || r.End.Finished())
	}
	return slices.DeleteFunc(q.frozen.Runs(), func(run study.Run) bool { return closed[run] }), anyRunning
}

// claimable reports whether a run is to be tried, given its latest fact.
func (q *queue) claimable(last *study.Attempt) bool {
	return last.ID() == "" || last.Skipped != "" || last.End.Abandoned() || last.End != nil && q.retryable[last.ID()]
}

func (q *queue) work(ctx context.Context) error {
	var running sync.WaitGroup
	slots := make(chan struct{}, q.options.Parallel)
	ended := make(chan struct{}, 1)
	for ctx.Err() == nil {
		began := time.Now()
		var results []*study.Result
		if err := q.node.Retry(ctx, func(log *streams.Log) (err error) {
			results, err = streams.All(ctx, log.Conn(), query.StudyResults, q.frozen.Name())
			return err
		}); err != nil {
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
			a, err := q.claim(ctx, run)
			if a == nil {
				<-slots
				if err != nil {
					q.fail(err)
					break
				}
				continue
			}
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
	return context.Cause(ctx)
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
	a := &attempt{queue: q, task: task, condition: condition, redactor: newRedactor(slices.Concat(condition.Env, task.Env))}
	if a.files, err = q.fetchTaskFiles(ctx, task); err != nil {
		return nil, fmt.Errorf("fetch the task %s: %w", task.ID, err)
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
