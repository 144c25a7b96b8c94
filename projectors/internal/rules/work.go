package rules

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/cespare/xxhash/v2"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/projectors/internal/shell"
)

// work tracks a turn's edits and checks. Each point in time is an event's order, and 0 means never.
type work struct {
	edits     map[string]edit
	firstEdit int
	// last and lastPass hold, for each kind of check, the latest run and the latest that passed.
	last, lastPass map[string]run
	// lastCodeRun is when the project's code last ran outside a known check.
	lastCodeRun int
	// delegated is when a subagent was last given work, and sawSubagent says that the source shows a subagent's calls.
	delegated   int
	sawSubagent bool
	// stashed says that the agent has stashed its changes, and has not edited since.
	stashed bool
}

// edit is the last change to a file.
type edit struct {
	citation
	file
	// created says that the turn made the file.
	created bool
	// inverse is the digest of the change that would undo this one, and before is the edit that would then be the file's last.
	inverse uint64
	before  *edit
}

// run is a test, build or lint run.
type run struct {
	citation
	command string
	status  contracts.Status
	// runnerMissing says that the runner itself was not installed.
	runnerMissing bool
}

// withResult returns the run with the status and summary that an event shows. The event follows the result of the call c.
func (r run) withResult(e *contracts.Event, status contracts.Status, summary string, c call) run {
	role, excerpt := "run", contracts.Clip(r.command, maxCommandExcerpt)
	switch status {
	case contracts.StatusFailed:
		role, excerpt = "failed run", describeFailure(r.command, c)
	case contracts.StatusOK:
		role = "passing run"
	}
	if status != contracts.StatusFailed && summary != "" {
		excerpt += " → " + strings.Trim(summary, "= ")
	}
	started := r.order
	r.citation = cite(e, role, excerpt)
	r.status = status
	if started > 0 {
		r.order = started
	}
	return r
}

// describeFailure returns the command, its exit code if that is known, and the lines of output that explain the failure.
func describeFailure(command string, c call) string {
	parts := shell.FailingLines(c.output)
	if c.action != contracts.ActionShell && c.action != contracts.ActionPoll && len(parts) > 0 {
		// A tool's error starts with what went wrong.
		parts = []string{c.output}
	}
	if c.exit.N != 0 {
		parts = slices.Insert(parts, 0, fmt.Sprintf("exit %d", c.exit.N))
	}
	for i := range parts {
		parts[i] = oneLine(parts[i], maxLineExcerpt)
	}
	parts = slices.Compact(parts)
	command = oneLine(command, maxCommandExcerpt)
	if len(parts) == 0 {
		return command
	}
	return command + " → " + strings.Join(parts, " | ")
}

func (r run) scope() shell.Scope {
	if line := shell.Parse(r.command); len(line) > 0 {
		return line[len(line)-1].Scope()
	}
	return shell.Scope{}
}

// noteScriptRun notes that a file was run. If the turn created that file and has other edits, it is taken for a scratch script,
// and no longer counts as an edit.
func (w *work) noteScriptRun(name string) {
	if w.edits[name].created && len(w.edits) > 1 {
		delete(w.edits, name)
	}
}

func (w *work) addRun(kind string, r run) {
	if w.last == nil {
		w.last, w.lastPass = map[string]run{}, map[string]run{}
	}
	w.last[kind] = r
	if r.status == contracts.StatusOK {
		w.lastPass[kind] = r
	}
}

// restore forgets the edits to a file or folder that git put back as it was committed.
func (w *work) restore(name string) {
	for edited := range w.edits {
		if within(edited, name) {
			delete(w.edits, edited)
		}
	}
}

// addChange notes an edit, unless it leaves the code as it was.
func (w *work) addChange(e *contracts.Event, f file, change contracts.Change) {
	w.stashed = false
	if w.edits == nil {
		w.edits = map[string]edit{}
	}
	previous, again := w.edits[f.path]
	shown := change.Removed != "" || change.Added != ""
	undone := shown && again && previous.inverse == digest(change.Removed, change.Added)
	switch {
	case undone && previous.before != nil:
		w.edits[f.path] = *previous.before
	case undone, change.Op == contracts.OpDelete && f.createdByAgent:
		delete(w.edits, f.path)
	case change.Op == contracts.OpUpdate && shown && sameCode(change.Removed, change.Added, f.path):
	default:
		now := edit{
			citation: cite(e, "change", changeExcerpt(f, change)), file: f, inverse: digest(change.Added, change.Removed),
			created: previous.created || !again && f.createdByAgent && change.Op != contracts.OpUpdate,
		}
		if again {
			previous.before = nil
			now.before = &previous
		}
		putBounded(w.edits, f.path, now)
		if w.firstEdit == 0 {
			w.firstEdit = e.Order
		}
	}
}

func digest(removed, added string) uint64 { return xxhash.Sum64String(removed + "\x00" + added) }

// changeExcerpt gives the file, and the first line of code that the change added or else removed.
func changeExcerpt(f file, change contracts.Change) string {
	if change.Op == contracts.OpDelete {
		return f.path + ": deleted"
	}
	hasLetter := func(line string) bool { return strings.ContainsFunc(line, unicode.IsLetter) }
	for i, text := range []string{change.Added, change.Removed} {
		lines := codeLines(contracts.Clip(text, 2*maxExcerpt), f.path)
		if at := slices.IndexFunc(lines, hasLetter); at >= 0 {
			return f.path + ": " + "+-"[i:i+1] + " " + lines[at]
		}
	}
	return f.path
}

// lastEdit returns the latest change that was not undone, among files of the given kinds.
func (w *work) lastEdit(kinds ...fileKind) (last edit) {
	for _, e := range w.edits {
		if slices.Contains(kinds, e.kind) && (e.order > last.order || e.order == last.order && e.path > last.path) {
			last = e
		}
	}
	return last
}

// lastCheck returns the latest run of any kind whose runner was installed.
func (w *work) lastCheck() (last run) {
	for _, r := range w.last {
		if r.order > last.order && !r.runnerMissing {
			last = r
		}
	}
	return last
}

// mayHaveDelegated reports whether a subagent whose work is not shown was called after the given order.
func (w *work) mayHaveDelegated(after int) bool { return w.delegated > after && !w.sawSubagent }
