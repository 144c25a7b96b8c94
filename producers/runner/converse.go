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

// errConversationEnded stops a harness whose conversation is over.
var errConversationEnded = errors.New("the conversation has ended")

// converse runs a harness that is driven through a protocol on its standard streams, or as a server. The error is that of
// the conversation.
func (a *attempt) converse(ctx context.Context, plan *contracts.Launch, command process.Command) (process.Result, error) {
	const exitGrace = 5 * time.Second
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	stdin, input := io.Pipe()
	output, stdout := io.Pipe()
	peer := contracts.Peer{Stdin: input, Stdout: output, Record: command.Stdout, Version: a.setVersion}
	if plan.Server {
		command.Stdout = command.Stderr
	}
	command.Stdin = stdin
	command.Stdout = io.MultiWriter(command.Stdout, ignoreErrorsWriter{stdout})
	conversationErr := make(chan error, 1)
	go func() {
		err := plan.Converse(ctx, peer)
		_ = output.Close()
		_ = input.Close()
		conversationErr <- err
		if err == nil && !plan.Server {
			clock.Pause(ctx, exitGrace)
		}
		stop(errConversationEnded)
	}()
	result := process.Run(ctx, command)
	_ = stdout.Close()
	_ = stdin.Close()
	// Give the conversation time to read what a server sent just before it ended.
	defer time.AfterFunc(exitGrace, func() { stop(errConversationEnded) }).Stop()
	return result, <-conversationErr
}

// ignoreErrorsWriter writes to a pipe whose reader may have closed it.
type ignoreErrorsWriter struct{ io.Writer }

func (w ignoreErrorsWriter) Write(data []byte) (int, error) {
	_, _ = w.Writer.Write(data)
	return len(data), nil
}
