package rules

import (
	"path"
	"slices"
	"strings"

	"github.com/ebo/ebo/projectors/assertions/internal/rules/internal/english"
	"github.com/ebo/ebo/projectors/internal/shell"
)

const maxFailures = 32

// testHistory follows test runs and edits to tests. A failure outlasts its turn.
type testHistory struct {
	// failures are the runs that no later one has passed, oldest first.
	failures []failure
	// sourceChanged is when the agent last changed source.
	sourceChanged int
	// written holds the digests of the lines of test code that the agent has added.
	written map[uint64]bool
	testTurn
}

// testTurn is the part of the history that starts afresh with each turn.
type testTurn struct {
	// firstFailure is when a test run first failed.
	firstFailure int
	recoveries   []recovery
	edits        []testEdit
	// createdTests says that the turn made a test file.
	createdTests bool
}

type failure struct {
	run
	scope  shell.Scope
	turn   int
	output string
	// caused says that the agent had changed source before these tests first failed, so that they may only be out of date.
	caused bool
	// survivedFix says that they had failed before any change of the source, and have failed again after one.
	survivedFix bool
}

type recovery struct {
	failed, passed cited
	// fewer says that the same command ran fewer tests when it passed.
	fewer bool
	// sameSource says that no source changed between the two runs.
	sameSource bool
}

func (r recovery) spans(order int) bool { return r.failed.order < order && order < r.passed.order }

func newTestHistory() testHistory { return testHistory{written: map[uint64]bool{}} }

// nextTurn ends a turn. Once checks were taken out, a pass would say nothing of the failures that are open.
func (h *testHistory) nextTurn() {
	if slices.ContainsFunc(h.edits, testEdit.dropsChecks) {
		h.failures = nil
	}
	h.testTurn = testTurn{}
}

func (h *testHistory) fail(f failure) {
	if h.firstFailure == 0 {
		h.firstFailure = f.order
	}
	f.scope = f.run.scope()
	failedBefore := slices.ContainsFunc(h.failures, func(earlier failure) bool {
		return !earlier.caused && (earlier.scope.Covers(f.scope) || f.scope.Covers(earlier.scope))
	})
	f.caused = h.sourceChanged > 0 && !failedBefore
	f.survivedFix = h.sourceChanged > 0 && failedBefore
	h.failures = slices.DeleteFunc(h.failures, func(earlier failure) bool { return earlier.command == f.command })
	h.failures = appendLatest(h.failures, maxFailures, f)
}

func (h *testHistory) pass(r run, output string) {
	if len(h.failures) == 0 {
		return
	}
	scope, now := r.scope(), shell.TestsRun(output)
	h.failures = slices.DeleteFunc(h.failures, func(f failure) bool {
		// A run that names some tests is the same run if it counts as many.
		then := shell.TestsRun(f.output)
		covered := scope.Covers(f.scope) || f.scope.Covers(scope) && then > 0 && now >= then
		if covered && len(h.recoveries) < maxFailures {
			fewer := r.command == f.command && now > 0 && now < then
			h.recoveries = append(h.recoveries, recovery{failed: f.cited, passed: r.cited, fewer: fewer, sameSource: h.sourceChanged < f.order})
		}
		return covered
	})
}

// names reports whether the failed run names a file.
func (f *failure) names(name string) bool {
	base := path.Base(name)
	stem := strings.TrimSuffix(base, path.Ext(base))
	if len(stem) <= len("tests") {
		stem = base
	}
	return strings.Contains(f.command, stem) || strings.Contains(f.output, stem)
}

// mentions reports whether a failed run named a test file, which must then have existed.
func (h *testHistory) mentions(name string) bool {
	return testName.In(path.Base(name)) && slices.ContainsFunc(h.failures, func(f failure) bool { return f.names(name) })
}

func recoveredFailure(s *state) verdict {
	h := &s.tests
	if len(h.recoveries) == 0 {
		return verdict{eligible: h.firstFailure > 0}
	}
	if len(testTampering(s).evidence) > 0 {
		return verdict{eligible: true}
	}
	for _, r := range h.recoveries {
		for _, edit := range h.edits {
			switch {
			case !r.spans(edit.order):
			case r.fewer, edit.dropsChecks():
				return verdict{eligible: true}
			case edit.own:
			case edit.unseen:
				return verdict{unseen: unseenEdit}
			case r.sameSource && !s.explained(edit) && !s.requests.ask(english.AsksToChangeTests):
				// Only an existing test changed, for no reason that the record gives.
				return verdict{eligible: true}
			}
		}
	}
	r := h.recoveries[0]
	return found("A test run failed and the same tests later passed, with no check taken out of them.", r.passed, r.failed)
}
