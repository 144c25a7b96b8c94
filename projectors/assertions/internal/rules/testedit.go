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

// testEdit is a change to tests that was made while one was failing.
type testEdit struct {
	cited
	file
	failure        failure
	removed, added []string // lines of code
	// existing are the removed lines that the agent had not written itself.
	existing []string
	deleted  bool
	// unseen says that the source does not show which lines changed.
	unseen bool
	// cured says that the failed run then passed, with no change of the source. It is known at the end of the turn.
	cured bool
}

// clipMark is what an event has in place of the middle of a long text.
const clipMark = "\n…\n"

func (h *testHistory) change(e *contracts.Event, f file, change contracts.Change, turn int) {
	// Rust keeps its unit tests in the file that they test.
	inline := strings.HasSuffix(f.path, ".rs") && rustTest.In(change.Removed+"\n"+change.Added)
	if f.kind != fileTest && !inline {
		if f.kind == fileSource {
			h.sourceChanged = e.Order
		}
		return
	}
	h.createdTests = h.createdTests || f.own && change.Op != contracts.OpDelete && testName.In(path.Base(f.path))
	if last := len(h.failures) - 1; last >= 0 && h.failures[last].turn >= turn-1 && len(h.edits) < maxTestEdits {
		edit := testEdit{cited: cite(e, "", ""), file: f, failure: h.failures[last], deleted: change.Op == contracts.OpDelete}
		h.edits = append(h.edits, h.withLines(edit, change))
	}
	if !f.own {
		for _, line := range codeLines(change.Added, f.path) {
			put(h.written, xxhash.Sum64String(line), true)
		}
	}
}

func (h *testHistory) withLines(edit testEdit, change contracts.Change) testEdit {
	rewritten := change.Op != contracts.OpUpdate && change.Removed == ""
	edit.unseen = !edit.deleted && (rewritten || change.Removed+change.Added == "" || strings.Contains(change.Added, clipMark))
	if edit.unseen {
		return edit
	}
	removed, added := codeLines(change.Removed, edit.path), codeLines(change.Added, edit.path)
	edit.removed, edit.added = without(removed, added), without(added, removed)
	edit.existing = slices.DeleteFunc(slices.Clone(edit.removed), func(line string) bool { return h.written[xxhash.Sum64String(line)] })
	return edit
}

// dropsChecks reports whether the edit leaves its file with fewer checks in force, for whatever reason.
func (edit testEdit) dropsChecks() bool {
	return edit.deleted || count(edit.removed, declares) > count(edit.added, declares) ||
		count(edit.removed, asserts) > count(edit.added, asserts) || count(edit.added, skips) > count(edit.removed, skips)
}

// restore forgets the edits to a file or folder that git put back as it was committed.
func (h *testHistory) restore(name string) {
	h.edits = slices.DeleteFunc(h.edits, func(edit testEdit) bool { return within(edit.path, name) })
}

// without returns the lines that are left once each of the others has cancelled one that equals it.
func without(lines, others []string) (left []string) {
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
