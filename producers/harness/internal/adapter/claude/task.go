package claude

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/ebo/ebo/contracts"
)

// maxTasks bounds the number of tracked tasks, because a task that is left running never ends.
const maxTasks = 100

// task is a subagent or a background command that has yet to end.
type task struct {
	Call, Key string
	// ID is the harness's id for the task. For a subagent it is empty at first, because the call does not contain it.
	ID         string
	Subagent   bool           `json:",omitzero"`
	Background bool           `json:",omitzero"`
	Name       string         `json:",omitzero"`
	Time       contracts.Time `json:",omitzero"`
	// Answered is set once the call has its result, and the subagent goes on in the background.
	Answered bool `json:",omitzero"`
}

// pairingID returns what joins a background command's results where the call's id cannot.
func (t task) pairingID() string {
	if contracts.IsPlaceholder(t.Call) {
		return t.ID
	}
	return ""
}

func (n *normalizer) trackTask(t task) {
	if !contracts.IsPlaceholder(t.Call) {
		n.Tasks = slices.DeleteFunc(n.Tasks, func(other task) bool { return other.Call == t.Call })
	}
	n.Tasks = append(n.Tasks[max(len(n.Tasks)+1-maxTasks, 0):], t)
}

// subagentIndex finds the subagent that a call has started. Among calls that share a placeholder it goes by the subagent's id, if
// that is known, and otherwise by their order.
func (n *normalizer) subagentIndex(call, id string) int {
	find := func(matches func(task) bool) int {
		return slices.IndexFunc(n.Tasks, func(t task) bool { return t.Subagent && t.Call == call && matches(t) })
	}
	if !contracts.IsPlaceholder(call) {
		return find(func(task) bool { return true })
	}
	if contracts.KnownID(id) == "" {
		return find(func(t task) bool { return !t.Answered })
	}
	if i := find(func(t task) bool { return t.ID == id }); i >= 0 {
		return i
	}
	return find(func(t task) bool { return t.ID == "" })
}

// answeredSubagent finds the subagent whose call a result answers. A placeholder does not say which call that is, so the result must
// describe a subagent, or no other call may be waiting.
func (r *recordReader) answeredSubagent(call string, d *resultDetails) int {
	describesOne := d.AgentID != "" && d.Status.String() != "forked" || d.Calls.Known
	if contracts.IsPlaceholder(call) && !describesOne {
		if r.agent != "" {
			return -1
		}
		if r.OtherCalls > 0 {
			r.OtherCalls--
			return -1
		}
	}
	return r.subagentIndex(call, d.AgentID)
}

// markSpawned notes that a call's subagent has started, and returns the subagent's id. The call alone does not show the
// start, because it may be denied.
func (r *recordReader) markSpawned(call, id string) string {
	i := r.subagentIndex(call, id)
	if i < 0 {
		return cmp.Or(contracts.KnownID(id), call)
	}
	return r.spawn(&r.Tasks[i], id)
}

func (r *recordReader) spawn(t *task, id string) string {
	if t.ID == "" {
		t.ID = cmp.Or(contracts.KnownID(id), t.Call)
		r.emit(contracts.Event{Kind: contracts.KindSpawn, Child: t.ID, Name: t.Name, Call: t.Call, Key: t.Key, Time: t.Time})
	}
	return t.ID
}

// taskEnd describes how a task ended.
type taskEnd struct {
	status contracts.Status
	exit   contracts.Count
	text   string
	// The other fields are for a subagent: the number of its calls, and the model and usage of its last request.
	calls     contracts.Count
	model     string
	lastUsage contracts.Usage
}

