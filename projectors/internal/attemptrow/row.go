// Package attemptrow holds a compact form of an attempt, with the fields that filters, reports and comparisons read. Each of
// those reads every attempt, and the maps of a [contracts.Attempt] take many times longer to decode than the slices of a [Row].
package attemptrow

import (
	"iter"
	"maps"
	"slices"
	"strconv"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/projectors/assertions"
	"github.com/ebo/ebo/projectors/internal/artifacts"
	"github.com/ebo/ebo/projectors/internal/repository"
	"github.com/ebo/ebo/projectors/observations"
)

// Set yields rows in the order of their ids. It can be iterated more than once.
type Set = iter.Seq[*Row]

// Row is one attempt. Text that is unknown is empty.
type Row struct {
	ID, Harness, Session, Model, Project    string
	Study, Task, Condition, Trial, Verified string
	Branch, Version                         string
	VerifierError                           bool
	// Repository is stored only if a label or a bundle names it. Otherwise it is looked up by Clone, as the row is read.
	Repository    string
	Clone         uint64
	State         contracts.State
	Cause         contracts.Cause
	Qualification contracts.Qualification
	Started       contracts.Time
	// ListedModel is the price table's name for Model, if the two differ.
	ListedModel string
	// Unpriced names the models that the estimated cost leaves out because they have no price.
	Unpriced []string
	// Labels leaves out the labels that a field repeats.
	Labels []Label
	Amounts
	// Extra names the values that follow the standard ones. They are the measures that are particular to a format.
	Extra []string
	// Tallies has an element for each of [Rules].
	Tallies      []Tally
	JudgeResults []JudgeResult
	// Partial has a bit for each capability that the sources show only in part.
	Partial uint64
	Extent  Extent
	// Cell is a hash of the task and its condition, and Run a hash of those and the trial. Both are zero without a task.
	Cell, Run uint64

	view View
}

// View holds what a filter needs of attempts beyond their rows. It is kept apart, as most reads need none of it.
type View interface {
	Artifacts(attempt string) artifacts.Set
	// FindRepository returns the repository that has a name or a URL, or "".
	FindRepository(text string) string
}

// Attach tells a row which view it was read from.
func (row *Row) Attach(view View) { row.view = view }

// Label is a key and its value.
type Label struct{ Key, Value string }

// Inputs is what the other views know of an attempt.
type Inputs struct {
	Row        *contracts.Attempt
	Shows      contracts.Capabilities
	Cells      []observations.Cell
	Pricing    observations.Pricing
	Tallies    map[string]contracts.Tally
	Assertions []contracts.Assertion
	Judgments  []contracts.Judgment
	Artifacts  artifacts.Set
	History    repository.History
}

// These give the order of a row's values, tallies and capability bits.
var (
	Standard     = observations.Definitions()
	Rules        = assertions.Rules()
	capabilities = contracts.AllCapabilities()
)

// New returns an attempt's row, and the parts that its amounts add up from.
func New(e Inputs) (*Row, []Part) {
	attempt := e.Row
	row := &Row{
		ID: attempt.ID, Harness: attempt.Harness, Session: attempt.Session,
		Model: contracts.OrEmpty(attempt.Model), Project: contracts.OrEmpty(attempt.Project),
		Study: contracts.OrEmpty(attempt.Study), Task: contracts.OrEmpty(attempt.Task), Condition: contracts.OrEmpty(attempt.Condition),
		Repository: contracts.OrEmpty(attempt.Repository), Branch: contracts.OrEmpty(attempt.Branch), Version: contracts.OrEmpty(attempt.Version),
		State: attempt.State, Cause: attempt.Cause, Qualification: attempt.Qualification, Started: attempt.Started, VerifierError: attempt.VerifierError,
		Tallies: talliesOf(e.Tallies, e.Assertions), JudgeResults: judgeResultsOf(e.Judgments, e.Assertions),
	}
	row.ListedModel, row.Unpriced = e.Pricing.Listed[row.Model], e.Pricing.Unpriced
	if attempt.Trial.Known {
		row.Trial = strconv.FormatInt(attempt.Trial.N, 10)
	}
	if attempt.Verified != nil {
		row.Verified = strconv.FormatBool(*attempt.Verified)
	}
	for _, key := range slices.Sorted(maps.Keys(attempt.Labels)) {
		// These labels stay, so that a value which someone named can be told from one that the records show.
		if _, isField := fields[key]; !isField || slices.Contains([]string{"model", "repository", "branch", "version"}, key) {
			row.Labels = append(row.Labels, Label{key, attempt.Labels[key]})
		}
	}
	for i, capability := range capabilities {
		if e.Shows.Of(capability) == contracts.Partial {
			row.Partial |= 1 << i
		}
	}
	row.setAmounts(attempt.Observations)
	row.setRun()
	return row, row.divide(e.Cells)
}

// Label returns the value of a label that no field repeats, or "".
func (row *Row) Label(key string) string {
	for i := range row.Labels {
		if row.Labels[i].Key == key {
			return row.Labels[i].Value
		}
	}
	return ""
}

// HasOtherModel reports whether a report by model divides the attempt. It does not if a label names the model.
func (row *Row) HasOtherModel() bool { return row.Extent.OtherModel && row.Label("model") == "" }

// ShowsPartly reports whether the attempt's sources show only some of a capability.
func (row *Row) ShowsPartly(capability contracts.Capability) bool {
	return row.Partial != 0 && row.Partial&(1<<slices.Index(capabilities, capability)) != 0
}
