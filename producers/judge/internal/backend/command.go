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
	"github.com/ebo/ebo/producers/internal/provider"
)

// useCommand runs the user's own program, with the user's environment and working directory.
func (b *Backend) useCommand(s Settings) error {
	if s.Executable == "" {
		return contracts.Usagef("the backend %s needs --executable PROGRAM", Command)
	}
	if s.BaseURL != "" || len(s.Env) > 0 {
		return contracts.Usagef("the backend %s gives its program all of your environment; leave out --base-url and --env", Command)
	}
	path, err := findProgram(s.Executable)
	if err == nil {
		b.Evaluator.Build, err = process.ProgramSHA256(path)
	}
	b.NotReady = err
	b.Evaluator.Program = filepath.Base(s.Executable)
	b.Evaluator.MaxOutputTokens = 0
	b.ask = func(ctx context.Context, c *call) {
		result := process.Run(ctx, process.Command{
			Path: path, Stdin: bytes.NewReader(c.Input), MaxOutput: provider.MaxBody,
			Env: append(os.Environ(), "EBO_JUDGE_MODEL="+c.Model, "EBO_JUDGE_EFFORT="+c.Effort),
		})
		c.answer.Text = string(result.Stdout)
		if !result.OK() {
			failProgram(&c.answer.Answer, result)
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

// findProgram returns the absolute path of a program, which is named as a file or else is on PATH.
func findProgram(name string) (string, error) {
	path, _ := filepath.Abs(name)
	info, err := os.Stat(path)
	isFile := err == nil && !info.IsDir()
	if filepath.Base(name) == name && !isFile {
		path = name
	}
	path, err = exec.LookPath(path)
	if cause, ok := errors.AsType[*exec.Error](err); ok {
		return "", fmt.Errorf("%s cannot be run: %w", name, cause.Err)
	}
	return path, err
}
