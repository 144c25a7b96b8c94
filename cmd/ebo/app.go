package main

import (
	"bufio"
	"cmp"
	"context"
	"io"
	"os"
	"path/filepath"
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

// app holds what every command shares: the global flags, the node to talk to, and the output.
type app struct {
	data, server string
	access       node.Access
	json         bool
	// limit, unless zero, is the most rows of a list to print.
	limit int

	// argsAccepted is set once cobra has accepted the command line. An error before then is a usage error.
	argsAccepted bool
	target       node.Target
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
	a.out = bufio.NewWriterSize(a.progress.Wrap(os.Stdout), 64<<10)
	a.print = newPrinter(os.Stdout, a.out)
	a.warn = newPrinter(os.Stderr, a.progress.Wrap(os.Stderr))
	return a
}

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

// newPrinter returns a printer that writes to out, with the width and the colours that suit the file behind it.
func newPrinter(f *os.File, out io.Writer) *render.Printer {
	const defaultWidth = 160
	width, _, _ := term.GetSize(int(f.Fd()))
	return &render.Printer{
		Out: out, Width: cmp.Or(max(width, 0), defaultWidth), Program: "ebo",
		Colour: isTerminal(f) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb",
	}
}

// resolveTarget decides which node the command talks to. A flag takes precedence over the environment, so --data also overrides EBO_SERVER.
func (a *app) resolveTarget() error {
	a.argsAccepted = true
	dir, err := filepath.Abs(cmp.Or(a.data, os.Getenv("EBO_DATA"), filepath.Join(xdg.DataHome, "ebo")))
	a.access.Creds = cmp.Or(a.access.Creds, os.Getenv("EBO_CREDS"))
	a.access.CA = cmp.Or(a.access.CA, os.Getenv("EBO_TLS_CA"))
	a.access.Cert = cmp.Or(a.access.Cert, os.Getenv("EBO_TLS_CERT"))
	a.access.Key = cmp.Or(a.access.Key, os.Getenv("EBO_TLS_KEY"))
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

// suggestFolder adds --data to the commands that the output suggests.
func (a *app) suggestFolder(dir string) {
	a.print.Program = "ebo --data " + shellword.Quote(dir)
	a.warn.Program = a.print.Program
}

// requireLocal rejects --server, for a command that works only on the data folder's own node.
func (a *app) requireLocal(cmd *cobra.Command) error {
	if a.target.Server != "" {
		return contracts.Usagef("%s works on a data folder; leave out --server and EBO_SERVER", cmd.Name())
	}
	return nil
}

type connAction func(ctx context.Context, conn *nats.Conn, args []string) error

// withConn returns a RunE that connects with a role and runs an action. Give it the least role that the action needs.
func (a *app) withConn(role streams.Role, act connAction) func(*cobra.Command, []string) error {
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

// firstArg returns the first argument, or "" if there is none.
func firstArg(args []string) string { return append(args, "")[0] }
