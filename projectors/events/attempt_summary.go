package events

import (
	"cmp"

	"github.com/ebo/ebo/contracts"
)

// summary collects an attempt's times, title, model and state from its events.
type summary struct {
	started, ended contracts.Time
	title          titleFinder
	// agentEnd is the main agent's last outcome. It is empty if more work followed that outcome.
	agentEnd endState
	// processEnd is the latest state of a program that ebo ran, as of processTime.
	processEnd  endState
	processTime contracts.Time
	// supervisorEnd is the outcome that a supervisor gave.
	supervisorEnd endState
	lastWorkTime  contracts.Time
	// mainModels counts the main agent's responses by model. fallbackModels
	// counts the subagents' responses, and may also have the model of a usage event.
	mainModels, fallbackModels nameCounts
}

type endState struct {
	state contracts.State
	cause contracts.Cause
}

func (e endState) isKnown() bool { return e.state != "" && e.state != contracts.StateUnknown }

// isFault reports whether the state is known, and is not "completed".
func (e endState) isFault() bool { return e.isKnown() && e.state != contracts.StateCompleted }

func (s *summary) add(e *contracts.Event, fromSupervisor bool) {
	if e.Time != 0 {
		s.started = min(e.Time, cmp.Or(s.started, e.Time))
		s.ended = max(e.Time, s.ended)
	}
	if e.Model != "" {
		s.addModel(e)
	}
	if e.Kind == contracts.KindPrompt {
		s.title.add(e)
	}
	switch {
	case e.Agent != "":
		// A subagent's events do not say how the attempt ended.
	case e.Kind == contracts.KindOutcome && fromSupervisor:
		s.supervisorEnd = endState{e.State, e.Cause}
	case e.Kind == contracts.KindOutcome:
		s.agentEnd = endState{e.State, e.Cause}
	case e.Kind == contracts.KindProcess:
		if e.Time >= s.processTime {
			s.processEnd = endState{e.State, e.Cause}
			s.processTime = e.Time
		}
	case isWork(e.Kind):
		s.agentEnd = endState{}
		s.lastWorkTime = max(s.lastWorkTime, e.Time)
	}
}

func (s *summary) addModel(e *contracts.Event) {
	switch {
	case e.Kind == contracts.KindResponse && e.Agent == "":
		s.mainModels.add(e.Model, 1)
	case e.Kind == contracts.KindResponse:
		s.fallbackModels.add(e.Model, 1)
	case e.Kind == contracts.KindUsage && s.fallbackModels == nil:
		s.fallbackModels = nameCounts{e.Model: 0}
	}
}

func (s *summary) fillIn(row *contracts.Attempt) {
	row.Started, row.Ended = s.started, s.ended
	row.Title = cmp.Or(row.Title, s.title.text)
	end := s.agentOrProcessEnd().withSupervisor(s.supervisorEnd)
	row.State = cmp.Or(end.state, contracts.StateUnknown)
	row.Cause = end.cause
	row.Model = cmp.Or(nilIfEmpty(s.mainModels.mostUsed()), row.Model, nilIfEmpty(s.fallbackModels.mostUsed()))
}

// agentOrProcessEnd chooses between the outcome that the harness reported and the state of the harness's process.
func (s *summary) agentOrProcessEnd() endState {
	switch {
	case s.processEnd.state == contracts.StateRunning:
		return s.processEnd
	case !s.processEnd.isKnown():
		return s.agentEnd
	case s.lastWorkTime > s.processTime:
		// The session was resumed after the process had ended.
		return s.agentEnd
	case s.processEnd.state == contracts.StateFailed && s.agentEnd.isFault():
		// The harness has said why it exits with an error.
		return s.agentEnd
	default:
		return s.processEnd
	}
}

// withSupervisor chooses between an end state and a supervisor's. A supervisor's "completed" only means that it saw no fault.
func (e endState) withSupervisor(supervisor endState) endState {
	switch {
	case !e.isKnown():
		return supervisor
	case supervisor.state == e.state:
		return endState{e.state, cmp.Or(supervisor.cause, e.cause)}
	case supervisor.isFault():
		return supervisor
	default:
		return e
	}
}
