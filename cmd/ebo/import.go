package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/nats-io/nats.go"
	"github.com/spf13/cobra"

	"github.com/ebo/ebo/cmd/internal/render"
	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/producers/bundle"
	"github.com/ebo/ebo/producers/bundle/keys"
	"github.com/ebo/ebo/producers/harness"
	"github.com/ebo/ebo/producers/importer"
	"github.com/ebo/ebo/streams"
)

func importCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "import [PATH…]",
		Short: "Add sessions to the log",
		Long: "Add files, folders, or standard input (-) to the log, byte for byte. With no path, add the usual\n" +
			"folders of every harness. Formats are recognised by content, and only what is new is stored.\n" +
			"A bundle that 'ebo export' wrote is checked first, and its attempts are marked as derived.",
		Example: "  ebo import\n  ebo import runs/ --label condition=baseline\n  ebo import --follow\n  ebo import evidence.tar.gz --trusted-key-store trusted-keys.json",
	}
	labels := labelFlag(cmd)
	follow := cmd.Flags().Bool("follow", false, "go on importing files as they appear and grow, until Ctrl-C")
	trustStore := trustFlag(cmd)
	cmd.RunE = a.as(streams.Publisher, func(ctx context.Context, conn *nats.Conn, paths []string) error {
		if *follow {
			f, err := a.newFollower(paths, labels)
			if err != nil {
				return err
			}
			return a.outlast(ctx, conn, streams.Publisher, func(conn *nats.Conn) error { return f.follow(ctx, conn) })
		}
		if len(paths) == 0 {
			paths = slices.DeleteFunc(harness.UsualFolders(), func(dir string) bool {
				_, err := os.Stat(dir)
				return errors.Is(err, os.ErrNotExist)
			})
		}
		trusted, err := trustStore()
		if err != nil {
			return err
		}
		imported, err := a.importPaths(ctx, conn, paths, importOptions{labels, trusted})
		if err != nil {
			return err
		}
		a.warn.Warnings(imported)
		recognised := imported.Sources+imported.Unchanged+len(imported.Bundles) > 0
		if recognised || a.json {
			err = emit(a, imported, a.print.Imported)
		}
		for _, failed := range imported.Failed {
			err = errors.Join(err, fmt.Errorf("%s: %s", failed.Path, failed.Reason))
		}
		if err == nil && !recognised {
			return errors.New("found no record of an agent; 'ebo harnesses' lists the formats and their usual folders, and 'ebo demo' has samples")
		}
		return err
	})
	return cmd
}

// newImporter returns an importer that knows what the log has of this origin.
func (a *app) newImporter(ctx context.Context, conn *nats.Conn, labels map[string]string) (*importer.Importer, error) {
	im := &importer.Importer{Adapters: harness.All(), Labels: labels, Exclude: string(a.target.Folder)}
	var err error
	if im.Origin, err = a.target.Folder.Origin(); err != nil {
		return nil, err
	}
	if im.Log, err = streams.Open(ctx, conn); err != nil {
		return nil, err
	}
	for tail, err := range streams.Ask(ctx, conn, query.Tails, im.Origin) {
		if a.target.Unattended(err) {
			break // the importer asks the log about each file instead
		} else if err != nil {
			return nil, err
		}
		im.Remember(tail)
	}
	return im, nil
}

type importOptions struct {
	labels map[string]string
	// trusted, unless nil, has the keys of which one must have signed a bundle.
	trusted *keys.Store
}

// importPaths returns once every view reflects the files.
func (a *app) importPaths(ctx context.Context, conn *nats.Conn, paths []string, o importOptions) (*render.Imported, error) {
	im, err := a.newImporter(ctx, conn, o.labels)
	if err != nil {
		return nil, err
	}
	spool, err := a.spool()
	if err != nil {
		return nil, err
	}
	var bundles []*bundle.Imported
	im.ImportExports = func(result *importer.Result) (err error) {
		bundles, err = a.importExports(ctx, conn, im, result, o.trusted)
		return err
	}
	// Whoever names a waiting recording gets it delivered like the others.
	result, err := im.Import(ctx, slices.DeleteFunc(paths, spool.Holds)...)
	if err != nil {
		return nil, err
	}
	delivered, err := spool.Deliver(ctx, im.Log)
	if result.Add(delivered); err != nil {
		return nil, err
	}
	imported, err := summarise(ctx, conn, result)
	imported.Bundles = bundles
	var report *render.Report
	if err == nil {
		report, err = askReport(ctx, conn, query.ReportRequest{By: []string{"harness"}})
	}
	if imported.Unattended = a.target.Unattended(err); imported.Unattended {
		return imported, nil
	} else if err != nil {
		return nil, err
	}
	for _, g := range report.Groups {
		imported.Harnesses = append(imported.Harnesses, render.Stored{Harness: *g.Key["harness"], Attempts: g.Attempts, First: g.First, Last: g.Last})
	}
	return imported, nil
}

// summarise asks what became of the records that an import added. On an error, that is unknown.
func summarise(ctx context.Context, conn *nats.Conn, result importer.Result) (*render.Imported, error) {
	imported := &render.Imported{Sources: result.Sources, Bytes: result.Bytes, Unchanged: result.Unchanged, Skipped: result.Skipped, Failed: result.Failed}
	var records contracts.Records
	for positions := range slices.Chunk(result.Positions, 200_000) {
		for receipt, err := range streams.Ask(ctx, conn, query.Receipts, positions) {
			if err != nil {
				return imported, err
			}
			if records.Add(receipt.Records); len(receipt.Problems) > 0 || receipt.Torn || receipt.Broken != "" {
				imported.Problems = append(imported.Problems, receipt)
			}
		}
	}
	imported.Mapped, imported.Unmapped = contracts.Known(int64(records.Mapped)), contracts.Known(int64(records.Unmapped))
	imported.Malformed = contracts.Known(int64(records.Malformed))
	return imported, nil
}
