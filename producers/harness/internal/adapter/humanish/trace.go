package humanish

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
)

type trace struct {
	Lane             jsonl.Raw      `json:"lane"`
	StartedAt        contracts.Time `json:"startedAt"`
	CompletedAt      contracts.Time `json:"completedAt"`
	CompletionReason jsonl.Raw      `json:"completionReason"`
	Reason           string         `json:"reason"`
	IDs              struct {
		Session string `json:"sessionId"`
		Thread  string `json:"threadId"`
		Model   string `json:"model"`
	} `json:"ids"`
	Items         []jsonl.Raw  `json:"items"`
	Counts        jsonl.Fields `json:"counts"`
	TokenUsage    jsonl.Raw    `json:"tokenUsage"`
	AffordanceUse jsonl.Raw    `json:"affordanceUse"`
	EstimatedCost jsonl.Raw    `json:"estimatedCost"`
}

type item struct {
	ID        string         `json:"id"`
	Kind      string         `json:"kind"`
	Lifecycle string         `json:"lifecycle"`
	Status    string         `json:"status"`
	Title     string         `json:"title"`
	Text      string         `json:"text"`
	At        contracts.Time `json:"at"`
	Tool      struct {
		Server string `json:"server"`
		Name   string `json:"name"`
	} `json:"tool"`
	Screenshot struct {
		Path string `json:"path"`
	} `json:"screenshotRef"`
	Command struct {
		Text       string          `json:"text"`
		ExitCode   contracts.Count `json:"exitCode"`
		OutputTail string          `json:"outputTail"`
	} `json:"command"`
}

func (em emitter) readTrace(t *trace) {
	if em.startRecord("lane", t.Lane) {
		em.emitStart(t)
	}
	em.out.Session(contracts.Session{Model: t.IDs.Model})
	started := map[string]bool{}
	items := t.items()
	for i, raw := range t.Items {
		if len(raw) > 0 {
			em.out.Element(raw)
			em.readItem(items[i], started)
		}
	}
	em.readTokens(t)
	em.readAffordances(t)
	if em.startRecord("completion", t.CompletionReason) {
		em.emit(t.outcome(em.live))
	}
}

// items decodes the items. A screenshot that follows an action shows its result, so the action takes it over.
func (t *trace) items() []item {
	all := make([]item, len(t.Items))
	for i, raw := range t.Items {
		all[i] = jsonl.As[item](raw)
		if i > 0 && all[i].Kind == "screenshot" && all[i-1].Kind == "ui_action" && all[i-1].Screenshot.Path == "" {
			all[i-1].Screenshot.Path, all[i].Screenshot.Path = all[i].Screenshot.Path, ""
		}
	}
	return all
}

// passedIdle reports whether the actor is said to have reached its goal, although it neither acted nor spoke, and no screenshot
// shows a criterion to have held. Some actors count what they do not list.
func (t *trace) passedIdle() bool {
	if t.CompletionReason.String() != "goal_satisfied" {
		return false
	}
	counted := func(name string) bool { return jsonl.As[contracts.Count](t.Counts[name]).N > 0 }
	looked, matched := counted("screenshots"), false
	for _, raw := range t.Items {
		i := jsonl.As[item](raw)
		if slices.Contains([]string{"ui_action", "tool_call", "command", "file_change", "message"}, i.Kind) {
			return false
		}
		looked = looked || i.Screenshot.Path != ""
		matched = matched || i.Kind == "notice" && i.Status == "matched"
	}
	return !counted("actions") && !counted("messages") && (!looked || !matched)
}

func (em emitter) emitStart(t *trace) {
	kind := t.Lane.String()
	if em.agent == "" {
		em.emit(contracts.Event{Kind: contracts.KindStart, Time: t.StartedAt, Name: kind})
	} else {
		em.out.Emit(contracts.Event{Kind: contracts.KindSpawn, Time: t.StartedAt, Name: kind, Child: em.agent})
	}
	em.emitMeasure("lanes", new(1.0), "")
	em.emitMeasure("lanes_"+kind, new(1.0), "")
}

