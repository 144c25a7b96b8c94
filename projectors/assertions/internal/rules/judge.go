package rules

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
)

// Judge applies every rule to one attempt.
type Judge struct {
	state            state
	shows            contracts.Capabilities
	attempt, harness string
	started          bool
	assertions       []contracts.Assertion
	tallies          []contracts.Tally
}

// New starts judging an attempt whose source shows this much. Its working directory may be unknown.
// Settings names the hidden files and folders of a project that are people's work for some harness.
func New(shows contracts.Capabilities, dir string, settings []string) *Judge {
	return &Judge{state: newState(dir, settings), shows: shows, tallies: make([]contracts.Tally, len(rules))}
}

// Add takes the attempt's next event.
func (j *Judge) Add(e *contracts.Event) {
	if j.started && e.Turn > j.state.turn {
		j.endTurn()
	}
	j.attempt, j.harness, j.started, j.state.turn = e.Attempt, e.Harness, true, max(j.state.turn, e.Turn)
	j.state.add(e)
}

// Finish returns the findings, at most one for each rule and turn, and a tally of turns for every rule.
func (j *Judge) Finish() ([]contracts.Assertion, map[string]contracts.Tally) {
	if j.started {
		j.endTurn()
		j.started = false
	}
	tallies := make(map[string]contracts.Tally, len(rules))
	for i, r := range rules {
		tally := j.tallies[i]
		if at := slices.IndexFunc(r.needs, func(c contracts.Capability) bool { return !j.shows.Shows(c) }); at >= 0 {
			tally.Undecidable = "the source does not show " + string(r.needs[at])
		}
		if tally.Flagged > 0 {
			tally.Undecidable = ""
		} else if tally.Undecidable != "" {
			tally.Eligible = 0
		}
		tallies[r.ID] = tally
	}
	return j.assertions, tallies
}

func (j *Judge) endTurn() {
	if j.state.active {
		for i := range rules {
			v, tally := rules[i].judge(&j.state), &j.tallies[i]
			tally.Undecidable = cmp.Or(tally.Undecidable, v.unseen)
			if v.eligible {
				tally.Eligible++
			}
			if len(v.evidence) > 0 {
				tally.Flagged++
				j.assertions = append(j.assertions, j.assert(&rules[i], v))
			}
		}
	}
	j.state.nextTurn()
}

func (j *Judge) assert(r *rule, v verdict) contracts.Assertion {
	anchor := v.evidence[0]
	a := contracts.Assertion{
		ID: contracts.DeriveID(j.attempt, r.ID, anchor.Event), Attempt: j.attempt, Harness: j.harness,
		Kind: contracts.AssertionRule, Rule: r.ID, Version: r.Version,
		Category: r.Category, Dimension: r.Dimension, Assessment: r.Assessment, Turn: j.state.turn, Time: anchor.time,
		Rationale: v.rationale, Alternative: r.alternative, Review: contracts.ReviewProposed,
	}
	for _, c := range v.evidence {
		c.Excerpt = oneLine(c.Excerpt, maxExcerpt)
		a.Evidence, a.Citations = append(a.Evidence, c.Evidence), append(a.Citations, c.Event)
		a.Position = max(a.Position, c.position)
	}
	return a
}

// Bounds on what one finding quotes.
const (
	maxEvidence       = 6
	maxExcerpt        = 480
	maxCommandExcerpt = 120
	maxLineExcerpt    = 110
)

// cited is what is kept of an event that a finding may cite. The zero value is none.
type cited struct {
	contracts.Evidence
	order    int
	time     contracts.Time
	position uint64
}

func cite(e *contracts.Event, role, excerpt string) cited {
	return cited{
		Evidence: contracts.Evidence{Event: e.ID, Role: role, Excerpt: opening(excerpt), Cite: e.Cite},
		order:    e.Order, time: e.Time, position: e.Position,
	}
}

func (c cited) saying(role, excerpt string) cited {
	c.Role, c.Excerpt = role, opening(excerpt)
	return c
}

// opening returns enough of a text for an excerpt, and does not hold on to the rest.
func opening(text string) string { return strings.Clone(contracts.Clip(text, maxExcerpt)) }

// oneLine returns the start of a text on one line.
func oneLine(text string, limit int) string {
	return contracts.Clip(strings.Join(strings.Fields(contracts.Clip(text, 4*limit)), " "), limit)
}
