package share

import (
	"context"
	"io"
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

// WriteHTMLReport writes a report as one page. The page is meant to be passed on, so it is sanitized as a partner bundle is.
func WriteHTMLReport(ctx context.Context, conn *nats.Conn, request query.ReportRequest, out io.Writer) error {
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
		// A quoted text may contain a value that only another event reveals to be a secret.
		s := root.Child()
		if err := s.LearnAttempt(streams.Ask(ctx, conn, query.Export, export.TextsOf(attempt))); err != nil {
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

// reportScrubber salts its pseudonyms with the first attempt's session id, which the report does not contain.
// The same log therefore gives the same report in any data folder.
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
