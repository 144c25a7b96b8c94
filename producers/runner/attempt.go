package runner

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/contracts/study"
	"github.com/ebo/ebo/producers/internal/process"
	"github.com/ebo/ebo/producers/runner/internal/tree"
	"github.com/ebo/ebo/streams"
)

const shell = "sh"

// The folders inside an attempt's folder.
const (
	workspaceDir = "workspace"
	homeDir      = "home"
	tempDir      = "tmp"
)

// attempt is one try at a run, from its claim to its end.
type attempt struct {
	*queue
	redactor
	// fact is the attempt's state, as it is appended to the log.
	fact      study.Attempt
	task      *study.Task
	condition *condition
	files     *taskFiles
	dir       string
	// place counts the attempts that this runner started before it.
	place int
	// recorded is set once the attempt has a record of its process.
	recorded bool
	// restorable is set once the log has its final workspace.
	restorable bool
}

// stopError is the reason why an attempt ends before its harness has finished.
type stopError struct {
	how    study.How
	reason string
}

func (e stopError) Error() string { return e.reason }

// errLost says that another process marked this runner as dead, and ended its attempt.
var errLost = stopError{study.Lost, "its runner missed its heartbeats"}

func (a *attempt) path(name string) string { return filepath.Join(a.dir, name) }

// run executes the attempt, and records its end whatever happens. It returns an error only if the runner itself has failed,
// which stops the runner.
func (a *attempt) run(ctx context.Context) error {
	result := &study.Result{ID: a.fact.ID()}
	err := a.execute(ctx, result)
	stopped, isStop := errors.AsType[stopError](err)
	interrupted := ctx.Err() != nil && errors.Is(err, context.Cause(ctx)) || errors.Is(err, context.Canceled)
	switch {
	case isStop:
		a.fact.End = &study.End{How: stopped.how, Reason: stopped.reason}
		err = nil
	case err != nil && a.restorable:
		// The agent's work is stored, so the next runner has only to verify it.
		a.fact.Verdict = notRun(a.task, "its runner ended first")
		if interrupted {
			err = nil
		}
	case interrupted:
		a.fact.End = &study.End{How: study.Cancelled, Reason: "its runner was interrupted"}
		err = nil
	case err != nil:
		a.fact.End = &study.End{How: study.Cancelled, Reason: "its runner failed: " + err.Error()}
	}
	end := a.fact.End
	end.Reason = a.sanitize(end.Reason)
	end.Time = now()
	if a.fact.Verdict == nil {
		a.fact.Verdict = notRun(a.task, nothingToVerify)
	}
	if !a.recorded {
		err = errors.Join(err, a.node.Retry(a.graceCtx, func(log *streams.Log) error { return storeEnd(a.graceCtx, log, &a.fact) }))
	}
	if appendErr := a.appendFact(); errors.Is(appendErr, errLost) {
		a.fact.End = &study.End{How: errLost.how, Reason: errLost.reason, Time: now()}
		a.fact.Verdict = nil
	} else {
		err = errors.Join(err, appendErr)
	}
	outcome, _ := a.fact.End.Settle(result.Recorded)
	result.Attempt = a.fact
	result.State = outcome.State
	result.Cause = outcome.Cause
	result.Verified = a.fact.Verdict.Verified()
	result.Seconds = end.Time.UTC().Sub(a.fact.Started.UTC()).Seconds()
	a.options.Ended(result)
	a.firstAttempts.ended(a.place, errorOf(result))
	if a.dir != "" {
		_ = tree.Remove(a.dir) // Close tries again, and says so if it fails
	}
	return err
}

// execute sets up the workspace, and runs the harness and the verifier. It fills in a.fact, and fills in result with what
// the views know before the attempt's end is recorded.
func (a *attempt) execute(ctx context.Context, result *study.Result) error {
	switch {
	case a.frozen.Lab != nil && a.frozen.Lab.DryRun:
		return stopError{study.DryRun, "it was a dry run, which starts nothing"}
	case a.condition.Harness == study.BrowserHarness:
		return a.executeLane(ctx, result)
	}
	if err := a.unpack(ctx); err != nil {
		return err
	}
	workspace := &workspaceRecord{attempt: a}
	defer workspace.close()
	workspace.beforeSetup(ctx)
	if err := a.setUp(ctx, "setup.log"); err != nil {
		return err
	}
	workspace.afterSetup(ctx)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if err := a.launch(ctx); err != nil {
		return err
	}
	if err := workspace.storeDiff(); err != nil {
		return err
	}
	outcome, err := a.settle(ctx, result)
	if err != nil || !a.fact.End.Verifiable(outcome) {
		return err
	}
	if err := workspace.storeFinal(); err != nil || a.task.Verifier == nil {
		return err
	}
	a.fact.Verdict, err = a.verify(ctx, "verifier")
	return err
}

