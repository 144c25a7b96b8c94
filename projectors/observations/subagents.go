package observations

import (
	"cmp"

	"github.com/ebo/ebo/contracts"
)

// subagent is a subagent that was started, or that left records.
type subagent struct {
	// location and order are those of the first event that mentions the subagent.
	location
	order int
	// id is empty if the parent's record does not name the subagent.
	id, call string
	// spawned is set if the subagent's start was recorded. unanswered is set for a delegating call that has no result.
	spawned, unanswered, refused bool
	// own is the work that the subagent's own events show, and reported is the work that its parent reports.
	own, reported work
}

// work is how much a subagent did.
type work struct {
	recorded       bool
	prompts, calls int
	// largest is the request with the largest prompt.
	largest contracts.Usage
}

func (w *work) noteRequest(u contracts.Usage) {
	if u.Context().N > w.largest.Context().N {
		w.largest = u
	}
}

// subagents tracks an attempt's subagents, to find those whose records are absent.
type subagents struct {
	all    []*subagent
	byID   map[string]*subagent
	byCall map[string]*subagent
}

func (m *measurement) subagent(id string, e *contracts.Event) *subagent {
	s := m.subagents.byID[id]
	if s == nil {
		s = &subagent{location: m.at(e), order: e.Order, id: id}
		m.subagents.all = append(m.subagents.all, s)
	}
	if id != "" {
		m.subagents.byID[id] = s
	}
	return s
}

func (m *measurement) noteSubagent(e *contracts.Event) {
	if e.Agent != "" {
		own := &m.subagent(e.Agent, e).own
		own.recorded = true
		switch e.Kind {
		case contracts.KindPrompt:
			own.prompts++
		case contracts.KindCall:
			own.calls++
		case contracts.KindResponse, contracts.KindUsage:
			own.noteRequest(e.Usage)
		}
	}
	byCall := m.subagents.byCall
	switch {
	case e.Kind == contracts.KindCall && e.Action == contracts.ActionDelegate && m.attempt.Capabilities.Shows(contracts.ShowsOutput):
		byCall[e.Call] = m.subagent("", e)
		byCall[e.Call].unanswered = true
	case e.Kind == contracts.KindResult && byCall[e.Call] != nil:
		byCall[e.Call].unanswered = false
	case e.Kind == contracts.KindSpawn:
		if asked := byCall[e.Call]; asked != nil {
			asked.unanswered = false
		}
		s := m.subagent(e.Child, e)
		s.spawned, s.call, byCall[e.Call] = true, e.Call, s
	case e.Kind == contracts.KindReturn:
		if s := cmp.Or(m.subagents.byID[e.Child], byCall[e.Call]); s != nil {
			s.returned(e)
		}
	}
}

func (s *subagent) returned(e *contracts.Event) {
	s.refused = s.id == "" && (e.Status == contracts.StatusFailed || e.Status == contracts.StatusDenied)
	s.reported.noteRequest(e.Usage)
	if e.Value != nil {
		// The count for a subagent that was resumed may include its earlier calls.
		s.reported.recorded = true
		s.reported.calls = max(s.reported.calls, int(*e.Value))
	}
}

// lacksID reports whether the parent's record lacks the id that the subagent's own events would have.
func (s *subagent) lacksID() bool { return !s.own.recorded && (s.id == "" || s.id == s.call) }

// reconcile returns the distinct subagents, and the subagents whose records are absent in whole or in part. A start that names
// no subagent is paired with a subagent that has records and no start, as long as such subagents are left.
func (s *subagents) reconcile() (distinct, absent []*subagent) {
	var unpaired, unpairedTasks int
	for _, sub := range s.all {
		if sub.own.recorded && !sub.spawned {
			// Subagents that have no id all appear under the same one, but each of them has a prompt.
			unpaired++
			unpairedTasks += max(sub.own.prompts, 1)
		}
	}
	for _, sub := range s.all {
		existed := sub.spawned || sub.unanswered || sub.own.recorded
		switch {
		case sub.refused || !existed:
		case sub.lacksID():
			if sub.spawned && unpaired <= 0 {
				distinct = append(distinct, sub)
			}
			if unpairedTasks <= 0 {
				absent = append(absent, sub)
			}
			unpaired--
			unpairedTasks--
		default:
			distinct = append(distinct, sub)
			if !sub.own.recorded || sub.lacksCalls() || sub.lacksLastRequest() {
				absent = append(absent, sub)
			}
		}
	}
	return distinct, absent
}

func (s *subagent) lacksCalls() bool {
	return s.reported.calls > s.own.calls || !s.own.recorded && !s.reported.recorded
}

func (s *subagent) lacksLastRequest() bool {
	return s.reported.largest.Context().N > s.own.largest.Context().N
}

func countSubagents(r recorder) extractor {
	return extractor{end: func() {
		distinct, _ := r.subagents.reconcile()
		for _, s := range distinct {
			r.add(s.location, one)
		}
	}}
}
