package main

import (
	"github.com/spf13/cobra"

	"github.com/ebo/ebo/cmd/internal/mcp"
	"github.com/ebo/ebo/contracts"
)

func mcpCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "mcp",
		Short: "Let an agent search and read past sessions (Model Context Protocol)",
		Long: "Serve the Model Context Protocol on standard input and output. The agent's harness runs this command.\n" +
			"Its tools only read: search, sessions, show, insights, findings and report. Credentials are masked.",
		Example: "  claude mcp add --scope user ebo -- ebo mcp\n  codex mcp add ebo -- ebo mcp",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return mcp.Serve(cmd.Context(), mcp.Config{Target: a.target, Zone: localZone(), ParseFilter: parseFilter})
		},
	}
}

// parseFilter parses values of the filter flags, as any command does.
func parseFilter(flags map[string][]string) (filter contracts.Filter, err error) {
	cmd := &cobra.Command{}
	filterFlags(cmd, &filter)
	for name, values := range flags {
		for _, value := range values {
			if err := cmd.Flag(name).Value.Set(value); err != nil {
				return filter, contracts.Usagef("%s %q: %v", name, contracts.Clip(value, 80), err)
			}
		}
	}
	return filter, nil
}
