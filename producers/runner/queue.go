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
	// lasting outlasts an interruption, and fail causes one.
	lasting context.Context
	fail    context.CancelCauseFunc
	// again holds the attempts that had ended when the runner started, and are to be repeated.
	// Fixing them then keeps a run that fails each time from being tried for ever.
	again map[string]bool
	// spent says which of the study's caps was crossed, once one has been.
	spent string
	// uncapped says why a cap on spend did not hold for an attempt. This runner then starts no other.
	uncapped atomic.Pointer[string]
}

// Left returns the runs that a runner with these options would try, in their order,
// given the results that the log has.
func Left(s *study.Study, results []*study.Result, rerunFailed bool) []study.Run {
	q := queue{Runner: &Runner{frozen: study.Frozen{Study: *s}, options: Options{RerunFailed: rerunFailed}}}
	left, _ := q.left(results)
	return left
}

// left also reports whether any run is held.
func (q *queue) left(results []*study.Result) (runs []study.Run, held bool) {
	first := q.again == nil
	if first {
		q.again = map[string]bool{}
	}
	closed := map[study.Run]bool{}
	for _, r := range results {
		if !r.Latest {
			continue
		}
		if first && r.End != nil && (!r.End.Finished() || q.options.RerunFailed && !r.Succeeded()) {
			q.again[r.ID] = true
		}
		held = held || r.State == contracts.StateRunning
		closed[r.Run] = !q.open(&r.Attempt) || q.spent != "" && (r.Skipped != "" || r.End.Finished())
	}
	return slices.DeleteFunc(q.frozen.Runs(), func(run study.Run) bool { return closed[run] }), held
}

// open reports whether a run, of which this is the latest word, is to be tried.
func (q *queue) open(last *study.Attempt) bool {
	return last.ID() == "" || last.Skipped != "" || last.End.Abandoned() || last.End != nil && q.again[last.ID()]
}

func (q *queue) work(ctx context.Context) error {
	var running sync.WaitGroup
	slots, ended := make(chan struct{}, q.options.Parallel), make(chan struct{}, 1)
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
		runs, held := q.left(results)
		if len(runs) == 0 && !held {
			break
		}
		rest := max(250*time.Millisecond, 10*time.Since(began))
		for _, run := range runs {
			slots <- struct{}{}
			a, err := q.next(ctx, run)
			if a == nil {
				if <-slots; err != nil {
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
		case <-time.After(rest):
		case <-ctx.Done():
		}
	}
	running.Wait()
	return context.Cause(ctx)
}

// next claims a run, or records that it is skipped. It returns nil unless this runner is to try it.
func (q *queue) next(ctx context.Context, run study.Run) (*attempt, error) {
	err := context.Cause(ctx)
	if q.spent == "" && err == nil {
		q.spent, err = q.crossed(ctx)
	}
	if reason := q.uncapped.Load(); reason != nil && q.spent == "" {
		q.spent = *reason
	}
	if err != nil {
		return nil, err
	}
	task, condition := q.tasks[run.Task], q.conditions[run.Condition]
	if q.spent != "" {
		return nil, decide(ctx, q.node, run, func(last study.Attempt) *study.Attempt {
			// A run that has a result keeps it, rather than count as skipped.
			if !q.open(&last) || last.Skipped != "" || last.End.Finished() {
				return nil
			}
			last.Run, last.TaskRevision, last.Skipped = run, task.Revision(), q.spent
			return &last
		})
	}
	a := &attempt{queue: q, task: task, condition: condition, hider: newHider(slices.Concat(condition.Env, task.Env))}
	if a.stock, err = q.stockOf(ctx, task); err != nil {
		return nil, fmt.Errorf("fetch the task %s: %w", task.ID, err)
	}
	binding, won := contracts.Binding{Harness: condition.Harness, Session: contracts.NewID()}, false
	err = decide(q.lasting, q.node, run, func(last study.Attempt) *study.Attempt {
		// The claim may have been stored just before the node went away.
		if won = last.Binding == binding && last.End == nil; last.Binding == binding || !q.open(&last) {
			return nil
		}
		won, a.account = true, study.Attempt{
			Run: run, TaskRevision: task.Revision(), Binding: binding, Number: last.Number + 1, RetryOf: last.ID(),
			Runner: q.id, Model: condition.Model, Started: now(),
		}
		return &a.account
	})
	if err != nil || !won {
		return nil, err
	}
	return a, nil
}

// crossed says which of the study's caps its attempts are past, if any.
func (r *Runner) crossed(ctx context.Context) (string, error) {
	caps := r.frozen.Caps
	if caps.TotalUSD == nil && caps.TotalSeconds == nil {
		return "", nil
	}
	used, err := ask(ctx, r.node, query.StudyUsage, study.UsageRequest{Name: r.frozen.Name(), Now: now()})
	return caps.Crossed(used), err
}

func decide(ctx context.Context, node *streams.Reconnector, run study.Run, next func(last study.Attempt) *study.Attempt) error {
	return node.Retry(ctx, func(log *streams.Log) error { return decideOn(ctx, log, run, next) })
}

// decideOn appends what next makes of the latest word on a run, unless that is nil.
func decideOn(ctx context.Context, log *streams.Log, run study.Run, next func(last study.Attempt) *study.Attempt) error {
	return streams.Decide(ctx, log, study.FactRun, run.Key(), func(m *streams.Message) (*study.Attempt, error) {
		last, _ := streams.Fact(m, study.FactRun)
		return next(last), nil
	})
}
