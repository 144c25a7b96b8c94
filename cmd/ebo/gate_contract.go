package main

import (
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"github.com/ebo/ebo/cmd/internal/render"
	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/shellword"
	"github.com/ebo/ebo/producers/gate"
	"github.com/ebo/ebo/producers/gate/hook"
)

// withSite runs an action that needs only the working tree, and no node.
func (a *gateApp) withSite(act func(cmd *cobra.Command, site *gate.Site, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		site, err := a.findSite(cmd.Context())
		if err != nil {
			return err
		}
		return act(cmd, site, args)
	}
}

func profileFlag(cmd *cobra.Command, profile *string) {
	cmd.Flags().StringVar(profile, "profile", "", "the `name` of a profile to use in the place of the contract's own")
}

// flagsFor returns the flags that another command needs in order to reach the same gate.
func (a *gateApp) flagsFor(contract string) string {
	var flags []string
	if a.data != "" {
		flags = append(flags, "--data", string(a.target.Folder))
	}
	if a.contract != "" {
		flags = append(flags, "--config", contract)
	}
	return shellword.Quote(flags...)
}

func (a *gateApp) initCommand() *cobra.Command {
	type output struct {
		gate.Draft
		Settings map[string]any `json:"claudeSettings"`
	}
	return &cobra.Command{
		Use: "init", Args: cobra.NoArgs,
		Short: "Draft a contract and a tool policy, and print the settings for Claude Code's hooks",
		Long:  "Draft a contract from what the repository has, and a policy for an agent's tools.\nNo file is overwritten.",
		RunE: a.withSite(func(_ *cobra.Command, site *gate.Site, _ []string) error {
			draft, err := site.Draft()
			if err != nil {
				return err
			}
			if a.target.Server != "" {
				a.printWarning("the settings name no server, as its URL may hold a password; " +
					"start Claude Code with EBO_SERVER set, or the hook uses this machine's own log")
			}
			d := output{draft, hook.Settings(strings.TrimSpace("ebo gate hook " + a.flagsFor(site.Path)))}
			settings, err := json.Marshal(d.Settings, json.Deterministic(true), jsontext.WithIndent("  "))
			if err != nil {
				return err
			}
			return emit(a.app, d, func(output) { a.print.GateDraft(draft, string(settings)) })
		}),
	}
}

func (a *gateApp) doctorCommand() *cobra.Command {
	var profile string
	cmd := &cobra.Command{
		Use: "doctor", Short: "Check the contract and the tool policy; runs and stores nothing", Args: cobra.NoArgs,
		RunE: a.withSite(func(cmd *cobra.Command, site *gate.Site, _ []string) error {
			d, err := site.Doctor(cmd.Context(), profile)
			if err != nil {
				return err
			}
			for _, warning := range d.Warnings {
				a.printWarning(warning)
			}
			return emit(a.app, d, a.print.GateDiagnosis)
		}),
	}
	profileFlag(cmd, &profile)
	return cmd
}

func (a *gateApp) contextCommand() *cobra.Command {
	var (
		index  string
		scopes []string
	)
	resolve := &cobra.Command{
		Use: "resolve QUERY", Short: "Look a query up in a Doc Bridge index; --json prints the snapshot",
		Example: "  ebo gate context resolve billing --scope api --json > context.json\n  ebo gate plan approved --by human --context-file context.json",
		Args:    oneArg("the QUERY"),
		RunE: a.withSite(func(_ *cobra.Command, site *gate.Site, args []string) error {
			if strings.TrimSpace(args[0]) == "" {
				return contracts.Usagef("the QUERY is blank")
			}
			snapshot, err := site.ResolveContext(index, args[0], scopes)
			if err != nil {
				return err
			}
			return emit(a.app, snapshot, a.print.GateContext)
		}),
	}
	resolve.Flags().StringVar(&index, "index", "", "the index's `file` (default: "+gate.IndexFile+" in the contract's root)")
	resolve.Flags().StringSliceVar(&scopes, "scope", nil, "only documents that also mention this `word` or another such (repeatable)")
	return parentCommand("context", "Find the documents that a run is to freeze", resolve)
}

func (a *gateApp) cleanCommand() *cobra.Command {
	var (
		profile string
		dryRun  bool
	)
	cmd := &cobra.Command{
		Use: "clean", Short: "Remove the contract's cleanup roots, and nothing else", Args: cobra.NoArgs,
		RunE: a.withSite(func(cmd *cobra.Command, site *gate.Site, _ []string) error {
			paths, err := site.Clean(cmd.Context(), profile, dryRun)
			if err != nil {
				return err
			}
			return emit(a.app, map[string]any{"cleaned": paths, "dryRun": dryRun}, func(map[string]any) {
				var text string
				switch {
				case len(paths) == 0:
					text = "There is nothing to remove."
				case dryRun:
					text = fmt.Sprintf("Would remove %s.", strings.Join(paths, ", "))
				default:
					text = fmt.Sprintf("Removed %s.", strings.Join(paths, ", "))
				}
				a.print.Say("%s", render.Line(text))
			})
		}),
	}
	profileFlag(cmd, &profile)
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "only say what would be removed")
	return cmd
}
