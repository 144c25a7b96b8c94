package claude

import (
	"slices"
	"strconv"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
)

const interruptedCall = "Interrupted by user"

// Until late in 2.1, only a result's wording tells why the call did not run.
var (
	abortOpenings  = []string{interruption, interruptedCall, "Sibling tool call errored", "Cancelled: parallel tool call"}
	denialOpenings = []string{
		"The user doesn't want to ", "Claude requested permissions to ", "Permission to use ", "Permission for this ",
		"This command requires approval", "This Bash command contains multiple operations", "PreToolUse:",
	}
)

func (r *reading) results() {
	last := r.latest()
	last.Open = last.Open && last.Uncounted
	blocks := r.Message.Content
	d := &r.Details
	if r.stream {
		d = &r.StreamDetails
	}
	for i := range blocks {
		if blocks[i].Type == "tool_result" {
			r.result(&blocks[i], d)
			// A record has the details of one result.
			d = &details{}
		}
	}
}

func (r *reading) result(b *block, d *details) {
	e := contracts.Event{Kind: contracts.KindResult, Call: b.Call, Key: r.callKey(b.Call), Status: contracts.StatusOK, Text: output(b, d)}
	switch {
	case b.IsError:
		e.Exit, e.Text = cutExit(e.Text)
		e.Status = r.failure(&e, d)
	case d.Background != "":
		// How the command ends is for a later record to say.
		e.Status = ""
		r.await(task{Call: b.Call, Key: e.Key, ID: d.Background})
	default:
		e.Changes = d.changes()
		// A model runs the search, or reads the page.
		e.SideRequest = len(d.Query) > 0 && len(d.Seconds) > 0 || len(d.URL) > 0 && len(d.Code) > 0
		// A code with a meaning of its own, such as grep's 1, is no error and is not given.
		if len(d.Stdout) > 0 && d.ShellID == "" && d.ExitMeaning == "" && !d.Interrupted {
			e.Exit = contracts.Known(0)
		}
	}
	r.emit(e)
	r.answered(&e, d)
}

// output returns a result's text without what the harness put around it.
func output(b *block, d *details) string {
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

// cutExit takes the exit code off a failed command's output, its only record.
func cutExit(text string) (contracts.Count, string) {
	line, rest, _ := strings.Cut(text, "\n")
	if digits, ok := strings.CutPrefix(line, "Exit code "); ok {
		if code, err := strconv.ParseInt(digits, 10, 64); err == nil {
			return contracts.Known(code), rest
		}
	}
	return contracts.Count{}, text
}

// failure says in which way a call that is marked as an error went wrong.
func (r *reading) failure(e *contracts.Event, d *details) contracts.Status {
	denial, ended := r.DenialKind, r.CallEnded
	for _, meta := range r.ResultMeta {
		if meta.ID == e.Call {
			denial, ended = meta.DenialKind, meta.CallEnded
		}
	}
	line, _, _ := strings.Cut(e.Text, "\n")
	opens := func(opening string) bool { return strings.HasPrefix(line, opening) }
	switch {
	// An interruption is worded, and marked, as the user's rejection too.
	case ended == "stopped_during_run" || denial == "interrupted" || denial == "cancelled" || d.Interrupted ||
		slices.ContainsFunc(abortOpenings, opens):
		return contracts.StatusAborted
	case e.Exit.Known:
		return contracts.StatusFailed
	case denial != "" || slices.ContainsFunc(denialOpenings, opens) || strings.Contains(line, " was blocked. For security, "):
		return contracts.StatusDenied
	default:
		return contracts.StatusFailed
	}
}

// changes returns what only a result shows: whether a written file was new and
// what it held before, and the files that a shell command changed.
func (d *details) changes() (changes []contracts.Change) {
	switch {
	case d.FilePath != "" && d.Type == "create":
		return []contracts.Change{{Path: d.FilePath, Op: contracts.OpAdd, Added: d.Content.String()}}
	case d.FilePath != "" && d.Type == "update":
		if hunks := jsonl.As[[]hunk](d.Patch); len(hunks) > 0 {
			return []contracts.Change{patched(d.FilePath, hunks)}
		}
	}
	for _, file := range jsonl.As[shellDiff](d.ShellDiff).Files {
		change := patched(file.Path, file.Hunks)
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

func patched(path string, hunks []hunk) contracts.Change {
	diff := []string{"@@"}
	for _, h := range hunks {
		diff = append(diff, h.Lines...)
	}
	return contracts.Patched(path, strings.Join(diff, "\n"))
}
