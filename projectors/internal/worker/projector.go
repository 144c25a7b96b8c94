// Package worker runs a chain of projectors, and lets queries read their views.
//
// The first projector reads every message. Each later one reads the facts, follows the feed of
// changed attempts of the view before it, and recomputes each such attempt whole. Every projector
// has its own goroutine, consumer, checkpoint and view, so one that fails or lags holds up only
// those after it. A projector reads no clock, environment or file: the same log gives the same views.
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
	// Recompute replaces all that the view holds of an attempt, which may no longer
	// exist. The first projector has none.
	Recompute func(b *store.Batch, upstream Views, attempt string)
}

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
