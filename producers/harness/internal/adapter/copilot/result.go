package copilot

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
	"github.com/ebo/ebo/producers/harness/internal/toolcall"
)

// backgroundCall is a call whose command went on after its result.
type backgroundCall struct {
	Call  string `json:",omitzero"`
	Agent string `json:",omitzero"`
}

func (r *recordReader) readResult() {
	d := &r.Data
	call, isKnown := r.Calls.Take(keyOf(d.Call))
	problem := jsonl.As[failure](d.Error)
	e := contracts.Event{
		Kind: contracts.KindResult, Call: d.Call, Text: cmp.Or(d.Result.Content, problem.Message, d.Error.String()), SideRequest: d.ToolUsage.IsObject(),
	}
	switch {
	case d.Success == nil:
	case !*d.Success:
		describeFailure(&e, problem.Code)
	case call.Action == contracts.ActionShell || !isKnown:
		r.describeCommand(&e, call)
	default:
		e.Status = contracts.StatusOK
	}
	if call.Shell != 0 && call.Action != contracts.ActionShell {
		r.readPolledOutput(call.Shell, e.Text)
	}
	if !call.NotByModel && !d.ByUser {
		r.emit(e)
	}
}

func describeFailure(e *contracts.Event, code string) {
	has := func(prefix string) bool { return strings.HasPrefix(e.Text, prefix) }
	switch {
	case has("The user rejected this tool call") || has("Denied by user") || has("The tool execution was denied by the user"):
		e.Status, e.DeniedBy = contracts.StatusDenied, contracts.DeniedByPerson
		_, e.Reason, _ = strings.Cut(e.Text, "User feedback: ")
	case has("Denied by preToolUse hook") || has("Denied by permission request hook") || has("Permission denied by hook"):
		e.Status, e.DeniedBy = contracts.StatusDenied, contracts.DeniedByHook
	case has("Tool call was cancelled") || has("The execution of this tool, or a previous tool was interrupted"):
		e.Status = contracts.StatusAborted
	case code == "denied":
		e.Status, e.DeniedBy = contracts.StatusDenied, contracts.DeniedByPolicy
	case code == "rejected":
		e.Status = contracts.StatusDenied
	default:
		e.Status = contracts.StatusFailed
	}
}

// describeCommand gives a command's result its status. A command that fails is a success to Copilot.
func (r *recordReader) describeCommand(e *contracts.Event, call openCall) {
	output := parseOutput(e.Text)
	e.Text, e.Exit = output.text, cmp.Or(r.Data.Shell.Code, output.exit)
	for _, content := range r.Data.Result.Contents {
		e.Exit = cmp.Or(e.Exit, content.Code)
	}
	e.Status = toolcall.StatusOf(e.Exit)
	switch {
	case output.runningIn != "" && !e.Exit.Known:
		r.Shells.Put(keyOf(output.runningIn), backgroundCall{Call: e.Call, Agent: r.agent()})
	case e.Exit.Known:
		r.Shells.Take(call.Shell) // the shell's name now stands for this command
	case call.Action != contracts.ActionShell:
		e.Status = contracts.StatusOK
	}
}

// readPolledOutput ends the call that started a command in the background, if a later call shows the command's exit code.
func (r *recordReader) readPolledOutput(shell uint64, text string) {
	if output := parseOutput(text); output.exit.Known {
		started, _ := r.Shells.Take(shell)
		r.emitBackgroundResult(started, output.exit, output.text)
	}
}

func (r *recordReader) emitBackgroundResult(started backgroundCall, exit contracts.Count, text string) {
	if started.Call != "" {
		r.emitFor(started.Agent, contracts.Event{Kind: contracts.KindResult, Call: started.Call, Status: toolcall.StatusOf(exit), Exit: exit, Text: text})
	}
}

// shellOutput is what the shell's tools say of a command.
type shellOutput struct {
	// text lacks the line with the exit code.
	text string
	exit contracts.Count
	// runningIn names the shell if the command has not ended.
	runningIn string
}

var (
	exitLine    = regexp.MustCompile(`^<(?:(?:shellId:|command with|detached command) .* )?(?:completed|exited) with exit code (-?\d{1,10})>$`)
	runningLine = regexp.MustCompile(`^<command (?:started in (?:detached )?background with \w+: (.+?)>|with \w+: (.+?) (?:is still running|is running|moved to background))`)
)

// maxMarkerLength bounds the part of a line in which the harness's words are looked for.
const maxMarkerLength = 400

// parseOutput goes by the last line that says how a command stands. Notes of the harness or a hook may follow that.
func parseOutput(text string) shellOutput {
	for rest := text; rest != ""; {
		start := strings.LastIndex(rest, "\n<") + 1
		line, _, _ := strings.Cut(rest[start:], "\n")
		end := start + len(line)
		line = strings.TrimSpace(line[:min(len(line), maxMarkerLength)])
		if found := exitLine.FindStringSubmatch(line); found != nil {
			code, _ := strconv.ParseInt(found[1], 10, 64)
			return shellOutput{text: text[:max(start-1, 0)] + text[end:], exit: contracts.Known(code)}
		}
		if found := runningLine.FindStringSubmatch(line); found != nil {
			return shellOutput{text: text, runningIn: found[1] + found[2]}
		}
		rest = rest[:max(start-1, 0)]
	}
	return shellOutput{text: text}
}
