package events

import (
	"slices"
	"strconv"

	"github.com/ebo/ebo/contracts"
)

// maxOpenCalls is how many calls with a placeholder can wait for their results in one turn of one agent.
const maxOpenCalls = 256

// placeholderCalls gives an id of its own to each call whose id a publisher has replaced with a placeholder, and the same id to
// the call's other events. A result belongs to the first such call of its record that has none yet, or else of its agent's turn.
type placeholderCalls struct {
	count  int
	agents map[agentInSession]*agentCalls
	// background holds the calls that go on after their first result, by the Child that their results have.
	background map[string]string
}

type agentInSession struct {
	sessionHash uint64
	agent       string
}

type agentCalls struct {
	open []placedCall
	// last is the call that was most recently started or ended.
	last placedCall
}

type placedCall struct {
	id     string
	record contracts.Citation
}

func (c *placeholderCalls) rename(p *openPart, e *contracts.Event) {
	who := agentInSession{p.sessionHash, e.Agent}
	if e.Kind == contracts.KindPrompt {
		delete(c.agents, who)
	}
	if !contracts.IsPlaceholder(e.Call) {
		return
	}
	calls := c.agents[who]
	if calls == nil {
		calls = &agentCalls{}
		c.agents[who] = calls
	}
	switch {
	case e.Kind == contracts.KindResult && c.background[e.Child] != "":
		e.Call = c.background[e.Child]
		delete(c.background, e.Child)
	case e.Kind == contracts.KindCall:
		c.count++
		e.Call = "unknown-" + strconv.Itoa(c.count)
		calls.last = placedCall{e.Call, e.Cite}
		calls.open = append(calls.open[max(len(calls.open)+1-maxOpenCalls, 0):], calls.last)
	case e.Kind != contracts.KindResult && calls.last.record == e.Cite:
		e.Call = calls.last.id
	case len(calls.open) == 0:
		// No call has the placeholder as its id any more, so the event belongs to none.
	case e.Kind == contracts.KindResult:
		i := max(slices.IndexFunc(calls.open, func(call placedCall) bool { return call.record == e.Cite }), 0)
		e.Call = calls.open[i].id
		calls.last = placedCall{e.Call, e.Cite}
		calls.open = slices.Delete(calls.open, i, i+1)
		if e.Child != "" {
			c.background[e.Child] = e.Call
		}
	default:
		e.Call = calls.open[0].id
	}
}
