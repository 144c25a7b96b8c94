package main

import (
	"context"
	"errors"
	"fmt"
	"net/url"

	"github.com/nats-io/nats.go"
	"github.com/spf13/cobra"

	"github.com/ebo/ebo/cmd/internal/node"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/streams"
	"github.com/ebo/ebo/streams/server"
)

// cluster is what 'cluster init' prints.
type cluster struct {
	Config string `json:"config"`
	// Log is null without --server.
	Log      *query.LogState `json:"log"`
	Warnings []string        `json:"warnings"`
}

func clusterCommand(a *app) *cobra.Command {
	var (
		replicas int
		system   string
	)
	initial := &cobra.Command{
		Use:   "init",
		Short: "Print the servers' configuration, and with --server create the log",
		Long: "Print a configuration for stock NATS servers, with ebo's roles and the setting that syncs each\n" +
			"message. With --server, also create the log on servers that run. It is safe to repeat.",
		Example: "  ebo cluster init > ebo.conf\n  ebo cluster init --server tls://operator:PASSWORD@one.example:4222 > /dev/null",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, args []string) error {
			c := cluster{Config: server.ClusterConfig()}
			next := "Start three servers with this configuration, and run this again with --server."
			if a.target.Server != "" {
				next = "The log is there. Next: 'ebo worker' with the same --server, on as many machines as you like."
				if err := a.as(streams.Operator, func(ctx context.Context, conn *nats.Conn, _ []string) error {
					return c.create(ctx, conn, replicas, node.Target{Server: system, Access: node.Access{CA: a.access.CA, Cert: a.access.Cert, Key: a.access.Key}})
				})(cmd, args); err != nil {
					return err
				}
			}
			for _, warning := range c.Warnings {
				a.target.Warn(warning)
			}
			a.warn.Say("%s", next)
			return emit(a, c, func(cluster) { _, _ = a.out.WriteString(c.Config) })
		},
	}
	initial.Flags().IntVar(&replicas, "replicas", 0, "how many servers hold the log (default: 3 in a cluster, else 1)")
	initial.Flags().StringVar(&system, "system", "", "a `URL` with a user of the system account, to ask the servers whether they sync")
	return parentCommand("cluster", "Set up the log on stock NATS servers", initial)
}

func (c *cluster) create(ctx context.Context, conn *nats.Conn, replicas int, system node.Target) (err error) {
	if replicas == 0 && conn.ConnectedClusterName() != "" {
		replicas = 3
	}
	log, err := streams.Create(ctx, conn, replicas)
	if err != nil {
		return err
	}
	var asking *nats.Conn
	if system.Server != "" {
		if asking, err = system.Connect(ctx, streams.Analyst); err != nil {
			return fmt.Errorf("--system: %w", err)
		}
		defer asking.Close()
	}
	state, unknown := log.State(ctx)
	c.Log = &state
	if c.Warnings, err = log.DurabilityWarnings(ctx, asking); asking == nil {
		c.Warnings = append(c.Warnings, "it is unknown whether the servers sync before they acknowledge; --system URL asks them")
	}
	c.Warnings = append(c.Warnings, withoutPassword(ctx, conn, system.Access)...)
	return errors.Join(err, unknown)
}

// withoutPassword warns of each of the configuration's users whose variable was empty, which NATS accepts.
func withoutPassword(ctx context.Context, conn *nats.Conn, access node.Access) (warnings []string) {
	server, err := url.Parse(conn.ConnectedUrl())
	if err != nil || !conn.AuthRequired() {
		return nil
	}
	for _, user := range append(streams.Roles(), "system") {
		server.User = url.UserPassword(string(user), "")
		if open, err := (node.Target{Server: server.String(), Access: access}).Connect(ctx, user); err == nil {
			open.Close()
			warnings = append(warnings, "the user "+string(user)+" has an empty password, so anyone who reaches the server is let in")
		}
	}
	return warnings
}
