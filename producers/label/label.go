// Package label adds labels to attempts that are already in the log, as facts. A label overrides any earlier one with the
// same key, including one from an import.
package label

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/streams"
)

// batchBytes is the approximate size of one request or fact. JSON escaping may make it up to six times larger.
const batchBytes = 1 << 20

// Table holds labels, and says which attempts they are for.
type Table struct {
	// Keys name the values in each row's Key, as in [contracts.MatchRequest]. Without keys, the table has one row, which
	// applies to every attempt.
	Keys      []string
	MinPrefix int
	Rows      []Row
	// Notes describe what was left out when the table was read.
	Notes []string
}

// Row is the labels of one attempt. An empty value removes a label.
type Row struct {
	// Location is the row's file and line.
	Location string
	Key      []string
	Labels   map[string]string
}

// Plan is what a table would change.
type Plan struct {
	// Attempts counts the attempts that the table names, and Changed those of them that get a new value.
	Attempts int `json:"attempts"`
	Changed  int `json:"changed"`
	// Unmatched rows name no attempt, and Ambiguous rows name several. Conflicting rows give different values to one label
	// of an attempt, which then stays unchanged.
	Unmatched   []Problem `json:"unmatched"`
	Ambiguous   []Problem `json:"ambiguous"`
	Conflicting []Problem `json:"conflicting"`
	Notes       []string  `json:"notes"`

	changes []contracts.Labelling
}

// Problem is a row that was not used.
type Problem struct {
	Row    string `json:"row"`
	Key    string `json:"key"`
	Reason string `json:"reason"`
}

// Problems lists all rows that were not used.
func (p *Plan) Problems() []Problem { return slices.Concat(p.Unmatched, p.Ambiguous, p.Conflicting) }

// Labeller labels the attempts of a log.
type Labeller struct {
	Log *streams.Log
}

// Plan finds the attempts that a table names, among those that pass a filter.
func (l Labeller) Plan(ctx context.Context, table *Table, filter contracts.Filter) (*Plan, error) {
	keys := map[string]string{}
	for _, row := range table.Rows {
		maps.Copy(keys, row.Labels)
	}
	request := contracts.MatchRequest{Filter: filter, Keys: table.Keys, MinPrefix: table.MinPrefix, Labels: slices.Sorted(maps.Keys(keys))}
	p := planner{table: table, keys: request.Labels, plan: &Plan{Notes: table.Notes}, attempts: map[string]*target{}}
	for rows := range batches(table.Rows, func(row Row) int { return len(strings.Join(row.Key, "")) + 8*len(row.Key) }) {
		request.Rows = nil
		for _, row := range rows {
			request.Rows = append(request.Rows, row.Key)
		}
		matched := make([]bool, len(rows))
		for m, err := range streams.Ask(ctx, l.Log.Conn(), query.Match, request) {
			if err != nil {
				return nil, err
			}
			matched[m.Row] = true
			p.add(&rows[m.Row], m)
		}
		for i := range rows {
			if !matched[i] && len(table.Keys) > 0 {
				p.plan.Unmatched = append(p.plan.Unmatched, p.problem(&rows[i], "matches no attempt"))
			}
		}
	}
	return p.finish(), nil
}

// Apply appends a plan's changes.
func (l Labeller) Apply(ctx context.Context, plan *Plan) error {
	sizeOf := func(c contracts.Labelling) (size int) {
		for key, value := range c.Labels {
			size += len(key) + len(value) + 8
		}
		return size + 64
	}
	for changes := range batches(plan.changes, sizeOf) {
		key := contracts.GlobalKey
		if len(changes) == 1 {
			key = changes[0].Attempt
		}
		if err := streams.Append(ctx, l.Log, contracts.FactLabels, key, changes); err != nil {
			return fmt.Errorf("%w; run the command again to add the labels that are left", err)
		}
	}
	return nil
}

// batches splits a list into consecutive slices of about batchBytes each.
func batches[T any](all []T, size func(T) int) func(yield func([]T) bool) {
	return func(yield func([]T) bool) {
		start, bytes := 0, 0
		for i, item := range all {
			bytes += size(item)
			if bytes >= batchBytes || i == len(all)-1 {
				if !yield(all[start : i+1]) {
					return
				}
				start = i + 1
				bytes = 0
			}
		}
	}
}

type planner struct {
	table    *Table
	keys     []string
	plan     *Plan
	attempts map[string]*target
}

// target is an attempt, with its current value for each key and the rows that name it.
type target struct {
	values []string
	rows   []*Row
}

func (p *planner) problem(row *Row, reason string) Problem {
	var pairs []string
	for i, key := range p.table.Keys {
		pairs = append(pairs, key+"="+row.Key[i])
	}
	return Problem{Row: row.Location, Key: strings.Join(pairs, " "), Reason: reason}
}

func (p *planner) add(row *Row, m contracts.Match) {
	if m.Others > 0 {
		p.plan.Ambiguous = append(p.plan.Ambiguous, p.problem(row, fmt.Sprintf("matches %d attempts, such as %s", m.Others+1, m.Attempt)))
		return
	}
	if p.attempts[m.Attempt] == nil {
		p.attempts[m.Attempt] = &target{values: m.Values}
	}
	p.attempts[m.Attempt].rows = append(p.attempts[m.Attempt].rows, row)
}

func (p *planner) finish() *Plan {
	for _, id := range slices.Sorted(maps.Keys(p.attempts)) {
		t := p.attempts[id]
		labels := map[string]string{}
		for i, key := range p.keys {
			if value, agreed := p.agreedValue(t.rows, key); agreed && value != t.values[i] {
				labels[key] = value
			}
		}
		if len(labels) > 0 {
			p.plan.changes = append(p.plan.changes, contracts.Labelling{Attempt: id, Labels: labels})
		}
	}
	p.plan.Attempts = len(p.attempts)
	p.plan.Changed = len(p.plan.changes)
	return p.plan
}

// agreedValue returns the value that the rows give a key, if they all give the same one. Otherwise it records the conflict,
// if there is one.
func (p *planner) agreedValue(rows []*Row, key string) (string, bool) {
	var first *Row
	for _, row := range rows {
		switch value, given := row.Labels[key]; {
		case !given:
		case first == nil:
			first = row
		case value != first.Labels[key]:
			reason := fmt.Sprintf("gives %s=%s, but %s gives the same attempt %s=%s", key, value, first.Location, key, first.Labels[key])
			p.plan.Conflicting = append(p.plan.Conflicting, p.problem(row, reason))
			return "", false
		}
	}
	if first == nil {
		return "", false
	}
	return first.Labels[key], true
}
