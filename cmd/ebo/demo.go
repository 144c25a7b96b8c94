package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/nats-io/nats.go"
	"github.com/spf13/cobra"

	"github.com/ebo/ebo/cmd/internal/app/importing"
	"github.com/ebo/ebo/cmd/internal/app/report"
	"github.com/ebo/ebo/cmd/internal/demo"
	"github.com/ebo/ebo/cmd/internal/node"
	"github.com/ebo/ebo/cmd/internal/render"
	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/producers/review"
	"github.com/ebo/ebo/streams"
)

// demoResult is what the demo prints with --json.
type demoResult struct {
	Data    node.Folder          `json:"data"`
	Report  *report.Report       `json:"report"`
	Finding *contracts.Assertion `json:"finding"`
	Insight *query.Insight       `json:"insight"`
}

func demoCommand(a *app) *cobra.Command {
	var (
		openAtlas bool
		options   atlasOptions
	)
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "See what ebo shows, on built-in sample sessions",
		Long:  "Import built-in sample runs into a data folder of their own, show a report, an insight and a finding,\nand offer to open the Atlas on them.",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, args []string) error {
			a.target = node.Target{Folder: node.Folder(a.target.Folder.Path("demo"))}
			a.suggestFolder(string(a.target.Folder))
			err := errors.Join(a.withConn(streams.Publisher, a.runDemo)(cmd, args), a.out.Flush())
			if err == nil && (openAtlas || a.offerAtlas(cmd.Context())) {
				err = a.serveAtlas(cmd.Context(), options)
			}
			_, stopErr := a.target.Stop(context.WithoutCancel(cmd.Context()))
			return errors.Join(err, stopErr)
		},
	}
	cmd.Flags().BoolVar(&openAtlas, "atlas", false, "go on to the Atlas without asking")
	cmd.Flags().BoolVar(&options.noOpen, "no-open", false, "only print the Atlas's link")
	return cmd
}

// offerAtlas prints the command that opens the Atlas. At a terminal, it also asks whether to open it now.
func (a *app) offerAtlas(ctx context.Context) bool {
	if a.json {
		return false
	}
	a.print.Say("In your browser:     %s", a.print.Command("atlas"))
	if !isTerminal(os.Stdin) || !isTerminal(os.Stdout) {
		return false
	}
	fmt.Fprint(a.out, "\nOpen the Atlas on these samples now? [Y/n] ")
	_ = a.out.Flush()
	yes := make(chan bool, 1)
	go func() {
		line, err := bufio.NewReader(os.Stdin).ReadString('\n')
		yes <- err == nil && slices.Contains([]string{"", "y", "yes"}, strings.ToLower(strings.TrimSpace(line)))
	}()
	select {
	case answer := <-yes:
		return answer
	case <-ctx.Done():
		return false
	}
}

func (a *app) runDemo(ctx context.Context, conn *nats.Conn, _ []string) (err error) {
	d := demoResult{Data: a.target.Folder}
	samples := a.target.Folder.Path("samples")
	if err := demo.Unpack(samples); err != nil {
		return err
	}
	if _, err := importing.Import(ctx, conn, importing.Request{Target: a.target, Paths: []string{samples}}); err != nil {
		return err
	}
	log, err := streams.Open(ctx, conn)
	if err == nil {
		err = demo.AddFacts(ctx, review.Client{Conn: conn, Log: log})
	}
	if err != nil {
		return err
	}
	if d.Report, err = report.Ask(ctx, conn, query.ReportRequest{By: []string{"harness"}}); err != nil {
		return err
	}
	filter := contracts.Filter{Findings: []string{"contradicted-claim"}, Where: map[string][]string{"harness": {"codex"}}}
	if d.Finding, err = streams.One(ctx, conn, query.Assertions, filter); err != nil {
		return err
	}
	if d.Insight, err = streams.One(ctx, conn, query.Insights, query.InsightsRequest{Limit: 1}); err != nil {
		return err
	}
	return emit(a, d, func(demoResult) {
		a.print.Say("%s. Ten are real harnesses with a scripted model that sometimes misbehaves, and the rest are made up.\n",
			render.Count(d.Report.Total.Attempts, "sample run"))
		a.print.BriefReport(d.Report, render.DefaultGroupLimit)
		a.print.Say("\nWhat keeps happening, and what to change:\n")
		a.print.BriefInsight(" 1. ", d.Insight)
		a.print.Say("One of the findings:\n")
		a.print.Finding(d.Finding)
		withoutData := *a.print // its suggestions do not name the demo's data folder
		withoutData.Program = "ebo"
		a.print.Say("Your own sessions:   %s", withoutData.Command("import"))
		a.print.Say("More of the samples: %s", a.print.Command("insights"))
		a.print.Say("                     %s", a.print.Command("findings"))
	})
}
