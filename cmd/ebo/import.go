package main

import (
	"context"
	"errors"

	"github.com/nats-io/nats.go"
	"github.com/spf13/cobra"

	"github.com/ebo/ebo/cmd/internal/app/importing"
	"github.com/ebo/ebo/streams"
)

func importCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "import [PATH…]",
		Short: "Read the sessions on this machine, or the files that you name",
		Long: "Add files, folders, or standard input (-) to the log, byte for byte. With no path, add the usual\n" +
			"folders of every harness. Formats are recognised by content, and only what is new is stored.\n" +
			"A bundle that 'ebo export' wrote is checked first, and its attempts are marked as derived.",
		Example: "  ebo import\n  ebo import runs/ --label condition=baseline\n  ebo import --follow\n" +
			"  ebo import evidence.tar.gz --trusted-key-store trusted-keys.json",
	}
	labels := labelFlag(cmd)
	follow := cmd.Flags().Bool("follow", false, "go on importing files as they appear and grow, until Ctrl-C")
	trustStore := trustFlag(cmd)
	cmd.RunE = a.withConn(streams.Publisher, func(ctx context.Context, conn *nats.Conn, paths []string) error {
		if *follow {
			f, err := a.newFollower(paths, labels)
			if err != nil {
				return err
			}
			return a.runReconnecting(ctx, conn, streams.Publisher, func(conn *nats.Conn) error { return f.follow(ctx, conn) })
		}
		trusted, err := trustStore()
		if err != nil {
			return err
		}
		return a.importOnce(ctx, conn, importing.Request{Target: a.target, Paths: paths, Labels: labels, Trusted: trusted})
	})
	return cmd
}

func (a *app) importOnce(ctx context.Context, conn *nats.Conn, request importing.Request) error {
	if len(request.Paths) == 0 {
		request.Paths = importing.DefaultPaths()
	}
	result, err := importing.Import(ctx, conn, request)
	if err != nil {
		return err
	}
	a.warn.ImportWarnings(result)
	if result.Recognised() || a.json {
		err = emit(a, result, a.print.ImportResult)
	}
	err = errors.Join(err, result.Err())
	if err == nil && !result.Recognised() {
		return errors.New("found no record of an agent; 'ebo harnesses' lists the formats and their usual folders, and 'ebo demo' has samples")
	}
	return err
}
