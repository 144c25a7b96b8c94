package atlas

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/contracts/study"
	"github.com/ebo/ebo/streams"
)

// viewsTimeout limits how long the page waits for the views, because it is needed most when they are behind or broken.
const viewsTimeout = time.Second

type operationsPage struct {
	query.NodeStatus `json:",inline"`
	Runners          []*study.Presence `json:"runners"`
	Unmapped         []*query.Unmapped `json:"unmapped"`
	// Unavailable says why Runners and Unmapped could not be read. It is empty if they were.
	Unavailable string `json:"unread,omitzero"`
}

func handleOperations(pc *pageContext) (any, error) {
	pc.Live = "always"
	p := &operationsPage{NodeStatus: pc.status}
	ctx, cancel := context.WithTimeout(pc.ctx, viewsTimeout)
	defer cancel()
	err := concurrently(
		storeIn(&p.Runners, func() ([]*study.Presence, error) { return streams.All(ctx, pc.conn, query.Runners, struct{}{}) }),
		storeIn(&p.Unmapped, func() ([]*query.Unmapped, error) { return streams.All(ctx, pc.conn, query.Coverage, struct{}{}) }),
	)
	if errors.Is(err, context.DeadlineExceeded) {
		p.Unavailable = "Unknown until the views have caught up."
	} else if err != nil {
		p.Unavailable = sentence("unknown: " + err.Error())
	}
	slices.SortStableFunc(p.Unmapped, func(x, y *query.Unmapped) int { return y.Records - x.Records })
	return p, nil
}

// Faults lists the reasons why the node is unhealthy.
func (p *operationsPage) Faults() []string { return faults(p.NodeStatus) }

// Lag returns the lag of the projector that is furthest behind.
func (p *operationsPage) Lag() (lag uint64) {
	for _, projector := range p.Projectors {
		lag = max(lag, projector.Lag)
	}
	return lag
}
