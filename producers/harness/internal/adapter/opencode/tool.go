package opencode

import (
	"cmp"
	"slices"
	"strings"

	"github.com/oklog/ulid/v2"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
	"github.com/ebo/ebo/producers/harness/internal/toolcall"
)

type toolState struct {
	Status   string    `json:"status"`
	Input    jsonl.Raw `json:"input"`
	Output   jsonl.Raw `json:"output"`
	Content  jsonl.Raw `json:"content"`
	Error    jsonl.Raw `json:"error"`
	Time     times     `json:"time"`
	Metadata struct {
		toolMetadata
		// A run of version 2 has it one level down.
		Inner toolMetadata `json:"metadata"`
	} `json:"metadata"`
}

type toolMetadata struct {
	Exit        contracts.Count `json:"exit"`
	Timeout     bool            `json:"timeout"`
	Interrupted bool            `json:"interrupted"`
	Background  bool            `json:"background"`
	Child       string          `json:"sessionId"`
	ChildV2     string          `json:"sessionID"`
}

func (s *toolState) metadata() toolMetadata { return cmp.Or(s.Metadata.Inner, s.Metadata.toolMetadata) }

// actions has the tools whose names are OpenCode's own.
var actions = map[string]contracts.Action{
	"list": contracts.ActionSearch, "lsp": contracts.ActionSearch, "codesearch": contracts.ActionWeb,
	"todoread": contracts.ActionPlan, "plan_enter": contracts.ActionPlan, "plan_exit": contracts.ActionPlan,
	"subagent": contracts.ActionDelegate,
}

// invalidTool is called in place of a tool that does not exist, or whose arguments are no JSON.
const invalidTool = "invalid"

type arguments struct {
	Tool         string `json:"tool"`
	ID           string `json:"id"`
	Agent        string `json:"agent"`
	SubagentType string `json:"subagent_type"`
}

// readTool emits all that a tool's part shows so far. A later version of its row repeats that under the same keys.
func (r *reader) readTool(p *part) {
	s := &p.State
	if p.MessageID == r.Assistant.ID {
		r.Assistant.HasCalls = true
	}
	if s.Status == "pending" || s.Status == "streaming" {
		return // its arguments are not complete
	}
	at := cmp.Or(s.Time, p.Time)
	call := callEvent(p)
	call.Time, call.Key = at.began(), r.callKey(p)
	if r.isUserCommand(p, &call) {
		r.emit(contracts.Event{Kind: contracts.KindInjection, Name: userCommand, Text: call.Command, Time: call.Time, Key: call.Key})
		return
	}
	r.emit(call)
	finished, metadata := s.Status == "completed" || s.Status == "error", s.metadata()
	child, delegates := cmp.Or(metadata.Child, metadata.ChildV2), call.Action == contracts.ActionDelegate
	if delegates && (child != "" || finished) {
		args := jsonl.As[arguments](s.Input)
		r.emit(contracts.Event{Kind: contracts.KindSpawn, Call: call.Call, Child: child, Name: cmp.Or(args.SubagentType, args.Agent), Time: call.Time, Key: call.Key})
	}
	if !finished {
		return
	}
	result := r.resultEvent(p, call.Action)
	result.Call, result.Time, result.Key = call.Call, at.ended(), call.Key
	if delegates && !metadata.Background {
		r.emit(contracts.Event{Kind: contracts.KindReturn, Call: call.Call, Child: child, Status: result.Status, Time: result.Time, Key: call.Key})
	}
	r.emit(result)
}

// callKey prefers the call's id, which a row of version 1 and its copy in version 2 share. Gateways give short ids such as "call_0", which recur.
func (r *reader) callKey(p *part) string {
	const minUniqueID = 20
	if r.channel == channelDatabase && len(contracts.KnownID(p.CallID)) >= minUniqueID {
		return p.MessageID + "/" + p.CallID
	}
	return p.MessageID + "/" + p.ID
}

