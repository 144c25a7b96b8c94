package importing

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/nats-io/nats.go"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/producers/bundle"
	"github.com/ebo/ebo/producers/importer"
	"github.com/ebo/ebo/streams"
)

// Result is what one import added.
type Result struct {
	Sources int   `json:"sources"`
	Bytes   int64 `json:"bytes"`
	// Sessions is how many of the Sources are sessions of a database, and not files.
	Sessions int `json:"-"`
	// The counts of records are unknown while no worker has read them.
	Mapped    contracts.Count `json:"mapped"`
	Unmapped  contracts.Count `json:"unmapped"`
	Malformed contracts.Count `json:"malformed"`
	Unchanged int             `json:"unchanged"`
	Skipped   []importer.Skip `json:"skipped"`
	Failed    []importer.Skip `json:"failed"`
	// Problems lists the sources with malformed, unmapped or torn records.
	Problems []*query.Receipt `json:"problems"`
	// Bundles lists the bundles that were among the paths.
	Bundles []*bundle.ImportResult `json:"bundles,omitempty"`
	// Harnesses covers everything that is stored now, and not only this import.
	Harnesses []HarnessTotal `json:"harnesses"`
	// NoWorker is set if the log is on a cluster where no worker is running.
	NoWorker bool `json:"unattended,omitzero"`
}

// HarnessTotal is how much the log has of one harness.
type HarnessTotal struct {
	Harness  string         `json:"harness"`
	Attempts int            `json:"attempts"`
	First    contracts.Time `json:"first"`
	Last     contracts.Time `json:"last"`
}

// Recognised reports whether the import found any source or bundle, new or already stored.
func (r *Result) Recognised() bool { return r.Sources+r.Unchanged+len(r.Bundles) > 0 }

// Err returns an error that names each path that failed, or nil.
func (r *Result) Err() error {
	var errs []error
	for _, failed := range r.Failed {
		errs = append(errs, fmt.Errorf("%s: %s", failed.Path, failed.Reason))
	}
	return errors.Join(errs...)
}

// Summarise asks how the records that an importer added were mapped. With an error
// it still returns a result, in which the counts of records are unknown.
func Summarise(ctx context.Context, conn *nats.Conn, added importer.Result) (*Result, error) {
	const positionsPerRequest = 200_000
	result := &Result{Sources: added.Sources, Sessions: added.Sessions, Bytes: added.Bytes, Unchanged: added.Unchanged, Skipped: added.Skipped, Failed: added.Failed}
	var records contracts.Records
	for positions := range slices.Chunk(added.Positions, positionsPerRequest) {
		for receipt, err := range streams.Ask(ctx, conn, query.Receipts, positions) {
			if err != nil {
				return result, err
			}
			records.Add(receipt.Records)
			if len(receipt.Problems) > 0 || receipt.Torn || receipt.Broken != "" {
				result.Problems = append(result.Problems, receipt)
			}
		}
	}
	result.Mapped = contracts.Known(int64(records.Mapped))
	result.Unmapped = contracts.Known(int64(records.Unmapped))
	result.Malformed = contracts.Known(int64(records.Malformed))
	return result, nil
}
