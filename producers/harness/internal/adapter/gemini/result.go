package gemini

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
	"github.com/ebo/ebo/producers/harness/internal/toolcall"
)

// resultEvent returns the result of a call that has ended.
func (c *toolCall) resultEvent(call *contracts.Event) contracts.Event {
	output, problem := c.response()
	e := contracts.Event{Kind: contracts.KindResult, Call: c.ID, Status: contracts.StatusOK, Text: unwrap(output)}
	switch {
	case c.Status != "success":
		e.Text = strings.TrimSpace(e.Text + "\n" + cmp.Or(problem, c.Display.String()))
		e.Status, e.DeniedBy = failureOf(problem)
		if c.Status == "cancelled" && e.Status == contracts.StatusFailed {
			e.Status = contracts.StatusAborted
		}
	case call.Action == contracts.ActionShell:
		readCommandEnd(&e, lastDisplayedLine(c.Display))
		if argumentsOf(c.Args).Background && e.Status == contracts.StatusOK {
			e.Status, e.Exit = "", contracts.Count{} // older versions report how the shell ended that started it
		}
	case call.Action == contracts.ActionEdit:
		e.Changes = displayedChanges(call.Path, c.Display)
	case call.Action == contracts.ActionWeb:
		e.SideRequest = true
	}
	return e
}

// response returns what the model was told. Some versions store with each call the results of all that ran beside it.
func (c *toolCall) response() (output, problem string) {
	parts := partsOf(c.Result)
	var own *functionResponse
	for _, p := range parts {
		if p.Response != nil && (own == nil || own.ID != c.ID && p.Response.ID == c.ID) {
			own = p.Response
		}
	}
	if own == nil {
		return textOf(parts), ""
	}
	return own.Body.Output.String(), own.Body.Error.String()
}

// unwrap removes what the harness has put around an output.
func unwrap(text string) string {
	if masked, ok := strings.CutPrefix(text, "<tool_output_masked>\n"); ok {
		text, _, _ = strings.Cut(masked, "\n\nOutput too large. Full output available at:")
	}
	if strings.HasPrefix(text, "<untrusted_context") {
		_, text, _ = strings.Cut(text, "\n")
	}
	text, _, _ = strings.Cut(text, "\n</untrusted_context>")
	text, _, _ = strings.Cut(text, "\n\n<hook_context>")
	return text
}

// failureOf says from a call's error why the call did not succeed.
func failureOf(problem string) (contracts.Status, contracts.Denier) {
	reason, cancelled := strings.CutPrefix(problem, "[Operation Cancelled]")
	isOwn := strings.HasPrefix(problem, "Tool execution ")
	switch {
	case cancelled && (strings.Contains(reason, "User denied") || strings.Contains(reason, "User did not allow")):
		return contracts.StatusDenied, contracts.DeniedByPerson
	case cancelled || problem == "Response was lost or interrupted.":
		return contracts.StatusAborted, ""
	case strings.HasPrefix(problem, "Tool execution blocked:"):
		return contracts.StatusDenied, contracts.DeniedByHook
	case isOwn && (strings.Contains(problem, "denied by policy") || strings.Contains(problem, "requires user confirmation")):
		return contracts.StatusDenied, contracts.DeniedByPolicy
	default:
		return contracts.StatusFailed, ""
	}
}

// readCommandEnd sets a command's status and exit code from the lines that follow its output, and leaves the output as the
// text. The status is empty if they do not say, as for a command in the background.
func readCommandEnd(e *contracts.Event, lastOutputLine string) {
	switch {
	case strings.HasPrefix(e.Text, "Command was cancelled by user"):
		e.Status = contracts.StatusAborted
		return
	case strings.HasPrefix(e.Text, "Command was automatically cancelled"):
		e.Status = contracts.StatusFailed
		return
	}
	text, hasGroup := cutField(e.Text, "Process Group PGID: ")
	text, _ = cutField(text, "Background PIDs: ")
	text, signal := cutField(text, "Signal: ")
	rest, code := cutField(text, "Exit Code: ")
	if printed := "Exit Code: " + code; lastOutputLine == printed && !strings.HasSuffix(strings.TrimSuffix(strings.TrimSpace(rest), "\nError: (none)"), printed) {
		code = "" // the command itself printed that line
	} else {
		text = strings.TrimSuffix(rest, "\nError: (none)")
	}
	if strings.HasPrefix(text, "Command: ") {
		text = text[strings.Index(text, "\nOutput: ")+1:]
	}
	output, hasOutput := strings.CutPrefix(text, "Output: ")
	e.Text = strings.TrimPrefix(output, "(empty)")

	exit, err := strconv.ParseInt(code, 10, 64)
	switch {
	case signal != "" && signal != "0" && signal != "(none)" && exit == 0:
		e.Status = contracts.StatusFailed
		return
	case err == nil:
		e.Exit = contracts.Known(exit)
	case code == "" && (hasOutput || hasGroup != ""): // newer versions leave out a code of zero
		e.Exit = contracts.Known(0)
	}
	e.Status = toolcall.StatusOf(e.Exit)
}

// cutField removes the last line of a text if that has the label, and returns its value.
func cutField(text, label string) (rest, value string) {
	start := strings.LastIndexByte(text, '\n')
	value, found := strings.CutPrefix(text[start+1:], label)
	if start < 0 || !found {
		return text, ""
	}
	return text[:start], value
}

// lastDisplayedLine returns the last line of a command's own output, which is a text or the styled rows of a terminal.
func lastDisplayedLine(display jsonl.Raw) string {
	text := display.String()
	if display.IsArray() {
		for _, row := range jsonl.As[[][]part](display) {
			if line := textOf(row); strings.TrimSpace(line) != "" {
				text = line
			}
		}
	}
	text = strings.TrimSpace(text)
	return text[strings.LastIndexByte(text, '\n')+1:]
}

// displayedChanges returns the difference that an edit really made. The harness or the user may have altered the one in the call.
func displayedChanges(path string, display jsonl.Raw) []contracts.Change {
	shown := jsonl.As[struct {
		Diff  string `json:"fileDiff"`
		IsNew bool   `json:"isNewFile"`
	}](display)
	if shown.Diff == "" || path == "" {
		return nil
	}
	change := contracts.Patched(path, shown.Diff)
	if shown.IsNew {
		change.Op = contracts.OpAdd
	}
	return []contracts.Change{change}
}
