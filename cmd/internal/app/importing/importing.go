// Package importing is 'ebo import': it adds files, bundles and spooled output to the log, and reports what was added.
package importing

import (
	"context"
	"errors"
	"os"
	"slices"

	"github.com/nats-io/nats.go"

	"github.com/ebo/ebo/cmd/internal/app/report"
	"github.com/ebo/ebo/cmd/internal/node"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/producers/bundle"
	"github.com/ebo/ebo/producers/bundle/keys"
	"github.com/ebo/ebo/producers/harness"
	"github.com/ebo/ebo/producers/importer"
	"github.com/ebo/ebo/streams"
)

// Request says what to import, and into which log.
type Request struct {
	Target node.Target
	// Paths names files, folders and bundles. It may include [importer.Stdin].
	Paths []string
	// Labels are given to every imported attempt.
	Labels map[string]string
	// Trusted is the trust store that a bundle's signature is checked against. It may be nil.
	Trusted *keys.Store
}

// DefaultPaths returns the harnesses' usual folders that exist on this machine.
func DefaultPaths() []string {
	return slices.DeleteFunc(harness.UsualFolders(), func(dir string) bool {
		_, err := os.Stat(dir)
		return errors.Is(err, os.ErrNotExist)
	})
}

// Import imports the paths through a publisher's connection. It returns once every view reflects them.
// A path that cannot be imported is listed in the result's Failed, and is not an error.
func Import(ctx context.Context, conn *nats.Conn, r Request) (*Result, error) {
	im, err := NewImporter(ctx, conn, r.Target, r.Labels)
	if err != nil {
		return nil, err
	}
	spool, err := Spool(r.Target)
	if err != nil {
		return nil, err
	}
	var bundles []*bundle.ImportResult
	im.ImportExports = func(added *importer.Result) (err error) {
		bundles, err = r.importBundles(ctx, conn, im, added)
		return err
	}
	// A path inside the spool is not imported as a file, because the spool delivers it below.
	added, err := im.Import(ctx, slices.DeleteFunc(r.Paths, spool.Holds)...)
	if err != nil {
		return nil, err
	}
	delivered, err := spool.Deliver(ctx, im.Log)
	if err != nil {
		return nil, err
	}
	added.Add(delivered)

	result, err := Summarise(ctx, conn, added)
	result.Bundles = bundles
	if err == nil {
		result.Harnesses, err = harnessTotals(ctx, conn)
	}
	result.NoWorker = r.Target.HasNoWorker(err)
	if err != nil && !result.NoWorker {
		return nil, err
	}
	return result, nil
}

// NewImporter returns an importer that knows how much the log has of each of this data folder's sources.
func NewImporter(ctx context.Context, conn *nats.Conn, target node.Target, labels map[string]string) (*importer.Importer, error) {
	im := &importer.Importer{Adapters: harness.All(), Labels: labels, Exclude: string(target.Folder)}
	var err error
	if im.Origin, err = target.Folder.Origin(); err != nil {
		return nil, err
	}
	if im.Log, err = streams.Open(ctx, conn); err != nil {
		return nil, err
	}
	for tail, err := range streams.Ask(ctx, conn, query.Tails, im.Origin) {
		if target.HasNoWorker(err) {
			break // the importer asks the log about each file instead
		} else if err != nil {
			return nil, err
		}
		im.Remember(tail)
	}
	return im, nil
}

func harnessTotals(ctx context.Context, conn *nats.Conn) (totals []HarnessTotal, err error) {
	byHarness, err := report.Ask(ctx, conn, query.ReportRequest{By: []string{"harness"}})
	if err != nil {
		return nil, err
	}
	for _, g := range byHarness.Groups {
		totals = append(totals, HarnessTotal{Harness: *g.Key["harness"], Attempts: g.Attempts, First: g.First, Last: g.Last})
	}
	return totals, nil
}
