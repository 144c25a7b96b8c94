package main

import (
	"context"

	"github.com/nats-io/nats.go"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/producers/bundle"
	"github.com/ebo/ebo/producers/bundle/keys"
	"github.com/ebo/ebo/producers/importer"
	"github.com/ebo/ebo/streams"
)

// importExports imports the bundles that an import of files has come upon, and adds them to its result.
func (a *app) importExports(ctx context.Context, conn *nats.Conn, files *importer.Importer, result *importer.Result, trusted *keys.Store) (all []*bundle.Imported, err error) {
	im := &bundle.Importer{Log: files.Log, Origin: files.Origin, Labels: files.Labels, Trusted: trusted}
	for _, path := range result.Exports {
		if im.Rows, err = heldAttempts(ctx, conn); err != nil && !a.target.Unattended(err) {
			return nil, err
		}
		imported, err := im.Import(ctx, path)
		if ctx.Err() != nil {
			return nil, ctx.Err()
		} else if err != nil {
			result.Failed = append(result.Failed, importer.Skip{Path: path, Reason: err.Error()})
			continue
		}
		result.Add(importer.Result{Sources: imported.Sources, Bytes: imported.Bytes, Positions: imported.Positions})
		all = append(all, imported)
	}
	return all, nil
}

// heldAttempts returns what an import of a bundle needs to know of each attempt in the log.
func heldAttempts(ctx context.Context, conn *nats.Conn) (map[string]*contracts.Attempt, error) {
	rows := map[string]*contracts.Attempt{}
	for row, err := range streams.Ask(ctx, conn, query.Attempts, contracts.Filter{}) {
		if err != nil {
			return nil, err
		}
		rows[row.ID] = &contracts.Attempt{Labels: row.Labels, Records: row.Records, Derived: row.Derived}
	}
	return rows, nil
}
