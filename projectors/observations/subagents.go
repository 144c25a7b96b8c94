package observations

import (
	"cmp"

	"github.com/ebo/ebo/contracts"
)

// subagent is one that was started, or that left records.
type subagent struct {
	// point and order are those of the first event that shows it.
	point
	order int
	// id is empty where the parent's record does not name it.
	id, call string
	// spawned is set if its start was recorded, and unanswered for a delegating call that has no result.
	spawned, unanswered, refused bool
	// own is what its own events show, and said what its parent says.
	own, said work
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

// subagents follows an attempt's subagents, to tell whose records are absent.
type subagents struct {
	all    []*subagent
	byID   map[string]*subagent
	byCall map[string]*subagent
}

func (f *fold) subagent(id string, e *contracts.Event) *subagent {
	s := f.subagents.byID[id]
	if s == nil {
		s = &subagent{point: f.at(e), order: e.Order, id: id}
		f.subagents.all = append(f.subagents.all, s)
	}
	if id != "" {
		f.subagents.byID[id] = s
	}
	return s
}

func (f *fold) noteSubagent(e *contracts.Event) {
	if e.Agent != "" {
		own := &f.subagent(e.Agent, e).own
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
	byCall := f.subagents.byCall
	switch {
	case e.Kind == contracts.KindCall && e.Action == contracts.ActionDelegate && f.attempt.Capabilities.Shows(contracts.ShowsOutput):
		byCall[e.Call] = f.subagent("", e)
		byCall[e.Call].unanswered = true
	case e.Kind == contracts.KindResult && byCall[e.Call] != nil:
		byCall[e.Call].unanswered = false
	case e.Kind == contracts.KindSpawn:
		if asked := byCall[e.Call]; asked != nil {
			asked.unanswered = false
		}
		s := f.subagent(e.Child, e)
		s.spawned, s.call, byCall[e.Call] = true, e.Call, s
	case e.Kind == contracts.KindReturn:
		if s := cmp.Or(f.subagents.byID[e.Child], byCall[e.Call]); s != nil {
			s.returned(e)
		}
	}
}

func (s *subagent) returned(e *contracts.Event) {
	s.refused = s.id == "" && (e.Status == contracts.StatusFailed || e.Status == contracts.StatusDenied)
	s.said.noteRequest(e.Usage)
	if e.Value != nil {
		// The count of one that was resumed may include its earlier calls.
		s.said.recorded, s.said.calls = true, max(s.said.calls, int(*e.Value))
	}
}

// nameless reports whether the parent's record lacks the id that the subagent's own events would have.
func (s *subagent) nameless() bool { return !s.own.recorded && (s.id == "" || s.id == s.call) }

// settle returns the different subagents, and those whose records are absent in whole or in part. A start that
// names no subagent is taken for that of one whose records no start names, as long as there are any.
func (s *subagents) settle() (distinct, absent []*subagent) {
	var unclaimed, unclaimedTasks int
	for _, sub := range s.all {
		if sub.own.recorded && !sub.spawned {
			// Subagents without ids share one, and each has a prompt.
			unclaimed, unclaimedTasks = unclaimed+1, unclaimedTasks+max(sub.own.prompts, 1)
		}
	}
	for _, sub := range s.all {
		switch {
		case sub.refused || !sub.spawned && !sub.unanswered && !sub.own.recorded:
		case sub.nameless():
			if sub.spawned && unclaimed <= 0 {
				distinct = append(distinct, sub)
			}
			if unclaimedTasks <= 0 {
				absent = append(absent, sub)
			}
			unclaimed, unclaimedTasks = unclaimed-1, unclaimedTasks-1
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
	return s.said.calls > s.own.calls || !s.own.recorded && !s.said.recorded
}

func (s *subagent) lacksLastRequest() bool {
	return s.said.largest.Context().N > s.own.largest.Context().N
}

func countSubagents(g gauge) meter {
	return meter{end: func() {
		distinct, _ := g.subagents.settle()
		for _, s := range distinct {
			g.add(s.point, one)
		}
	}}
}
