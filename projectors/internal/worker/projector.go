// Package worker runs a chain of projectors, and lets queries read their views.
//
// The first projector reads every message. Each later one reads the facts, follows the feed of
// changed attempts of the view before it, and recomputes each such attempt whole. Every projector
// has its own goroutine, consumer, checkpoint and view, so one that fails or lags holds up only
// those after it. A projector reads no clock, environment or file: the same log gives the same views.
//
// A projector computes on several cores, and writes on one, in a fixed order (tasks.go).
package worker

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/cespare/xxhash/v2"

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
	// crash, a projector other than the first may see a fact again. Apply is nil for a
	// projector that reads no facts.
	Apply func(ctx context.Context, b *store.Batch, m *streams.Message) error
	// Prepare, which only the first projector may have, does the work on a message that depends on no other subject.
	// Calls for different subjects run in parallel. Previous is what it returned for the subject's previous
	// message, or nil if that has been applied. A message for which it returns nil goes to Apply.
	Prepare func(ctx context.Context, own OwnView, m *streams.Message, previous Prepared) (Prepared, error)
	// Recompute computes all that the view holds of an attempt, which may no longer exist.
	// Calls for different attempts run in parallel. The first projector has none.
	Recompute func(own OwnView, upstream Views, attempt string) Write
}

// Prepared is a message that is ready to be applied.
type Prepared interface {
	// Apply is called in the order of the log, and touches the attempts that the message changes.
	Apply(b *store.Batch) error
}

// Write replaces what a view holds of an attempt. Writes run one at a time, in the order of their attempts' ids.
// A write reads the upstream views that it is given, as those of its recomputation are in use again.
type Write func(b *store.Batch, upstream Views)

// Names lists the projectors' names.
func Names(chain []Projector) (names []string) {
	for _, p := range chain {
		names = append(names, p.Name)
	}
	return names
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

// Views holds a snapshot of each view, by the projector's name.
type Views map[string]*store.Snapshot

// share returns the same snapshots for another goroutine.
func (v Views) share() Views {
	shared := Views{}
	for name, snapshot := range v {
		shared[name] = snapshot.Share()
	}
	return shared
}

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
