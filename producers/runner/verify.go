package runner

import (
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"

	"github.com/ebo/ebo/contracts/study"
	"github.com/ebo/ebo/producers/internal/process"
	"github.com/ebo/ebo/producers/runner/internal/studyfile"
	"github.com/ebo/ebo/producers/runner/internal/tree"
	"github.com/ebo/ebo/producers/runner/internal/verifier"
)

// verify runs the task's verifier on a copy of the workspace, and stores its output under a name. The verifier's folder and
// HOME are created after the agent has ended, so nothing that the agent left behind can affect it.
func (a *attempt) verify(ctx context.Context, outputName string) (*study.Verdict, error) {
	v := a.task.Verifier
	dir, err := os.MkdirTemp(a.dir, "")
	if err != nil {
		return nil, err
	}
	command, err := a.verifierCommand(ctx, dir)
	if err != nil {
		return nil, err
	}
	_ = os.Mkdir(a.path(workspaceDir), 0o700) // if the agent deleted the workspace, verify an empty one
	var verdict study.Verdict
	var result process.Result
	err = tree.Copy(ctx, a.path(workspaceDir), command.Dir)
	switch {
	case err != nil:
		verdict = study.Verdict{Status: study.VerifierError, Reason: "the workspace could not be copied: " + err.Error()}
	case v.Command != "":
		verdict, result = verifier.RunCommand(ctx, command)
	default:
		verdict, result = verifier.RunFile(ctx, command)
	}
	if ctx.Err() != nil && verdict.Status == study.VerifierError {
		return nil, context.Cause(ctx)
	}
	verdict.Digest = v.Digest
	verdict.Reason = a.sanitize(verdict.Reason)
	for i := range verdict.Assertions {
		verdict.Assertions[i].ID = a.sanitize(verdict.Assertions[i].ID)
	}
	_, err1 := a.storeOutput(outputName+".out", result.Stdout)
	_, err2 := a.storeOutput(outputName+".err", result.Stderr)
	if err := errors.Join(err1, err2); err != nil {
		return nil, err
	}
	return &verdict, nil
}

// verifierCommand puts the verifier's HOME and its files into a folder, and returns its command. The command's working
// directory is left for the caller to make.
func (a *attempt) verifierCommand(ctx context.Context, dir string) (process.Command, error) {
	v := a.task.Verifier
	home := filepath.Join(dir, homeDir)
	env := a.runnerEnv(home)
	maps.Copy(env, homeEnv(home, home))
	command := process.Command{Dir: filepath.Join(dir, workspaceDir), Env: environment(a.task.Env, env), Timeout: study.Duration(v.Seconds)}
	err := os.Mkdir(home, 0o700)
	if v.Command != "" {
		command.Path, command.Args = shell, []string{"-c", v.Command}
		return command, err
	}
	files := filepath.Join(dir, "verifier")
	command.Path, command.Args = filepath.Join(files, v.File), []string{command.Dir}
	if studyfile.NeedsNode(v.File) {
		command.Path, command.Args = "node", []string{command.Path, command.Dir}
	}
	return command, errors.Join(err, a.unpackBlob(ctx, v.Digest, files))
}

const nothingToVerify = "the workspace says nothing about the agent"

// notRun returns the verdict of a verifier that has not run, or nil if the task has none.
func notRun(task *study.Task, reason string) *study.Verdict {
	if task.Verifier == nil {
		return nil
	}
	return &study.Verdict{Status: study.NotRun, Digest: task.Verifier.Digest, Reason: reason}
}
