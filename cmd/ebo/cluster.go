package main

import (
	"context"

	"github.com/nats-io/nats.go"
	"github.com/spf13/cobra"

	"github.com/ebo/ebo/cmd/internal/app/cluster"
	"github.com/ebo/ebo/cmd/internal/node"
	"github.com/ebo/ebo/streams"
	"github.com/ebo/ebo/streams/server"
)

func clusterCommand(a *app) *cobra.Command {
	var (
		replicas int
		system   string
	)
	initCmd := &cobra.Command{
		Use:   "init",
		Short: "Print the servers' configuration, and with --server create the log",
		Long: "Print a configuration for stock NATS servers, with ebo's roles and the setting that syncs each\n" +
			"message. With --server, also create the log on servers that run. It is safe to repeat.",
		Example: "  ebo cluster init > ebo.conf\n  ebo cluster init --server tls://operator:PASSWORD@one.example:4222 > /dev/null",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, args []string) error {
			setup := cluster.Setup{Config: server.ClusterConfig()}
			next := "Start three servers with this configuration, and run this again with --server."
			if a.target.Server != "" {
				next = "The log is there. Next: 'ebo worker' with the same --server, on as many machines as you like."
				systemTarget := node.Target{Server: system, Access: node.Access{CA: a.access.CA, Cert: a.access.Cert, Key: a.access.Key}}
				createLog := a.withConn(streams.Operator, func(ctx context.Context, conn *nats.Conn, _ []string) error {
					return setup.CreateLog(ctx, conn, replicas, systemTarget)
				})
				if err := createLog(cmd, args); err != nil {
					return err
				}
			}
			for _, warning := range setup.Warnings {
				a.target.Warn(warning)
			}
			a.warn.Say("%s", next)
			return emit(a, setup, func(cluster.Setup) { _, _ = a.out.WriteString(setup.Config) })
		},
	}
	initCmd.Flags().IntVar(&replicas, "replicas", 0, "how many servers hold the log (default: 3 in a cluster, else 1)")
	initCmd.Flags().StringVar(&system, "system", "", "a `URL` with a user of the system account, to ask the servers whether they sync")
	return parentCommand("cluster", "Set up the log on stock NATS servers", initCmd)
}
