package events

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"unique"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/projectors/internal/effects"
)

// Events yields the attempt's events in order. The caller must not change them. An unqualified attempt has none, unless it was imported with some.
func (a *Attempt) Events() iter.Seq[*contracts.Event] {
	if a.Imported != nil {
		return a.importedEvents
	}
	return a.reconciledEvents
}

// reconciledEvents yields the events that count, and completes the attempt's row if it is read to its end.
func (a *Attempt) reconciledEvents(yield func(*contracts.Event) bool) {
	if a.Row.Qualification == contracts.Unqualified {
		return
	}
	seq := a.newSequencer()
	seq.yield = yield
	dedup := a.newDeduplicator()
	dedup.update(a, 0)
	for p, e := range a.merge(a.newMergeState(dedup.dropped)) {
		if !seq.add(p, e) {
			return
		}
	}
	seq.summary.fillIn(&a.Row)
	seq.repository.fillIn(&a.Row)
	if seq.callsWithoutResult > 0 {
		a.AddGap(fmt.Sprintf("calls without a result: %d", seq.callsWithoutResult))
	}
	if seq.resultsWithoutCall > 0 {
		a.AddGap(fmt.Sprintf("results without a call: %d", seq.resultsWithoutCall))
	}
}

// sequencer numbers an attempt's events and gives them ids, pairs calls with results, and derives
// the events that follow from each pair. Its methods return false once yield has returned false.
type sequencer struct {
	attempt    *Attempt
	yield      func(*contracts.Event) bool
	checks     []contracts.CheckCommand
	summary    summary
	repository repositoryTracker

	// eventCount is the number of events so far, and turn is the number of the current turn.
	eventCount, turn int
	// turnsByOutcome is set if no prompts were recorded. A turn then ends with an outcome, instead of starting with a prompt.
	turnsByOutcome bool
	// turnMarked is set once the current turn has had its prompt, or its outcome if turnsByOutcome is set.
	turnMarked bool

	// calls holds the latest call for each session and native call id.
	calls        map[uint64]*callInfo
	placeholders placeholderCalls
	// occurrences counts the events for each [originKey], so that equal records give different ids.
	occurrences                            map[uint64]int32
	callsWithoutResult, resultsWithoutCall int
}

func (a *Attempt) newSequencer() *sequencer {
	s := &sequencer{attempt: a, turn: 1, calls: map[uint64]*callInfo{}, occurrences: map[uint64]int32{}}
	s.repository = repositoryTracker{dir: a.Dir, seen: map[string]bool{}}
	s.placeholders = placeholderCalls{agents: map[agentInSession]*agentCalls{}, background: map[string]string{}}
	s.checks, _ = checkCommands.Get(a.view, "")
	promptGroup := mainAgentGroups[contracts.KindPrompt]
	s.turnsByOutcome = !slices.ContainsFunc(a.counted, func(p *openPart) bool { return p.countedGroups.has(promptGroup) })
	return s
}

// originKey is equal for the events of a session that have the same kind and place in records with the same bytes.
func originKey(p *openPart, e *contracts.Event) uint64 { return p.sessionHash ^ mapKey(e.Origin) }

// callInfo holds the fields of a call that its results need.
type callInfo struct {
	id, command, path string
	callee            unique.Handle[callee]
	position          uint64
	// reports holds the commits and pull requests that the call reported before its result.
	reports string
	// event is the whole call. To save memory, it is kept only until the first result.
	event *contracts.Event
}

type callee struct {
	tool, server, name string
	action             contracts.Action
}

func newCallInfo(e *contracts.Event) *callInfo {
	return &callInfo{id: e.ID, command: e.Command, path: e.Path, callee: unique.Make(callee{e.Tool, e.Server, e.Name, e.Action}), position: e.Position}
}

// link makes the call the parent of an event. A result also gets the fields that name the call's tool, where it lacks them.
func (c *callInfo) link(e *contracts.Event) {
	e.Parent = c.id
	if e.Kind != contracts.KindResult {
		return
	}
	called := c.callee.Value()
	e.Tool = cmp.Or(e.Tool, called.tool)
	e.Action = cmp.Or(e.Action, called.action)
	e.Server = cmp.Or(e.Server, called.server)
	e.Name = cmp.Or(e.Name, called.name)
}

