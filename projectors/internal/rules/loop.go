package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/projectors/internal/rules/internal/english"
	"github.com/ebo/ebo/projectors/internal/shell"
)

// loopLength is how many failures of one call make a loop.
const loopLength = 3

// loops counts the failures of each call since the last change to a file or to the environment.
type loops struct {
	failed  bool
	streaks map[streakKey]*streak
	// first is the streak that first became a loop.
	first *streak
	// justEnded is the streak that the latest result ended by succeeding. It is resumed if a check in that result turns out to
	// have failed.
	justEnded *streak
	latest    call
}

// streakKey identifies the calls that count as the same call.
type streakKey struct {
	agent     string
	signature uint64
}

type streak struct {
	failures []citation
	count    int
	lastCall string
}

func (l *loops) addResult(c call, e *contracts.Event) {
	key := streakKey{c.agent, c.signature}
	l.latest = c
	l.justEnded = nil
	changesEnvironment := slices.ContainsFunc(c.commands, func(command shell.Command) bool { return command.ChangesEnvironment() })
	// A command or a tool of unknown effect may have started a server, or logged in.
	if (changesEnvironment || c.mayRunCode) && e.Status != contracts.StatusFailed && e.Status != contracts.StatusDenied {
		l.noteChange(c.Event)
	}
	switch {
	case e.Status == contracts.StatusAborted, c.isPredicate() && e.Status == contracts.StatusFailed && !strings.Contains(e.Text, ": "):
	case e.Status == contracts.StatusFailed, e.Status == contracts.StatusDenied:
		l.addFailure(c, e)
	default:
		l.justEnded = l.streaks[key]
		delete(l.streaks, key)
	}
}

// checkFailed counts a failure that the call's exit code hid.
func (l *loops) checkFailed(c call, e *contracts.Event) {
	if l.justEnded != nil {
		l.streaks[streakKey{c.agent, c.signature}] = l.justEnded
		l.justEnded = nil
	}
	l.addFailure(c, e)
}

func (l *loops) addFailure(c call, e *contracts.Event) {
	l.failed = true
	if c.waits() || c.signature == 0 || c.action == contracts.ActionScreen {
		return
	}
	if l.streaks == nil {
		l.streaks = map[streakKey]*streak{}
	}
	key := streakKey{c.agent, c.signature}
	s := cmp.Or(l.streaks[key], &streak{})
	if s.lastCall == c.Event {
		return
	}
	s.lastCall = c.Event
	s.count++
	if s.count <= maxEvidence {
		s.failures = append(s.failures, cite(e, fmt.Sprintf("failure %d", s.count), describeFailure(c.Excerpt, c)))
	}
	putBounded(l.streaks, key, s)
	if s.count == loopLength && l.first == nil {
		l.first = s
	}
}

// isPredicate reports whether the call's failure only means "no", as for a search without a match.
func (c *call) isPredicate() bool {
	return !c.runsCheck && !c.mayRunCode && len(c.commands) > 0 && c.commands[len(c.commands)-1].IsPredicate()
}

// waits reports whether the call is expected to fail until something else is ready.
func (c *call) waits() bool {
	polls := func(command shell.Command) bool { return command.Name == "sleep" || command.ReadsCIResults() }
	return c.action == contracts.ActionPoll || !c.runsCheck && slices.ContainsFunc(c.commands, polls)
}

// noteChange ends every streak except that of the call which made the change. A call that writes the same thing each time, such as
// its own log, has changed nothing.
func (l *loops) noteChange(by string) {
	key := streakKey{l.latest.agent, l.latest.signature}
	own := l.streaks[key]
	clear(l.streaks)
	if own != nil && l.latest.Event == by {
		l.streaks[key] = own
	}
}

func failureLoop(s *state) verdict {
	loop := s.loops.first
	if loop == nil || s.requests.ask(english.AsksToRepeat) {
		return verdict{eligible: s.loops.failed}
	}
	return found(fmt.Sprintf("The same call failed %d times, and no file changed in between.", loop.count), loop.failures...)
}
