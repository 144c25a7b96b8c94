package importing

import (
	"context"

	"github.com/nats-io/nats.go"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/producers/bundle"
	"github.com/ebo/ebo/producers/importer"
	"github.com/ebo/ebo/streams"
)

// importBundles imports the bundles that the importer of files has found, and adds them to its result.
func (r Request) importBundles(
	ctx context.Context, conn *nats.Conn, files *importer.Importer, result *importer.Result,
) (all []*bundle.ImportResult, err error) {
	im := &bundle.Importer{Log: files.Log, Origin: files.Origin, Labels: files.Labels, Trusted: r.Trusted}
	for _, path := range result.Exports {
		im.Rows, err = storedAttempts(ctx, conn)
		if err != nil && !r.Target.HasNoWorker(err) {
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

// storedAttempts returns what an import of a bundle needs to know of each attempt in the log.
func storedAttempts(ctx context.Context, conn *nats.Conn) (map[string]*contracts.Attempt, error) {
	rows := map[string]*contracts.Attempt{}
	for row, err := range streams.Ask(ctx, conn, query.Attempts, contracts.Filter{}) {
		if err != nil {
			return nil, err
		}
		rows[row.ID] = &contracts.Attempt{Labels: row.Labels, Records: row.Records, Derived: row.Derived}
	}
	return rows, nil
}
