package events

import (
	"cmp"
	"fmt"
	"hash/maphash"
	"iter"
	"unique"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/projectors/internal/effects"
)

// Events yields the attempt's events in order, which must not be changed. An unqualified attempt has none.
func (a *Attempt) Events() iter.Seq[*contracts.Event] { return a.events }

func (a *Attempt) sequence(yield func(*contracts.Event) bool) {
	if a.Row.Qualification == contracts.Unqualified {
		return
	}
	q, repeats := a.newSequencer(), a.newRepeats()
	q.yield = yield
	repeats.settle(a, 0)
	for s, e := range a.merged(a.newMerging(repeats.dropped)) {
		if !q.add(s, e) {
			return
		}
	}
	q.course.finish(&a.Row)
	if q.unanswered > 0 {
		a.lower(contracts.QualifiedWithGaps, fmt.Sprintf("calls without a result: %d", q.unanswered))
	}
	if q.unasked > 0 {
		a.lower(contracts.QualifiedWithGaps, fmt.Sprintf("results without a call: %d", q.unasked))
	}
}

// sequencer numbers an attempt's events, pairs calls with results, and derives
// what follows from each pair.
type sequencer struct {
	attempt *Attempt
	yield   func(*contracts.Event) bool
	checks  []contracts.CheckCommand
	course  course

	order, turn int
	// turnsByOutcome is set where no prompt was recorded, and turnOpen once the
	// present turn has had its prompt or outcome.
	turnsByOutcome, turnOpen bool

	// calls is by session and the call's own id, and seen by session and origin.
	calls               map[uint64]*call
	seen                map[uint64]int32
	unanswered, unasked int
}

func (a *Attempt) newSequencer() *sequencer {
	q := &sequencer{attempt: a, turn: 1, calls: map[uint64]*call{}, seen: map[uint64]int32{}}
	q.checks, _ = checkCommands.Get(a.view, "")
	q.turnsByOutcome = true
	for _, s := range a.counted {
		q.turnsByOutcome = q.turnsByOutcome && !s.counts.has(kindGroups[contracts.KindPrompt])
	}
	return q
}

var seed = maphash.MakeSeed()

// brief stands for a value in maps that have an entry for each event of a long session.
func brief[T comparable](value T) uint64 { return maphash.Comparable(seed, value) }

// call is what a result needs of its call.
type call struct {
	id, command, path string
	callee            unique.Handle[callee]
	position          uint64
	// whole is kept only until the first result.
	whole *contracts.Event
}

type callee struct {
	tool, server, name string
	action             contracts.Action
}

func (q *sequencer) add(s *strand, e *contracts.Event) bool {
	q.countTurn(e)
	key := s.brief ^ brief(e.Call)
	c := q.calls[key]
	if e.Call != "" && e.Kind != contracts.KindCall && c != nil {
		e.Parent = c.id
		if e.Kind == contracts.KindResult {
			to := c.callee.Value()
			e.Tool, e.Action, e.Server, e.Name = cmp.Or(e.Tool, to.tool), cmp.Or(e.Action, to.action), cmp.Or(e.Server, to.server), cmp.Or(e.Name, to.name)
		}
	}
	if !q.emit(s, e) {
		return false
	}
	switch {
	case e.Kind == contracts.KindCall && !s.hasResults():
		q.calls[key] = remember(e)
		return q.derive(s, e, q.calls[key], effects.Of(e, nil, q.checks))
	case e.Kind == contracts.KindCall:
		whole := *e
		q.calls[key] = remember(e)
		q.calls[key].whole = &whole
		q.unanswered++
	case e.Kind == contracts.KindResult && c == nil:
		q.unasked++
	case e.Kind == contracts.KindResult && s.hasResults():
		return q.derive(s, e, c, q.answer(c, e))
	}
	return true
}

// hasResults reports whether the part's channel tells how calls end, with or without their output.
func (s *strand) hasResults() bool {
	return s.channel.Capabilities.Shows(contracts.ShowsOutput) || s.channel.Capabilities.Shows(contracts.ShowsFailures)
}

func remember(e *contracts.Event) *call {
	return &call{id: e.ID, command: e.Command, path: e.Path, callee: unique.Make(callee{e.Tool, e.Server, e.Name, e.Action}), position: e.Position}
}

// answer returns the events that follow from a call's result.
func (q *sequencer) answer(c *call, result *contracts.Event) []contracts.Event {
	asked, to := c.whole, c.callee.Value()
	if c.whole = nil; asked != nil {
		q.unanswered--
	} else {
		asked = &contracts.Event{Kind: contracts.KindCall, Tool: to.tool, Action: to.action, Command: c.command, Path: c.path}
	}
	derived := effects.Of(asked, result, q.checks)
	if result.Status == contracts.StatusDenied {
		derived = append(derived, contracts.Event{Kind: contracts.KindDenial, Tool: to.tool})
	}
	return derived
}

func (q *sequencer) derive(s *strand, from *contracts.Event, parent *call, derived []contracts.Event) bool {
	parts := map[contracts.Kind]int{}
	for i := range derived {
		e := &derived[i]
		e.Call, e.Parent, e.Agent, e.Time, e.Cite = from.Call, parent.id, from.Agent, from.Time, from.Cite
		// Where each has a file of its own, the call may be the last to arrive.
		e.Position = max(from.Position, parent.position)
		// Beyond the parts that a normalizer could number itself.
		e.Origin = contracts.Origin{Record: from.Origin.Record, Kind: e.Kind, Part: (from.Origin.Part+1)<<16 + parts[e.Kind]}
		if parts[e.Kind]++; !q.emit(s, e) {
			return false
		}
	}
	return true
}

func (q *sequencer) countTurn(e *contracts.Event) {
	switch {
	case e.Agent != "":
	case q.turnsByOutcome && e.Kind == contracts.KindOutcome:
		q.turnOpen = true
	case q.turnsByOutcome && q.turnOpen && isWork(e.Kind):
		q.turn, q.turnOpen = q.turn+1, false
	case e.Kind == contracts.KindPrompt && q.turnOpen:
		q.turn++
	case e.Kind == contracts.KindPrompt:
		q.turnOpen = true
	}
}

func (q *sequencer) emit(s *strand, e *contracts.Event) bool {
	q.order++
	key := s.brief ^ brief(e.Origin)
	e.ID = contracts.EventID(s.session, e.Origin, int(q.seen[key]))
	q.seen[key]++
	e.Attempt, e.Harness, e.Order, e.Turn = q.attempt.Row.ID, q.attempt.Row.Harness, q.order, q.turn
	e.Family, e.Phase = e.Kind.Class()
	q.course.add(e, s.channel.Concludes)
	return q.yield(e)
}
