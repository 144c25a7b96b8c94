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

// launch runs the harness, and notes its end in a.fact.
func (a *attempt) launch(ctx context.Context) error {
	dir := a.path(homeDir)
	program, traits := a.condition.program, a.condition.launcher.Program()
	plan, err := a.condition.plan(a.files.prompt, a.path(workspaceDir), dir)
	if err == nil {
		err = home.WriteFiles(dir, plan.Files)
	}
	if err != nil {
		return stopError{study.Broken, "the harness could not be launched: " + err.Error()}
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
	sessions := &sessionFiles{Folders: plan.Sessions}
	err = a.record(ctx, sessions, traits.Generic, func(ctx context.Context, rec *recording.Recording, stop func(error)) (*study.End, string) {
		warnings := &warningWatcher{Writer: rec.Stderr, marker: traits.IgnoredSetting, stop: stop}
		command := process.Command{
			Path: program.path, Args: plan.Args, Dir: a.path(workspaceDir), Env: environment(a.condition.Env, env),
			Stdin: strings.NewReader(plan.Stdin), Stdout: &cappedWriter{Writer: rec.Stdout, caps: a.frozen.Caps, stop: stop}, Stderr: warnings,
			Timeout: study.Duration(a.frozen.Caps.Seconds), MaxOutput: a.frozen.Caps.OutputBytes,
		}
		var result process.Result
		var conversationErr error
		if plan.Converse == nil {
			result = process.Run(ctx, command)
		} else {
			result, conversationErr = a.converse(ctx, plan, command)
		}
		result.Cause = cmp.Or(warnings.found, result.Cause)
		end := a.endOf(result, conversationErr)
		end.ByExit = traits.Generic
		return end, recording.EndingOf(result).CutOff
	})
	if err == nil && len(sessions.sources) > 0 && a.fact.Launch.Version == nil && ctx.Err() == nil {
		program.detectVersion(ctx, a.scratch.dir, process.Inherit(a.condition.Env...))
		a.setVersion(program.knownVersion())
	}
	return err
}

// runFunc runs a harness until it ends, or the context does, which stop ends with a cause. It says how the harness ended, and
// why some of its output may be missing.
type runFunc func(ctx context.Context, rec *recording.Recording, stop func(error)) (end *study.End, cutOff string)

// record appends the attempt's launch, and runs its harness under the caps. It returns once the log has all that the harness wrote.
func (a *attempt) record(ctx context.Context, sessions *sessionFiles, anyFormat bool, run runFunc) error {
	sessions.Binding, sessions.MaxBytes = a.fact.Binding, a.frozen.Caps.OutputBytes
	if err := errors.Join(sessions.save(a.dir), a.appendFact()); err != nil {
		return err
	}
	rec, err := a.spool.Begin(ctx, recording.Spec{
		ID: a.fact.Binding.Session, Binding: a.fact.Binding, AnyFormat: anyFormat,
		Command: append([]string{a.fact.Launch.Program}, a.fact.Launch.Args...), Dir: a.path(workspaceDir),
	})
	if err != nil {
		return err
	}
	a.recorded = true
	runCtx, stop := context.WithCancelCause(ctx)
	var enforcer sync.WaitGroup
	enforcer.Go(func() { stop(a.enforceCaps(runCtx, sessions)) })
	end, cutOff := run(runCtx, rec, stop)
	stop(nil)
	enforcer.Wait()

	importErr := a.folder.importSessionFiles(a.graceCtx, sessions, a.dir)
	ending := endingOf(end)
	ending.CutOff = cutOff
	if err := errors.Join(rec.End(a.graceCtx, ending), importErr); err != nil {
		return err
	}
	a.fact.End = end
	return nil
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
		if line := process.ErrorLine(string(result.Stderr)); line != "" {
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