// add emits a stored event, and then any events that are derived from it.
func (s *sequencer) add(p *openPart, e *contracts.Event) bool {
	if e.Kind == contracts.KindPullRequest {
		return s.addLink(p, e)
	}
	s.countTurn(e)
	s.placeholders.rename(p, e)
	callKey := p.sessionHash ^ mapKey(e.Call)
	call := s.calls[callKey]
	if e.Call != "" && e.Kind != contracts.KindCall && call != nil {
		call.link(e)
	}
	if !s.emit(p, e) {
		return false
	}
	switch {
	case e.Kind == contracts.KindCall:
		call = newCallInfo(e)
		s.calls[callKey] = call
		s.repository.addCall(e, call)
		if !p.recordsResults() {
			return s.emitDerived(p, e, call, effects.Of(e, nil, s.checks))
		}
		copied := *e
		call.event = &copied
		s.callsWithoutResult++
	case e.Kind == contracts.KindProgress && call != nil:
		call.reports = contracts.GitReports(call.reports + effects.Reports(e))
	case e.Kind == contracts.KindResult && call == nil:
		s.resultsWithoutCall++
	case e.Kind == contracts.KindResult && p.recordsResults():
		return s.emitDerived(p, e, call, s.finishCall(call, e))
	}
	return true
}

// addLink emits a harness's own record of a pull request. That may come just before the result of the call that opened it.
func (s *sequencer) addLink(p *openPart, e *contracts.Event) bool {
	call := s.repository.opening
	if !s.repository.admit(e, call) {
		return true
	}
	if call != nil && call.event != nil {
		e.Call, e.Agent, e.Parent = call.event.Call, call.event.Agent, call.id
	}
	e.Time = cmp.Or(e.Time, s.summary.ended)
	return s.emit(p, e)
}

// recordsResults reports whether the part's channel tells how calls end, with or without their output.
func (p *openPart) recordsResults() bool {
	return p.channel.Capabilities.Shows(contracts.ShowsOutput) || p.channel.Capabilities.Shows(contracts.ShowsFailures)
}

// finishCall notes that a call has a result, and returns the events that follow from the two.
func (s *sequencer) finishCall(call *callInfo, result *contracts.Event) []contracts.Event {
	callEvent, called := call.event, call.callee.Value()
	if callEvent != nil {
		call.event = nil
		s.callsWithoutResult--
	} else {
		callEvent = &contracts.Event{Kind: contracts.KindCall, Tool: called.tool, Action: called.action, Command: call.command, Path: call.path}
	}
	if call.reports != "" {
		whole := *result
		whole.Reports = call.reports + effects.Reports(result)
		result, call.reports = &whole, ""
	}
	s.repository.addResult(result, call)
	derived := effects.Of(callEvent, result, s.checks)
	if result.Status == contracts.StatusDenied {
		derived = append(derived, contracts.Event{
			Kind: contracts.KindDenial, Tool: called.tool, Command: call.command, Path: call.path, DeniedBy: result.DeniedBy, Reason: result.Reason,
		})
	}
	return derived
}

// emitDerived emits the events that follow from a call. They cite the record of from, which is the call's result or the call itself.
func (s *sequencer) emitDerived(p *openPart, from *contracts.Event, call *callInfo, derived []contracts.Event) bool {
	countOfKind := map[contracts.Kind]int{}
	for i := range derived {
		e := &derived[i]
		if !s.repository.admit(e, call) {
			continue
		}
		e.Call, e.Agent, e.Time, e.Cite = from.Call, from.Agent, from.Time, from.Cite
		e.Parent = call.id
		// Where each record has a file of its own, the call may arrive after its result.
		e.Position = max(from.Position, call.position)
		// The shift keeps these numbers apart from those of the normalizer's own events in the record.
		e.Origin = contracts.Origin{Record: from.Origin.Record, Kind: e.Kind, Part: (from.Origin.Part+1)<<16 + countOfKind[e.Kind]}
		countOfKind[e.Kind]++
		if !s.emit(p, e) {
			return false
		}
	}
	return true
}

func (s *sequencer) countTurn(e *contracts.Event) {
	switch {
	case e.Agent != "":
		// A subagent works within the main agent's turn.
	case s.turnsByOutcome && e.Kind == contracts.KindOutcome:
		s.turnMarked = true
	case s.turnsByOutcome && s.turnMarked && isWork(e.Kind):
		s.turn++
		s.turnMarked = false
	case e.Kind == contracts.KindPrompt && s.turnMarked:
		s.turn++
	case e.Kind == contracts.KindPrompt:
		s.turnMarked = true
	}
}

// emit fills in the fields that depend on the whole attempt, and yields the event.
func (s *sequencer) emit(p *openPart, e *contracts.Event) bool {
	s.eventCount++
	key := originKey(p, e)
	e.ID = contracts.EventID(p.sessionID, e.Origin, int(s.occurrences[key]))
	s.occurrences[key]++
	e.Attempt, e.Harness = s.attempt.Row.ID, s.attempt.Row.Harness
	e.Order, e.Turn = s.eventCount, s.turn
	e.Family, e.Phase = e.Kind.Class()
	s.summary.add(e, p.channel.Concludes)
	return s.yield(e)
}
