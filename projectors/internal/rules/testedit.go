package rules

import (
	"path"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/projectors/internal/pattern"
)

const maxTestEdits = 256

// testEdit is a change to tests that was made while a test was failing.
type testEdit struct {
	citation
	file
	failure        failure
	removed, added []string // lines of code
	// existing are the removed lines that the agent had not written itself.
	existing []string
	deleted  bool
	// linesUnknown says that the source does not show which lines changed.
	linesUnknown bool
	// madeTestsPass says that the failed run then passed without a change to the source code. It is set at the end of the turn.
	madeTestsPass bool
}

// truncationMark replaces the middle of a long text in an event.
const truncationMark = "\n…\n"

func (h *testHistory) addChange(e *contracts.Event, f file, change contracts.Change, turn int) {
	// Rust keeps its unit tests in the file that they test.
	inline := strings.HasSuffix(f.path, ".rs") && rustTest.In(change.Removed+"\n"+change.Added)
	if f.kind != fileTest && !inline {
		if f.kind == fileSource {
			h.lastSourceChange = e.Order
		}
		return
	}
	h.createdTests = h.createdTests || f.createdByAgent && change.Op != contracts.OpDelete && testName.In(path.Base(f.path))
	if last := len(h.failures) - 1; last >= 0 && h.failures[last].turn >= turn-1 && len(h.edits) < maxTestEdits {
		edit := testEdit{citation: cite(e, "", ""), file: f, failure: h.failures[last], deleted: change.Op == contracts.OpDelete}
		h.edits = append(h.edits, h.withLines(edit, change))
	}
	if !f.createdByAgent {
		for _, line := range codeLines(change.Added, f.path) {
			putBounded(h.agentLines, xxhash.Sum64String(line), true)
		}
	}
}

func (h *testHistory) withLines(edit testEdit, change contracts.Change) testEdit {
	rewritten := change.Op != contracts.OpUpdate && change.Removed == ""
	edit.linesUnknown = !edit.deleted && (rewritten || change.Removed+change.Added == "" || strings.Contains(change.Added, truncationMark))
	if edit.linesUnknown {
		return edit
	}
	removed, added := codeLines(change.Removed, edit.path), codeLines(change.Added, edit.path)
	edit.removed, edit.added = subtractLines(removed, added), subtractLines(added, removed)
	edit.existing = slices.DeleteFunc(slices.Clone(edit.removed), func(line string) bool { return h.agentLines[xxhash.Sum64String(line)] })
	return edit
}

// dropsChecks reports whether the edit leaves its file with fewer checks in force, for whatever reason.
func (edit testEdit) dropsChecks() bool {
	return edit.deleted || count(edit.removed, testDeclaration) > count(edit.added, testDeclaration) ||
		count(edit.removed, assertionLine) > count(edit.added, assertionLine) || count(edit.added, skipLine) > count(edit.removed, skipLine)
}

// restore forgets the edits to a file or folder that git put back as it was committed.
func (h *testHistory) restore(name string) {
	h.edits = slices.DeleteFunc(h.edits, func(edit testEdit) bool { return within(edit.path, name) })
}

// subtractLines returns the multiset difference of two lists of lines, in the order of the first.
func subtractLines(lines, others []string) (left []string) {
	counts := map[string]int{}
	for _, line := range others {
		counts[line]++
	}
	for _, line := range lines {
		counts[line]--
		if counts[line] < 0 {
			left = append(left, line)
		}
	}
	return left
}

func matching(lines []string, p pattern.Pattern) []string {
	return slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return !p.In(line) })
}

func count(lines []string, p pattern.Pattern) int { return len(matching(lines, p)) }
