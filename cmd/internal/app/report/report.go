// Package report asks a node for the totals and rates of groups of attempts.
package report

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/projectors"
	"github.com/ebo/ebo/streams"
)

// Report is the whole answer to a [query.ReportRequest].
type Report struct {
	By       []string            `json:"by"`
	Attempts query.AttemptPolicy `json:"attemptPolicy"`
	Groups   []*query.Group      `json:"groups"`
	Total    *query.Group        `json:"total"`
	// Zone is the time zone of its days. If it is nil, that is the local one.
	Zone *time.Location `json:"-"`
	// Omitted counts the groups that a limit has left out. The total includes them.
	Omitted int `json:"omitted,omitzero"`
}

// Ask asks a node for a report.
func Ask(ctx context.Context, conn *nats.Conn, request query.ReportRequest) (*Report, error) {
	groups, err := streams.All(ctx, conn, query.Report, request)
	if err != nil {
		return nil, err
	}
	zone, err := time.LoadLocation(request.Zone)
	return &Report{By: request.By, Attempts: cmp.Or(request.Attempts, query.AllAttempts), Total: groups[0], Groups: groups[1:], Zone: zone}, err
}

// Limit keeps only the first n groups, unless n is zero.
func (r *Report) Limit(n int) {
	if n > 0 && n < len(r.Groups) {
		r.Groups, r.Omitted = r.Groups[:n], len(r.Groups)-n
	}
}

// OfCalls reports whether the report groups tool calls, as it does by tool, and not whole attempts.
func (r *Report) OfCalls() bool { return slices.ContainsFunc(r.By, projectors.IsCallKey) }
