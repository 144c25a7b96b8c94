package main

import (
	"context"
	"iter"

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
		Short:   "List events, in the vocabulary that all harnesses share",
		Example: "  ebo events 4HZ1 --family tool\n  ebo events 4HZ1 --observation tool_failures",
		Args:    cobra.MaximumNArgs(1),
		RunE: a.as(streams.Analyst, func(ctx context.Context, conn *nats.Conn, args []string) error {
			request.Attempt = firstOf(args)
			rows, none := streams.Ask(ctx, conn, query.Events, request), "No event matches. "+a.print.Command("attempts")+" lists what is stored."
			if observation != "" {
				cited, err := inspect.CitedEvents(ctx, conn, request.Attempt, observation)
				if err != nil {
					return err
				}
				rows, none = only(rows, func(e *contracts.Event) bool { return cited[e.ID] }), "No event counts toward that observation."
			}
			if table.wanted() {
				return writeTable(a, table, tabular.Events(), rows)
			}
			return emitEach(a, rows, (&render.EventList{Printer: a.print}).Add, none)
		}),
	}
	table = a.tableFlags(cmd)
	familyFlag(cmd, &request.Family)
	choiceFlag(cmd, &request.Kind, "kind", "only events of this `kind`, such as prompt, call or check", contracts.Kinds())
	cmd.Flags().StringVar(&observation, "observation", "", "only the events that the attempt's observation of this `name` counts")
	filterFlags(cmd, &request.Filter)
	return cmd
}

func familyFlag(cmd *cobra.Command, family *contracts.Family) {
	choiceFlag(cmd, family, "family", "only events of this `family`, such as message, tool or validation", contracts.Families())
}

// only yields the rows to keep, and any error.
func only[T any](all iter.Seq2[T, error], keep func(T) bool) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for row, err := range all {
			if (err != nil || keep(row)) && !yield(row, err) {
				return
			}
		}
	}
}
