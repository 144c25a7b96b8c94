// Package share writes attempts in a form that is meant for other people: as a bundle, or as a sanitized HTML report.
package share

import (
	"context"
	"errors"
	"io"
	"slices"

	"github.com/nats-io/nats.go"

	"github.com/ebo/ebo/cmd/internal/app/report"
	"github.com/ebo/ebo/cmd/internal/node"
	"github.com/ebo/ebo/cmd/internal/page"
	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/export"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/producers/bundle"
	"github.com/ebo/ebo/producers/bundle/seal"
	"github.com/ebo/ebo/streams"
)

// ExportRequest says which attempts to export, and how.
type ExportRequest struct {
	// Folder is the data folder, whose origin is the salt of the bundle's pseudonyms.
	Folder node.Folder
	// Names are ids of attempts, or prefixes of them. If there are none, the filter alone selects the attempts.
	Names   []string
	Filter  contracts.Filter
	Options seal.Options
}

// Export writes a bundle, with an HTML report in it.
func Export(ctx context.Context, conn *nats.Conn, r ExportRequest) (*bundle.ExportResult, error) {
	options, class := r.Options, r.Options.Policy.Class
	if len(r.Names) > 0 && len(r.Filter.Where["id"]) > 0 {
		return nil, contracts.Usagef("name attempts as arguments or with --where id=, not both")
	}
	if class == contracts.ShareInternal && streams.GetsMasked(conn) {
		return nil, errors.New("an internal bundle has the exact bytes, which an analyst does not get; use a publisher's URL")
	}
	for _, name := range r.Names {
		if name == "" {
			return nil, contracts.Usagef("an ATTEMPT is empty; leave it out to export all")
		}
		attempt, err := streams.One(ctx, conn, query.Attempt, name)
		if err != nil {
			return nil, err
		}
		r.Filter.Where["id"] = append(r.Filter.Where["id"], attempt.ID)
	}
	// The origin is random, and no sanitized bundle contains it. As the salt, it gives all exports of one folder the same pseudonyms.
	origin, err := r.Folder.Origin()
	if err != nil {
		return nil, err
	}
	options.Salt = origin
	options.Ebo = node.Version()
	html, err := newBundleReport(ctx, conn, r.Filter, class)
	if err != nil {
		return nil, err
	}
	pieces := streams.Ask(ctx, conn, query.Export, export.Request{Filter: r.Filter, Class: class})
	exported, err := bundle.Export(ctx, pieces, html, options)
	if errors.Is(err, bundle.ErrNoAttempts) {
		return nil, errors.New("nothing was written, as no attempt matches; 'ebo attempts' lists them")
	}
	return exported, err
}

// bundleReport is the page of 'report --format html'. It quotes only the findings and events that are in the bundle.
type bundleReport struct{ page.Report }

// newBundleReport groups the attempts by condition if every attempt has one, and otherwise by harness.
func newBundleReport(ctx context.Context, conn *nats.Conn, filter contracts.Filter, class contracts.SharingClass) (*bundleReport, error) {
	request := query.ReportRequest{Filter: filter, By: []string{"condition"}}
	byCondition, err := report.Ask(ctx, conn, request)
	if err != nil || slices.ContainsFunc(byCondition.Groups, func(g *query.Group) bool { return g.Key["condition"] == nil }) {
		request.By = []string{"harness"}
	}
	summary, err := page.AskSummary(ctx, conn, request, false)
	if err != nil {
		return nil, err
	}
	scope := "exported with the sharing class " + string(class)
	return &bundleReport{page.Report{Summary: *summary, Scope: scope, Events: map[string]*contracts.Event{}}}, nil
}

func (r *bundleReport) Add(a *contracts.Assertion, cited map[string]*contracts.Event) {
	r.AddFinding(new(*a), cited)
}

func (r *bundleReport) Write(out io.Writer, s bundle.Sanitizer) error {
	sanitizeSummary(&r.Summary, s)
	return r.Report.Write(out)
}
