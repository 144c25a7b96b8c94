package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/nats-io/nats.go"
	"github.com/spf13/cobra"

	"github.com/ebo/ebo/cmd/internal/app/aggregate"
	"github.com/ebo/ebo/cmd/internal/app/importing"
	"github.com/ebo/ebo/cmd/internal/atomicfile"
	"github.com/ebo/ebo/cmd/internal/node"
	"github.com/ebo/ebo/cmd/internal/render"
	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/aggregation"
	"github.com/ebo/ebo/streams"
)

func aggregateCommand(a *app) *cobra.Command {
	cmd := parentCommand("aggregate", "Groups and comparisons as one reproducible document")
	cmd.AddCommand(&cobra.Command{
		Use:   "build REQUEST OUT",
		Short: "Answer an aggregation request, over the log or over the run bundles that it names",
		Long: "Answer an aggregation request (" + aggregation.RequestSchema + ") with one JSON document, which has the\n" +
			"digests of all that it came from. With sources, only the bundles that those name are read. OUT may be -.",
		Example: "  ebo aggregate build request.json aggregate.json",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 2 {
				return contracts.Usagef("build takes two arguments: the REQUEST file, and the file to write")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error { return a.buildAggregate(cmd, args[0], args[1]) },
	})
	return cmd
}

func (a *app) buildAggregate(cmd *cobra.Command, request, out string) error {
	plan, err := aggregation.Load(request)
	if err != nil {
		return err
	}
	for _, input := range append([]string{request}, plan.Bundles...) {
		if contracts.Inside(input, out) {
			return contracts.Usagef("%s would change %s, which it is built from; write it elsewhere", out, input)
		}
	}
	d, err := a.aggregate(cmd, request, plan)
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
	return emit(a, render.Built{Path: out, Digest: aggregation.Digest(data), Attempts: d.Total.Attempts, Groups: len(d.Groups), Comparisons: len(d.Comparisons)},
		func(built render.Built) { a.print.Built(built, d) })
}

// aggregate answers a request. Bundles go into a data folder of their own, so that the answer
// depends on nothing else, and the user's log stays as it is.
func (a *app) aggregate(cmd *cobra.Command, name string, plan *aggregation.Plan) (d *aggregate.Document, err error) {
	role := streams.Analyst
	if len(plan.Bundles) > 0 {
		dir, failure := os.MkdirTemp("", "ebo-aggregate-")
		if failure != nil {
			return nil, failure
		}
		role, a.target = streams.Publisher, node.Target{Folder: node.Folder(dir)}
		defer func() {
			_, stopErr := a.target.Stop(context.WithoutCancel(cmd.Context()))
			err = errors.Join(err, stopErr, os.RemoveAll(dir))
		}()
	}
	for _, note := range plan.Notes {
		a.warn.Say("%s", note)
	}
	err = a.as(role, func(ctx context.Context, conn *nats.Conn, _ []string) (err error) {
		if err = a.importBundles(ctx, conn, plan.Bundles); err == nil {
			d, err = aggregate.Build(ctx, conn, plan)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		return nil
	})(cmd, nil)
	return d, err
}

func (a *app) importBundles(ctx context.Context, conn *nats.Conn, bundles []string) error {
	if len(bundles) == 0 {
		return nil
	}
	imported, err := importing.Import(ctx, conn, importing.Request{Target: a.target, Paths: bundles})
	if err != nil {
		return err
	}
	a.warn.Warnings(imported)
	err = imported.Err()
	if err == nil && len(imported.Harnesses) == 0 {
		return errors.New("its sources hold no run bundle")
	}
	return err
}
