package main

import (
	"context"
	"errors"

	"github.com/nats-io/nats.go"
	"github.com/spf13/cobra"

	"github.com/ebo/ebo/cmd/internal/node"
	"github.com/ebo/ebo/cmd/internal/render"
	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/streams"
)

func serveCommand(a *app) *cobra.Command {
	var options node.Options
	var follow bool
	var listen string
	cmd := &cobra.Command{
		Use:   "serve [--follow [PATH…]]",
		Short: "Run the node, ebo's background process, in the foreground",
		Long:  "Run the data folder's node in the foreground. Other commands start one by themselves\nwhen they need it, which leaves after ten idle minutes.",
		RunE: func(cmd *cobra.Command, paths []string) error {
			if len(paths) > 0 && !follow {
				return contracts.Usagef("serve takes paths only with --follow")
			}
			if err := a.requireLocal(cmd); err != nil {
				return err
			}
			f, err := a.newFollower(paths, nil)
			if err == nil && listen != "" {
				options.Listen, err = a.access.Listener(listen)
			}
			if err != nil {
				return err
			}
			ctx, cancel := context.WithCancel(cmd.Context())
			defer cancel()
			tuneNode()
			options.Ready = func(address string) {
				a.warn.Say("serving %s on %s; %s prints credentials", render.Line(string(a.target.Folder)), address, a.warn.Command("url"))
				if follow {
					go f.serveFollowing(ctx)
				}
			}
			return a.target.Folder.Serve(ctx, options)
		},
	}
	cmd.Flags().DurationVar(&options.Idle, "idle", 0, "leave after this `time` without a client")
	cmd.Flags().StringVar(&listen, "listen", "", "listen on this `HOST:PORT`; beyond loopback, that needs --tls-cert and --tls-key")
	receiverFlags(cmd, a, &options.Telemetry)
	cmd.Flags().BoolVar(&follow, "follow", false, "keep importing the paths, or else the usual folders of every harness")
	cmd.MarkFlagsMutuallyExclusive("idle", "follow")
	return cmd
}

func stopCommand(a *app) *cobra.Command {
	type result struct {
		Stopped bool `json:"stopped"`
	}
	return &cobra.Command{
		Use:   "stop",
		Short: "Stop the node; the next command that needs it starts it again",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			stopped, err := a.target.Stop(cmd.Context())
			if err != nil {
				return err
			}
			return emit(a, result{stopped}, func(result) {
				if stopped {
					a.print.Say("The node has stopped.")
				} else {
					a.print.Say("No node was running.")
				}
			})
		},
	}
}

func statusCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "status",
		Short: "Whether ebo is up to date, where its data is, and how large",
		Args:  cobra.NoArgs,
		RunE: a.withConn(streams.Analyst, func(ctx context.Context, conn *nats.Conn, _ []string) error {
			status, err := streams.One(ctx, conn, query.Status, struct{}{})
			if err == nil {
				err = emit(a, status, a.print.Status)
			}
			if err == nil && status.Damage != "" {
				err = errors.New(status.Damage)
			}
			for _, projector := range status.Projectors {
				if err == nil && projector.Error != "" {
					err = errors.New(projector.Error)
				}
			}
			return err
		}),
	}
}

func urlCommand(a *app) *cobra.Command {
	type address struct {
		URL string `json:"url"`
	}
	role := streams.Analyst
	cmd := &cobra.Command{
		Use:   "url",
		Short: "Print a URL with credentials, for any NATS client",
		Long: "Print the node's URL with a role's credentials. An analyst can subscribe and query, and gets\n" +
			"credentials masked. A publisher reads them unmasked and can append, and an operator can do anything.",
		Example: `  nats --server "$(ebo url)" subscribe 'ebo.event.>'`,
		Args:    cobra.NoArgs,
		PreRunE: func(cmd *cobra.Command, _ []string) error { return a.requireLocal(cmd) },
		RunE: a.withConn(streams.Analyst, func(context.Context, *nats.Conn, []string) error {
			url, err := a.target.Folder.URL(role)
			if err != nil {
				return err
			}
			return emit(a, address{url}, func(address) { a.print.Say("%s", url) })
		}),
	}
	choiceFlag(cmd, &role, "role", "the `role`: analyst (the default), publisher or operator", streams.Roles())
	return cmd
}
