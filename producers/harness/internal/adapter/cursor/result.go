package cursor

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
)

// resultDetails is the content of the result's member that says how the call ended, such as "success".
type resultDetails struct {
	Exit         contracts.Count `json:"exitCode"`
	IsError      bool            `json:"isError"`
	IsBackground bool            `json:"isBackground"`
	Aborted      bool            `json:"aborted"`
	AgentID      string          `json:"agentId"`
	Diff         string          `json:"diffString"`

	Interleaved  string    `json:"interleavedOutput"`
	Stdout       string    `json:"stdout"`
	Stderr       string    `json:"stderr"`
	Content      jsonl.Raw `json:"content"`
	Error        string    `json:"error"`
	ErrorMessage string    `json:"errorMessage"`
	Reason       string    `json:"reason"`
	Message      string    `json:"message"`
	ForModel     string    `json:"resultForModel"`
	Steps        []struct {
		Reply struct {
			Text string `json:"text"`
		} `json:"assistantMessage"`
	} `json:"conversationSteps"`
}

func resultOf(call *contracts.Event, members jsonl.Fields) (contracts.Event, resultDetails) {
	outcome := outcomeMember(members)
	d := jsonl.As[resultDetails](members[outcome])
	e := contracts.Event{Kind: contracts.KindResult, Call: call.Call, Exit: d.Exit, Text: d.text()}
	if e.Text == "" && call.Action != contracts.ActionShell && call.Action != contracts.ActionEdit {
		e.Text = string(members[outcome])
	}
	switch {
	case outcome == "":
	case outcome == "rejected": // by a person, or because there is none to ask
		e.Status = contracts.StatusDenied
	case strings.HasSuffix(strings.ToLower(outcome), "permissiondenied"):
		e.Status, e.DeniedBy = contracts.StatusDenied, contracts.DeniedByPolicy
	case d.Aborted:
		e.Status = contracts.StatusAborted
	case outcome != "success" || d.IsError || d.Exit.N != 0:
		e.Status = contracts.StatusFailed
	case d.IsBackground || jsonl.As[bool](members["isBackground"]):
		// The command is still running, so its exit code of zero is only a placeholder.
		e.Exit = contracts.Count{}
	default:
		e.Status = contracts.StatusOK
		if d.Diff != "" && call.Path != "" {
			e.Changes = []contracts.Change{changeFromDiff(call.Path, d.Diff)}
		}
	}
	return e, d
}

// outcomeMember returns the name of the member that says how a call ended. Each tool has its own names for failures.
func outcomeMember(members jsonl.Fields) string {
	if members.Has("success") {
		return "success"
	}
	for _, name := range slices.Sorted(maps.Keys(members)) {
		if name != "isBackground" && name != "sandboxPolicy" && name != "pid" {
			return name
		}
	}
	return ""
}

func (d *resultDetails) text() string {
	text := cmp.Or(d.Interleaved, d.Stdout+d.Stderr, d.Content.String(), d.Error, d.ErrorMessage, d.Reason, d.Message, d.ForModel)
	for _, step := range d.Steps {
		text = cmp.Or(step.Reply.Text, text)
	}
	if !d.Content.IsArray() {
		return text
	}
	// An MCP tool's blocks have their text one level down.
	var parts []string
	for _, block := range jsonl.As[[]jsonl.Fields](d.Content) {
		parts = append(parts, cmp.Or(block["text"].String(), jsonl.As[jsonl.Fields](block["text"])["text"].String()))
	}
	return strings.Join(parts, "\n")
}

// changeFromDiff reads a unified diff, or the older form without hunks, which has a space after each sign.
func changeFromDiff(path, diff string) contracts.Change {
	if !strings.Contains("\n"+diff, "\n@@") {
		diff = strings.NewReplacer("\n+ ", "\n+", "\n- ", "\n-").Replace("\n" + diff)
	}
	change := contracts.Patched(path, diff)
	if strings.HasPrefix(diff, "--- /dev/null\n") {
		change.Op = contracts.OpAdd
	}
	return change
}
