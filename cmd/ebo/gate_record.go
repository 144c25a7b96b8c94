package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/nats-io/nats.go"
	"github.com/spf13/cobra"

	"github.com/ebo/ebo/cmd/internal/app/baseline"
	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/contracts/verification"
	"github.com/ebo/ebo/producers/gate"
	"github.com/ebo/ebo/streams"
)

func (a *gateApp) statusCommand() *cobra.Command {
	var check bool
	cmd := &cobra.Command{
		Use: "status [RUN]", Args: cobra.MaximumNArgs(1),
		Short: "Show the latest run, after holding it against the source and its facts",
		RunE: a.withGate(func(ctx context.Context, g *gate.Gate, args []string) error {
			return a.status(ctx, g, firstArg(args), check)
		}),
	}
	cmd.Flags().BoolVar(&check, "check", false, "exit 1 unless the run is COMPLETE, for the files of this worktree")
	return cmd
}

// status prints a run, or the latest one if the id is empty. With check, it fails unless the run is complete for this worktree.
func (a *gateApp) status(ctx context.Context, g *gate.Gate, id string, check bool) error {
	run, err := g.Status(ctx, id)
	if err != nil {
		return err
	}
	if run == nil {
		if _, err := g.Doctor(ctx, ""); errors.Is(err, gate.ErrNoContract) {
			return err
		}
		err = emit(a.app, noRunJSON, func(map[string]any) {
			a.print.Say("%s: no run has been planned. %s", verification.Clarifying, gate.Next(nil))
		})
	} else {
		err = emit(a.app, run, func(run *verification.Run) { a.print.GateRun(run, gate.Next(run)) })
	}
	otherWorktree := run != nil && run.Gate != g.Key
	switch {
	case err != nil:
	case check && (run == nil || run.State != verification.Complete):
		return fmt.Errorf("the task is not %s", verification.Complete)
	case check && otherWorktree:
		return g.RequireSameSource(ctx, "pass the check", run)
	case otherWorktree:
		a.printWarning("the run is of " + run.Path + ", and this is the state in which it was last seen there")
	}
	return err
}

func (a *gateApp) auditCommand() *cobra.Command {
	return &cobra.Command{
		Use: "audit [RUN]", Args: cobra.MaximumNArgs(1),
		Short: "Check the gate's whole hash chain and a run's evidence, and show its history",
		RunE: a.withGate(func(ctx context.Context, g *gate.Gate, args []string) error {
			audit, err := g.Audit(ctx, firstArg(args))
			if errors.Is(err, gate.ErrNoRun) {
				return a.emitNoRun(err)
			} else if err != nil {
				return err
			}
			return emit(a.app, audit, a.print.GateAudit)
		}),
	}
}

func (a *gateApp) evidenceCommand() *cobra.Command {
	var run string
	cmd := &cobra.Command{
		Use:     "evidence CHECK [stdout|stderr|ARTIFACT]",
		Short:   "Write the exact bytes that a check gave",
		Example: "  ebo gate evidence unit stderr\n  ebo gate evidence page .codex/verification/home.png > home.png",
		Args:    cobra.RangeArgs(1, 2),
		RunE: a.withGate(func(ctx context.Context, g *gate.Gate, args []string) error {
			name := verification.Stdout
			if len(args) == 2 {
				name = args[1]
			}
			return g.CopyEvidence(ctx, a.out, run, args[0], name)
		}),
	}
	cmd.Flags().StringVar(&run, "run", "", "the `id` of the run (default: the latest)")
	return cmd
}

// withRuns adds --all, and sets the command's RunE. The action gets the key of this working tree's gate,
// or with --all an empty key, which stands for every gate in the log.
func (a *gateApp) withRuns(cmd *cobra.Command, act func(ctx context.Context, conn *nats.Conn, key string) error) {
	all := cmd.Flags().Bool("all", false, "take the runs of every repository in the log")
	cmd.Args = cobra.NoArgs
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if *all {
			return a.withConn(streams.Analyst, func(ctx context.Context, conn *nats.Conn, _ []string) error { return act(ctx, conn, "") })(cmd, args)
		}
		return a.withConn(streams.Publisher, func(ctx context.Context, conn *nats.Conn, _ []string) error {
			g, err := a.open(ctx, conn)
			if err == nil {
				_, err = g.Refresh(ctx, "")
			}
			if err != nil {
				return err
			}
			return act(ctx, conn, g.Key)
		})(cmd, args)
	}
}

func (a *gateApp) runsCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "runs", Short: "List the runs"}
	a.withRuns(cmd, func(ctx context.Context, conn *nats.Conn, key string) error {
		return emitTable(a.app, streams.Ask(ctx, conn, query.GateRuns, key), a.print.GateRuns, "No run has been planned. "+gate.Next(nil))
	})
	return a.withLimit(cmd)
}

func (a *gateApp) benchmarkCommand() *cobra.Command {
	var (
		record, against string
		check           baselineCheckOptions
	)
	cmd := &cobra.Command{
		Use:     "benchmark",
		Short:   "Sum up the runs, record them as a baseline, or check them against one",
		Example: "  ebo gate benchmark\n  ebo gate benchmark --record baseline.json\n  ebo gate benchmark --check baseline.json --thresholds limits.yaml",
		PreRunE: func(*cobra.Command, []string) error {
			strayCheckFlags := against == "" && check != (baselineCheckOptions{})
			invalidCheck := against != "" && (check.thresholds == "" || record != "")
			if strayCheckFlags || invalidCheck {
				return contracts.Usagef("give either --record FILE, or --check FILE with --thresholds FILE")
			}
			return nil
		},
	}
	a.withRuns(cmd, func(ctx context.Context, conn *nats.Conn, key string) error {
		runs, err := streams.All(ctx, conn, query.GateRunsInFull, key)
		samples := baseline.OfGate(runs)
		switch {
		case err != nil:
			return err
		case against != "":
			return check.run(a.app, against, func() ([]*query.BaselineSample, error) { return samples, nil })
		case record == "":
			return emit(a.app, gate.Measure(runs), a.print.GateBenchmark)
		case len(samples) == 0:
			return errors.New("no run has come to an end, so there is nothing to record")
		}
		return a.recordBaseline(record, samples)
	})
	cmd.Flags().StringVar(&record, "record", "", "add the runs to the baseline in this `file`")
	cmd.Flags().StringVar(&against, "check", "", "hold the runs against the baseline in this `file`; exit 1 unless they pass")
	check.flags(cmd)
	return cmd
}
