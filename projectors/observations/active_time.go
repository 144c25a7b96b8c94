package observations

import (
	"cmp"
	"slices"

	"github.com/ebo/ebo/contracts"
)

// Most harnesses do not record that they asked for permission, or that the machine slept. These limits, in microseconds, stand
// in for such records.
const (
	// maxQuickCall is the longest that reading, editing or searching files, or updating a plan, is taken to run.
	maxQuickCall = 60 * 1_000_000
	// maxSilence is the longest that an agent is taken to work without leaving a record.
	maxSilence = 15 * 60 * 1_000_000
)

// stretch is a time in which one agent worked. Its location is that of the event which ends it.
type stretch struct {
	location
	from, to contracts.Time
}

// agentClock is where one agent stands.
type agentClock struct {
	// since is the start of the stretch that the agent's next work ends. It is zero between turns.
	since contracts.Time
	// untimed is set if the agent has done work since then that has no time.
	untimed bool
}

// activeTime collects the stretches in which an attempt's agents worked.
type activeTime struct {
	recorder
	agents map[string]*agentClock
	// asking holds the open calls that wait for a person: true for a question, and false for a call that runs once it is allowed.
	asking map[string]bool
	// latest is the time of the latest event of any agent, and timed the number of events that have a time.
	latest    contracts.Time
	timed     int
	stretches []stretch
}

func measureActiveTime(r recorder) extractor {
	a := &activeTime{recorder: r, agents: map[string]*agentClock{}, asking: map[string]bool{}}
	return extractor{event: a.read, end: a.sum}
}

func (a *activeTime) read(e *contracts.Event) {
	clock := a.agents[e.Agent]
	if clock == nil {
		clock = &agentClock{}
		a.agents[e.Agent] = clock
	}
	switch {
	case e.Time == 0 && e.Kind == contracts.KindPrompt && clock.untimed:
		// The wait before this prompt cannot be told from the work around it.
		a.add(a.placeOf(e), contracts.Unknown(workOrWait))
		*clock = agentClock{}
	case e.Time == 0:
		clock.untimed = clock.untimed || endsWork(e.Kind)
	case e.Kind == contracts.KindPrompt || e.Kind == contracts.KindStart:
		*clock = agentClock{since: e.Time}
	case endsWork(e.Kind):
		a.endStretch(clock, e)
		*clock = agentClock{since: max(clock.since, e.Time)}
	case e.Kind == contracts.KindInjection && (clock.since == 0 || e.Time-clock.since > maxSilence):
		// The harness wakes the agent, or a person resumes the session.
		*clock = agentClock{since: e.Time}
	}
	a.latest = max(a.latest, e.Time)
	if e.Time != 0 {
		a.timed++
	}
	switch {
	case e.Kind == contracts.KindOutcome:
		*clock = agentClock{}
	case e.Kind == contracts.KindCall && e.Asks:
		a.asking[e.Call] = true
	case e.Kind == contracts.KindPermissionRequest && !a.asking[e.Call]:
		a.asking[e.Call] = false
	case e.Kind == contracts.KindResult || e.Kind == contracts.KindProgress:
		delete(a.asking, e.Call)
	}
}

// endsWork reports whether the time before an event of this kind went into making it.
func endsWork(kind contracts.Kind) bool {
	switch kind {
	case contracts.KindResponse, contracts.KindReasoning, contracts.KindReply, contracts.KindProviderError, contracts.KindCall,
		contracts.KindProgress, contracts.KindResult, contracts.KindReturn, contracts.KindCompaction, contracts.KindOutcome:
		return true
	}
	return false
}

// endStretch decides whether the time up to an event was work, a wait for a person, or cannot be told.
func (a *activeTime) endStretch(clock *agentClock, e *contracts.Event) {
	if clock.since == 0 {
		return
	}
	s := stretch{a.placeOf(e), clock.since, max(clock.since, e.Time)}
	ofCall := e.Kind == contracts.KindResult || e.Kind == contracts.KindProgress
	if e.Kind == contracts.KindReturn || ofCall && (e.Action == contracts.ActionDelegate || e.Action == contracts.ActionPoll) {
		// The agent waited for others, whose own records say how much of that time was work.
		s.from = min(max(s.from, a.latest), s.to)
	}
	length := s.to - s.from
	isQuestion, asked := a.asking[e.Call]
	switch {
	case ofCall && (isQuestion || e.Status == contracts.StatusDenied):
	case ofCall && isQuick(e.Action) && !clock.untimed && (asked || length > maxQuickCall):
	case ofCall && asked && e.Kind == contracts.KindProgress:
	case ofCall && asked && length > 0, length > maxSilence && !clock.untimed:
		a.add(s.location, contracts.Unknown(workOrWait))
	default:
		a.keep(s)
	}
}

func isQuick(action contracts.Action) bool {
	return action == contracts.ActionRead || action == contracts.ActionEdit || action == contracts.ActionSearch || action == contracts.ActionPlan
}

// placeOf leaves out the tool, as time does not divide among tools.
func (a *activeTime) placeOf(e *contracts.Event) location {
	at := a.at(e)
	at.Tool, at.Server, at.Skill = "", "", ""
	return at
}

// keep adds a stretch, or extends the previous one if this continues it.
func (a *activeTime) keep(s stretch) {
	last := len(a.stretches) - 1
	if last >= 0 && a.stretches[last].Place == s.Place && a.stretches[last].to == s.from {
		a.stretches[last].to, a.stretches[last].event = s.to, s.event
		return
	}
	a.stretches = append(a.stretches, s)
}

// sum counts each instant once, for the stretch that began first.
func (a *activeTime) sum() {
	if a.timed < 2 {
		return
	}
	slices.SortStableFunc(a.stretches, func(x, y stretch) int { return cmp.Compare(x.from, y.from) })
	var counted contracts.Time
	for _, s := range a.stretches {
		if s.to > counted {
			a.add(s.location, contracts.Exactly(float64(s.to-max(s.from, counted))/1e6))
			counted = s.to
		}
	}
}
