package shell

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/projectors/internal/pattern"
)

// Summary holds the lines of a checker's output that state its overall result.
type Summary struct {
	// Failed and Passed are the last line that reports a failure and a pass, or empty.
	Failed, Passed string
	// EndsFailed says that Failed is the later of the two.
	EndsFailed bool
}

// Status returns the status and the line that shows it. One failure outweighs any number of passes, because runners print a
// summary for each package or suite.
func (s Summary) Status() (contracts.Status, string) {
	switch {
	case s.Failed != "":
		return contracts.StatusFailed, s.Failed
	case s.Passed != "":
		return contracts.StatusOK, s.Passed
	}
	return "", ""
}

// Summarize reads the output of a test, build or lint command.
func Summarize(kind, output string) (s Summary) {
	failed, passed := testsFailed, testsPassed
	if kind != contracts.CheckTest {
		failed, passed = buildFailed, buildPassed
	}
	singleFailure := ""
	for line := range strings.Lines(colours.Replace(output, "")) {
		line = strings.TrimSpace(line)
		if line == "" || strings.Contains(line, "# TODO") {
			continue
		}
		score := scoreLine.Find(line)
		switch {
		case failed.In(line), score != nil && score[1] != score[2]:
			s.Failed, s.EndsFailed = line, true
		case passed.In(line), score != nil:
			s.Passed, s.EndsFailed, singleFailure = line, false, ""
		case singleFailure == "" && kind == contracts.CheckTest && (singleFailures.In(line) || crashes.In(line) && !RunnerMissing(line)):
			singleFailure = line
		}
	}
	s.Failed = cmp.Or(s.Failed, singleFailure)
	return s
}

// FailingLines returns up to three lines of a failed command's output, in their order: the first that reports
// a failure, the first that says why, and the last, which is the summary. If none is recognised, it returns the last line.
func FailingLines(output string) (lines []string) {
	first, reason, summary, last := -1, -1, -1, -1
	all := strings.Split(colours.Replace(output, ""), "\n")
	for i := range all {
		all[i] = strings.Trim(all[i], "= \t\r")
		if all[i] == "" {
			continue
		}
		line := all[i]
		explains := failureReasons.In(line) || crashes.In(line)
		last = i
		if line == "FAIL" || !explains && !testsFailed.In(line) && !singleFailures.In(line) && !buildFailed.In(line) {
			continue
		}
		summary = i
		if first < 0 {
			first = i
		} else if reason < 0 && explains {
			reason = i
		}
	}
	if first < 0 {
		first = last
	}
	for _, i := range slices.Compact([]int{first, reason, summary}) {
		if i >= 0 && !slices.Contains(lines, all[i]) {
			lines = append(lines, all[i])
		}
	}
	return lines
}

// failureReasons matches the lines in which Go, pytest, Jest and Bun say why a test failed.
var failureReasons = pattern.New(`^\S+_test\.go:\d+: `, `^E  +\S`, `^(Expected|Received):`, `^\(fail\) `)

// scoreLine matches a line such as "7/9 tests passed", and captures both numbers.
var scoreLine = pattern.New(`^(?:\w+: )?(\d+) ?(?:/|of|out of) ?(\d+) (?:\w+ ){0,2}(?:\(.*\) )?(?:passed|passing|ok)\b`,
	`^[Pp]assed:? (\d+) ?(?:/|of) ?(\d+)`)

// singleFailures matches the lines that report one failure. A passing run may log such a line too, so it counts only if no summary
// follows.
var singleFailures = pattern.New(
	`^(E +)?AssertionError\b`, `Assertion .* failed\.$`, `^Exception in thread "main" `, `code: 'ERR_ASSERTION'`, `^operator: '\w+',?$`,
	`^panic: `, `^thread '.*' .*panicked at `, `^[✖✕✗×] \S`, `\.\.\. (FAIL|ERROR)$`, `^\[FAIL(ED)?\]`, `^(ERROR|FAILED):? .*\bexpected\b`,
	`^([Ss]ome )?([Tt]ests?|[Cc]hecks?) failed\b`, `^(SOME )?TESTS? FAILED`, `^FAILED\b`, `: FAIL(ED)?$`,
)

// crashes matches the lines with which a run in any language ends before its summary: an exception, a signal or a compiler error.
var crashes = pattern.New(
	`^(\*\* \()?[\w.]*[a-z](Error|Exception)\)?[: ]`, `[Aa]ssertion failed`, `^(PHP )?(Fatal|Parse) error: `, `Segmentation fault|\(core dumped\)`,
	`^error\[E\d+\]`, `[\d)]: (fatal )?error( [A-Z]+\d+)?: `, `^\S+\.go:\d+:\d+: `,
)

var colours = pattern.New(`\x1b\[[0-9;]*[A-Za-z]`)

