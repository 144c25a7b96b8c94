// Package worker runs the projectors that turn the log into views.
//
// They form a chain. The first reads every message. Each of the others reads the
// facts, follows the feed of the view before it, and recomputes whole each attempt
// that has changed. All run in the same kind of worker, each with its own
// consumer, checkpoint and view, so one that fails or lags holds up only those
// after it. A projector reads no clock, environment or file: the same log gives
// the same views.
package worker

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/store"
	"github.com/ebo/ebo/streams"
)

// Projector says how one view is built.
type Projector struct {
	Name string
	// Version rises whenever the same log would give another view.
	Version int
	// DependsOn lists whatever else would change the view, such as the layouts of
	// its tables. A change here or upstream rebuilds it too.
	DependsOn []string
	// Apply reads a message, and touches the attempts that it changes. After a
	// crash, a projector other than the first may see a fact again. It is nil for one
	// that reads no facts.
	Apply func(ctx context.Context, b *store.Batch, m *streams.Message) error
	// Recompute replaces all that the view holds of an attempt, which may no longer
	// exist. The first projector has none.
	Recompute func(b *store.Batch, upstream Views, attempt string)
}

// Versions returns each projector's version, with a digest of all that it depends on.
func Versions(chain []Projector) (versions []string) {
	upstream := ""
	for _, p := range chain {
		digest := xxhash.Sum64String(upstream + strings.Join(p.DependsOn, "\n"))
		upstream = fmt.Sprintf("%d-%08x", p.Version, uint32(digest))
		versions = append(versions, upstream)
	}
	return versions
}

// Views are snapshots, by projector.
type Views map[string]*store.Snapshot

func (v Views) close() {
	for _, snapshot := range v {
		snapshot.Close()
	}
}

func (v Views) err() (err error) {
	for _, snapshot := range v {
		err = errors.Join(err, snapshot.Err())
	}
	return err
}

// least returns the checkpoint that all the views have reached.
func (v Views) least() (least store.Checkpoint) {
	first := true
	for _, snapshot := range v {
		if first || snapshot.Checkpoint.Position < least.Position {
			least, first = snapshot.Checkpoint, false
		}
	}
	for _, snapshot := range v {
		least.Erasure = min(least.Erasure, snapshot.Checkpoint.Erasure)
	}
	return least
}

// Selector has the views current, and calls read with the ids of the attempts that
// pass the filter, oldest first. The views are at least those up to the named one.
type Selector func(ctx context.Context, view string, filter contracts.Filter, read func(Views, []string) error) error

// Answer has the service answer a query from the views up to the named one.
func Answer[Request, Row any](s *streams.Service, p *Pipeline, view string, q query.Query[Request, Row],
	answer func(context.Context, Views, Request, streams.Rows[Row]) error,
) error {
	return streams.Handle(s, q, func(ctx context.Context, request Request, rows streams.Rows[Row]) error {
		return p.Read(ctx, view, func(views Views) error { return answer(ctx, views, request, rows) })
	})
}
