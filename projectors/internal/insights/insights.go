// Package insights finds, in one pass over an attempt's events, the things that are worth changing if they recur: failures,
// requests for permission, places where a person stepped in, and costly requests. It reduces them to a bounded summary, which the
// observations view stores. Package queries/insights groups the summaries of many attempts.
package insights

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/prices"
	"github.com/ebo/ebo/projectors/internal/insights/diagnosis"
)

// Version rises whenever the same events may give another summary.
const Version = 3

// Bounds on a summary, and on the state that makes it.
const (
	// maxTallies is for each kind, so that many errors cannot crowd out the rest.
	maxTallies = 256
	maxMends   = 4
	maxExcerpt = 300
	maxPaths   = 4096
	// maxWaiting bounds each list of things that wait for a later event.
	maxWaiting = 256
)

// Summary is what one attempt adds to insights.
type Summary struct {
	// Tallies are in the order of their first occurrences.
	Tallies []Tally
	// CostUSD is the known cost of the attempt's requests.
	CostUSD float64
	// Truncated says that more than maxTallies different things happened, and the later ones are left out.
	Truncated bool
}

// Topic says what happened. Key groups it with what is like it, and Name tells those apart.
type Topic struct {
	Kind, Key, Name string
}

// Tally is all occurrences of one topic in one attempt.
type Tally struct {
	Topic
	// Class is for a failure.
	Class diagnosis.Class
	Amounts
	First, Last contracts.Time
	// Line is the error, if it was the same each time. Template is the first template that any had.
	Line, Template string
	Mends          []Mend
	// Example is the occurrence that shows most.
	Example Example
}

// Amounts are the figures of some occurrences that add up.
type Amounts struct {
	Count int
	// Priced counts the occurrences with a cost, and Exact those whose cost is no lower bound.
	Priced, Exact int
	CostUSD       float64
	// LongContextUSD and RebuiltUSD are the parts of CostUSD that are also the cost of a long context, or of a rebuilt cache.
	LongContextUSD, RebuiltUSD float64
	// Explained counts the refusals with a stated reason. Refused counts the interruptions, and the requests for permission, that
	// came with a refusal.
	Explained, Refused int
}

// Add adds other amounts to these.
func (a *Amounts) Add(other Amounts) {
	a.Count += other.Count
	a.Priced += other.Priced
	a.Exact += other.Exact
	a.CostUSD += other.CostUSD
	a.LongContextUSD += other.LongContextUSD
	a.RebuiltUSD += other.RebuiltUSD
	a.Explained += other.Explained
	a.Refused += other.Refused
}

// setCost gives one occurrence a cost, which is known as far as an estimate is.
func (a *Amounts) setCost(usd float64, from prices.Estimate) {
	if !from.Known {
		return
	}
	a.Priced, a.CostUSD = 1, usd
	if !from.Partial {
		a.Exact = 1
	}
}

// Example is one occurrence, with its evidence.
type Example struct {
	// Event is the id of the event that is the occurrence.
	Event    string
	Time     contracts.Time
	Evidence []contracts.Evidence
	// Mended, if set, is what the last piece of evidence did about the failure.
	Mended Change
	// Rank is higher for a better example.
	Rank float64
}

// occurrence is one thing that happened. It is counted once the events that may add to it have been read.
type occurrence struct {
	Topic
	Amounts
	Example
	class          diagnosis.Class
	line, template string
	mend           Mend
	// unconfirmed marks an interruption that may yet turn out to be no person's.
	unconfirmed bool
}

func newOccurrence(topic Topic, e *contracts.Event) *occurrence {
	topic.Name = contracts.Clip(topic.Name, maxExcerpt)
	return &occurrence{Topic: topic, Amounts: Amounts{Count: 1}, Example: Example{Event: e.ID, Time: e.Time}}
}

func (o *occurrence) cite(evidence contracts.Evidence) {
	if evidence.Event != "" {
		o.Evidence = append(o.Evidence, evidence)
	}
}

func evidenceOf(e *contracts.Event, role, text string) contracts.Evidence {
	return contracts.Evidence{Event: e.ID, Role: role, Excerpt: excerpt(text), Cite: e.Cite}
}

// excerpt returns a copy of the start of a text, on one line.
func excerpt(text string) string {
	return strings.Clone(contracts.Clip(strings.Join(strings.Fields(contracts.Clip(text, 2*maxExcerpt)), " "), maxExcerpt))
}

// count adds an occurrence to the tally of its topic.
func (d *Detector) count(o *occurrence) {
	i, known := d.tallyIndex[o.Topic]
	if !known && d.talliesOfKind[o.Kind] == maxTallies {
		d.summary.Truncated = true
		return
	}
	if !known {
		i = len(d.summary.Tallies)
		d.tallyIndex[o.Topic] = i
		d.talliesOfKind[o.Kind]++
		d.summary.Tallies = append(d.summary.Tallies, Tally{Topic: o.Topic, Line: o.line, Example: o.Example})
	}
	t := &d.summary.Tallies[i]
	t.Add(o.Amounts)
	t.First, t.Last = Earlier(t.First, o.Time), max(t.Last, o.Time)
	t.Class = cmp.Or(t.Class, o.class)
	t.Template = cmp.Or(t.Template, o.template)
	if t.Line != o.line {
		t.Line = ""
	}
	if o.Rank > t.Example.Rank {
		t.Example = o.Example
	}
	isNew := !slices.ContainsFunc(t.Mends, func(m Mend) bool { return m.Change == o.mend.Change })
	if o.mend.How != "" && isNew && len(t.Mends) < maxMends {
		t.Mends = append(t.Mends, o.mend)
	}
}

// Earlier returns the earlier of two times, or the one that is known.
func Earlier(a, b contracts.Time) contracts.Time { return min(cmp.Or(a, b), cmp.Or(b, a)) }
