package main

import (
	"bufio"
	"cmp"
	"context"
	"iter"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/adrg/xdg"
	"github.com/nats-io/nats.go"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/ebo/ebo/cmd/internal/node"
	"github.com/ebo/ebo/cmd/internal/render"
	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/shellword"
	"github.com/ebo/ebo/streams"
)

// app is what every command shares: the global flags, and where output goes.
type app struct {
	data, server string
	access       node.Access
	json         bool

	// started is set once the command line has been accepted.
	started bool
	target  node.Target
	// releaseNode lets a command of another build replace the node that this one uses.
	releaseNode func()
	progress    render.Progress
	out         *bufio.Writer
	// print writes results to out, and warn writes to standard error.
	print, warn *render.Printer
}

func newApp() *app {
	a := &app{releaseNode: func() {}}
	if isTerminal(os.Stderr) {
		a.progress.Terminal = os.Stderr
	}
	a.out = bufio.NewWriterSize(a.progress.Before(os.Stdout), 64<<10)
	a.print, a.warn = printerFor(os.Stdout), printerFor(os.Stderr)
	a.print.Out, a.warn.Out = a.out, a.progress.Before(os.Stderr)
	return a
}

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

func printerFor(f *os.File) *render.Printer {
	const withoutTerminal = 160
	width, _, _ := term.GetSize(int(f.Fd()))
	return &render.Printer{
		Width: cmp.Or(max(width, 0), withoutTerminal), Program: "ebo",
		Colour: isTerminal(f) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb",
	}
}

// start settles where requests go. A flag outranks the environment, so --data also outranks EBO_SERVER.
func (a *app) start() error {
	a.started = true
	dir, err := filepath.Abs(cmp.Or(a.data, os.Getenv("EBO_DATA"), filepath.Join(xdg.DataHome, "ebo")))
	for name, file := range map[string]*string{"EBO_CREDS": &a.access.Creds, "EBO_TLS_CA": &a.access.CA, "EBO_TLS_CERT": &a.access.Cert, "EBO_TLS_KEY": &a.access.Key} {
		*file = cmp.Or(*file, os.Getenv(name))
	}
	var warned sync.Map
	a.target = node.Target{Folder: node.Folder(dir), Server: a.server, Access: a.access, Warn: func(warning string) {
		if _, again := warned.LoadOrStore(warning, true); !again {
			a.warn.Say("warning: %s", render.Line(warning))
		}
	}}
	if a.data == "" {
		a.target.Server = cmp.Or(a.server, os.Getenv("EBO_SERVER"))
	} else if a.server == "" {
		a.suggestFolder(a.data)
	}
	return err
}

// suggestFolder makes suggested commands name a data folder.
func (a *app) suggestFolder(dir string) {
	a.print.Program = "ebo --data " + shellword.Quote(dir)
	a.warn.Program = a.print.Program
}

// local refuses --server for a command that is about the data folder's own node.
func (a *app) local(cmd *cobra.Command) error {
	if a.target.Server != "" {
		return contracts.Usagef("%s works on a data folder; leave out --server and EBO_SERVER", cmd.Name())
	}
	return nil
}

type action func(ctx context.Context, conn *nats.Conn, args []string) error

// as runs an action on a connection of the least role that it needs.
func (a *app) as(role streams.Role, act action) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		conn, release, err := a.target.Acquire(cmd.Context(), role)
		if err != nil {
			return err
		}
		a.releaseNode = release
		defer release()
		defer conn.Close()
		return act(cmd.Context(), conn, args)
	}
}

// emit prints a value as JSON with --json, and otherwise has it written for people.
func emit[T any](a *app, value T, forPeople func(T)) error {
	if !a.json {
		forPeople(value)
		return nil
	}
	line, err := streams.Encode(value)
	if err == nil {
		_, err = a.out.Write(append(line, '\n'))
	}
	return err
}

// emitEach emits rows as they come. If there are none, it tells people what to do next.
func emitEach[T any](a *app, rows iter.Seq2[T, error], forPeople func(T), ifNone string) error {
	none := true
	for row, err := range rows {
		if err == nil {
			err = emit(a, row, forPeople)
		}
		if none = false; err != nil {
			return err
		}
	}
	if none && !a.json {
		a.print.Say("%s", ifNone)
	}
	return nil
}

// emitTable is like emitEach, for rows that people get all at once.
func emitTable[T any](a *app, rows iter.Seq2[T, error], forPeople func([]T), ifNone string) error {
	var all []T
	err := emitEach(a, rows, func(row T) { all = append(all, row) }, ifNone)
	if err == nil && len(all) > 0 {
		forPeople(all)
	}
	return err
}

// rowsOf yields the elements of a slice as the rows of an answer.
func rowsOf[T any](all []T) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for _, row := range all {
			if !yield(row, nil) {
				return
			}
		}
	}
}

func (a *app) nothingStored() string {
	return "Nothing has been imported yet. Run " + a.print.Command("import") + " for your own sessions, or " + a.print.Command("demo") + " for samples."
}

// noAttempts says why a filter may have selected nothing.
func (a *app) noAttempts(filter contracts.Filter) string {
	if filter.Attempt == "" && !filter.Narrows() {
		return a.nothingStored()
	}
	if keys := slices.Sorted(maps.Keys(filter.Where)); len(keys) > 0 {
		return "No attempt matches. " + a.print.Command("report --by %s", strings.Join(keys, ",")) + " shows the values that there are."
	}
	return "No attempt matches. " + a.print.Command("report --by day") + " shows when there are any, and what was found."
}

func firstOf(args []string) string { return append(args, "")[0] }
