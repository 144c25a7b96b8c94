package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"os"
	"runtime"
	"strings"

	"golang.org/x/term"

	"github.com/ebo/ebo/cmd/internal/app/forget"
	"github.com/ebo/ebo/contracts"
)

// readSecretText reads all of standard input. At a terminal, it reads one line without echoing it.
func (a *app) readSecretText(ctx context.Context) (*forget.Text, error) {
	if !isTerminal(os.Stdin) {
		return interruptible(ctx, func() (*forget.Text, error) { return forget.ReadText(os.Stdin) })
	}
	fd := int(os.Stdin.Fd())
	state, err := term.GetState(fd)
	if err != nil {
		return nil, err
	}
	// After Ctrl-C the read is still blocked, so it would never turn the echo back on.
	defer func() { _ = term.Restore(fd, state) }()
	a.warn.Say("Paste one line of the text to forget, and press Enter. It is not shown.")
	line, err := interruptible(ctx, func() ([]byte, error) { return term.ReadPassword(fd) })
	if err != nil {
		return nil, err
	}
	return forget.ReadText(bytes.NewReader(line))
}

// confirm fails unless the user types yes. If standard input is a pipe that has already been read,
// it reads the answer from the terminal that shows the question.
func (a *app) confirm(ctx context.Context, question string, stdinConsumed bool) error {
	unconfirmed := contracts.Usagef("nothing was done; add --yes to confirm")
	keyboard := os.Stdin
	if !isTerminal(keyboard) {
		if !stdinConsumed || !isTerminal(os.Stderr) {
			return unconfirmed
		}
		path := "/dev/tty"
		if runtime.GOOS == "windows" {
			path = "CONIN$"
		}
		terminal, err := os.Open(path)
		if err != nil {
			return unconfirmed
		}
		defer func() { _ = terminal.Close() }()
		keyboard = terminal
	}
	a.warn.Say("%s Type yes.", question)
	answer, _ := interruptible(ctx, func() (string, error) { return bufio.NewReader(keyboard).ReadString('\n') })
	if !strings.EqualFold(strings.TrimSpace(answer), "yes") {
		return errors.New("nothing was done")
	}
	return nil
}

// interruptible returns the result of a blocking read, or the context's error if the context ends first.
func interruptible[T any](ctx context.Context, read func() (T, error)) (zero T, err error) {
	type result struct {
		value T
		err   error
	}
	done := make(chan result, 1)
	go func() {
		value, err := read()
		done <- result{value, err}
	}()
	select {
	case o := <-done:
		return o.value, o.err
	case <-ctx.Done():
		return zero, ctx.Err()
	}
}
