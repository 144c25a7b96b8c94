package runner

import (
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
	dir, program := a.path(homeDir), a.condition.program
	plan, err := a.condition.plan(a.stock.prompt, a.path(workspaceDir), dir)
	if err == nil {
		err = home.WriteFiles(dir, plan.Files)
	}
	if err != nil {
		return nil, halt{study.Broken, "the harness could not be launched: " + err.Error()}
	}
	env := a.own(dir)
	maps.Copy(env, plan.Env)
	a.account.Launch = &study.Launch{Program: program.path, SHA256: program.sha256, Args: plan.Args, Env: env, Passed: append([]string{"PATH"}, a.condition.Env...)}
	for _, file := range plan.Files {
		a.account.Launch.Files = append(a.account.Launch.Files, file.Path)
	}
	a.setVersion(program.knownVersion())
	sessions := &sessions{Binding: a.account.Binding, Folders: plan.Sessions, MaxBytes: a.frozen.Caps.OutputBytes}
	if err := errors.Join(sessions.save(a.dir), a.report()); err != nil {
		return nil, err
	}
	rec, err := a.spool.Begin(ctx, recording.Spec{
		ID: a.account.Binding.Session, Binding: a.account.Binding, Command: append([]string{program.path}, plan.Args...), Dir: a.path(workspaceDir),
	})
	if err != nil {
		return nil, err
	}
	a.recorded = true
	running, stop := context.WithCancelCause(ctx)
	command := process.Command{
		Path: program.path, Args: plan.Args, Dir: a.path(workspaceDir), Env: environment(a.condition.Env, env),
		Stdin: strings.NewReader(plan.Stdin), Stdout: &bounded{Writer: rec.Stdout, caps: a.frozen.Caps, stop: stop}, Stderr: rec.Stderr,
		Timeout: study.Duration(a.frozen.Caps.Seconds), MaxOutput: a.frozen.Caps.OutputBytes,
	}

	var watching sync.WaitGroup
	watching.Go(func() { stop(a.enforceCaps(running, sessions)) })
	var result process.Result
	var failed error
	if plan.Converse == nil {
		result = process.Run(running, command)
	} else {
		result, failed = a.converse(running, plan, command)
	}
	stop(nil)
	watching.Wait()

	end := a.endOf(result, failed)
	unsent := a.collect(a.lasting, sessions, a.dir)
	ending := endingOf(end)
	ending.CutOff = recording.EndingOf(result).CutOff
	if err := errors.Join(rec.End(a.lasting, ending), unsent); err != nil {
		return nil, err
	}
	if len(sessions.sources) > 0 && a.account.Launch.Version == nil && ctx.Err() == nil {
		program.askVersion(ctx, a.scratch.dir, process.Inherit(a.condition.Env...))
		a.setVersion(program.knownVersion())
	}
	return end, nil
}

func (a *attempt) setVersion(version string) {
	if version != "" {
		a.account.Launch.Version = new(a.reason(version))
	}
}

// endOf tells apart the ways in which a harness ends, given the error of the conversation with it.
func (a *attempt) endOf(result process.Result, failed error) *study.End {
	end := &study.End{How: study.Crashed, Reason: "the harness " + result.String(), Time: now()}
	if result.Code >= 0 && result.End == process.Exited {
		end.Exit = contracts.Known(int64(result.Code))
	}
	stopped, halted := errors.AsType[halt](result.Cause)
	switch done := errors.Is(result.Cause, errDone); {
	case halted:
		end.How, end.Reason = stopped.how, stopped.reason
	case result.End == process.TimedOut || result.End == process.Overflowed:
		end.How = study.Capped
	case failed != nil && (done || result.OK()):
		end.How, end.Reason = study.Broken, failed.Error()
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
		// The line is cut only after values have been taken out of it.
		if lines := strings.Split(strings.TrimSpace(string(result.Stderr)), "\n"); lines[len(lines)-1] != "" {
			end.Reason = fmt.Sprintf("%s: %s", end.Reason, lines[len(lines)-1])
		}
	}
	end.Reason = a.reason(end.Reason)
	return end
}

// endingOf is an end as the record of the process has it.
func endingOf(end *study.End) contracts.Ending {
	outcome, _ := end.Settle(study.Outcome{})
	if end.How == study.Exited {
		outcome = study.Outcome{State: contracts.StateUnknown}
	}
	return contracts.Ending{State: outcome.State, Cause: outcome.Cause, Exit: end.Exit, Text: end.Reason}
}
