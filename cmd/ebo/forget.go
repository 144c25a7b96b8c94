package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"

	"github.com/nats-io/nats.go"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/ebo/ebo/cmd/internal/app/forget"
	"github.com/ebo/ebo/cmd/internal/app/importing"
	"github.com/ebo/ebo/cmd/internal/render"
	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/streams"
)

func forgetCommand(a *app) *cobra.Command {
	var confirmed bool
	var containing string
	var text *forget.Text
	cmd := &cobra.Command{
		Use:   "forget [ATTEMPT|RUN…] [--containing -]",
		Short: "Erase attempts for good, or all that holds a secret",
		Long: "Overwrite and remove attempts, or runs of the gate, with all that only they need, and rebuild the views.\n" +
			"With --containing -, read a text from standard input, and erase all that holds it. What would go is listed\n" +
			"first. The log records the erasure, but never the text, and no import brings back what was erased.\n\n" + render.NotErased,
		Example: "  ebo log forget --containing -                 # asks for the text, and does not show it\n" +
			"  printenv LEAKED_KEY | ebo log forget --containing -\n  ebo log forget 4ZK2M9",
		Args: func(cmd *cobra.Command, names []string) error {
			switch byText := cmd.Flags().Changed("containing"); {
			case byText && containing != "-":
				return contracts.Usagef("write --containing - and give the text on standard input, as other programs and your shell's history see a command line")
			case !byText && len(names) == 0:
				return contracts.Usagef("name an ATTEMPT or a gate's RUN, or give --containing - and a text on standard input")
			}
			return nil
		},
		PreRunE: func(cmd *cobra.Command, _ []string) (err error) {
			if containing != "" {
				text, err = a.readSecretText(cmd.Context())
			}
			return err
		},
		RunE: a.as(streams.Operator, func(ctx context.Context, conn *nats.Conn, names []string) error {
			return a.forget(ctx, conn, forget.Request{Names: names, Text: text, Confirm: func(listing *forget.Listing) error {
				a.warn.Erasing(listing)
				if confirmed {
					return nil
				}
				return a.confirm(ctx, "Erase them for good?", text != nil)
			}})
		}),
	}
	cmd.Flags().StringVar(&containing, "containing", "", "with `-`, erase all that holds the text on standard input")
	cmd.Flags().BoolVar(&confirmed, "yes", false, "do not ask")
	return cmd
}

func (a *app) forget(ctx context.Context, conn *nats.Conn, request forget.Request) (err error) {
	if request.Log, err = streams.Open(ctx, conn); err != nil {
		return err
	}
	if request.Spool, err = importing.Spool(a.target); err != nil {
		return err
	}
	if a.target.Server == "" {
		request.Folder = a.target.Folder
	}
	result, err := forget.Forget(ctx, request)
	if err != nil {
		return err
	}
	if err := emit(a, result, a.print.Erased); err != nil {
		return err
	}
	if len(result.Remaining) > 0 {
		return fmt.Errorf("the text is still in %s of the data folder, which 'log forget' does not change", render.Count(len(result.Remaining), "file"))
	}
	return nil
}

// readSecretText reads standard input, or at a terminal one line, which is not shown.
func (a *app) readSecretText(ctx context.Context) (*forget.Text, error) {
	if !isTerminal(os.Stdin) {
		return interruptible(ctx, func() (*forget.Text, error) { return forget.ReadText(os.Stdin) })
	}
	fd := int(os.Stdin.Fd())
	state, err := term.GetState(fd)
	if err != nil {
		return nil, err
	}
	// After Ctrl-C the read goes on, and would leave the terminal without its echo.
	defer func() { _ = term.Restore(fd, state) }()
	a.warn.Say("Paste one line of the text to forget, and press Enter. It is not shown.")
	line, err := interruptible(ctx, func() ([]byte, error) { return term.ReadPassword(fd) })
	if err != nil {
		return nil, err
	}
	return forget.ReadText(bytes.NewReader(line))
}

// confirm asks a person. If standard input has served for something else, it asks at the terminal that shows the question.
func (a *app) confirm(ctx context.Context, question string, inputUsed bool) error {
	unconfirmed := contracts.Usagef("nothing was done; add --yes to confirm")
	keyboard := os.Stdin
	if !isTerminal(keyboard) {
		if !inputUsed || !isTerminal(os.Stderr) {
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

// interruptible returns what a read gives, unless the context ends first.
func interruptible[T any](ctx context.Context, read func() (T, error)) (none T, err error) {
	type outcome struct {
		value T
		err   error
	}
	done := make(chan outcome, 1)
	go func() {
		value, err := read()
		done <- outcome{value, err}
	}()
	select {
	case o := <-done:
		return o.value, o.err
	case <-ctx.Done():
		return none, ctx.Err()
	}
}
