// Package judging is 'ebo judge': it runs a judge over attempts, or estimates what a run would send and cost.
package judging

import (
	"context"

	"github.com/nats-io/nats.go"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/producers/judge"
	"github.com/ebo/ebo/streams"
)

// Progress is told how a run is going.
type Progress struct {
	// Notice is called before the first question if the cap on spending is absent or inexact.
	Notice func(string)
	Judged func(*contracts.Judgment)
}

// Result is the outcome of a run.
type Result struct {
	// Attempts counts the attempts that pass the filter, including those that were skipped.
	Attempts int
	Summary  *judge.Summary
}

// Run judges the attempts through a publisher's connection. Once it has begun to ask, it returns a result even with an error.
func Run(ctx context.Context, conn *nats.Conn, j *judge.Judge, progress Progress) (*Result, error) {
	log, err := streams.Open(ctx, conn)
	if err != nil {
		return nil, err
	}
	plan, err := j.Plan(ctx, conn)
	if err != nil {
		return nil, err
	}
	if plan.CapNotice != "" && plan.Attempts > 0 {
		progress.Notice(plan.CapNotice)
	}
	summary, err := plan.Run(ctx, log, progress.Judged)
	return &Result{Attempts: plan.Attempts, Summary: summary}, err
}

// DryRun adds up the requests of a plan. It keeps only one of their packages, which are large.
type DryRun struct {
	Judge *judge.Judge
	Plan  *judge.Plan
	// NotReady says why the judge could not be asked now, if it could not.
	NotReady error
	// Example is the first request that would be sent, or the first of all if none would be.
	Example *judge.Request
	Rows    []DryRunRow
	// Skipped counts the attempts that would be skipped, by reason.
	Skipped map[string]int
	// Asked counts the requests that would be sent. InputTokens and USD are their estimated totals.
	Asked       int
	InputTokens int64
	USD         float64
}

// DryRunRow is the size and the estimated cost of one request.
type DryRunRow struct {
	Attempt                    string
	Events, Omitted, Shortened int
	InputTokens                int64
	// USD is nil for a model without a price.
	USD *float64
	// Skip is the reason why the request would not be sent, if there is one.
	Skip string
}

// NewDryRun returns a dry run to which no request has been added yet.
func NewDryRun(j *judge.Judge, plan *judge.Plan) *DryRun {
	return &DryRun{Judge: j, Plan: plan, NotReady: j.Ready(), Skipped: map[string]int{}}
}

// Add counts one of the plan's requests.
func (d *DryRun) Add(r *judge.Request) {
	if d.Example == nil {
		d.Example = r
	}
	d.Rows = append(d.Rows, DryRunRow{
		Attempt: r.Attempt, Events: len(r.Package.Events), Omitted: r.Package.Omitted.Events, Shortened: r.Package.Omitted.Shortened,
		InputTokens: r.InputTokens, USD: r.EstimatedUSD, Skip: r.Skip,
	})
	if r.Skip != "" {
		d.Skipped[r.Skip]++
		return
	}
	if d.Asked == 0 {
		d.Example = r
	}
	d.Asked++
	d.InputTokens += r.InputTokens
	if r.EstimatedUSD != nil {
		d.USD += *r.EstimatedUSD
	}
}
