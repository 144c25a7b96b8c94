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

// patience is how long the page waits for views. It matters most when they are behind or broken.
const patience = time.Second

type operationsPage struct {
	query.NodeStatus `json:",inline"`
	Runners          []*study.Presence `json:"runners"`
	Unmapped         []*query.Unmapped `json:"unmapped"`
	// Unread says why the runners and unmapped types are missing, if they are.
	Unread string `json:"unread,omitzero"`
}

func operations(v *visit) (any, error) {
	v.Live = "always"
	p := &operationsPage{NodeStatus: v.status}
	ctx, cancel := context.WithTimeout(v.ctx, patience)
	defer cancel()
	err := together(
		into(&p.Runners, func() ([]*study.Presence, error) { return streams.All(ctx, v.conn, query.Runners, struct{}{}) }),
		into(&p.Unmapped, func() ([]*query.Unmapped, error) { return streams.All(ctx, v.conn, query.Coverage, struct{}{}) }),
	)
	if errors.Is(err, context.DeadlineExceeded) {
		p.Unread = "Unknown until the views have caught up."
	} else if err != nil {
		p.Unread = sentence("unknown: " + err.Error())
	}
	slices.SortStableFunc(p.Unmapped, func(x, y *query.Unmapped) int { return y.Records - x.Records })
	return p, nil
}

// Faults lists what keeps the node from being healthy.
func (p *operationsPage) Faults() []string { return faults(p.NodeStatus) }

// Lag is that of the projector that is furthest behind.
func (p *operationsPage) Lag() (lag uint64) {
	for _, projector := range p.Projectors {
		lag = max(lag, projector.Lag)
	}
	return lag
}
