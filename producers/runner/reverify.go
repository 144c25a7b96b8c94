package runner

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/ebo/ebo/contracts/study"
	"github.com/ebo/ebo/producers/runner/internal/tree"
	"github.com/ebo/ebo/streams"
)

// reverify gives ended attempts a verdict of the revision's own verifiers. It runs no agent.
func (q *queue) reverify(ctx context.Context, results []*study.Result) error {
	var (
		running sync.WaitGroup
		first   firstAttempts
		refused refusals
		stopErr error
	)
	slots := make(chan struct{}, q.options.Parallel)
	for _, r := range results {
		task := q.tasks[r.Task]
		if task.Verifier == nil || !r.Verifiable() {
			// There is nothing to run, and yet the attempt must have the task's revision to be compared with the others.
			if err := q.appendVerdict(ctx, r.ID, task, notRun(task, nothingToVerify)); err != nil {
				q.fail(err)
			}
			continue
		}
		if reason := r.WhyNotRestorable(); reason != "" {
			refused.add(r, reason)
			continue
		}
		slots <- struct{}{}
		if cause := first.commonError(); cause != "" {
			stopErr = fmt.Errorf("stopped, as the verifier gave no result for any of the first %d attempts: %s", firstFew, cause)
		}
		if stopErr != nil || ctx.Err() != nil {
			break
		}
		a, err := q.newAttempt(ctx, r.Run)
		if err != nil {
			refused.add(r, err.Error())
			<-slots
			continue
		}
		a.fact, a.place = r.Attempt, first.start()
		running.Go(func() {
			verdict, err := a.verifyAgain(ctx)
			switch {
			case verdict == nil && ctx.Err() == nil:
				refused.add(r, a.sanitize(err.Error()))
			case err != nil:
				q.fail(err)
			default:
				q.options.Reverified(r, verdict)
			}
			first.ended(a.place, verifierErrorOf(verdict))
			<-slots
		})
	}
	running.Wait()
	refused.report(q.Notice)
	return errors.Join(context.Cause(ctx), stopErr)
}

// verifyAgain restores an attempt's final workspace, verifies it, and records the verdict. Without a verdict, the error says why.
func (a *attempt) verifyAgain(ctx context.Context) (*study.Verdict, error) {
	defer func() {
		if a.dir != "" {
			_ = tree.Remove(a.dir) // Close tries again, and says so if it fails
		}
	}()
	// The output of each verification is a source of its own.
	name := "verifier." + now().UTC().Format("20060102T150405.000Z")
	if err := a.restore(ctx, name+".setup.log"); err != nil {
		return nil, err
	}
	verdict, err := a.verify(ctx, name)
	if err != nil {
		return nil, err
	}
	return verdict, a.appendVerdict(a.graceCtx, a.fact.ID(), a.task, verdict)
}

func (r *Runner) appendVerdict(ctx context.Context, attempt string, task *study.Task, verdict *study.Verdict) error {
	return r.node.Retry(ctx, func(log *streams.Log) error {
		return streams.Append(ctx, log, study.FactVerification, attempt, study.Verification{TaskRevision: task.Revision(), Verdict: verdict})
	})
}

// refusals collects the attempts that cannot be verified again, by the reason. It is safe for concurrent use.
type refusals struct {
	mu       sync.Mutex
	attempts map[string][]string
}

func (r *refusals) add(result *study.Result, reason string) {
	const shortID = 10
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.attempts == nil {
		r.attempts = map[string][]string{}
	}
	r.attempts[reason] = append(r.attempts[reason], result.ID[:shortID])
}

func (r *refusals) report(notice func(string)) {
	for _, reason := range slices.Sorted(maps.Keys(r.attempts)) {
		notice(fmt.Sprintf("%s cannot be verified again. Each keeps the verdict that it has, as %s.", listSome(r.attempts[reason]), reason))
	}
}
