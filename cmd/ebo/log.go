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

	"github.com/ebo/ebo/cmd/internal/app/forget"
	"github.com/ebo/ebo/cmd/internal/node"
	"github.com/ebo/ebo/cmd/internal/render"
	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/streams"
	"github.com/ebo/ebo/streams/server"
)

func logCommand(a *app) *cobra.Command {
	return parentCommand("log", "Back up, restore, push, repair, or erase from the log",
		backupCommand(a), restoreCommand(a), pushCommand(a), repairCommand(a), forgetCommand(a))
}

// knownDamage returns what the log's node knows it to lack. Nobody else can see a lost end.
func (a *app) knownDamage(ctx context.Context, conn *nats.Conn) (string, error) {
	status, err := streams.One(ctx, conn, query.Status, struct{}{})
	if a.target.HasNoWorker(err) {
		return "", nil
	}
	return status.Damage, err
}

func (a *app) openIntact(ctx context.Context, conn *nats.Conn) (*streams.Log, error) {
	damage, err := a.knownDamage(ctx, conn)
	if err != nil {
		return nil, err
	}
	if damage != "" {
		return nil, errors.New(damage)
	}
	return streams.Open(ctx, conn)
}

func backupCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "backup FILE",
		Short: "Write the log to one file, while it is in use",
		Long: "Write the log as it stands to one file, which appears only once it is whole. It holds every secret that the log does.\n" +
			"Of a damaged log it saves all that is intact or can be recovered, and exits 1 if that is not everything.",
		Args:    needs("the FILE to write"),
		PreRunE: func(*cobra.Command, []string) error { return a.target.HasLog() },
		RunE: func(cmd *cobra.Command, args []string) error {
			if a.target.Server != "" {
				return a.as(streams.Publisher, a.backUpServer)(cmd, args)
			}
			log, err := a.target.Folder.ReadLog(cmd.Context(), server.Thorough)
			if err != nil {
				return err
			}
			return a.backUp(cmd.Context(), log, args[0], a.target.Folder.StoredOrigin(), "")
		},
	}
}

func (a *app) backUpServer(ctx context.Context, conn *nats.Conn, args []string) error {
	damage, err := a.knownDamage(ctx, conn)
	if err != nil {
		return err
	}
	log, err := streams.Open(ctx, conn)
	if err != nil {
		return err
	}
	return a.backUp(ctx, log, args[0], "", damage)
}

func (a *app) backUp(ctx context.Context, log *streams.Log, path, origin, knownDamage string) error {
	var backup streams.BackupResult
	err := writeWhole(path, private, func(w io.Writer) (err error) {
		backup, err = log.WriteBackup(ctx, w, origin, knownDamage)
		if earlier, missing := os.Stat(path); err == nil && backup.Incomplete && missing == nil && earlier.Size() > 0 {
			return fmt.Errorf("%w, and %s may have what it has lost, so that was not replaced; name a new file", streams.ErrDamaged, path)
		}
		return err
	})
	if err != nil {
		return err
	}
	err = emit(a, backup, func(streams.BackupResult) {
		a.print.Say("Wrote the log up to position %d to %s.", backup.Position, render.Line(path))
	})
	for _, damage := range backup.Damage {
		a.warn.Say("damaged: %s", render.Line(damage))
	}
	if backup.Incomplete {
		return fmt.Errorf("%w: %s has all that is intact, and lacks what is lost", streams.ErrDamaged, path)
	}
	if len(backup.Damage) > 0 {
		a.warn.Say("warning: the log is damaged. All of it was recovered for the backup; %s mends the log itself", a.warn.Command("log repair"))
	}
	return err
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
			var copied streams.CopyResult
			if a.target.Server == "" {
				copied, err = a.target.Restore(cmd.Context(), file, head)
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

func (a *app) copied(verb string, copied streams.CopyResult, err error) error {
	if err == nil {
		err = emit(a, copied, func(streams.CopyResult) { a.print.Copied(verb, copied) })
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
			erased, err := forget.ErasedThere(ctx, log, into)
			if err != nil && !a.target.HasNoWorker(err) {
				return err
			}
			copied, err := log.Push(ctx, into, erased...)
			if err != nil {
				return err
			}
			return errors.Join(a.copied("Pushed", copied, nil), forget.CheckErasedIn(ctx, log, into))
		}),
	}
	cmd.Flags().StringVar(&to, "to", "", "a publisher's `URL` of the other log")
	return cmd
}

func repairCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "repair",
		Short: "Replace a damaged log by all of it that can be recovered",
		Long: "Copy the log into a new one, with all that its parity or checksums can recover, and move the damaged\n" +
			"log aside. If something is lost all the same, importing the files again adds what they still have.",
		Args:    cobra.NoArgs,
		PreRunE: func(cmd *cobra.Command, _ []string) error { return a.local(cmd) },
		RunE: func(cmd *cobra.Command, _ []string) error {
			repaired, err := a.target.Repair(cmd.Context())
			if err != nil {
				return err
			}
			return emit(a, repaired, a.print.Repaired)
		},
	}
}
