package main

import (
	"context"
	"maps"
	"slices"

	"github.com/nats-io/nats.go"
	"github.com/spf13/cobra"

	"github.com/ebo/ebo/cmd/internal/app/inspect"
	"github.com/ebo/ebo/cmd/internal/render"
	"github.com/ebo/ebo/cmd/internal/tabular"
	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/streams"
)

func eventsCommand(a *app) *cobra.Command {
	var (
		request     query.EventsRequest
		observation string
		table       *tableOptions
	)
	cmd := &cobra.Command{
		Use:     "events [ATTEMPT]",
		Short:   "List every step of a session: prompts, replies, calls and their results",
		Example: "  ebo events 4HZ1 --family tool\n  ebo events 4HZ1 --observation tool_failures",
		Args:    cobra.MaximumNArgs(1),
		RunE: a.withConn(streams.Analyst, func(ctx context.Context, conn *nats.Conn, args []string) error {
			request.Attempt = firstArg(args)
			rows := streams.Ask(ctx, conn, query.Events, request)
			none := "No event matches. " + a.print.Command("attempts") + " lists what is stored."
			if observation != "" {
				cited, err := inspect.CitedEvents(ctx, conn, request.Attempt, observation)
				if err != nil {
					return err
				}
				if len(cited) <= query.MaxEventIDs {
					request.IDs = slices.Collect(maps.Keys(cited))
				}
				rows = filterRows(streams.Ask(ctx, conn, query.Events, request), func(e *contracts.Event) bool { return cited[e.ID] })
				none = "No event counts toward that observation."
			}
			if table.enabled() {
				return writeTable(a, table, tabular.Events(), rows)
			}
			if !a.json && observation == "" && request.Kind == "" && request.Family == "" {
				rows = filterRows(rows, func(e *contracts.Event) bool { return !inspect.IsLaneDetail(e) })
			}
			return emitEach(a, rows, (&render.EventList{Printer: a.print}).Add, none)
		}),
	}
	table = a.tableFlags(cmd)
	familyFlag(cmd, &request.Family)
	choiceFlag(cmd, &request.Kind, "kind", "only events of this `kind`, such as prompt, call or check", contracts.Kinds())
	cmd.Flags().StringVar(&observation, "observation", "", "only the events that the attempt's observation of this `name` counts")
	filterFlags(cmd, &request.Filter)
	return a.withLimit(cmd)
}

func familyFlag(cmd *cobra.Command, family *contracts.Family) {
	choiceFlag(cmd, family, "family", "only events of this `family`, such as message, tool or validation", contracts.Families())
}
