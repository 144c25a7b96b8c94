// Package attemptrow holds the part of an attempt that filters, reports and comparisons
// read. Each of them reads every attempt, and a row's maps take many times longer to
// decode than a brief's slices.
package attemptrow

import (
	"iter"
	"maps"
	"slices"
	"strconv"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/projectors/assertions"
	"github.com/ebo/ebo/projectors/observations"
)

// Set yields briefs in the order of their ids, as often as it is asked to.
type Set = iter.Seq[*Row]

// Row is one attempt. Text that is unknown is empty.
type Row struct {
	ID, Harness, Session, Model, Project    string
	Study, Task, Condition, Trial, Verified string
	State                                   contracts.State
	Cause                                   contracts.Cause
	Qualification                           contracts.Qualification
	Started                                 contracts.Time
	// ListedModel is the price table's name for Model, if that is another.
	ListedModel string
	// Unpriced names the models that the estimated cost leaves out for want of a price.
	Unpriced []string
	// Labels leaves out those that a field repeats.
	Labels []Label
	Amounts
	// Extra names the values after the standard ones: the measures of a format's own.
	Extra []string
	// Tallies has an element for each of [Rules].
	Tallies []Tally
	Judged  []Judged
	// Partial has a bit for each capability that the sources show only in part.
	Partial uint64
	Extent  Extent
	// Cell names the task and its condition, and Run a trial of that. Both are zero without a task.
	Cell, Run uint64
}

// Label is a key and its value.
type Label struct{ Key, Value string }

// Evidence is what the other views know of an attempt.
type Evidence struct {
	Row        *contracts.Attempt
	Shows      contracts.Capabilities
	Cells      []observations.Cell
	Pricing    observations.Pricing
	Tallies    map[string]contracts.Tally
	Assertions []contracts.Assertion
	Judgments  []contracts.Judgment
}

// What a brief's slices and bits are ordered by.
var (
	Standard     = observations.Definitions()
	Rules        = assertions.Rules()
	capabilities = contracts.AllCapabilities()
)

// New sums up an attempt, and returns the parts that its amounts divide into.
func New(e Evidence) (*Row, []Part) {
	row := e.Row
	b := &Row{
		ID: row.ID, Harness: row.Harness, Session: row.Session, Model: orEmpty(row.Model), Project: orEmpty(row.Project),
		Study: orEmpty(row.Study), Task: orEmpty(row.Task), Condition: orEmpty(row.Condition),
		State: row.State, Cause: row.Cause, Qualification: row.Qualification, Started: row.Started,
		Tallies: tally(e.Tallies, e.Assertions), Judged: judge(e.Judgments, e.Assertions),
	}
	b.ListedModel, b.Unpriced = e.Pricing.Listed[b.Model], e.Pricing.Unpriced
	if row.Trial.Known {
		b.Trial = strconv.FormatInt(row.Trial.N, 10)
	}
	if row.Verified != nil {
		b.Verified = strconv.FormatBool(*row.Verified)
	}
	for _, key := range slices.Sorted(maps.Keys(row.Labels)) {
		// A model that someone named is told from one that the records show.
		if _, isField := fields[key]; !isField || key == "model" {
			b.Labels = append(b.Labels, Label{key, row.Labels[key]})
		}
	}
	for i, capability := range capabilities {
		if e.Shows.Of(capability) == contracts.Partial {
			b.Partial |= 1 << i
		}
	}
	b.setAmounts(row.Observations)
	b.setRun()
	return b, b.divide(e.Cells)
}

// Label returns the value of a label that is no field.
func (b *Row) Label(key string) string {
	for i := range b.Labels {
		if b.Labels[i].Key == key {
			return b.Labels[i].Value
		}
	}
	return ""
}

// ShowsPartly reports whether the attempt's sources show only some of a capability.
func (b *Row) ShowsPartly(capability contracts.Capability) bool {
	return b.Partial != 0 && b.Partial&(1<<slices.Index(capabilities, capability)) != 0
}

func orEmpty(text *string) string {
	if text == nil {
		return ""
	}
	return *text
}
