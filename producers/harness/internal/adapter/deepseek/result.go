package deepseek

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
)

// toolResult reads a result, which is the message itself in format 4 and early in
// format 0, and a block inside the message in between.
func (r reading) toolResult() {
	m := r.Data.body()
	if id := cmp.Or(m.ToolCallID, r.Data.CallID); id != "" {
		r.result(id, m.Content.Text(), m.IsError)
		return
	}
	for _, b := range jsonl.As[[]block](m.Content) {
		r.result(b.ToolCallID, b.Content.Text(), b.IsError)
	}
}

func (r reading) result(id, text string, isError bool) {
	code := jsonl.As[failure](r.Data.Error).Code
	if code == "TOOL_NOT_STARTED" {
		return // written after a crash or by a fork, for a call that has no event
	}
	call, _ := r.Calls.take(keyOf(r.session, id))
	if call.Inherited && !r.inherited {
		return // a fork closes the calls that its parent had under way
	}
	e := contracts.Event{Kind: contracts.KindResult, Call: id, Status: contracts.StatusOK, Text: text}
	switch {
	case isError:
		e.Status = r.errorStatus(code, text)
	case call.Action == contracts.ActionShell:
		r.shell(&e)
	case call.Action == contracts.ActionPoll:
		r.jobEnd(call.Job, text)
	case call.Action == contracts.ActionEdit && !call.Patch:
		e.Text, e.Changes = unwrap(text), changes(r.Data.Meta)
	case call.Action == contracts.ActionRead:
		e.Text = unwrap(text)
	}
	r.emit(e)
	// A subagent in the background answers its call at once, to say that it has started.
	background := strings.HasPrefix(text, "started subagent ") || strings.HasPrefix(text, "started background subagent ")
	if call.Action == contracts.ActionDelegate && !background {
		r.emit(contracts.Event{Kind: contracts.KindReturn, Call: id, Status: e.Status})
	}
}

// refusal matches the errors of calls that were not approved, which have no code.
var refusal = regexp.MustCompile(`^Error: (the user rejected|approval for|(tool|sandbox escalation to) "[^"]*" requires approval)`)

func (r reading) errorStatus(code, text string) contracts.Status {
	switch code {
	case "ABORTED", "ABORTED_BEFORE_DISPATCH", "TOOL_OUTCOME_UNKNOWN":
		return contracts.StatusAborted
	case "FS_SANDBOX_DENIED":
		return contracts.StatusDenied
	case "":
		// A hook's verdict names no call, and the error is in the hook's own words.
		if _, blocked := r.Blocked.take(keyOf(r.session, "")); blocked || refusal.MatchString(text) {
			return contracts.StatusDenied
		}
	}
	return contracts.StatusFailed
}

// movedToBackground matches the line that says a command outlasted its call, and captures its job.
var movedToBackground = regexp.MustCompile(`^\[still running after \d+ms; moved to background job (.+)\]$`)

// shell reads how a command ended, which only markers at the end of its text say.
func (r reading) shell(e *contracts.Event) {
	if job, ok := strings.CutPrefix(e.Text, "started background job "); ok && !strings.Contains(job, "\n") {
		e.Status = ""
		r.Jobs.put(keyOf(r.session, job), e.Call)
		return
	}
	output, last := cutLastLine(e.Text)
	_, marker := cutLastLine(output)
	if moved := movedToBackground.FindStringSubmatch(marker); moved != nil {
		e.Status = ""
		r.Jobs.put(keyOf(r.session, moved[1]), e.Call)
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
	exit := exitIn(last, "[exit code: ").Plus(exitIn(last, "[shell exited: code "))
	killed := strings.HasPrefix(last, "[killed by signal: ") || strings.HasPrefix(last, "[timed out after ")
	switch {
	case exit.Known:
		exited(e, exit, output)
	case killed || reset:
		e.Status = contracts.StatusFailed
	default:
		exited(e, contracts.Known(0), e.Text)
	}
}

// jobEnd gives a command in the background its real result, once a poll shows it.
func (r reading) jobEnd(job uint64, text string) {
	output, last := cutLastLine(text)
	e := contracts.Event{Kind: contracts.KindResult, Status: contracts.StatusAborted, Text: output}
	if exit := exitIn(last, "[status: completed, exit code: "); exit.Known {
		exited(&e, exit, output)
	} else if !strings.HasPrefix(last, "[status: killed") {
		return
	}
	if e.Call, _ = r.Jobs.take(job); e.Call != "" {
		r.emit(e)
	}
}

func exited(e *contracts.Event, exit contracts.Count, output string) {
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

func exitIn(line, marker string) contracts.Count {
	rest, marked := strings.CutPrefix(line, marker)
	digits, closed := strings.CutSuffix(rest, "]")
	if !marked || !closed {
		return contracts.Count{}
	}
	n, err := strconv.ParseInt(digits, 10, 64)
	return contracts.Count{N: n, Known: err == nil}
}

// unwrap takes off the tags that the file tools put around their text.
func unwrap(text string) string {
	if _, content, ok := strings.Cut(text, "\n<content>\n"); ok && strings.HasPrefix(text, "<path>") {
		return strings.TrimSuffix(content, "\n</content>")
	}
	return text
}

// changes returns the hunks that an edit applied. They have whole lines, and what a write replaced.
func changes(meta jsonl.Raw) (all []contracts.Change) {
	type hunk struct {
		Path    string `json:"path"`
		OldText string `json:"oldText"`
		NewText string `json:"newText"`
	}
	for _, h := range jsonl.As[struct {
		Diffs []hunk `json:"diffs"`
	}](meta).Diffs {
		all = append(all, contracts.Replacement(h.Path, h.OldText, h.NewText))
	}
	return all
}
