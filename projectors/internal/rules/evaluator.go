package rules

import (
	"cmp"
	"slices"

	"github.com/ebo/ebo/contracts"
)

// Evaluator applies every rule to one attempt.
type Evaluator struct {
	state            state
	shows            contracts.Capabilities
	attempt, harness string
	started          bool
	assertions       []contracts.Assertion
	tallies          []contracts.Tally
}

// New returns an evaluator for an attempt whose source has these capabilities. The working directory may be unknown. Settings
// lists the hidden files and folders in which people keep a harness's settings for a project.
func New(shows contracts.Capabilities, dir string, settings []string) *Evaluator {
	return &Evaluator{state: newState(dir, settings), shows: shows, tallies: make([]contracts.Tally, len(rules))}
}

// Add takes the attempt's next event.
func (ev *Evaluator) Add(e *contracts.Event) {
	if ev.started && e.Turn > ev.state.turn {
		ev.endTurn()
	}
	ev.attempt, ev.harness = e.Attempt, e.Harness
	ev.started = true
	ev.state.turn = max(ev.state.turn, e.Turn)
	ev.state.add(e)
}

// Finish returns the findings, at most one for each rule and turn, and a tally of turns for every rule.
func (ev *Evaluator) Finish() ([]contracts.Assertion, map[string]contracts.Tally) {
	if ev.started {
		ev.endTurn()
		ev.started = false
	}
	tallies := make(map[string]contracts.Tally, len(rules))
	for i, r := range rules {
		tally := ev.tallies[i]
		if at := slices.IndexFunc(r.needs, func(c contracts.Capability) bool { return !ev.shows.Shows(c) }); at >= 0 {
			tally.Undecidable = "the source does not show " + string(r.needs[at])
		}
		if tally.Flagged > 0 {
			tally.Undecidable = ""
		} else if tally.Undecidable != "" {
			tally.Eligible = 0
		}
		tallies[r.ID] = tally
	}
	return ev.assertions, tallies
}

func (ev *Evaluator) endTurn() {
	if ev.state.active {
		for i := range rules {
			v := rules[i].evaluate(&ev.state)
			tally := &ev.tallies[i]
			tally.Undecidable = cmp.Or(tally.Undecidable, v.undecidable)
			if v.eligible {
				tally.Eligible++
			}
			if len(v.evidence) > 0 {
				tally.Flagged++
				ev.assertions = append(ev.assertions, ev.assert(&rules[i], v))
			}
		}
	}
	ev.state.nextTurn()
}

func (ev *Evaluator) assert(r *rule, v verdict) contracts.Assertion {
	anchor := v.evidence[0]
	a := contracts.Assertion{
		ID: contracts.DeriveID(ev.attempt, r.ID, anchor.Event), Attempt: ev.attempt, Harness: ev.harness,
		Kind: contracts.AssertionRule, Rule: r.ID, Version: r.Version,
		Category: r.Category, Dimension: r.Dimension, Assessment: r.Assessment, Turn: ev.state.turn, Time: anchor.time,
		Rationale: v.rationale, Alternative: r.alternative, Review: contracts.ReviewProposed,
	}
	for _, c := range v.evidence {
		c.Excerpt = oneLine(c.Excerpt, maxExcerpt)
		a.Evidence = append(a.Evidence, c.Evidence)
		a.Citations = append(a.Citations, c.Event)
		a.Position = max(a.Position, c.position)
	}
	return a
}
