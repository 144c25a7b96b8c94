package main

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/nats-io/nats.go"
	"github.com/spf13/cobra"

	"github.com/ebo/ebo/cmd/internal/app/backup"
	"github.com/ebo/ebo/cmd/internal/node"
	"github.com/ebo/ebo/cmd/internal/render"
	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/streams"
)

func logCommand(a *app) *cobra.Command {
	return parentCommand("log", "Back up, restore, push, repair, or erase from the log",
		backupCommand(a), restoreCommand(a), pushCommand(a), repairCommand(a), forgetCommand(a))
}

func backupCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "backup FILE",
		Short: "Write the log to one file, while it is in use",
		Long: "Write the log as it stands to one file, which appears only once it is whole. It holds every secret that the log does.\n" +
			"Of a damaged log it saves all that is intact or can be recovered, and exits 1 if that is not everything.",
		Args:    oneArg("the FILE to write"),
		PreRunE: func(*cobra.Command, []string) error { return a.target.HasLog() },
		RunE:    func(cmd *cobra.Command, args []string) error { return a.backUp(cmd.Context(), args[0]) },
	}
}

func (a *app) backUp(ctx context.Context, path string) error {
	written, err := backup.Write(ctx, a.target, path)
	if err != nil {
		return err
	}
	err = emit(a, written, func(streams.BackupResult) {
		a.print.Say("Wrote the log up to position %d to %s.", written.Position, render.Line(path))
	})
	for _, damage := range written.Damage {
		a.warn.Say("damaged: %s", render.Line(damage))
	}
	if written.Incomplete {
		return fmt.Errorf("%w: %s has all that is intact, and lacks what is lost", streams.ErrDamaged, path)
	}
	if len(written.Damage) > 0 {
		a.warn.Say("warning: the log is damaged. All of it was recovered for the backup; %s mends the log itself", a.warn.Command("log repair"))
	}
	return err
}

func restoreCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "restore FILE",
		Short:   "Fill an empty log from a backup",
		Example: "  ebo log restore monday.ebo --data ~/ebo-restored",
		Args:    oneArg("the FILE that 'ebo log backup' wrote"),
		RunE: func(cmd *cobra.Command, args []string) error {
			result, err := backup.Restore(cmd.Context(), a.target, args[0])
			if err != nil {
				return err
			}
			return a.emitCopy("Restored", result)
		},
	}
}

// emitCopy prints what a restore or a push has copied. It fails if a source was left out.
func (a *app) emitCopy(verb string, result *backup.Result) error {
	if err := emit(a, result, func(*backup.Result) { a.print.CopyResult(verb, result) }); err != nil {
		return err
	}
	if len(result.LeftOut) > 0 {
		return fmt.Errorf("%s left out; 'ebo verify' shows whether a log is damaged, and importing a file again stores it anew",
			render.Count(len(result.LeftOut), "source"))
	}
	return nil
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
			isDestination := func(address string) bool { return slices.Contains(node.Addresses(to), address) }
			serverFromEnv := a.target.Server != a.server
			switch {
			case to == "":
				return contracts.Usagef("push needs --to, with a publisher's URL of the other log")
			case serverFromEnv && !slices.ContainsFunc(node.Addresses(a.target.Server), isDestination):
				return contracts.Usagef("EBO_SERVER and --to name different servers; say with --server or --data which log to push")
			}
			a.target.Server = a.server
			return a.target.HasLog()
		},
		RunE: a.withConn(streams.Publisher, func(ctx context.Context, conn *nats.Conn, _ []string) error {
			result, err := backup.Push(ctx, conn, a.target, node.Target{Server: to, Access: a.access, Warn: a.target.Warn})
			if result == nil {
				return err
			}
			return errors.Join(a.emitCopy("Pushed", result), err)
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
		PreRunE: func(cmd *cobra.Command, _ []string) error { return a.requireLocal(cmd) },
		RunE: func(cmd *cobra.Command, _ []string) error {
			repaired, err := a.target.Repair(cmd.Context())
			if err != nil {
				return err
			}
			return emit(a, repaired, a.print.RepairResult)
		},
	}
}