func callEvent(p *part) contracts.Event {
	tool := cmp.Or(p.Tool, p.Name)
	e := toolcall.Event(cmp.Or(p.CallID, p.ID), tool, p.State.Input)
	e.Action = cmp.Or(actions[tool], e.Action)
	switch tool {
	case invalidTool:
		e.Tool = cmp.Or(jsonl.As[arguments](p.State.Input).Tool, tool)
	case "skill":
		e.Name = cmp.Or(e.Name, jsonl.As[arguments](p.State.Input).ID)
	case "question", "plan_enter", "plan_exit":
		e.Asks = true
	}
	return e
}

// isUserCommand reports whether the user typed the command after a "!". OpenCode makes up a ULID for such a call.
func (r *reader) isUserCommand(p *part, call *contracts.Event) bool {
	if call.Action != contracts.ActionShell {
		return false
	}
	_, err := ulid.ParseStrict(p.CallID)
	madeUp := err == nil && p.CallID == strings.ToUpper(p.CallID)
	return madeUp || r.User.Shell && p.MessageID == r.Assistant.ID
}

func (r *reader) resultEvent(p *part, action contracts.Action) contracts.Event {
	s := &p.State
	e := contracts.Event{Kind: contracts.KindResult, Status: contracts.StatusOK, Text: cmp.Or(s.Output.String(), s.Content.Text())}
	switch {
	case s.Status == "error":
		r.readToolError(p, &e)
	case p.Tool == invalidTool:
		e.Status = contracts.StatusFailed
	case action == contracts.ActionShell:
		readShellResult(s.metadata(), &e)
	}
	return e
}

// readShellResult says how a command ended. Its part is completed even if it failed or was killed.
func readShellResult(metadata toolMetadata, e *contracts.Event) {
	e.Exit, e.Status = metadata.Exit, toolcall.StatusOf(metadata.Exit)
	_, note, _ := strings.Cut(e.Text[max(len(e.Text)-512, 0):], "_metadata>\n")
	switch {
	case strings.Contains(note, "User aborted the command"):
		e.Status = contracts.StatusAborted
	case metadata.Timeout || strings.Contains(note, "terminated command after exceeding timeout"):
		e.Status = contracts.StatusFailed
	}
	e.Text = strings.TrimLeft(strings.TrimPrefix(e.Text, "(no output)"), "\n")
}

const (
	rejected             = "The user rejected permission to use this specific tool call"
	rejectedWithFeedback = rejected + " with the following feedback: "
)

// policyRefusals start the errors of calls that a rule has refused.
var policyRefusals = []string{"The user has specified a rule which prevents you", "Permission denied: ", "This non-interactive run cannot ask the user"}

func (r *reader) readToolError(p *part, e *contracts.Event) {
	f := failure{Message: p.State.Error.String()}
	if p.State.Error.IsObject() {
		f = jsonl.As[failure](p.State.Error)
	}
	e.Status, e.Text = contracts.StatusFailed, f.text()
	text := strings.TrimPrefix(e.Text, "Error: ")
	feedback, hasFeedback := strings.CutPrefix(text, rejectedWithFeedback)
	switch {
	case f.aborted() || p.State.metadata().Interrupted || text == "Tool execution aborted" || text == "Tool execution interrupted":
		e.Status = contracts.StatusAborted
	case hasFeedback:
		e.DeniedBy, e.Reason = contracts.DeniedByPerson, feedback
	case strings.HasPrefix(text, rejected) || text == "The user dismissed this question":
		e.DeniedBy = contracts.DeniedByPerson
		if r.Unattended {
			e.DeniedBy = contracts.DeniedByPolicy
		}
		if p.MessageID == r.Assistant.ID {
			r.Assistant.RefusedBy = e.DeniedBy
		}
	case isPolicyRefusal(text):
		e.DeniedBy = contracts.DeniedByPolicy
	case f.Type == "permission.rejected": // version 2 has only the person's words
		e.DeniedBy, e.Reason = contracts.DeniedByPerson, text
	}
	if e.DeniedBy != "" {
		e.Status = contracts.StatusDenied
	}
}

func isPolicyRefusal(text string) bool {
	return slices.ContainsFunc(policyRefusals, func(start string) bool { return strings.HasPrefix(text, start) })
}
