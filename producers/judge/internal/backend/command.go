package backend

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/producers/internal/process"
)

// useCommand runs the user's own program, with the user's environment and working directory.
func (b *Backend) useCommand(s Settings) error {
	if s.Executable == "" {
		return contracts.Usagef("the backend %s needs --executable PROGRAM", Command)
	}
	if s.BaseURL != "" || len(s.Env) > 0 {
		return contracts.Usagef("the backend %s gives its program all of your environment; leave out --base-url and --env", Command)
	}
	path, err := find(s.Executable)
	if err == nil {
		b.Evaluator.Build, err = contracts.FileSHA256(path)
	}
	b.Unready, b.Evaluator.Program, b.Evaluator.MaxOutputTokens = err, filepath.Base(s.Executable), 0
	b.ask = func(ctx context.Context, r *Request, answer *contracts.Answer) {
		result := process.Run(ctx, process.Command{
			Path: path, Stdin: bytes.NewReader(r.Input), MaxOutput: maxBody,
			Env: append(os.Environ(), "EBO_JUDGE_MODEL="+r.Model, "EBO_JUDGE_EFFORT="+r.Effort),
		})
		if answer.Text = string(result.Stdout); !result.OK() {
			failProgram(answer, result)
		}
	}
	return nil
}

func failProgram(answer *contracts.Answer, result process.Result) {
	if result.End == process.NotStarted {
		answer.Fail(contracts.FailureSetup, "%v", result.Err())
	}
	answer.Fail(contracts.FailureProgram, "%v", result.Err())
}

// find returns the absolute path of a program: a file, or else a name on PATH.
func find(name string) (string, error) {
	path, _ := filepath.Abs(name)
	if info, err := os.Stat(path); filepath.Base(name) == name && (err != nil || info.IsDir()) {
		path = name
	}
	path, err := exec.LookPath(path)
	if cause, ok := errors.AsType[*exec.Error](err); ok {
		return "", fmt.Errorf("%s cannot be run: %w", name, cause.Err)
	}
	return path, err
}
