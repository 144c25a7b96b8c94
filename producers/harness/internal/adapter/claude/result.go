package claude

import (
	"slices"
	"strconv"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
)

const interruptedCallPrefix = "Interrupted by user"

// Until late in 2.1, only the wording of a result says why the call did not run.
var abortPrefixes = []string{interruptionPrefix, interruptedCallPrefix, "Sibling tool call errored", "Cancelled: parallel tool call"}

func (r *recordReader) readToolResults() {
	last := r.latestResponse()
	last.Open = last.Open && last.AwaitingCounts
	blocks := r.Message.Content
	d := &r.Details
	if r.isStream {
		d = &r.StreamDetails
	}
	for i := range blocks {
		if blocks[i].Type == "tool_result" {
			r.emitResult(&blocks[i], d)
			// The record's details belong to its first result only.
			d = &resultDetails{}
		}
	}
}

func (r *recordReader) emitResult(b *block, d *resultDetails) {
	e := contracts.Event{Kind: contracts.KindResult, Call: b.Call, Key: r.callKey(b.Call), Status: contracts.StatusOK, Text: resultText(b, d)}
	switch {
	case b.IsError:
		e.Exit, e.Text = cutExit(e.Text)
		e.Status = r.failureStatus(&e, d)
		if e.Status == contracts.StatusDenied {
			e.DeniedBy, e.Reason = denierOf(e.Text), statedReason(e.Text)
		}
	case d.Background != "":
		// The command runs in the background, and a later record says how it ended.
		t := task{Call: b.Call, Key: e.Key, ID: d.Background}
		e.Status, e.Child = "", t.pairingID()
		r.trackTask(t)
	default:
		e.Changes = d.changes()
		// A web search or a fetch makes a model request of its own.
		isSearch := len(d.Query) > 0 && len(d.Seconds) > 0
		isFetch := len(d.URL) > 0 && len(d.Code) > 0
		e.SideRequest = isSearch || isFetch
		// An exit code with a special meaning, such as grep's 1, is not an error, and the record does not give it.
		if len(d.Stdout) > 0 && d.ShellID == "" && d.ExitMeaning == "" && !d.Interrupted {
			e.Exit = contracts.Known(0)
		}
	}
	r.emit(e)
	r.updateTasks(&e, d)
}

// resultText returns a result's text without the wrappers that the harness added.
func resultText(b *block, d *resultDetails) string {
	if d.AgentID != "" && d.Content.IsArray() {
		return d.Content.Text()
	}
	text := b.Content.text()
	if inner, ok := strings.CutPrefix(text, "<tool_use_error>"); ok {
		return strings.TrimSuffix(inner, "</tool_use_error>")
	}
	if strings.HasSuffix(strings.TrimRight(text, "\n"), "</system-reminder>") {
		if start := strings.LastIndex(text, "\n<system-reminder>"); start >= 0 {
			return strings.TrimRight(text[:start], "\n")
		}
	}
	if text == "(Bash completed with no output)" {
		return ""
	}
	return text
}

// cutExit splits the exit code off a failed command's output, which is the only place that records it.
func cutExit(text string) (contracts.Count, string) {
	line, rest, _ := strings.Cut(text, "\n")
	if digits, ok := strings.CutPrefix(line, "Exit code "); ok {
		if code, err := strconv.ParseInt(digits, 10, 64); err == nil {
			return contracts.Known(code), rest
		}
	}
	return contracts.Count{}, text
}

// failureStatus returns the status of a call whose result is marked as an error: aborted, denied or failed.
func (r *recordReader) failureStatus(e *contracts.Event, d *resultDetails) contracts.Status {
	denial, ended := r.DenialKind, r.CallEnded
	for _, meta := range r.ResultMeta {
		if meta.ID == e.Call {
			denial, ended = meta.DenialKind, meta.CallEnded
		}
	}
	line, _, _ := strings.Cut(e.Text, "\n")
	hasPrefix := func(prefix string) bool { return strings.HasPrefix(line, prefix) }
	markedAborted := ended == "stopped_during_run" || denial == "interrupted" || denial == "cancelled" || d.Interrupted
	switch {
	// This case comes first, because an interruption is also worded and marked as a rejection by the user.
	case markedAborted || slices.ContainsFunc(abortPrefixes, hasPrefix):
		return contracts.StatusAborted
	case e.Exit.Known:
		return contracts.StatusFailed
	case denial != "" || denierOf(e.Text) != "":
		return contracts.StatusDenied
	default:
		return contracts.StatusFailed
	}
}

// changes returns the file changes that only a result shows: whether a written file was new, what it held before, and
// the files that a shell command changed.
func (d *resultDetails) changes() (changes []contracts.Change) {
	switch {
	case d.FilePath != "" && d.Type == "create":
		return []contracts.Change{{Path: d.FilePath, Op: contracts.OpAdd, Added: d.Content.String()}}
	case d.FilePath != "" && d.Type == "update":
		if hunks := jsonl.As[[]hunk](d.Patch); len(hunks) > 0 {
			return []contracts.Change{changeFromHunks(d.FilePath, hunks)}
		}
	}
	for _, file := range jsonl.As[shellDiff](d.ShellDiff).Files {
		change := changeFromHunks(file.Path, file.Hunks)
		if file.Deleted {
			change.Op = contracts.OpDelete
		} else if file.Created {
			change.Op = contracts.OpAdd
		}
		changes = append(changes, change)
	}
	return changes
}

type hunk struct {
	Lines []string `json:"lines"`
}

type shellDiff struct {
	Files []struct {
		Path    string `json:"filePath"`
		Hunks   []hunk `json:"hunks"`
		Created bool   `json:"created"`
		Deleted bool   `json:"deleted"`
	} `json:"files"`
}

func changeFromHunks(path string, hunks []hunk) contracts.Change {
	diff := []string{"@@"}
	for _, h := range hunks {
		diff = append(diff, h.Lines...)
	}
	return contracts.Patched(path, strings.Join(diff, "\n"))
}