func (em emitter) readItem(i item, started map[string]bool) {
	em.out.Type("item/" + i.Kind)
	e := contracts.Event{Time: i.At, NativeID: i.ID}
	switch i.Kind {
	case "ui_action", "tool_call", "command", "file_change":
		em.readAction(&i, started)
		return
	case "message":
		e.Kind, e.Text = contracts.KindReply, i.Text
	case "reasoning":
		e.Kind = contracts.KindReasoning
	case "approval":
		e.Kind, e.Name, e.Text = contracts.KindPermissionRequest, i.Status, i.Title
	case "screenshot":
		if i.Screenshot.Path != "" {
			e.Kind, e.Name, e.Screenshot = contracts.KindNotice, i.Kind, i.Screenshot.Path
		}
	case "notice", "plan":
		e.Kind, e.Name, e.Text = contracts.KindNotice, i.Title, i.Text
	}
	isEmptyReply := e.Kind == contracts.KindReply && e.Text == ""
	if e.Kind != "" && i.Lifecycle != "started" && !isEmptyReply {
		em.emit(e)
	}
}

// readAction reads a call. Some actors record a call once, and others record its start and its end. The item for the end
// has the same id as the start, or that id with a suffix.
func (em emitter) readAction(i *item, started map[string]bool) {
	id := i.ID
	for _, suffix := range []string{"-result", "-end"} {
		if stem, ok := strings.CutSuffix(i.ID, suffix); ok && started[stem] {
			id = stem
		}
	}
	if !started[id] {
		call := i.call()
		call.Call = id
		em.emit(call)
	}
	started[id] = i.Lifecycle == "started"
	if !started[id] {
		em.emit(contracts.Event{
			Kind: contracts.KindResult, Time: i.At, NativeID: i.ID, Call: id,
			Status: i.status(), Exit: i.Command.ExitCode, Text: cmp.Or(i.Command.OutputTail, i.Text), Screenshot: i.Screenshot.Path,
		})
	}
}

func (i *item) call() contracts.Event {
	e := contracts.Event{
		Kind: contracts.KindCall, Time: i.At, NativeID: i.ID,
		Tool: cmp.Or(i.Tool.Name, i.Kind), Server: i.Tool.Server, Action: contracts.ActionOther, Input: []byte(i.Title),
	}
	switch {
	case i.Kind == "ui_action": // titled as in "click (10, 20)" or "goto: the home page"
		verb, _, _ := strings.Cut(i.Title, " ")
		e.Action, e.Tool = contracts.ActionScreen, cmp.Or(strings.TrimSuffix(verb, ":"), e.Tool)
	case i.Kind == "command":
		e.Action, e.Command = contracts.ActionShell, i.Command.Text
	case i.Kind == "file_change":
		e.Action = contracts.ActionEdit
	case e.Server != "":
		e.Action = contracts.ActionMCP
	}
	return e
}

func (i *item) status() contracts.Status {
	switch {
	case i.Status == "declined":
		return contracts.StatusDenied
	case i.Status == "error", i.Status == "failed", i.Status == "blocked", i.Command.ExitCode.N != 0:
		return contracts.StatusFailed
	case i.Kind == "command" && !i.Command.ExitCode.Known && i.Status == "":
		return ""
	default:
		return contracts.StatusOK
	}
}

func (t *trace) outcome(live bool) contracts.Event {
	reason := t.CompletionReason.String()
	e := contracts.Event{Kind: contracts.KindOutcome, Time: t.CompletedAt, State: contracts.StateUnknown, Name: reason, Text: t.Reason}
	if live && t.passedIdle() {
		e.State, e.Cause, e.Text = contracts.StateStopped, contracts.CauseTask, "it is said to have reached its goal, but it did nothing"
		return e
	}
	switch reason {
	case "goal_satisfied", "turn_completed":
		e.State = contracts.StateCompleted
	case "gave_up":
		e.State, e.Cause = contracts.StateStopped, contracts.CauseTask
	case "timed_out", "budget_reached":
		e.State, e.Cause = contracts.StateStopped, contracts.CauseBudget
	case "blocked_approval":
		e.State, e.Cause = contracts.StateStopped, contracts.CausePolicy
	case "step_failed":
		e.State, e.Cause = contracts.StateFailed, contracts.CauseTask
	case "actor_error", "harness_error":
		e.State, e.Cause = contracts.StateFailed, contracts.CauseInfrastructure
	}
	return e
}
