package summary

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/projectors/events"
	"github.com/ebo/ebo/projectors/observations"
)

// turn collects what happened in one turn.
type turn struct {
	query.Turn
	dir     string
	excerpt func(string) string

	prompted, answered bool
	// resumed counts the interruptions after which the agent worked on without a prompt.
	resumed int
	// calls holds each call by its event's id.
	calls            map[string]*call
	files, subagents map[string]bool
	// kinds counts the events of each kind.
	kinds map[contracts.Kind]int
	// tests is the status of the last test run, if testsRan.
	tests    contracts.Status
	testsRan bool
}

// call is a tool, the command or path that it was given, and the status of its last result.
type call struct {
	tool, target string
	status       contracts.Status
}

func newTurn(first *contracts.Event, dir string, excerpt func(string) string) *turn {
	return &turn{
		Turn: query.Turn{Number: first.Turn, Event: first.ID}, dir: dir, excerpt: excerpt,
		calls: map[string]*call{}, files: map[string]bool{}, subagents: map[string]bool{}, kinds: map[contracts.Kind]int{},
	}
}

func (t *turn) add(e *contracts.Event) {
	t.Started = cmp.Or(t.Started, e.Time)
	t.kinds[e.Kind]++
	if e.Agent == "" {
		t.addFromMainAgent(e)
	} else {
		t.subagents[e.Agent] = true
	}
	switch e.Kind {
	case contracts.KindCall:
		t.answered = true
		t.calls[e.ID] = &call{tool: e.Tool, target: t.targetOf(e)}
	case contracts.KindResult:
		if c := t.calls[e.Parent]; c != nil {
			c.status = cmp.Or(e.Status, c.status)
		}
	case contracts.KindDenial:
		t.addRefusal(e)
	case contracts.KindFileChange:
		t.files[observations.ChangedFile(e, t.dir)] = true
	case contracts.KindCheck:
		if e.Name == contracts.CheckTest {
			t.tests, t.testsRan = e.Status, true
		}
	}
}

func (t *turn) addFromMainAgent(e *contracts.Event) {
	switch e.Kind {
	case contracts.KindPrompt:
		if !t.prompted {
			t.Event, t.Prompt, t.Started = e.ID, t.excerpt(events.SubjectOf(e.Text)), cmp.Or(e.Time, t.Started)
		}
		t.prompted = true
	case contracts.KindReply:
		t.answered, t.Reply = true, e.Text
		t.resume()
	case contracts.KindCall:
		t.resume()
	case contracts.KindOutcome:
		t.Ending, t.Error = string(e.State), ""
		if e.State == contracts.StateFailed || e.State == contracts.StateStopped {
			t.Error = t.excerpt(cmp.Or(e.Text, string(e.Cause)))
		}
	}
}

// resume notes that the agent works on, as it does after an ending when a background task wakes it.
func (t *turn) resume() {
	if t.Ending == string(contracts.StateInterrupted) {
		t.resumed++
	}
	t.Ending, t.Error = "", ""
}

func (t *turn) targetOf(e *contracts.Event) string {
	path := e.Path
	if len(e.Changes) > 0 {
		path = e.Changes[0].Path
	}
	return cmp.Or(e.Command, strings.TrimPrefix(path, t.dir+"/"))
}

func (t *turn) addRefusal(e *contracts.Event) {
	if len(t.Refusals) == query.MaxRefusals {
		return
	}
	c := cmp.Or(t.calls[e.Parent], &call{tool: e.Tool})
	t.Refusals = append(t.Refusals, query.Refusal{
		Event: cmp.Or(e.Parent, e.ID), Call: strings.TrimSpace(c.tool + " " + t.excerpt(c.target)), By: e.DeniedBy, Reason: t.excerpt(e.Reason),
	})
}

func (t *turn) finish(shown contracts.Capabilities) query.Turn {
	t.Reply = t.excerpt(t.Reply)
	t.Work = strings.Join(t.work(), ", ")
	switch {
	case t.Work != "":
	case !shown.Shows(contracts.ShowsCalls):
		t.Work = "unknown"
	case t.answered:
		t.Work = "only a reply"
	default:
		t.Work = "nothing"
	}
	return t.Turn
}

// work lists what the turn did.
func (t *turn) work() (parts []string) {
	count := func(n int, one, several string) {
		if n == 1 {
			parts = append(parts, "1 "+one)
		} else if n > 1 {
			parts = append(parts, fmt.Sprint(n, " ", several))
		}
	}
	failed := 0
	for _, c := range t.calls {
		if c.status == contracts.StatusFailed {
			failed++
		}
	}
	count(t.resumed, "interruption", "interruptions")
	count(len(t.calls), "call", "calls")
	count(failed, "failed", "failed")
	count(t.kinds[contracts.KindDenial], "refused", "refused")
	count(len(t.files), "file", "files")
	if t.testsRan {
		verdicts := map[contracts.Status]string{contracts.StatusOK: "passed", contracts.StatusFailed: "failed"}
		parts = append(parts, "tests "+cmp.Or(verdicts[t.tests], "ran"))
	}
	count(t.kinds[contracts.KindCommit], "commit", "commits")
	count(len(t.subagents), "subagent", "subagents")
	count(t.kinds[contracts.KindCompaction], "compaction", "compactions")
	return parts
}
