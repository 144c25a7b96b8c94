package runner

import (
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/ebo/ebo/contracts/study"
	"github.com/ebo/ebo/producers/internal/clock"
	"github.com/ebo/ebo/producers/internal/process"
	"github.com/ebo/ebo/producers/runner/internal/studyfile"
	"github.com/ebo/ebo/producers/runner/internal/tree"
	"github.com/ebo/ebo/producers/runner/internal/verifier"
)

// verify runs the verifier, fresh from the log, on a copy of the workspace. It has a folder and a
// HOME that were made after the agent ended, so nothing that the agent left there can sway it.
func (a *attempt) verify(ctx context.Context) error {
	v := a.task.Verifier
	dir, err := os.MkdirTemp(a.dir, "")
	if err != nil {
		return err
	}
	snapshot, home, own := filepath.Join(dir, workspaceDir), filepath.Join(dir, homeDir), filepath.Join(dir, "verifier")
	if err := errors.Join(os.Mkdir(home, 0o700), a.unpackBlob(ctx, v.Digest, own)); err != nil {
		return err
	}
	_ = os.Mkdir(a.path(workspaceDir), 0o700) // an agent that deleted it has left an empty one
	var verdict study.Verdict
	var result process.Result
	if err := tree.Copy(ctx, a.path(workspaceDir), snapshot); err != nil {
		verdict = study.Verdict{Status: study.VerifierError, Reason: "the workspace could not be copied: " + err.Error()}
	} else {
		env := a.own(home)
		maps.Copy(env, ownEnv(home, home))
		command := process.Command{
			Path: filepath.Join(own, v.File), Args: []string{snapshot}, Dir: snapshot, Env: environment(a.task.Env, env), Timeout: study.Duration(v.Seconds),
		}
		if studyfile.NeedsNode(v.File) {
			command.Path, command.Args = "node", []string{command.Path, snapshot}
		}
		// A child that another attempt was starting may hold the new file open for an instant.
		if result = process.Run(ctx, command); errors.Is(result.Cause, syscall.ETXTBSY) && clock.Pause(ctx, time.Second) {
			result = process.Run(ctx, command)
		}
		verdict = verifier.Verdict(result)
	}
	if ctx.Err() != nil && verdict.Verified() == nil {
		return context.Cause(ctx)
	}
	verdict.Digest, verdict.Reason = v.Digest, a.reason(verdict.Reason)
	for i := range verdict.Assertions {
		verdict.Assertions[i].ID = a.reason(verdict.Assertions[i].ID)
	}
	_, err1 := a.keep("verifier.out", result.Stdout)
	_, err2 := a.keep("verifier.err", result.Stderr)
	if err := errors.Join(err1, err2); err != nil {
		return err
	}
	a.account.Verdict = &verdict
	return nil
}
