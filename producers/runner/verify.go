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

// verify fetches the verifier from the log, and runs it on a copy of the workspace. The verifier's folder and HOME are
// created after the agent has ended, so nothing that the agent left behind can affect it.
func (a *attempt) verify(ctx context.Context) error {
	v := a.task.Verifier
	dir, err := os.MkdirTemp(a.dir, "")
	if err != nil {
		return err
	}
	snapshot := filepath.Join(dir, workspaceDir)
	home := filepath.Join(dir, homeDir)
	verifierDir := filepath.Join(dir, "verifier")
	if err := errors.Join(os.Mkdir(home, 0o700), a.unpackBlob(ctx, v.Digest, verifierDir)); err != nil {
		return err
	}
	_ = os.Mkdir(a.path(workspaceDir), 0o700) // if the agent deleted the workspace, verify an empty one
	var verdict study.Verdict
	var result process.Result
	if err := tree.Copy(ctx, a.path(workspaceDir), snapshot); err != nil {
		verdict = study.Verdict{Status: study.VerifierError, Reason: "the workspace could not be copied: " + err.Error()}
	} else {
		env := a.runnerEnv(home)
		maps.Copy(env, homeEnv(home, home))
		command := process.Command{
			Path: filepath.Join(verifierDir, v.File), Args: []string{snapshot}, Dir: snapshot, Env: environment(a.task.Env, env), Timeout: study.Duration(v.Seconds),
		}
		if studyfile.NeedsNode(v.File) {
			command.Args = []string{command.Path, snapshot}
			command.Path = "node"
		}
		// A process that another attempt is forking may briefly hold the new file open for writing, so retry once.
		result = process.Run(ctx, command)
		if errors.Is(result.Cause, syscall.ETXTBSY) && clock.Pause(ctx, time.Second) {
			result = process.Run(ctx, command)
		}
		verdict = verifier.Verdict(result)
	}
	if ctx.Err() != nil && verdict.Verified() == nil {
		return context.Cause(ctx)
	}
	verdict.Digest = v.Digest
	verdict.Reason = a.sanitize(verdict.Reason)
	for i := range verdict.Assertions {
		verdict.Assertions[i].ID = a.sanitize(verdict.Assertions[i].ID)
	}
	_, err1 := a.storeOutput("verifier.out", result.Stdout)
	_, err2 := a.storeOutput("verifier.err", result.Stderr)
	if err := errors.Join(err1, err2); err != nil {
		return err
	}
	a.fact.Verdict = &verdict
	return nil
}