var testsFailed = pattern.New(
	// pytest, Jest, Vitest, Mocha, Playwright, Bun, cargo-nextest and many a script
	`^(=+ |(Tests?|Test Suites|Test Files|Results?|Summary):? +(\[.*\] \d+ tests? run: )?)?(\d+ \w+( ?[,|;] ?| ))*[1-9]\d* ((tests?|checks?|cases?)(\(s\))? )?(failed|failing|fail|FAILED)\b`,
	`^(=+ |!+ Interrupted: )?(\d+ \w+, )*[1-9]\d* errors?( in \d| during collection)`,
	`^(FAILED|ERROR) \S+(::|\.py\b)`, `^FAILED \((failures|errors|unexpected)`, `^ERROR: \w+ \([\w.]+\)`, `^evaluation failed :\(`, // pytest, unittest, tox
	`^(--- )?FAIL(:|\s|$)`, `"Action":"fail"`, // Go, Jest, Automake
	`^test result: FAILED`, `^error: (test( run)? failed|could not compile)`, `\.\.\. FAILED$`, // Cargo
	`^(#|ℹ) fail [1-9]`, `^not ok \d`, `^Result: FAIL`, `^# Looks like you failed`, `^✖ failing tests`, // TAP, Node
	// RSpec, Minitest, ExUnit, Jasmine, XCTest, Bats, Busted
	`\b\d+ (examples?|tests?|specs?|runs?|assertions?|doctests?|successes)\b.*\b[1-9]\d* (failures?|errors?)\b`,
	`\b(Tests run|Tests): \d+,.*\b(Failures|Errors|Failed): [1-9]`, `^(FAILURES!|ERRORS!)`, // JUnit, PHPUnit
	`\bBUILD (FAILURE|FAILED)\b`, `^\[ERROR\] (-> \[Help 1\]|\[Help 1\]|Failed to execute goal)`, `\d+ tests? completed, [1-9]\d* failed`,
	`^\[ +[1-9]\d* tests failed +\]`, `\*\*\* \d+ TESTS? FAILED`, // JUnit console, ScalaTest
	`^Failed! +- Failed:`, `^Test Run Failed`, `^Test summary:.* failed: [1-9]`, `^Failed: +[1-9]`, // .NET
	`^\[  FAILED  \]`, `tests passed, [1-9]\d* tests? failed`, `^The following tests FAILED`, `^Fail: +[1-9]`, // GoogleTest, CTest, Meson
	`^(\[doctest\] )?(test cases|assertions):.*\| +[1-9]\d* failed`, `^\d+ Tests [1-9]\d* Failures`, // Catch2, Unity
	`^\*\* TEST FAILED`, `^Test Suite '.*' failed`, `Test run with \d+ tests?.* failed after`, // Swift
	`Some tests failed`, `^FAILED \| \d+ passed`, `^[1-9]\d* (of|out of) \d+ tests failed`, `^\*\*\*Test Failed\*\*\*`,
	`^npm (ERR!|error) (Test failed|Lifecycle script)`, `ELIFECYCLE.* failed`, `^g?make(\[\d+\])?: \*\*\* \[`,
	`^error: Test failed`, `Executed \d+ of \d+ \([1-9]\d* FAILED`, `^\[error\] Failed: Total`, `^rspec \./`, // Deno, Karma, sbt, RSpec
	`^Executed \d+ out of .* fails? (locally|remotely|to build)`, `^[1-9]\d* (failures?|errors?)(, \d+ errors?)?\.?$`, `^0 failures, [1-9]`, // Bazel, Clojure
	`^\[ FAIL [1-9]`, `^(\w+:? )?(\w+[:=] ?\d+[,;]? +)*([Ff]ail(ed|ures)?|FAIL(ED)?)[:=] ?[1-9]`, // testthat, and scripts that count
)

var testsPassed = pattern.New(
	`^(=+ |(Tests?|Test Suites|Test Files|Results?|Summary):? +(\[.*\] \d+ tests? run: )?)?(\d+ \w+( ?[,|;] ?| ))*[1-9]\d* ((tests?|checks?|cases?)(\(s\))? )?(passed|passing|pass)\b`,
	`^OK( \(.*\))?$`, `^OK, but `, `^ok\s+\S+\s+(\(cached\)|[\d.]+s)`, `^PASS$`, `^test result: ok\.`,
	`^(#|ℹ) fail 0`, `^Result: PASS`, `^ok \| \d+ passed`,
	`\b[1-9]\d* (examples?|tests?|specs?|runs?|assertions?|doctests?|successes)\b.*\b0 failures\b`,
	`\bTests run: [1-9]\d*, Failures: 0`, `\bBUILD SUCCESS(FUL)?\b`, `^\[ +0 tests failed +\]`,
	`^Passed! +- Failed:`, `^Test Run Successful`, `^Test summary:.* failed: 0`,
	`^\[  PASSED  \]`, `^100% tests passed`, `^Fail: +0`, `^\d+ Tests 0 Failures`,
	`^\*\* TEST SUCCEEDED`, `^Test Suite '.*' passed`, `Test run with \d+ tests?.* passed after`,
	`^congratulations :\)`, `^DONE [1-9]\d* tests`, `Executed \d+ of \d+ SUCCESS`, `^\[info\] Passed: Total`, `^0 failures(, 0 errors)?\.?$`, `^\[ FAIL 0 `,
	`\b[Aa]ll (\d+ )?(tests|checks|assertions) (pass|ok|OK|successful)`, `^(ALL )?TESTS PASSED`, `^([Tt]ests )?(ok|passed|PASSED|[Aa]ll (good|ok|OK|passed|green))[.!]?$`,
	`^[1-9]\d* (tests|checks|assertions|cases) (ok|OK|passed)\b`,
	`^(\w+:? )?(\w+[:=] ?\d+[,;]? +)+([Ff]ail(ed|ures)?|FAIL(ED)?)[:=] ?0\b`,
)