// settle fills in result with what the views know of an attempt whose harness has ended, and returns its outcome.
func (a *attempt) settle(ctx context.Context, result *study.Result) (study.Outcome, error) {
	// The views may be far behind, which must not hold up an interruption.
	queryCtx, cancel := withGrace(ctx, 3*time.Second)
	defer cancel()
	known, err := ask(queryCtx, a.node, query.StudyResult, result.ID)
	if err != nil {
		return study.Outcome{}, err
	}
	*result = *known
	outcome, _ := a.fact.End.Settle(result.Recorded)
	a.checkFinalSpend(result, outcome)
	return outcome, nil
}

// newAttempt returns an attempt of a run, with its inputs and without its fact.
func (q *queue) newAttempt(ctx context.Context, run study.Run) (_ *attempt, err error) {
	task, condition := q.tasks[run.Task], q.conditions[run.Condition]
	a := &attempt{queue: q, task: task, condition: condition, redactor: newRedactor(slices.Concat(condition.Env, task.Env))}
	if a.files, err = q.fetchTaskFiles(ctx, task, &condition.Condition); err != nil {
		return nil, fmt.Errorf("prepare the task %s under %s: %w", task.ID, condition.ID, err)
	}
	return a, nil
}

func (a *attempt) makeFolders() (err error) {
	if a.dir, err = os.MkdirTemp(a.scratch.dir, ""); err != nil {
		return err
	}
	return errors.Join(os.Mkdir(a.path(homeDir), 0o700), os.Mkdir(a.path(tempDir), 0o700))
}

// unpack makes the attempt's folders, with the frozen workspace.
func (a *attempt) unpack(ctx context.Context) error {
	if err := a.makeFolders(); err != nil {
		return err
	}
	return tree.Unpack(ctx, a.files.archive, a.path(workspaceDir))
}

// appendFact appends the attempt's state to the log. It returns errLost if another process has ended the attempt.
func (a *attempt) appendFact() error {
	lost := false
	err := retryUpdateRun(a.graceCtx, a.node, a.fact.Run, func(last study.Attempt) *study.Attempt {
		if last.Binding == a.fact.Binding && last.End == nil {
			return &a.fact
		}
		// The end may have been stored just before the node became unavailable.
		lost = last.Binding != a.fact.Binding || a.fact.End == nil || *last.End != *a.fact.End
		return nil
	})
	if lost {
		return errLost
	}
	return err
}

// runnerEnv returns the variables that the runner sets for this attempt's programs.
func (a *attempt) runnerEnv(home string) map[string]string {
	env := homeEnv(home, a.path(tempDir))
	maps.Copy(env, map[string]string{"EBO_TASK": a.task.ID, "EBO_CONDITION": a.condition.ID, "EBO_TRIAL": strconv.Itoa(a.fact.Trial)})
	return env
}

// setUp runs the task's commands. They share the harness's HOME, so that what they install is there.
func (a *attempt) setUp(ctx context.Context, outputName string) error {
	var (
		output   bytes.Buffer
		setupErr error
	)
	for i, command := range a.task.Setup {
		result := process.Run(ctx, process.Command{
			Path: shell, Args: []string{"-ec", command}, Dir: a.path(workspaceDir), Env: environment(a.task.Env, a.runnerEnv(a.path(homeDir))),
			Timeout: study.Duration(a.frozen.Caps.SetupSeconds),
		})
		fmt.Fprintf(&output, "$ %s\n%s%s", command, result.Stdout, result.Stderr)
		if !result.OK() {
			setupErr = context.Cause(ctx)
			if setupErr == nil {
				setupErr = stopError{study.Broken, fmt.Sprintf("setup command %d failed: %v", i+1, result.Err())}
			}
			break
		}
	}
	if _, err := a.storeOutput(outputName, output.Bytes()); err != nil {
		return err
	}
	return setupErr
}

// storeOutput redacts content that the runner has produced, and stores it as a source of the attempt. Empty content is not stored.
func (a *attempt) storeOutput(name string, content []byte) (source string, err error) {
	if len(content) == 0 {
		return "", nil
	}
	err = a.node.Retry(a.graceCtx, func(log *streams.Log) (err error) {
		source, err = storeSource(a.graceCtx, log, &a.fact, name, contracts.FramingBytes, []byte(a.Replace(string(content))))
		return err
	})
	return source, err
}
