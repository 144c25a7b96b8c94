package runner

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/producers/internal/clock"
	"github.com/ebo/ebo/producers/internal/process"
)

// errDone ends a process that has nothing more to do.
var errDone = errors.New("the conversation has ended")

// converse runs a harness that has to be talked to. The error is the conversation's.
func (a *attempt) converse(ctx context.Context, plan *contracts.Launch, command process.Command) (process.Result, error) {
	const leave = 5 * time.Second
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	stdin, input := io.Pipe()
	output, stdout := io.Pipe()
	peer := contracts.Peer{Stdin: input, Stdout: output, Record: command.Stdout, Version: a.setVersion}
	if plan.Server {
		command.Stdout = command.Stderr
	}
	command.Stdin, command.Stdout = stdin, io.MultiWriter(command.Stdout, unfailing{stdout})
	failed := make(chan error, 1)
	go func() {
		err := plan.Converse(ctx, peer)
		_, _ = output.Close(), input.Close()
		if failed <- err; err == nil && !plan.Server {
			clock.Pause(ctx, leave)
		}
		stop(errDone)
	}()
	result := process.Run(ctx, command)
	_, _ = stdout.Close(), stdin.Close()
	// What a server sent just before it ended is still wanted.
	defer time.AfterFunc(leave, func() { stop(errDone) }).Stop()
	return result, <-failed
}

// unfailing writes to a reader that may have stopped listening.
type unfailing struct{ io.Writer }

func (u unfailing) Write(data []byte) (int, error) {
	_, _ = u.Writer.Write(data)
	return len(data), nil
}
