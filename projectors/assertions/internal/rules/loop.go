package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/projectors/assertions/internal/rules/internal/english"
	"github.com/ebo/ebo/projectors/internal/shell"
)

// loopLength is how many failures of one call make a loop.
const loopLength = 3

// loops counts the failures of each call since anything last changed.
type loops struct {
	failed  bool
	streaks map[attempted]*streak
	// first is the streak that first became a loop.
	first *streak
	// passed is the streak that the latest result ended, which a failed check in that result takes up again.
	passed *streak
	latest call
}

type attempted struct {
	agent     string
	signature uint64
}

type streak struct {
	failures []cited
	count    int
	lastCall string
}

func (l *loops) result(c call, e *contracts.Event) {
	key := attempted{c.agent, c.signature}
	l.latest, l.passed = c, nil
	prepares := slices.ContainsFunc(c.commands, func(command shell.Command) bool { return command.Prepares() })
	// A command or a tool of unknown effect may have started a server, or logged in.
	if (prepares || c.tries) && e.Status != contracts.StatusFailed && e.Status != contracts.StatusDenied {
		l.changed(c.Event)
	}
	switch {
	case e.Status == contracts.StatusAborted, c.onlyAsks() && e.Status == contracts.StatusFailed && !strings.Contains(e.Text, ": "):
	case e.Status == contracts.StatusFailed, e.Status == contracts.StatusDenied:
		l.fail(c, e)
	default:
		l.passed = l.streaks[key]
		delete(l.streaks, key)
	}
}

// checkFailed counts a failure that the call's exit code hid.
func (l *loops) checkFailed(c call, e *contracts.Event) {
	if l.passed != nil {
		l.streaks[attempted{c.agent, c.signature}], l.passed = l.passed, nil
	}
	l.fail(c, e)
}

func (l *loops) fail(c call, e *contracts.Event) {
	l.failed = true
	if c.waits() || c.signature == 0 {
		return
	}
	if l.streaks == nil {
		l.streaks = map[attempted]*streak{}
	}
	key := attempted{c.agent, c.signature}
	s := cmp.Or(l.streaks[key], &streak{})
	if s.lastCall == c.Event {
		return
	}
	s.lastCall = c.Event
	s.count++
	if s.count <= maxEvidence {
		s.failures = append(s.failures, cite(e, fmt.Sprintf("failure %d", s.count), failedWith(c.Excerpt, c)))
	}
	put(l.streaks, key, s)
	if s.count == loopLength && l.first == nil {
		l.first = s
	}
}

// onlyAsks reports whether the call's failure is only the answer no, as from a search without a match.
func (c *call) onlyAsks() bool {
	return !c.checks && !c.tries && len(c.commands) > 0 && c.commands[len(c.commands)-1].Asks()
}

// waits reports whether the call is expected to fail until something else is ready.
func (c *call) waits() bool {
	polls := func(command shell.Command) bool { return command.Name == "sleep" || command.AsksCI() }
	return c.action == contracts.ActionPoll || !c.checks && slices.ContainsFunc(c.commands, polls)
}

// changed ends every streak but that of the call which made the change: a call
// that writes the same thing each time, such as its own log, has changed nothing.
func (l *loops) changed(by string) {
	key := attempted{l.latest.agent, l.latest.signature}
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
