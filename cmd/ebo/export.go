package main

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"

	"github.com/nats-io/nats.go"
	"github.com/spf13/cobra"

	"github.com/ebo/ebo/cmd/internal/app/report"
	"github.com/ebo/ebo/cmd/internal/node"
	"github.com/ebo/ebo/cmd/internal/page"
	"github.com/ebo/ebo/cmd/internal/render"
	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/export"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/producers/bundle"
	"github.com/ebo/ebo/producers/bundle/seal"
	"github.com/ebo/ebo/streams"
)

func exportCommand(a *app) *cobra.Command {
	var (
		options seal.Options
		filter  contracts.Filter
		class   contracts.SharingClass
		dryRun  bool
	)
	cmd := &cobra.Command{
		Use:   "export [ATTEMPT…] --out BUNDLE",
		Short: "Write attempts as a sanitized bundle that anyone can check",
		Long: "Write attempts, with their findings, judgments, reviews and studies, as a folder or a .tar.gz.\n\n" +
			"  public     structure, counts and findings, and no free text (the default)\n" +
			"  partner    also prompts, commands and output, without the secrets and names that ebo finds; read it before you send it\n" +
			"  internal   the exact records, for a machine of your own; not safe to share",
		Example: "  ebo export --where study=parser-fix --dry-run\n  ebo export --since 7d --out week\n" +
			"  ebo export 3EC8QK67Y7 --class partner --out evidence.tar.gz --policy policy.json --key-id lab-2026",
	}
	cmd.Flags().StringVar(&options.Out, "out", "", "the new `folder`, or a file that ends in .tar.gz")
	choiceFlag(cmd, &class, "class", "the sharing `class`: public (the default), partner or internal", contracts.SharingClasses())
	policy := sharingPolicyFlag(cmd)
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "only say what would be removed")
	signer := signFlags(cmd)
	filterFlags(cmd, &filter)
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if options.Out == "" && !dryRun {
			return contracts.Usagef("export needs --out with a new folder or a .tar.gz, or else --dry-run")
		} else if dryRun {
			options.Out = ""
		}
		if options.Policy, err = policy(class); err != nil {
			return err
		}
		if options.Signer, err = signer(); err != nil {
			return err
		}
		return a.as(streams.Analyst, func(ctx context.Context, conn *nats.Conn, names []string) error {
			return a.export(ctx, conn, names, filter, options)
		})(cmd, args)
	}
	return cmd
}

// sharingPolicyFlag adds --policy. The function that it returns takes the class that a flag has chosen, if any.
func sharingPolicyFlag(cmd *cobra.Command) func(contracts.SharingClass) (seal.Policy, error) {
	path := cmd.Flags().String("policy", "", "a `file` with a sharing class, limits, and sensitive values to remove")
	return func(class contracts.SharingClass) (policy seal.Policy, err error) {
		policy = seal.DefaultPolicy()
		policy.Class = cmp.Or(class, policy.Class)
		if cmd.Flags().Changed("policy") {
			err = policy.Load(*path)
		}
		if err == nil && class != "" && class != policy.Class {
			err = contracts.Usagef("--class says %s, and the policy %s; leave one out", class, policy.Class)
		}
		return policy, err
	}
}

func (a *app) export(ctx context.Context, conn *nats.Conn, names []string, filter contracts.Filter, options seal.Options) (err error) {
	if len(names) > 0 && len(filter.Where["id"]) > 0 {
		return contracts.Usagef("name attempts as arguments or with --where id=, not both")
	}
	if options.Policy.Class == contracts.ShareInternal && streams.GetsMasked(conn) {
		return errors.New("an internal bundle has the exact bytes, which an analyst does not get; use a publisher's URL")
	}
	for _, name := range names {
		if name == "" {
			return contracts.Usagef("an ATTEMPT is empty; leave it out to export all")
		}
		shown, err := streams.One(ctx, conn, query.Attempt, name)
		if err != nil {
			return err
		}
		filter.Where["id"] = append(filter.Where["id"], shown.ID)
	}
	// The origin is random and in no sanitized bundle, and makes this folder's exports agree in their pseudonyms.
	options.Ebo = node.Version()
	if options.Salt, err = a.target.Folder.Origin(); err != nil {
		return err
	}
	report, err := askBundleReport(ctx, conn, filter, options.Policy.Class)
	if err != nil {
		return err
	}
	exported, err := bundle.Export(ctx, streams.Ask(ctx, conn, query.Export, export.Request{Filter: filter, Class: options.Policy.Class}), report, options)
	if errors.Is(err, bundle.ErrNoAttempts) {
		return errors.New("nothing was written, as no attempt matches; 'ebo attempts' lists them")
	} else if err != nil {
		return err
	}
	return emit(a, exported, func(*bundle.ExportResult) {
		a.print.Sealed(&exported.Result, render.Count(exported.Attempts, "attempt"))
	})
}

// bundleReport is the page of 'report --format html', made of what the bundle has.
type bundleReport struct{ page.Report }

// askBundleReport groups by condition where every attempt has one.
func askBundleReport(ctx context.Context, conn *nats.Conn, filter contracts.Filter, class contracts.SharingClass) (*bundleReport, error) {
	request := query.ReportRequest{Filter: filter, By: []string{"condition"}}
	byCondition, err := report.Ask(ctx, conn, request)
	if err != nil || slices.ContainsFunc(byCondition.Groups, func(g *query.Group) bool { return g.Key["condition"] == nil }) {
		request.By = []string{"harness"}
	}
	summary, err := page.AskSummary(ctx, conn, request)
	if err != nil {
		return nil, err
	}
	return &bundleReport{page.Report{Summary: *summary, Scope: "exported with the sharing class " + string(class), Events: map[string]*contracts.Event{}}}, nil
}

func (r *bundleReport) Add(a *contracts.Assertion, cited map[string]*contracts.Event) {
	r.AddFinding(new(*a), cited)
}

func (r *bundleReport) Write(out io.Writer, s bundle.Sanitizer) error {
	sanitizeSummary(&r.Summary, s)
	return r.Report.Write(out)
}
