package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/nats-io/nats.go"
	"github.com/spf13/cobra"

	"github.com/ebo/ebo/cmd/internal/app/feedback"
	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/streams"
)

func feedbackCommand(a *app) *cobra.Command {
	var (
		owner      feedback.Owner
		repository string
	)
	cmd := &cobra.Command{
		Use:   "feedback FINDING",
		Short: "Draft a public issue about a finding",
		Long: "Draft an issue that is safe to make public: what was expected, what happened, whose failure it is, the evidence,\n" +
			"and how to check a fix. It quotes no transcript, and posts nothing.",
		Example: "  ebo feedback 5T2M8QK1ZC > issue.md\n  ebo feedback 5T2M8QK1ZC --repo OWNER/NAME",
		Args:    oneArg("a FINDING, which 'ebo findings' lists"),
	}
	format := a.formatFlag(cmd, "markdown", "url", "json")
	choiceFlag(cmd, &owner, "owner", "`whose` failure it is: agent, harness, task, infrastructure, evaluator or unknown", feedback.Owners())
	cmd.Flags().StringVar(&repository, "repo", "", "print the address of a prefilled issue in this `repository`: OWNER/NAME, or its address")
	loadPolicy := sharingPolicyFlag(cmd)
	cmd.RunE = a.withConn(streams.Analyst, func(ctx context.Context, conn *nats.Conn, args []string) error {
		if *format == "url" && repository == "" {
			return contracts.Usagef("an address needs --repo OWNER/NAME")
		}
		policy, err := loadPolicy("")
		salt, originErr := a.target.Folder.Origin()
		if err := errors.Join(err, originErr); err != nil {
			return err
		}
		draft, err := feedback.Prepare(ctx, conn, args[0], owner, policy.Scrubber(salt))
		if err == nil && repository != "" {
			err = draft.Prefill(repository)
		}
		if err != nil {
			return err
		}
		return emit(a, draft, func(d *feedback.Draft) {
			if d.URL != "" && *format != "markdown" {
				a.print.Say("%s", d.URL)
			} else {
				fmt.Fprintf(a.out, "# %s\n\n%s", d.Title, d.Markdown)
			}
		})
	})
	return cmd
}
