package atlas

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/ebo/ebo/cmd/internal/node"
	"github.com/ebo/ebo/contracts/study"
	"github.com/ebo/ebo/projectors/aggregates/studies"
	"github.com/ebo/ebo/projectors/events"
)

// patience is how long the page waits for views. It matters most when they are behind or broken.
const patience = time.Second

type operationsPage struct {
	node.Status `json:",inline"`
	Runners     []*study.Presence  `json:"runners"`
	Unmapped    []*events.Unmapped `json:"unmapped"`
	// Unread says why the runners and unmapped types are missing, if they are.
	Unread string `json:"unread,omitzero"`
}

func operations(v *visit) (any, error) {
	v.Live = "always"
	p := &operationsPage{Status: v.status}
	ctx, cancel := context.WithTimeout(v.ctx, patience)
	defer cancel()
	err := together(
		into(&p.Runners, func() ([]*study.Presence, error) { return studies.Runners.All(ctx, v.conn, struct{}{}) }),
		into(&p.Unmapped, func() ([]*events.Unmapped, error) { return events.Coverage.All(ctx, v.conn, struct{}{}) }),
	)
	if errors.Is(err, context.DeadlineExceeded) {
		p.Unread = "Unknown until the views have caught up."
	} else if err != nil {
		p.Unread = sentence("unknown: " + err.Error())
	}
	slices.SortStableFunc(p.Unmapped, func(x, y *events.Unmapped) int { return y.Records - x.Records })
	return p, nil
}

// Faults lists what keeps the node from being healthy.
func (p *operationsPage) Faults() []string { return faults(p.Status) }

// Lag is that of the projector that is furthest behind.
func (p *operationsPage) Lag() (lag uint64) {
	for _, projector := range p.Projectors {
		lag = max(lag, projector.Lag)
	}
	return lag
}
