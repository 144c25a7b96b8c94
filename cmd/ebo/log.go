package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/nats-io/nats.go"
	"github.com/spf13/cobra"

	"github.com/ebo/ebo/cmd/internal/node"
	"github.com/ebo/ebo/cmd/internal/render"
	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/streams"
)

func logCommand(a *app) *cobra.Command {
	return parentCommand("log", "Back up, restore, push, repair, or erase from the log",
		backupCommand(a), restoreCommand(a), pushCommand(a), repairCommand(a), forgetCommand(a))
}

// openIntact opens the log, unless its node knows that it has lost its end, which nobody else can see.
func (a *app) openIntact(ctx context.Context, conn *nats.Conn) (*streams.Log, error) {
	if status, err := node.Describe.One(ctx, conn, struct{}{}); err != nil && !a.target.Unattended(err) {
		return nil, err
	} else if status.Damage != "" {
		return nil, errors.New(status.Damage)
	}
	return streams.Open(ctx, conn)
}

func backupCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "backup FILE",
		Short:   "Write the log to one file, while it is in use",
		Long:    "Write the log as it stands to one file, which appears only once it is whole. It holds every secret that the log does.",
		Args:    needs("the FILE to write"),
		PreRunE: func(*cobra.Command, []string) error { return a.target.HasLog() },
		RunE: a.as(streams.Publisher, func(ctx context.Context, conn *nats.Conn, args []string) error {
			log, err := a.openIntact(ctx, conn)
			origin := ""
			if err == nil && a.target.Server == "" {
				origin, err = a.target.Folder.Origin()
			}
			if err != nil {
				return err
			}
			var backup streams.Backup
			if err := writeWhole(args[0], private, func(w io.Writer) (err error) {
				backup, err = log.WriteBackup(ctx, w, origin)
				return err
			}); err != nil {
				return err
			}
			return emit(a, backup, func(streams.Backup) {
				a.print.Say("Wrote the log up to position %d to %s.", backup.Position, render.Line(args[0]))
			})
		}),
	}
}

func restoreCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "restore FILE",
		Short:   "Fill an empty log from a backup",
		Example: "  ebo log restore monday.ebo --data ~/ebo-restored",
		Args:    needs("the FILE that 'ebo log backup' wrote"),
		RunE: func(cmd *cobra.Command, args []string) error {
			file, err := os.Open(args[0])
			if err != nil {
				return err
			}
			defer func() { _ = file.Close() }()
			head, err := streams.CheckBackup(file)
			if err == nil {
				_, err = file.Seek(0, io.SeekStart)
			}
			if err != nil {
				return fmt.Errorf("%s: %w", args[0], err)
			}
			var copied streams.Copied
			if a.target.Server == "" {
				copied, err = a.target.Folder.Restore(cmd.Context(), file, head)
			} else {
				err = a.as(streams.Operator, func(ctx context.Context, conn *nats.Conn, _ []string) error {
					log, err := streams.Open(ctx, conn)
					if err == nil {
						copied, err = log.Restore(ctx, file, head)
					}
					return err
				})(cmd, args)
			}
			return a.copied("Restored", copied, err)
		},
	}
}

func (a *app) copied(verb string, copied streams.Copied, err error) error {
	if err == nil {
		err = emit(a, copied, func(streams.Copied) { a.print.Copied(verb, copied) })
	}
	if err == nil && len(copied.LeftOut) > 0 {
		return fmt.Errorf("%s left out; 'ebo verify' shows whether a log is damaged, and importing a file again stores it anew", render.Count(len(copied.LeftOut), "source"))
	}
	return err
}

func pushCommand(a *app) *cobra.Command {
	var to string
	cmd := &cobra.Command{
		Use:   "push --to URL",
		Short: "Copy this log into another, such as a team's",
		Long: "Copy into another log the sources and facts that it lacks. Run it as often as you like: nothing is\n" +
			"stored twice. The other log keeps its own prices and checks. Where EBO_SERVER names the other\n" +
			"log, the data folder's is pushed.",
		Args: cobra.NoArgs,
		PreRunE: func(*cobra.Command, []string) error {
			isOther := func(address string) bool { return slices.Contains(node.Addresses(to), address) }
			switch {
			case to == "":
				return contracts.Usagef("push needs --to, with a publisher's URL of the other log")
			case a.target.Server != a.server && !slices.ContainsFunc(node.Addresses(a.target.Server), isOther):
				return contracts.Usagef("EBO_SERVER and --to name different servers; say with --server or --data which log to push")
			}
			a.target.Server = a.server
			return a.target.HasLog()
		},
		RunE: a.as(streams.Publisher, func(ctx context.Context, conn *nats.Conn, _ []string) error {
			log, err := a.openIntact(ctx, conn)
			if err != nil {
				return err
			}
			other, err := node.Target{Server: to, Access: a.access, Warn: a.target.Warn}.Connect(ctx, streams.Publisher)
			if err != nil {
				return err
			}
			defer other.Close()
			into, err := streams.Open(ctx, other)
			if err != nil {
				return err
			}
			copied, err := log.Push(ctx, into)
			return a.copied("Pushed", copied, err)
		}),
	}
	cmd.Flags().StringVar(&to, "to", "", "a publisher's `URL` of the other log")
	return cmd
}

func repairCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "repair",
		Short: "Replace a damaged log by all of it that is intact",
		Long: "Copy all that is intact into a new log, record what is lost, and move the damaged log aside.\n" +
			"Importing the files again then adds what they still have.",
		Args:    cobra.NoArgs,
		PreRunE: func(cmd *cobra.Command, _ []string) error { return a.local(cmd) },
		RunE: a.as(streams.Operator, func(ctx context.Context, conn *nats.Conn, _ []string) error {
			verification, err := node.Verify.One(ctx, conn, struct{}{})
			var repaired node.Repaired
			if err == nil && len(verification.Damage) > 0 {
				repaired, err = a.target.Folder.Repair(ctx, verification.Damage)
			}
			if err != nil {
				return err
			}
			return emit(a, repaired, a.print.Repaired)
		}),
	}
}
