package claude

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/ebo/ebo/contracts"
)

// maxTasks bounds the memory of tasks, as one that is left running never ends.
const maxTasks = 100

// task is a subagent or a background command that has yet to end.
type task struct {
	Call, Key string
	// ID is the harness's, which a subagent's call does not know.
	ID         string
	Subagent   bool           `json:",omitzero"`
	Background bool           `json:",omitzero"`
	Name       string         `json:",omitzero"`
	Time       contracts.Time `json:",omitzero"`
}

func (n *normalizer) await(t task) {
	n.Tasks = slices.DeleteFunc(n.Tasks, func(other task) bool { return other.Call == t.Call })
	n.Tasks = append(n.Tasks[max(len(n.Tasks)+1-maxTasks, 0):], t)
}

func (n *normalizer) subagentOf(call string) int {
	return slices.IndexFunc(n.Tasks, func(t task) bool { return t.Subagent && t.Call == call })
}

// spawned notes that a call's subagent has started, and returns its name. The
// call alone does not show that, as it may be refused.
func (r *reading) spawned(call, id string) string {
	i := r.subagentOf(call)
	if i < 0 {
		return cmp.Or(id, call)
	}
	t := &r.Tasks[i]
	if t.ID == "" {
		t.ID = cmp.Or(id, call)
		r.emit(contracts.Event{Kind: contracts.KindSpawn, Child: t.ID, Name: t.Name, Call: call, Key: t.Key, Time: t.Time})
	}
	return t.ID
}

// ending is what a record says of how a task ended.
type ending struct {
	status contracts.Status
	exit   contracts.Count
	text   string
	// The rest is a subagent's: how many calls it made, and its last request.
	calls contracts.Count
	model string
	last  contracts.Usage
}

// answered follows the tasks that a result speaks of: its own call's subagent, or
// the task that the call polled.
func (r *reading) answered(result *contracts.Event, d *details) {
	switch i := r.subagentOf(result.Call); {
	case i < 0 && d.AgentID != "" && d.Status.String() == "forked":
		// A skill may run as a subagent, which only its result shows.
		r.emit(contracts.Event{Kind: contracts.KindSpawn, Child: d.AgentID, Name: d.Skill, Call: result.Call, Key: result.Key})
	case i < 0 && d.ShellID != "":
		r.taskEnded(d.ShellID, d.Status.String(), ending{exit: d.Exit, text: result.Text})
	case i < 0:
		r.taskEnded(d.Task.ID, d.Task.Status, ending{exit: d.Task.Exit, text: result.Text})
	case result.Status.Failure():
		if strings.HasPrefix(result.Text, interruption) || strings.HasPrefix(result.Text, interruptedCall) {
			r.spawned(result.Call, "") // it was at work until then
		}
		r.finish(i, ending{status: result.Status})
	default:
		r.spawned(result.Call, d.AgentID)
		end := ending{status: contracts.StatusOK, calls: d.Calls, model: modelName(d.Model)}
		// A stream never has a subagent's last response, and its result has the tokens.
		if !r.stream {
			end.last = d.Usage.lastPass()
		}
		if status := d.Status.String(); status == "completed" || status == "" && !r.Tasks[i].Background {
			r.finish(i, end)
		}
	}
}

// maxWorkflowAgents bounds the events that one notice can give.
const maxWorkflowAgents = 1000

// notification reads a transcript's notice that a task has ended.
func (r *reading) notification(text string) {
	id, figures := element(text, "task-id"), ""
	// The task's own result comes before the figures, and may quote anything.
	if i := strings.LastIndex(text, "<usage>"); i >= 0 {
		figures = text[i:]
	}
	// A workflow starts its subagents without calls, and only this says how many.
	for n := range min(count(element(figures, "agent_count")).N, maxWorkflowAgents) {
		r.emit(contracts.Event{Kind: contracts.KindSpawn, Name: "workflow", Key: fmt.Sprintf("%s/%s/%d", id, element(text, "tool-use-id"), n)})
	}
	r.notified(id, element(text, "status"), element(text, "summary"), count(element(figures, "tool_uses")))
}

// notified reads the harness's own notice that a task has ended.
func (r *reading) notified(id, status, summary string, calls contracts.Count) {
	_, code, _ := strings.Cut(summary, "exit code ")
	r.taskEnded(id, status, ending{exit: count(strings.TrimRight(code, ").")), text: summary, calls: calls})
}

func count(digits string) contracts.Count {
	n, err := strconv.ParseInt(digits, 10, 64)
	if err != nil {
		return contracts.Count{}
	}
	return contracts.Known(n)
}

func (r *reading) taskEnded(id, status string, end ending) {
	i := slices.IndexFunc(r.Tasks, func(t task) bool { return id != "" && t.ID == id })
	switch {
	case i < 0:
		return
	case status == "completed":
		end.status = contracts.StatusOK
	case status == "failed":
		end.status = contracts.StatusFailed
	case (status == "killed" || status == "stopped") && r.Tasks[i].Subagent:
		// For a command, such as a server, being stopped is the usual end and no failure.
		end.status = contracts.StatusAborted
	default:
		return
	}
	r.finish(i, end)
}

func (r *reading) finish(i int, end ending) {
	switch t := r.Tasks[i]; {
	case !t.Subagent:
		r.emit(contracts.Event{Kind: contracts.KindResult, Call: t.Call, Key: t.Call + "/" + t.ID, Status: end.status, Exit: end.exit, Text: end.text})
	case t.ID != "":
		e := contracts.Event{Kind: contracts.KindReturn, Child: t.ID, Key: t.Key, Status: end.status, Model: end.model, Usage: end.last}
		if end.calls.Known {
			e.Value = new(float64(end.calls.N))
		}
		r.emit(e)
	}
	r.Tasks = slices.Delete(r.Tasks, i, i+1)
}
