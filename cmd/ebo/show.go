package main

import (
	"cmp"
	"context"
	"fmt"

	"github.com/nats-io/nats.go"
	"github.com/spf13/cobra"

	"github.com/ebo/ebo/cmd/internal/app/inspect"
	"github.com/ebo/ebo/cmd/internal/render"
	"github.com/ebo/ebo/streams"
)

type showOptions struct {
	format *string
	full   bool
	limit  int
}

func showCommand(a *app) *cobra.Command {
	var o showOptions
	cmd := &cobra.Command{
		Use:   "show ID",
		Short: "One attempt turn by turn, or one event or finding",
		Long: "Show what happened in one attempt: its cost, what it changed, its adverse findings, and a line for each turn.\n" +
			"Name it by its id or its harness's session id, or by the start of either.\n" +
			"An event's id gives that event's whole text and what surrounds it, and a finding's id gives its evidence.",
		Example: "  ebo show 4HZ1\n  ebo show 4HZ1 --full\n  ebo show 4HZ1K8QW7T2M",
		Args:    oneArg("the ID of an attempt, an event or a finding; 'ebo attempts' lists the attempts"),
		RunE: a.withConn(streams.Analyst, func(ctx context.Context, conn *nats.Conn, args []string) error {
			return a.show(ctx, conn, args[0], o)
		}),
	}
	o.format = a.formatFlag(cmd, "table", "json", "atif")
	cmd.Flags().BoolVar(&o.full, "full", false, "add an attempt's observations, all findings with their evidence, its timeline and its sources")
	limitFlag(cmd, &o.limit,
		fmt.Sprintf("list at most `N` turns, the first and the last (default: %d, and all with --json)", render.DefaultTurnLimit))
	return cmd
}

func (a *app) show(ctx context.Context, conn *nats.Conn, name string, o showOptions) error {
	if *o.format == "atif" {
		return inspect.WriteTrajectory(ctx, conn, name, a.out)
	}
	opened, err := inspect.Open(ctx, conn, name)
	switch {
	case err != nil:
		return err
	case opened.Event != nil:
		return emit(a, opened.Event, a.print.Event)
	case opened.Finding != nil:
		return emit(a, opened.Finding, a.print.OpenedFinding)
	}
	if !a.json {
		o.limit = cmp.Or(o.limit, render.DefaultTurnLimit)
	}
	opened.Attempt.Summary.Limit(o.limit)
	if !a.json && !o.full {
		a.print.Overview(opened.Attempt)
		return nil
	}
	detail, err := inspect.Expand(ctx, conn, opened.Attempt)
	if err != nil {
		return err
	}
	return emit(a, detail, a.print.Attempt)
}