// updateTasks updates the task that a result reports on, which is the subagent that the call started or the task that the
// call polled.
func (r *recordReader) updateTasks(result *contracts.Event, d *resultDetails) {
	switch i := r.answeredSubagent(result.Call, d); {
	case i < 0 && d.AgentID != "" && d.Status.String() == "forked":
		// A skill may run as a subagent, which only its result shows.
		r.emit(contracts.Event{Kind: contracts.KindSpawn, Child: d.AgentID, Name: d.Skill, Call: result.Call, Key: result.Key})
	case i < 0 && d.ShellID != "":
		r.endTaskByID(d.ShellID, d.Status.String(), taskEnd{exit: d.Exit, text: result.Text})
	case i < 0:
		r.endTaskByID(d.Task.ID, d.Task.Status, taskEnd{exit: d.Task.Exit, text: result.Text})
	case result.Status.Failure():
		if strings.HasPrefix(result.Text, interruptionPrefix) || strings.HasPrefix(result.Text, interruptedCallPrefix) {
			r.spawn(&r.Tasks[i], "") // the subagent was running until the interruption
		}
		r.endTask(i, taskEnd{status: result.Status})
	default:
		r.spawn(&r.Tasks[i], d.AgentID)
		r.Tasks[i].Answered = true
		end := taskEnd{status: contracts.StatusOK, calls: d.Calls, model: modelName(d.Model)}
		// A stream never has a subagent's last response, and the stream's result record already includes those tokens.
		if !r.isStream {
			end.lastUsage = d.Usage.lastPass()
		}
		status := d.Status.String()
		if status == "completed" || status == "" && !r.Tasks[i].Background {
			r.endTask(i, end)
		}
	}
}

// maxWorkflowAgents bounds the number of events that one notification can emit.
const maxWorkflowAgents = 1000

// readTaskNotification reads a transcript's notification that a task has ended.
func (r *recordReader) readTaskNotification(text string) {
	id := elementText(text, "task-id")
	usageText := ""
	// The task's own result comes before the usage and may quote anything, so the last usage element is the real one.
	if i := strings.LastIndex(text, "<usage>"); i >= 0 {
		usageText = text[i:]
	}
	// A workflow starts its subagents without calls, and only this count says how many there were.
	agents := min(parseCount(elementText(usageText, "agent_count")).N, maxWorkflowAgents)
	for n := range agents {
		r.emit(contracts.Event{Kind: contracts.KindSpawn, Name: "workflow", Key: fmt.Sprintf("%s/%s/%d", id, elementText(text, "tool-use-id"), n)})
	}
	r.endNotifiedTask(id, elementText(text, "status"), elementText(text, "summary"), parseCount(elementText(usageText, "tool_uses")))
}

// endNotifiedTask ends a task that the harness has reported as ended. The exit code is in the summary.
func (r *recordReader) endNotifiedTask(id, status, summary string, calls contracts.Count) {
	_, code, _ := strings.Cut(summary, "exit code ")
	r.endTaskByID(id, status, taskEnd{exit: parseCount(strings.TrimRight(code, ").")), text: summary, calls: calls})
}

func parseCount(digits string) contracts.Count {
	n, err := strconv.ParseInt(digits, 10, 64)
	if err != nil {
		return contracts.Count{}
	}
	return contracts.Known(n)
}

func (r *recordReader) endTaskByID(id, status string, end taskEnd) {
	i := slices.IndexFunc(r.Tasks, func(t task) bool { return id != "" && t.ID == id })
	switch {
	case i < 0:
		return
	case status == "completed":
		end.status = contracts.StatusOK
	case status == "failed":
		end.status = contracts.StatusFailed
	case (status == "killed" || status == "stopped") && r.Tasks[i].Subagent:
		// Only a subagent counts as aborted. For a command such as a server, being stopped is the usual end and not a
		// failure.
		end.status = contracts.StatusAborted
	default:
		return
	}
	r.endTask(i, end)
}

func (r *recordReader) endTask(i int, end taskEnd) {
	switch t := r.Tasks[i]; {
	case !t.Subagent:
		r.emit(contracts.Event{
			Kind: contracts.KindResult, Call: t.Call, Child: t.pairingID(), Key: t.Call + "/" + t.ID, Status: end.status, Exit: end.exit, Text: end.text,
		})
	case t.ID != "":
		e := contracts.Event{Kind: contracts.KindReturn, Child: t.ID, Key: t.Key, Status: end.status, Model: end.model, Usage: end.lastUsage}
		if contracts.IsPlaceholder(t.ID) {
			e.Call = t.Call
		}
		if end.calls.Known {
			e.Value = new(float64(end.calls.N))
		}
		r.emit(e)
	}
	r.Tasks = slices.Delete(r.Tasks, i, i+1)
}
