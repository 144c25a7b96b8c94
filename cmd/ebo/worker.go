package main

import (
	"cmp"
	"os"

	"github.com/spf13/cobra"

	"github.com/ebo/ebo/cmd/internal/render"
	"github.com/ebo/ebo/contracts"
)

func workerCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "worker",
		Short: "Compute figures and answer queries for a cluster",
		Long: "Keep views of a cluster's log in the data folder, and answer queries from them. Any number may\n" +
			"run, each with a folder of its own. It needs an operator's credentials.",
		Example: "  ebo worker --data /var/lib/ebo --server tls://operator:PASSWORD@one.example:4222",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			// For other commands --data overrides EBO_SERVER, but a worker needs both.
			a.target.Server = cmp.Or(a.server, os.Getenv("EBO_SERVER"))
			if a.target.Server == "" {
				return contracts.Usagef("a worker needs the cluster's URL in --server or EBO_SERVER; for a data folder's own log, run 'ebo serve'")
			}
			limitMemory(projectorsMemory)
			return a.target.RunWorker(cmd.Context(), func(status string) { a.warn.Say("%s", render.Line(status)) })
		},
	}
}
