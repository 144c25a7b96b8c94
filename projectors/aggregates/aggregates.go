// Package aggregates is the last projector. It joins the other views and the labels that people add into one row for each
// attempt, and answers the queries that select, sort and group those rows. Its view also holds the tables of studies and of the
// verification gate.
package aggregates

import (
	"cmp"
	"context"
	"slices"
	"strconv"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/export"
	"github.com/ebo/ebo/contracts/parse/sheet"
	"github.com/ebo/ebo/contracts/study"
	"github.com/ebo/ebo/projectors/aggregates/internal/gates"
	"github.com/ebo/ebo/projectors/aggregates/internal/studies"
	"github.com/ebo/ebo/projectors/assertions"
	"github.com/ebo/ebo/projectors/events"
	"github.com/ebo/ebo/projectors/internal/artifacts"
	"github.com/ebo/ebo/projectors/internal/attemptrow"
	"github.com/ebo/ebo/projectors/internal/repository"
	"github.com/ebo/ebo/projectors/internal/worker"
	"github.com/ebo/ebo/projectors/observations"
	"github.com/ebo/ebo/store"
	"github.com/ebo/ebo/streams"
)

// Name is the name of the view.
const Name = "aggregates"

// The view's tables, each keyed by attempt. The last holds facts, and the others are recomputed.
// The tables of labels.go, internal/studies and internal/gates lie in the same view, and have other letters.
const (
	entries      store.Table[entry]             = 'r'
	attemptRows  store.Table[attemptrow.Row]    = 'b'
	parts        store.Table[[]attemptrow.Part] = 'p'
	artifactSets store.Table[artifacts.Set]     = 'a'
	labelValues  store.Table[map[string]string] = 'l'
)

type entry struct {
	Row     contracts.Attempt
	Tallies map[string]contracts.Tally
	Clone   uint64
}

// entryOf returns an attempt's entry, with its repository.
func entryOf(views worker.Views, attempt string) (e entry, exists bool) {
	e, exists = entries.Get(views[Name], attempt)
	if name := repositories(views[Name]).Of(e.Clone); name != "" && e.Row.Repository == nil {
		e.Row.Repository = &name
	}
	return e, exists
}

// Aggregates builds and reads the aggregates view.
type Aggregates struct{ events *events.Events }

// New returns the projector that joins the views which are derived from an events view.
func New(upstream *events.Events) *Aggregates { return &Aggregates{events: upstream} }

// Projector returns the projector that builds the view.
func (ag *Aggregates) Projector() worker.Projector {
	return worker.Projector{
		Name: Name, Version: 4, Recompute: ag.recompute,
		DependsOn: []string{
			entries.Layout(), attemptRows.Layout(), parts.Layout(), artifactSets.Layout(), origins.Layout(), labelTimes.Layout(),
			studies.Version(), gates.Version(),
		},
		Apply: func(ctx context.Context, b *store.Batch, m *streams.Message) error {
			studies.Apply(b, m)
			gates.Apply(b, m)
			return applyLabels(ctx, b, m)
		},
	}
}

func (ag *Aggregates) recompute(_ worker.OwnView, upstream worker.Views, id string) worker.Write {
	m, exists := observations.Of(upstream, id)
	e := attemptrow.Inputs{
		Row: &m.Row, Cells: m.Cells, Shows: m.Partial, Pricing: m.Pricing, Tallies: assertions.Tallies(upstream, id),
		Assertions: assertions.Of(upstream, id), Judgments: slices.Collect(assertions.JudgmentsOf(upstream, id)),
		Artifacts: m.Artifacts, History: m.History,
	}
	return func(b *store.Batch, upstream worker.Views) {
		studies.Recompute(b, id, &m.Row, m.Pricing.Unpriced, func() *events.Attempt { return ag.events.Open(upstream, id) })
		if !exists {
			entries.Delete(b, id)
			attemptRows.Delete(b, id)
			parts.Delete(b, id)
			artifactSets.Delete(b, id)
			setOrigin(b, id, nil)
			return
		}
		labels, _ := labelValues.Get(b, id)
		relabel(&m.Row, labels)
		put(b, e)
	}
}

// put completes an attempt's row with its findings, and stores it in all its forms.
func put(b *store.Batch, e attemptrow.Inputs) {
	row := e.Row
	row.Findings = map[string]*bool{}
	for rule, tally := range e.Tallies {
		row.Findings[rule] = nil
		if tally.Undecidable == "" {
			row.Findings[rule] = new(tally.Flagged > 0)
		}
	}
	compact, divided := attemptrow.New(e)
	compact.ID = "" // the key has it
	origin := repository.OriginOf(row, e.History)
	compact.Clone = origin.Clone()
	setOrigin(b, row.ID, &origin)
	artifactSets.Set(b, row.ID, e.Artifacts)
	entries.Set(b, row.ID, entry{Row: *row, Tallies: e.Tallies, Clone: compact.Clone})
	attemptRows.Set(b, row.ID, *compact)
	parts.Set(b, row.ID, divided)
}

// relabel overrides the row's labels with those given, and sets the fields that labels name. An empty value removes a label.
func relabel(row *contracts.Attempt, labels map[string]string) {
	if row.Labels == nil {
		row.Labels = map[string]string{}
	}
	for key, value := range labels {
		row.Labels[key] = value
		if value == "" {
			delete(row.Labels, key)
		}
	}
	for name, field := range map[string]**string{
		"study": &row.Study, "task": &row.Task, "condition": &row.Condition, "model": &row.Model,
		"repository": &row.Repository, "branch": &row.Branch, "version": &row.Version,
	} {
		if value := row.Labels[name]; value != "" {
			*field = &value
		}
	}
	if trial, err := strconv.ParseInt(row.Labels["trial"], 10, 64); err == nil {
		row.Trial = contracts.Known(trial)
	}
	if verified, ok := sheet.Bool(row.Labels["verified"]); ok {
		row.Verified, row.VerifierError = &verified, false
	}
}

// Attempt returns the attempt with exactly this id.
func Attempt(views worker.Views, attempt string) (row contracts.Attempt, exists bool) {
	e, exists := entryOf(views, attempt)
	return e.Row, exists
}

// HarnessAndModel returns those of an attempt, several times as fast as [Attempt] does. An unknown model is empty.
func HarnessAndModel(views worker.Views, attempt string) (harness, model string) {
	row, _ := attemptRows.Get(views[Name], attempt)
	return row.Harness, row.Model
}

// Rows returns all attempts, in the compact form that reports and comparisons read.
func Rows(views worker.Views) attemptrow.Set { return rowsFrom(views, "") }

func rowsFrom(views worker.Views, prefix string) attemptrow.Set {
	return func(yield func(*attemptrow.Row) bool) {
		view := &rowView{views[Name], repositories(views[Name])}
		for id, row := range attemptRows.ScanPrefetching(views[Name], prefix) {
			row.ID = id
			row.Repository = cmp.Or(row.Repository, view.repositories.Of(row.Clone))
			row.Attach(view)
			if !yield(row) {
				return
			}
		}
	}
}

// StudyResult returns what a runner recorded of an attempt, or nil if no runner launched it.
func StudyResult(views worker.Views, attempt string) *study.Result {
	return studies.ResultOf(views[Name], attempt)
}

// StudyForExport returns a study's revision as a bundle carries it, and whether it was frozen in this log.
func StudyForExport(views worker.Views, name string) (s export.Study, own, known bool) {
	return studies.ForExport(views[Name], name)
}
