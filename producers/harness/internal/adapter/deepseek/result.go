package deepseek

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
)

// readToolResult reads a tool's result. In format 4 and early in format 0, the result is the message itself. In the formats
// between, it is a block inside the message.
func (r eventReader) readToolResult() {
	m := r.Data.body()
	if id := cmp.Or(m.ToolCallID, r.Data.CallID); id != "" {
		r.emitResult(id, m.Content.Text(), m.IsError)
		return
	}
	for _, b := range jsonl.As[[]block](m.Content) {
		r.emitResult(b.ToolCallID, b.Content.Text(), b.IsError)
	}
}

func (r eventReader) emitResult(id, text string, isError bool) {
	code := jsonl.As[failure](r.Data.Error).Code
	if code == "TOOL_NOT_STARTED" {
		return // written after a crash or by a fork, for a call that has no event
	}
	call, _ := r.Calls.Take(keyOf(r.session, id))
	if call.Inherited && !r.inherited {
		return // a fork closes the calls that were still running in its parent
	}
	e := contracts.Event{Kind: contracts.KindResult, Call: id, Status: contracts.StatusOK, Text: text}
	switch {
	case isError:
		e.Status, e.DeniedBy = r.errorStatus(code, text)
	case call.Action == contracts.ActionShell:
		r.parseShellResult(&e)
	case call.Action == contracts.ActionPoll:
		r.emitJobResult(call.Job, text)
	case call.Action == contracts.ActionEdit && !call.Patch:
		e.Text, e.Changes = stripFileTags(text), appliedChanges(r.Data.Meta)
	case call.Action == contracts.ActionRead:
		e.Text = stripFileTags(text)
	}
	r.emit(e)
	// A subagent in the background answers its call at once, to say that it has started.
	background := strings.HasPrefix(text, "started subagent ") || strings.HasPrefix(text, "started background subagent ")
	if call.Action == contracts.ActionDelegate && !background {
		r.emit(contracts.Event{Kind: contracts.KindReturn, Call: id, Status: e.Status})
	}
}

// denialMessage matches the errors of calls that nobody was there to approve, which have no code.
var denialMessage = regexp.MustCompile(`^Error: (approval for|(tool|sandbox escalation to) "[^"]*" requires approval)`)

// errorStatus returns the status of a call that ended in an error, and who refused the call if anybody did.
func (r eventReader) errorStatus(code, text string) (contracts.Status, contracts.Denier) {
	switch code {
	case "ABORTED", "ABORTED_BEFORE_DISPATCH", "TOOL_OUTCOME_UNKNOWN":
		return contracts.StatusAborted, ""
	case "FS_SANDBOX_DENIED":
		return contracts.StatusDenied, contracts.DeniedByPolicy
	case "":
		// A hook's decision does not name its call, and the error's text is the hook's own.
		_, blocked := r.Blocked.Take(keyOf(r.session, ""))
		switch {
		case blocked:
			return contracts.StatusDenied, contracts.DeniedByHook
		case strings.HasPrefix(text, "Error: the user rejected"):
			return contracts.StatusDenied, contracts.DeniedByPerson
		case denialMessage.MatchString(text):
			return contracts.StatusDenied, contracts.DeniedByPolicy
		}
	}
	return contracts.StatusFailed, ""
}

// movedToBackground matches the line that says a command outlasted its call, and captures its job.
var movedToBackground = regexp.MustCompile(`^\[still running after \d+ms; moved to background job (.+)\]$`)

// parseShellResult sets the status and exit code of a command's result. Only markers at the end of its text give them.
func (r eventReader) parseShellResult(e *contracts.Event) {
	if job, ok := strings.CutPrefix(e.Text, "started background job "); ok && !strings.Contains(job, "\n") {
		e.Status = ""
		r.Jobs.Put(keyOf(r.session, job), e.Call)
		return
	}
	output, last := cutLastLine(e.Text)
	_, marker := cutLastLine(output)
	if moved := movedToBackground.FindStringSubmatch(marker); moved != nil {
		e.Status = ""
		r.Jobs.Put(keyOf(r.session, moved[1]), e.Call)
		return
	}
	if strings.HasPrefix(last, "[stopped: ") || strings.HasPrefix(marker, "[stopped: ") {
		e.Status = contracts.StatusAborted
		return
	}
	reset := strings.HasPrefix(last, "The persistent ") && strings.Contains(last, " shell was reset;")
	if reset {
		e.Text = output
		output, last = cutLastLine(output)
	}
	exit := parseExit(last, "[exit code: ").Plus(parseExit(last, "[shell exited: code "))
	killed := strings.HasPrefix(last, "[killed by signal: ") || strings.HasPrefix(last, "[timed out after ")
	switch {
	case exit.Known:
		setExit(e, exit, output)
	case killed || reset:
		e.Status = contracts.StatusFailed
	default:
		setExit(e, contracts.Known(0), e.Text)
	}
}

// emitJobResult emits the real result of a background command, if a poll's text shows that it has ended.
func (r eventReader) emitJobResult(job uint64, text string) {
	output, last := cutLastLine(text)
	e := contracts.Event{Kind: contracts.KindResult, Status: contracts.StatusAborted, Text: output}
	if exit := parseExit(last, "[status: completed, exit code: "); exit.Known {
		setExit(&e, exit, output)
	} else if !strings.HasPrefix(last, "[status: killed") {
		return
	}
	e.Call, _ = r.Jobs.Take(job)
	if e.Call != "" {
		r.emit(e)
	}
}

func setExit(e *contracts.Event, exit contracts.Count, output string) {
	e.Exit, e.Status = exit, contracts.StatusOK
	if exit.N != 0 {
		e.Status = contracts.StatusFailed
	}
	e.Text = strings.Replace(strings.TrimPrefix(output, "[stderr]\n"), "\n[stderr]\n", "\n", 1)
	if e.Text == "(no output)" {
		e.Text = ""
	}
}

func cutLastLine(text string) (rest, last string) {
	i := strings.LastIndexByte(text, '\n')
	return text[:max(i, 0)], text[i+1:]
}

func parseExit(line, marker string) contracts.Count {
	rest, marked := strings.CutPrefix(line, marker)
	digits, closed := strings.CutSuffix(rest, "]")
	if !marked || !closed {
		return contracts.Count{}
	}
	n, err := strconv.ParseInt(digits, 10, 64)
	return contracts.Count{N: n, Known: err == nil}
}

// stripFileTags removes the tags that the file tools put around their text.
func stripFileTags(text string) string {
	if _, content, ok := strings.Cut(text, "\n<content>\n"); ok && strings.HasPrefix(text, "<path>") {
		return strings.TrimSuffix(content, "\n</content>")
	}
	return text
}

// appliedChanges returns the hunks that an edit applied. Unlike the call's arguments, they have whole lines, and the text that
// a write replaced.
func appliedChanges(meta jsonl.Raw) (all []contracts.Change) {
	type hunk struct {
		Path    string `json:"path"`
		OldText string `json:"oldText"`
		NewText string `json:"newText"`
	}
	type metadata struct {
		Diffs []hunk `json:"diffs"`
	}
	for _, h := range jsonl.As[metadata](meta).Diffs {
		all = append(all, contracts.Replacement(h.Path, h.OldText, h.NewText))
	}
	return all
}
