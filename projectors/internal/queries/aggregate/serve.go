// Package aggregate answers an aggregation request: its groups, its comparisons, and the digests of the attempts behind them.
package aggregate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/projectors/aggregates"
	"github.com/ebo/ebo/projectors/assertions"
	"github.com/ebo/ebo/projectors/events"
	"github.com/ebo/ebo/projectors/internal/attemptrow"
	"github.com/ebo/ebo/projectors/internal/queries/comparison"
	"github.com/ebo/ebo/projectors/internal/worker"
	"github.com/ebo/ebo/streams"
)

// Serve has the service answer the query.
func Serve(s *streams.Service, p *worker.Pipeline, ev *events.Events) error {
	return worker.Answer(s, p, aggregates.Name, query.Aggregate,
		func(_ context.Context, views worker.Views, plan *query.AggregatePlan, rows streams.Rows[*query.AggregateResult]) error {
			if plan == nil || len(plan.PairReports) != len(plan.Request.Comparisons) {
				return contracts.Usagef("a plan has a request, and a list of gates for each of its comparisons")
			}
			result := &query.AggregateResult{Projectors: map[string]string{}}
			for _, status := range p.Status(0) {
				result.Projectors[status.Name] = status.Version
			}
			b := &builder{
				AggregatePlan: plan, views: views, events: ev, result: result,
				filter: contracts.Filter{Where: where(plan.Request.Where)}, policy: query.AllAttempts,
			}
			b.judgeResults = judgeResults(plan.Assertions)
			if plan.Request.Policy == query.SelectLatestAttempt {
				b.policy = query.LatestAttempts
			}
			for _, step := range []func() error{b.addLineage, b.groups, b.comparisons} {
				if err := step(); err != nil {
					return err
				}
			}
			return rows.Add(result)
		})
}

type builder struct {
	*query.AggregatePlan
	views  worker.Views
	events *events.Events
	result *query.AggregateResult
	filter contracts.Filter
	policy query.AttemptPolicy
	// runs holds, for each attempt, the values by which an eligibility report identifies it.
	runs map[string]run
	// judgeResults holds the results that the request's assertions give for each session.
	judgeResults map[string][]attemptrow.JudgeResult
}

type run struct {
	id      string
	sources []string
}

// attempts yields every attempt. The attempt of a run bundle gets the harness and the model that its manifest declares.
func (b *builder) attempts(yield func(*attemptrow.Row) bool) {
	for a := range aggregates.Rows(b.views) {
		if model := a.Label("declared_model"); model != "" {
			a.Harness = cmp.Or(a.Label("runtime"), a.Harness)
			a.Model = cmp.Or(a.Label("model"), model)
			a.ListedModel = ""
			// The condition's prefix and these labels only repeat the harness and the model, and would be taken for further differences.
			a.Condition = strings.TrimPrefix(a.Condition, a.Harness+"/"+model)
			a.Labels = slices.DeleteFunc(a.Labels, func(l attemptrow.Label) bool { return l.Key == "runtime" || l.Key == "declared_model" })
		}
		b.addJudgeResults(a)
		if !yield(a) {
			return
		}
	}
}

// keyOf returns ebo's key for a dimension of a request.
func keyOf(dimension string) string {
	if dimension == "capture-qualification" {
		return "qualification"
	}
	return dimension
}

func where(values map[string]string) map[string][]string {
	all := map[string][]string{}
	for dimension, value := range values {
		all[keyOf(dimension)] = []string{value}
	}
	return all
}

func keys(dimensions []string) (all []string) {
	for _, dimension := range dimensions {
		all = append(all, keyOf(dimension))
	}
	return all
}

func (b *builder) addLineage() error {
	passes := attemptrow.Where(b.filter.Where, time.UTC)
	b.runs = map[string]run{}
	for a := range b.attempts {
		if !passes(a) {
			continue
		}
		row, _ := aggregates.Attempt(b.views, a.ID)
		row.Repository = nil // It may change with attempts that are no input.
		input := &query.LineageAttempt{ID: a.ID, Session: a.Session, Row: query.DigestOf(row)}
		if opened := b.events.Open(b.views, a.ID); opened != nil {
			for _, sum := range opened.SourceDigests() {
				input.Sources = append(input.Sources, "sha256:"+sum)
			}
		}
		made := assertions.Of(b.views, a.ID)
		for i := range made {
			// Evidence names sources by their ids, which differ between data folders. The citations stay in the digest.
			made[i].Evidence = nil
		}
		input.Assertions = query.DigestOf(made)
		if slices.ContainsFunc(b.PairReports, func(reports []query.PairReport) bool { return len(reports) > 0 }) {
			b.runs[a.ID] = run{a.Label(attemptrow.LabelRun), input.Sources}
		}
		b.result.Attempts = append(b.result.Attempts, *input)
	}
	return nil
}

func (b *builder) groups() error {
	request := query.ReportRequest{Filter: b.filter, By: keys(b.Request.GroupBy), Attempts: b.policy, Whole: true}
	groups, err := aggregates.Groups(b.views, b.attempts, request)
	if err != nil {
		return requestError("groupBy", err)
	}
	for g := range groups {
		named := map[string]*string{}
		for i, dimension := range b.Request.GroupBy[:len(g.Key)] {
			named[dimension] = g.Key[request.By[i]]
		}
		g.Key = named
		if b.result.Total == nil {
			b.result.Total = g
		} else {
			b.result.Groups = append(b.result.Groups, g)
		}
	}
	return nil
}

// requestError turns a usage error into an ordinary one, because the fault is in the request's file and not on the command
// line.
func requestError(part string, err error) error { return errors.New(part + ": " + err.Error()) }

func (b *builder) comparisons() error {
	for i, c := range b.Request.Comparisons {
		result, err := comparison.Of(b.attempts, query.CompareRequest{
			Filter: b.filter, Left: where(c.Left), Right: where(c.Right), MatchBy: keys(c.MatchBy), Measure: c.MeasureName(),
			Attempts: b.policy, Recurrence: b.Request.Recurrence.Minimum, Seed: b.Request.Seed,
		}, b.pairCheck(b.PairReports[i]))
		if err != nil {
			return requestError(fmt.Sprintf("the comparison %q", c.ID), err)
		}
		b.result.Comparisons = append(b.result.Comparisons, result)
	}
	return nil
}

// pairCheck returns a check that allows only the pairs that a report allows, or nil if there are no reports.
func (b *builder) pairCheck(reports []query.PairReport) comparison.PairCheck {
	if len(reports) == 0 {
		return nil
	}
	byRuns := map[[2]string][]query.PairReport{}
	for _, g := range reports {
		byRuns[g.Runs] = append(byRuns[g.Runs], g)
		slices.Reverse(g.Runs[:])
		slices.Reverse(g.Manifests[:])
		byRuns[g.Runs] = append(byRuns[g.Runs], g)
	}
	return func(left, right string) (objections []contracts.Objection) {
		l, r, reported := b.runs[left], b.runs[right], false
		for _, g := range byRuns[[2]string{l.id, r.id}] {
			if !slices.Contains(l.sources, g.Manifests[0]) || !slices.Contains(r.sources, g.Manifests[1]) {
				continue
			}
			reported = true
			for _, o := range g.Reasons {
				o.Fatal = g.Status == contracts.Ineligible
				objections = append(objections, o)
			}
		}
		if !reported {
			return []contracts.Objection{{Code: "ungated", Detail: "no eligibility gate is about the pair's runs and manifests", Fatal: true}}
		}
		return objections
	}
}
