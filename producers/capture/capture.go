// Package capture runs a command as a shell would, and records its output.
package capture

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"time"

	"github.com/ebo/ebo/producers/internal/process"
	"github.com/ebo/ebo/producers/internal/recording"
)

// Spool buffers output on disk until the log has stored it.
type Spool = recording.Spool

// flushTimeout is how long Run waits, after the command has exited, for the log to store the output. Whatever is not stored
// by then stays in the spool.
const flushTimeout = 20 * time.Second

// The exit codes that a shell reports for a command that did not run, or that a signal ended.
const (
	codeNotRunnable = 126
	codeNotFound    = 127
	codeSignalled   = 128
)

// Result describes how a command ended.
type Result struct {
	// Code is the exit code that a shell would report. It is also valid when Run returns an error.
	Code int
	// Attempt is the id under which the command was recorded. It is empty unless the whole recording was stored.
	Attempt string
}

// Run runs a command with this process's environment, standard streams and signals. It ignores the cancellation of ctx,
// because signals are forwarded to the command, which decides whether to exit.
func Run(ctx context.Context, spool *Spool, command []string, labels map[string]string) (Result, error) {
	// A mistyped command must not create an attempt.
	if _, err := exec.LookPath(command[0]); errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
		return Result{Code: codeNotFound}, err
	} else if err != nil {
		return Result{Code: codeNotRunnable}, err
	}
	ctx = context.WithoutCancel(ctx)
	dir, _ := os.Getwd()
	rec, err := spool.Begin(ctx, recording.Spec{Labels: labels, Command: command, Dir: dir})
	if err != nil {
		return Result{Code: 1}, err
	}
	runCtx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	signals, stopForwarding := forwardSignals()
	exit := process.Run(runCtx, process.Command{
		Path: command[0], Args: command[1:], Env: os.Environ(), Foreground: true, Signals: signals,
		Stdin: os.Stdin, Stdout: tee{rec.Stdout, os.Stdout, stop}, Stderr: tee{rec.Stderr, os.Stderr, func(error) {}},
	})
	stopForwarding()

	ctx, cancel := context.WithTimeout(ctx, flushTimeout)
	defer cancel()
	result := Result{Code: exit.Code}
	if err = rec.End(ctx, recording.EndingOf(exit)); err == nil {
		result.Attempt = rec.Attempt()
	}
	switch {
	case exit.End == process.NotStarted:
		result.Code = codeNotRunnable
		err = errors.Join(exit.Err(), err)
	case exit.Signal != 0:
		result.Code = codeSignalled + int(exit.Signal)
	}
	return result, err
}

// tee writes to the recording and to the output. It keeps recording after the output has been closed, so that the last
// lines of a command are kept.
type tee struct {
	recording, output io.Writer
	onOutputError     func(error)
}

func (t tee) Write(data []byte) (int, error) {
	n, err := t.recording.Write(data)
	if _, outputErr := t.output.Write(data); outputErr != nil {
		t.onOutputError(outputErr)
	}
	return n, err
}

// forwardSignals returns a channel of the signals to forward to the command, and a function that stops the forwarding.
func forwardSignals() (<-chan os.Signal, func()) {
	caught, forwarded := make(chan os.Signal, 8), make(chan os.Signal, 8)
	// Unless SIGPIPE is caught, a write to a closed pipe would end this process.
	signal.Notify(caught, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGPIPE)
	// Under nohup SIGHUP is ignored, and the command has to inherit that.
	if !signal.Ignored(syscall.SIGHUP) {
		signal.Notify(caught, syscall.SIGHUP)
	}
	go func() {
		for s := range caught {
			// The terminal sends these signals to the command too, and many harnesses treat a second Ctrl-C as "quit at
			// once".
			fromKeyboard := (s == syscall.SIGINT || s == syscall.SIGQUIT) && inForeground()
			if fromKeyboard || s == syscall.SIGPIPE {
				continue
			}
			select {
			case forwarded <- s:
			default:
			}
		}
	}()
	return forwarded, func() {
		signal.Stop(caught)
		close(caught)
	}
}
