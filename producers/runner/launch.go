package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/study"
	"github.com/ebo/ebo/producers/internal/home"
	"github.com/ebo/ebo/producers/internal/process"
	"github.com/ebo/ebo/producers/internal/recording"
)

// launch runs the harness, and returns once the log has all that it wrote.
func (a *attempt) launch(ctx context.Context) (*study.End, error) {
	dir := a.path(homeDir)
	program, traits := a.condition.program, a.condition.launcher.Program()
	plan, err := a.condition.plan(a.files.prompt, a.path(workspaceDir), dir)
	if err == nil {
		err = home.WriteFiles(dir, plan.Files)
	}
	if err != nil {
		return nil, stopError{study.Broken, "the harness could not be launched: " + err.Error()}
	}
	env := a.runnerEnv(dir)
	maps.Copy(env, plan.Env)
	a.fact.Launch = &study.Launch{
		Program: program.path, SHA256: program.sha256, Args: plan.Args, Env: env, Passed: append([]string{"PATH"}, a.condition.Env...),
	}
	for _, file := range plan.Files {
		a.fact.Launch.Files = append(a.fact.Launch.Files, file.Path)
	}
	a.setVersion(program.knownVersion())
	sessions := &sessionFiles{Binding: a.fact.Binding, Folders: plan.Sessions, MaxBytes: a.frozen.Caps.OutputBytes}
	if err := errors.Join(sessions.save(a.dir), a.appendFact()); err != nil {
		return nil, err
	}
	rec, err := a.spool.Begin(ctx, recording.Spec{
		ID: a.fact.Binding.Session, Binding: a.fact.Binding, Command: append([]string{program.path}, plan.Args...), Dir: a.path(workspaceDir),
		AnyFormat: traits.Generic,
	})
	if err != nil {
		return nil, err
	}
	a.recorded = true
	runCtx, stop := context.WithCancelCause(ctx)
	warnings := &warningWatcher{Writer: rec.Stderr, marker: traits.IgnoredSetting, stop: stop}
	command := process.Command{
		Path: program.path, Args: plan.Args, Dir: a.path(workspaceDir), Env: environment(a.condition.Env, env),
		Stdin: strings.NewReader(plan.Stdin), Stdout: &cappedWriter{Writer: rec.Stdout, caps: a.frozen.Caps, stop: stop}, Stderr: warnings,
		Timeout: study.Duration(a.frozen.Caps.Seconds), MaxOutput: a.frozen.Caps.OutputBytes,
	}

	var enforcer sync.WaitGroup
	enforcer.Go(func() { stop(a.enforceCaps(runCtx, sessions)) })
	var result process.Result
	var conversationErr error
	if plan.Converse == nil {
		result = process.Run(runCtx, command)
	} else {
		result, conversationErr = a.converse(runCtx, plan, command)
	}
	stop(nil)
	enforcer.Wait()

	result.Cause = cmp.Or(warnings.found, result.Cause)
	end := a.endOf(result, conversationErr)
	end.ByExit = traits.Generic
	importErr := a.importSessionFiles(a.graceCtx, sessions, a.dir)
	ending := endingOf(end)
	ending.CutOff = recording.EndingOf(result).CutOff
	if err := errors.Join(rec.End(a.graceCtx, ending), importErr); err != nil {
		return nil, err
	}
	if len(sessions.sources) > 0 && a.fact.Launch.Version == nil && ctx.Err() == nil {
		program.detectVersion(ctx, a.scratch.dir, process.Inherit(a.condition.Env...))
		a.setVersion(program.knownVersion())
	}
	return end, nil
}

func (a *attempt) setVersion(version string) {
	if version != "" {
		a.fact.Launch.Version = new(a.sanitize(version))
	}
}

// endOf classifies how a harness ended, from its process's result and the error of the conversation with it.
func (a *attempt) endOf(result process.Result, conversationErr error) *study.End {
	end := &study.End{How: study.Crashed, Reason: "the harness " + result.String(), Time: now()}
	if result.Code >= 0 && result.End == process.Exited {
		end.Exit = contracts.Known(int64(result.Code))
	}
	stopped, isStop := errors.AsType[stopError](result.Cause)
	done := errors.Is(result.Cause, errConversationEnded)
	switch {
	case isStop:
		end.How, end.Reason = stopped.how, stopped.reason
	case result.End == process.TimedOut || result.End == process.Overflowed:
		end.How = study.Capped
	case conversationErr != nil && (done || result.OK()):
		end.How = study.Broken
		end.Reason = conversationErr.Error()
	case done:
		end.How, end.Reason = study.Exited, "the conversation with the harness ended"
	case result.OK():
		end.How = study.Exited
	case result.End == process.Cancelled:
		end.How, end.Reason = study.Cancelled, "its runner was interrupted"
	case result.End == process.NotStarted:
		end.How = study.Broken
	case slices.Contains([]syscall.Signal{syscall.SIGHUP, syscall.SIGINT, syscall.SIGTERM}, result.Signal):
		end.How = study.Signalled
	default:
		// The line is truncated below, only after the secrets have been redacted from it.
		if line := errorLine(string(result.Stderr)); line != "" {
			end.Reason = fmt.Sprintf("%s: %s", end.Reason, line)
		}
	}
	end.Reason = a.sanitize(end.Reason)
	return end
}

// endingOf converts an attempt's end to the form that the record of its process has.
func endingOf(end *study.End) contracts.Ending {
	outcome, _ := end.Settle(study.Outcome{})
	if end.How == study.Exited && !end.ByExit {
		outcome = study.Outcome{State: contracts.StateUnknown}
	}
	return contracts.Ending{State: outcome.State, Cause: outcome.Cause, Exit: end.Exit, Text: end.Reason}
}
