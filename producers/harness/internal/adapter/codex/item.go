package codex

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
)

// item is one step of a turn, as Codex shows it to a client. Rollouts, exec and the app server all have items, each
// with its own spelling of the names.
type item struct {
	Type    string    `json:"type"`
	ID      string    `json:"id"`
	Status  jsonl.Raw `json:"status"`
	Source  jsonl.Raw `json:"source"`
	Text    jsonl.Raw `json:"text"`
	Content jsonl.Raw `json:"content"`
	Message jsonl.Raw `json:"message"`

	Command    jsonl.Raw       `json:"command"`
	Aggregated jsonl.Raw       `json:"aggregated_output,case:ignore"`
	Stdout     jsonl.Raw       `json:"stdout"`
	Stderr     jsonl.Raw       `json:"stderr"`
	Exit       contracts.Count `json:"exit_code,case:ignore"`
	Changes    jsonl.Raw       `json:"changes"`
	Success    *bool           `json:"success"`

	Server       string    `json:"server"`
	Tool         string    `json:"tool"`
	Arguments    jsonl.Raw `json:"arguments"`
	Result       jsonl.Raw `json:"result"`
	ContentItems jsonl.Raw `json:"content_items,case:ignore"`
	Error        jsonl.Raw `json:"error"`
	Query        jsonl.Raw `json:"query"`
	Action       jsonl.Raw `json:"action"`
	Path         string    `json:"path"`

	Kind      string    `json:"kind"`
	Model     string    `json:"model"`
	Prompt    jsonl.Raw `json:"prompt"`
	Agent     string    `json:"agent_thread_id,case:ignore"`
	AgentPath string    `json:"agent_path,case:ignore"`
	Receivers []string  `json:"receiver_thread_ids,case:ignore"`
	States    jsonl.Raw `json:"agents_states,case:ignore"`
}

// foldName maps CommandExecution, commandExecution and command_execution to the same name.
func foldName(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '_' {
			return -1
		}
		return unicode.ToLower(r)
	}, name)
}

// call describes the item as a tool call, if it is one.
func (it *item) call() (e contracts.Event, ok bool) {
	switch foldName(it.Type) {
	case "commandexecution":
		if foldName(it.Source.String()) == "usershell" { // typed by the user, after a "!"
			return e, false
		}
		e = contracts.Event{Tool: toolShell, Action: contracts.ActionShell, Command: commandOf(it.Command)}
	case "filechange":
		e = editCall(itemChanges(it.Changes))
	case "mcptoolcall":
		e = contracts.Event{Tool: mcpPrefix + it.Server + "__" + it.Tool, Action: contracts.ActionMCP, Server: it.Server, Input: it.Arguments}
	case "dynamictoolcall":
		e = contracts.Event{Tool: it.Tool, Action: contracts.ActionOther, Input: it.Arguments}
	case "websearch":
		e = contracts.Event{Tool: toolWeb, Action: contracts.ActionWeb, Input: it.Query, Text: it.Query.String()}
	case "imageview":
		e = contracts.Event{Tool: "view_image", Action: contracts.ActionRead, Path: strings.TrimPrefix(it.Path, "file://")}
	case "imagegeneration":
		e = contracts.Event{Tool: toolImage, Action: contracts.ActionOther}
	case "collabtoolcall", "collabagenttoolcall":
		tool := cmp.Or(agentTools[foldName(it.Tool)], it.Tool)
		e = contracts.Event{Tool: tool, Action: actionOf(tool), Input: it.Prompt}
	default:
		return e, false
	}
	e.Kind, e.Call, e.NativeID = contracts.KindCall, it.ID, it.ID
	return e, true
}

// agentTools maps a tool's folded name in an item to the name by which the model calls it.
var agentTools = map[string]string{
	"spawnagent": toolSpawn, "wait": "wait_agent", "sendinput": "send_input",
	"resumeagent": "resume_agent", "closeagent": "close_agent",
}

// result describes how a completed item's call ended.
func (it *item) result(call contracts.Event) contracts.Event {
	reply := jsonl.As[struct {
		Content jsonl.Raw `json:"content"`
		IsError bool      `json:"isError,case:ignore"`
	}](it.Result)
	e := contracts.Event{
		Kind: contracts.KindResult, Call: call.Call, NativeID: it.ID, Status: contracts.StatusOK, Exit: it.Exit, Changes: call.Changes,
		Text: cmp.Or(it.Aggregated.String(), it.Stdout.String()+it.Stderr.String(),
			parseError(it.Error).Message, reply.Content.Text(), it.ContentItems.Text()),
	}
	status := foldName(it.Status.String())
	hasError := it.Exit.N != 0 || len(it.Error) > 0 || reply.IsError || it.Success != nil && !*it.Success
	switch {
	case status == "declined":
		e.Status, e.Exit, e.DeniedBy = contracts.StatusDenied, contracts.Count{}, denierOf(e.Text)
	case status == "interrupted":
		e.Status = contracts.StatusAborted
	case status == "failed" || hasError:
		e.Status = contracts.StatusFailed
	case status == "inprogress": // a command that outlives its turn
		e.Status = ""
	}
	return e
}

// delegations returns the starts and ends of subagents that a completed item shows.
func (it *item) delegations() (events []contracts.Event) {
	switch foldName(it.Type) {
	case "subagentactivity":
		if it.Kind == "started" {
			return append(events, spawnEvent(it.Agent, it.AgentPath, it.ID))
		}
		return returnEvents(it.Agent, it.Kind)
	case "collabtoolcall", "collabagenttoolcall":
		if agentTools[foldName(it.Tool)] == toolSpawn {
			for _, child := range it.Receivers {
				events = append(events, spawnEvent(child, "", it.ID))
			}
		}
		states := jsonl.As[map[string]jsonl.Raw](it.States)
		for _, child := range slices.Sorted(maps.Keys(states)) {
			events = append(events, returnEvents(child, agentState(states[child]))...)
		}
	}
	return events
}

// spawnEvent returns the event for a subagent's start. Several records report the same start or end, so the subagent's
// id is the key of both events.
func spawnEvent(child, name, call string) contracts.Event {
	return contracts.Event{Kind: contracts.KindSpawn, Child: child, Name: name, Call: call, Key: child}
}

func returnEvents(child, state string) []contracts.Event {
	e := contracts.Event{Kind: contracts.KindReturn, Child: child, Key: child}
	switch state {
	case "completed":
		e.Status = contracts.StatusOK
	case "errored":
		e.Status = contracts.StatusFailed
	case "interrupted":
		e.Status = contracts.StatusAborted
	default:
		return nil
	}
	return []contracts.Event{e}
}

// agentState reads "running", {"completed": "…"} or {"status": "completed"}.
func agentState(raw jsonl.Raw) string {
	if raw.IsString() {
		return raw.String()
	}
	fields := jsonl.As[jsonl.Fields](raw)
	for _, state := range []string{"completed", "errored"} {
		if fields.Has(state) {
			return state
		}
	}
	return fields["status"].String()
}
