package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/ebo/ebo/cmd/internal/app/aggregate"
	"github.com/ebo/ebo/cmd/internal/atomicfile"
	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
)

func aggregateCommand(a *app) *cobra.Command {
	cmd := parentCommand("aggregate", "Answer an aggregation request with one reproducible JSON document")
	cmd.AddCommand(&cobra.Command{
		Use:   "build REQUEST OUT",
		Short: "Answer an aggregation request, over the log or over the run bundles that it names",
		Long: "Answer an aggregation request (" + query.AggregateRequestSchema + ") with one JSON document, which has the\n" +
			"digests of all that it came from. With sources, only the bundles that those name are read. OUT may be -.",
		Example: "  ebo aggregate build request.json aggregate.json",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 2 {
				return contracts.Usagef("build takes two arguments: the REQUEST file, and the file to write")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.buildAggregate(cmd.Context(), args[0], args[1])
		},
	})
	return cmd
}

func (a *app) buildAggregate(ctx context.Context, request, out string) error {
	plan, err := aggregate.Load(request)
	if err != nil {
		return err
	}
	for _, input := range append([]string{request}, plan.Bundles...) {
		if contracts.Inside(input, out) {
			return contracts.Usagef("%s would change %s, which it is built from; write it elsewhere", out, input)
		}
	}
	d, err := a.aggregateBuilder().Build(ctx, plan)
	if err != nil {
		return err
	}
	data, err := d.Bytes()
	if err != nil {
		return err
	}
	if out == "-" {
		_, err = a.out.Write(data)
		return err
	}
	if err := atomicfile.WriteBytes(out, data); err != nil {
		return err
	}
	written := aggregate.Written{Path: out, Digest: query.Digest(data), Attempts: d.Total.Attempts, Groups: len(d.Groups), Comparisons: len(d.Comparisons)}
	return emit(a, written, func(aggregate.Written) { a.print.AggregateWritten(written, d) })
}

func (a *app) aggregateBuilder() aggregate.Builder {
	return aggregate.Builder{Target: a.target, Note: func(note string) { a.warn.Say("%s", note) }, Imported: a.warn.ImportWarnings}
}
