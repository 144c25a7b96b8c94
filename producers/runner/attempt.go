package runner

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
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

// What an attempt's folder holds.
const (
	workspaceDir = "workspace"
	homeDir      = "home"
	tempDir      = "tmp"
)

// attempt is one try at a run, from its claim to its end.
type attempt struct {
	*queue
	hider
	account   study.Attempt
	task      *study.Task
	condition *condition
	stock     *stock
	dir       string
	// recorded is set once the attempt has a record of its process.
	recorded bool
}

// halt is why an attempt ends before its harness does.
type halt struct {
	how    study.How
	reason string
}

func (h halt) Error() string { return h.reason }

// errLost says that the runner was taken for dead, and its attempt ended by another.
var errLost = halt{study.Lost, "its runner missed its heartbeats"}

func (a *attempt) path(name string) string { return filepath.Join(a.dir, name) }

// run ends the attempt whatever happens. An error is the runner's own, and ends the runner.
func (a *attempt) run(ctx context.Context) error {
	result := &study.Result{ID: a.account.ID()}
	err := a.try(ctx, result)
	if stopped, ok := errors.AsType[halt](err); ok {
		a.account.End, err = &study.End{How: stopped.how, Reason: stopped.reason}, nil
	} else if ctx.Err() != nil && errors.Is(err, context.Cause(ctx)) || errors.Is(err, context.Canceled) {
		a.account.End, err = &study.End{How: study.Cancelled, Reason: "its runner was interrupted"}, nil
	} else if err != nil {
		a.account.End = &study.End{How: study.Cancelled, Reason: "its runner failed: " + err.Error()}
	}
	end := a.account.End
	end.Reason, end.Time = a.reason(end.Reason), now()
	if a.task.Verifier != nil && a.account.Verdict == nil {
		a.account.Verdict = &study.Verdict{Status: study.NotRun, Digest: a.task.Verifier.Digest, Reason: "the workspace says nothing about the agent"}
	}
	if !a.recorded {
		err = errors.Join(err, a.node.Retry(a.lasting, func(log *streams.Log) error { return keepEnd(a.lasting, log, &a.account) }))
	}
	if unsaid := a.report(); errors.Is(unsaid, errLost) {
		a.account.End, a.account.Verdict = &study.End{How: errLost.how, Reason: errLost.reason, Time: now()}, nil
	} else {
		err = errors.Join(err, unsaid)
	}
	outcome, _ := a.account.End.Settle(result.Recorded)
	result.Attempt, result.State, result.Cause, result.Verified = a.account, outcome.State, outcome.Cause, a.account.Verdict.Verified()
	result.Seconds = end.Time.UTC().Sub(a.account.Started.UTC()).Seconds()
	a.options.Ended(result)
	if a.dir != "" {
		_ = tree.Remove(a.dir) // Close tries again, and says so if it fails
	}
	return err
}

// try fills in the account, and the result as far as the views know it before the end.
func (a *attempt) try(ctx context.Context, result *study.Result) (err error) {
	if a.dir, err = os.MkdirTemp(a.scratch.dir, ""); err != nil {
		return err
	}
	if err := errors.Join(os.Mkdir(a.path(homeDir), 0o700), os.Mkdir(a.path(tempDir), 0o700), tree.Unpack(ctx, a.stock.archive, a.path(workspaceDir))); err != nil {
		return err
	}
	if err := a.setUp(ctx); err != nil {
		return err
	}
	baseline, unread := tree.Note(ctx, a.path(workspaceDir), a.path("baseline"))
	if unread == nil {
		defer baseline.Close()
	} else if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if a.account.End, err = a.launch(ctx); err != nil {
		return err
	}
	if err := a.keepDiff(baseline, unread); err != nil {
		return err
	}
	// The views may be far behind, which must not hold up an interruption.
	asking, cancel := outlasting(ctx, 3*time.Second)
	defer cancel()
	known, err := ask(asking, a.node, query.StudyResult, result.ID)
	if err != nil {
		return err
	}
	*result = *known
	outcome, _ := a.account.End.Settle(result.Recorded)
	a.reviewSpend(result, outcome)
	if a.task.Verifier != nil && a.account.End.Verifiable(outcome) {
		return a.verify(ctx)
	}
	return nil
}

// report appends the account, unless the attempt has been ended by another.
func (a *attempt) report() error {
	lost := false
	err := decide(a.lasting, a.node, a.account.Run, func(last study.Attempt) *study.Attempt {
		if last.Binding == a.account.Binding && last.End == nil {
			return &a.account
		}
		// The end may have been stored just before the node went away.
		lost = last.Binding != a.account.Binding || a.account.End == nil || *last.End != *a.account.End
		return nil
	})
	if lost {
		return errLost
	}
	return err
}

// own returns the variables that the runner sets for a program of this attempt.
func (a *attempt) own(home string) map[string]string {
	env := ownEnv(home, a.path(tempDir))
	maps.Copy(env, map[string]string{"EBO_TASK": a.task.ID, "EBO_CONDITION": a.condition.ID, "EBO_TRIAL": strconv.Itoa(a.account.Trial)})
	return env
}

// setUp runs the task's commands. They share the harness's HOME, so that what they install is there.
func (a *attempt) setUp(ctx context.Context) error {
	var (
		output bytes.Buffer
		failed error
	)
	for i, command := range a.task.Setup {
		result := process.Run(ctx, process.Command{
			Path: shell, Args: []string{"-ec", command}, Dir: a.path(workspaceDir), Env: environment(a.task.Env, a.own(a.path(homeDir))),
			Timeout: study.Duration(a.frozen.Caps.SetupSeconds),
		})
		fmt.Fprintf(&output, "$ %s\n%s%s", command, result.Stdout, result.Stderr)
		if !result.OK() {
			if failed = context.Cause(ctx); failed == nil {
				failed = halt{study.Broken, fmt.Sprintf("setup command %d failed: %v", i+1, result.Err())}
			}
			break
		}
	}
	if _, err := a.keep("setup.log", output.Bytes()); err != nil {
		return err
	}
	return failed
}

// keepDiff goes without a diff if the setup or the agent has left a file that cannot be read,
// which must not cost the attempt.
func (a *attempt) keepDiff(baseline *tree.Baseline, unread error) (err error) {
	var (
		patch []byte
		diff  study.Diff
	)
	if unread == nil {
		patch, diff.Files, unread = baseline.Diff(a.lasting)
	}
	if unread != nil {
		a.Notice(fmt.Sprintf("%s has no diff: %v", a.account.ID(), unread))
		return nil
	}
	diff.Source, err = a.keep("workspace.diff", patch)
	a.account.Diff = &diff
	return err
}

// keep stores something that the runner has made as a source of the attempt, unless it is empty.
func (a *attempt) keep(name string, content []byte) (source string, err error) {
	if len(content) == 0 {
		return "", nil
	}
	err = a.node.Retry(a.lasting, func(log *streams.Log) (err error) {
		source, err = keep(a.lasting, log, &a.account, name, contracts.FramingBytes, []byte(a.Replace(string(content))))
		return err
	})
	return source, err
}