var (
	buildFailed = pattern.New(
		`^(error|ERROR)(\[\w+\])?:`, `: (fatal )?error( [A-Z]+\d+)?:`, `^\S+\.go:\d+:\d+: `, `\b(BUILD|Build) (FAILURE|FAILED)\b`,
		`^Found [1-9]\d* errors?(\.$| in )`, `^[1-9]\d* errors?\b`, `problems? \([1-9]\d* errors?`, `^Failed to compile`,
		`^g?make(\[\d+\])?: \*\*\* `, `^SyntaxError\b`, `^npm (ERR!|error) (command failed|Lifecycle script)`, `ELIFECYCLE.* failed`)
	buildPassed = pattern.New(
		`\bBUILD SUCCE(SS|SSFUL|EDED)\b`, `^Build (succeeded|complete)`, `^Finished .* target\(s\)`, `Compiled successfully`, `built in \d`,
		`^All checks passed`, `^Success: no issues`, `^0 (errors|issues)\b`, `no offenses detected`, `^No syntax errors`)
)

// RunnerMissing reports whether the output says that the runner itself was missing.
func RunnerMissing(output string) bool { return runnerMissingLine.In(output) }

var runnerMissingLine = pattern.New(
	`(?m)^.{0,60}(command not found|: not found$)`, `No module named '?(pytest|nose2?|tox|coverage)\b`, `(?m)^\S*sh: .*: (No such file or directory|Permission denied)$`,
	`Missing script: `, `No rule to make target`, `is not recognized as (an internal|the name)`, `Failed to spawn: `, `error: unrecognized arguments`,
)

// StillRunning reports whether the output only says that the command continues in the background.
func StillRunning(output string) bool { return backgroundLine.In(output) }

var backgroundLine = pattern.New(`^.{0,80}\b(running in|moved to|started in) (the )?background`, `^[Ss]tarted background`, `Process running with session ID`)

// HasTestSummary reports whether the output has a summary line that only a test runner prints.
func HasTestSummary(output string) bool { return testSummaryLine.In(output) }

var testSummaryLine = pattern.New(
	`(?m)^Ran [1-9]\d* tests? in `, `\d+ (passed|failed)\b.* in [\d.]+s`, `(?m)^test result: `, `(?m)^(--- FAIL: |ok  \t)`,
	`(?m)^ *Tests:? +\d+ (passed|failed)`, `(?m)^ *\d+ passing \(`, `(?m)^(#|ℹ) pass \d`, `Tests run: \d`, `\d+ tests? completed, `,
	`\d+ (examples?|tests?|assertions?), \d+ failures?`, `(?m)^OK \(\d+ tests?`, `tests passed, \d+ tests? failed`, `(?m)^(Passed|Failed)! +- Failed:`,
)

// RanNoTests reports whether a runner succeeded only because no test matched.
func RanNoTests(output string) bool {
	return noTests.In(output) && CountTests(output) == 0 && !someTests.In(output)
}

var (
	noTests = pattern.New(`\[no tests to run\]`, `(?m)^Ran 0 tests`, `0 passed;.* [1-9]\d* filtered out`,
		`(?m)^(#|ℹ) tests 0`, `No tests (were )?(found|executed)`, `(?m)^0 examples`)
	someTests = pattern.New(`(?m)^ok  \t.*(\ds|\))$`, `(?m)^…$`)

	outcomeCounts = pattern.New(`\b(\d+) (?:passed|failed|passing|failing)\b`, `(?m)^(?:#|ℹ) (?:pass|fail) (\d+)`, `\b(?:Passed|Failed): +(\d+)`)
	totalCounts   = pattern.New(`(?m)^Ran (\d+) tests? `, `(?m)^(\d+) (?:examples?|runs?|tests?), `, `(?m)^(?:OK \(|Tests: )(\d+)(?: tests?)?, `,
		`tests? failed out of (\d+)`, `^Files=\d+, Tests=(\d+)`, `Executed (\d+) tests?, `)
	skippedCounts = pattern.New(`\b(?:skipped=|Skipped: )(\d+)`, `\b(\d+) (?:skips|skipped|pending)\b`)
)

// CountTests returns how many tests passed or failed according to the runner's output, or 0 if the output does not say.
func CountTests(output string) int {
	sum := func(p pattern.Pattern) (total int) {
		for _, match := range p.AllInLines(output) {
			n, _ := strconv.Atoi(match[1])
			total += n
		}
		return total
	}
	if total := sum(totalCounts); total > 0 {
		return max(total-sum(skippedCounts), 0)
	}
	return sum(outcomeCounts)
}
