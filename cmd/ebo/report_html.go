package main

import (
	"context"
	"io"
	"iter"
	"slices"

	"github.com/nats-io/nats.go"

	"github.com/ebo/ebo/cmd/internal/page"
	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/export"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/producers/bundle"
	"github.com/ebo/ebo/producers/bundle/scrub"
	"github.com/ebo/ebo/streams"
)

// writeHTMLReport writes the report as a file that is made to be passed on, and so is sanitized as a partner bundle is.
func writeHTMLReport(ctx context.Context, conn *nats.Conn, request query.ReportRequest, out io.Writer) error {
	report, err := page.AskReport(ctx, conn, request)
	if err != nil {
		return err
	}
	root, err := reportScrubber(ctx, conn, request.Filter)
	if err != nil {
		return err
	}
	byAttempt := map[string][]*contracts.Assertion{}
	var attempts []string
	for _, finding := range report.Findings {
		if byAttempt[finding.Attempt] == nil {
			attempts = append(attempts, finding.Attempt)
		}
		byAttempt[finding.Attempt] = append(byAttempt[finding.Attempt], finding)
	}
	for _, attempt := range attempts {
		// A quoted text may repeat a secret that only another event shows to be one.
		s := root.Child()
		if err := s.LearnAttempt(attemptTexts(ctx, conn, attempt)); err != nil {
			return err
		}
		sanitizer := bundle.NewSanitizer(s)
		for _, finding := range byAttempt[attempt] {
			sanitizer.Finding(finding)
		}
		for _, e := range report.Events {
			if e.Attempt == attempt {
				sanitizer.Event(e)
			}
		}
	}
	report.Scope = root.Command(report.Scope)
	sanitizeSummary(&report.Summary, bundle.NewSanitizer(root))
	return report.Write(out)
}

// reportScrubber makes pseudonyms with the id of a session, which the report lacks, so that one log gives one report in any data folder.
func reportScrubber(ctx context.Context, conn *nats.Conn, filter contracts.Filter) (*scrub.Scrubber, error) {
	options := scrub.Options{Machine: scrub.ThisMachine()}
	for row, err := range streams.Ask(ctx, conn, query.Attempts, filter) {
		if err != nil {
			return nil, err
		}
		options.Salt = row.Session
		break
	}
	return scrub.New(options), nil
}

// attemptTexts asks for what a scrubber learns an attempt from.
func attemptTexts(ctx context.Context, conn *nats.Conn, attempt string) iter.Seq2[export.Piece, error] {
	filter := contracts.Filter{Where: map[string][]string{"id": {attempt}}}
	return streams.Ask(ctx, conn, query.Export, export.Request{Filter: filter, Class: contracts.SharePartner, TextsOnly: true})
}

func sanitizeSummary(summary *page.Summary, s bundle.Sanitizer) {
	for _, g := range slices.Concat(summary.Report.Groups, summary.Tools) {
		for key, value := range g.Key {
			if value != nil && *value != "" {
				g.Key[key] = new(s.Name(*value))
			}
		}
	}
	for i, model := range summary.Report.Total.UnpricedModels {
		summary.Report.Total.UnpricedModels[i] = s.Name(model)
	}
	s.Figures(summary)
}
