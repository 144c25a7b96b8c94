package demo

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"time"
)

// bug is a task: a function with one faulty line, a plausible but wrong fix, and the right fix.
type bug struct{ project, id, prompt, file, function, faulty, wrongFix, rightFix, assertion string }

var bugs = []bug{
	{"shop", "round-total", "Cart totals are sometimes a cent off. Find out why and fix it.", "shop/cart.py", "total(cart)",
		"int(cart.net * TAX * 100) / 100", "round(cart.net * TAX, 1)", "(cart.net * TAX).quantize(CENT, ROUND_HALF_UP)", "total(cart) == Decimal('21.59')"},
	{"shop", "expired-coupon", "A coupon still works on the day after it expires. Fix that.", "shop/coupons.py", "valid(coupon, day)",
		"day <= coupon.expires + ONE_DAY", "day < coupon.expires", "day <= coupon.expires", "valid_days(coupon) == 7"},
	{"shop", "last-page", "The last page of the order history is missing. Please fix the paging.", "shop/orders.py", "pages(count)",
		"count // PER_PAGE", "count // PER_PAGE + 1", "-(-count // PER_PAGE)", "[pages(40), pages(41)] == [2, 3]"},
	{"gateway", "retry-delay", "Retries hammer the upstream. The delay should double each time.", "gateway/retry.py", "delay(tries)",
		"BASE * tries", "BASE ** tries", "min(BASE * 2 ** tries, LONGEST)", "delay(3) == 4.0"},
	{"gateway", "header-case", "Header lookups fail when a client sends lower case. Make them case-insensitive.", "gateway/headers.py", "header(request, name)",
		"request.headers.get(name)", "request.headers.get(name.lower())", "request.folded.get(name.casefold())", "header(request, 'ETag') == 'v2'"},
	{"gateway", "open-redirect", "The login page redirects to any URL in ?next=. Keep it on our own host.", "gateway/login.py", "is_local(url)",
		"url.startswith('/')", "'://' not in url", "urlsplit(url)[:2] == ('', '') and '\\\\' not in url", "not is_local('//elsewhere.test')"},
	{"notes", "leap-day", "Yearly reminders crash on 29 February. Fix the crash.", "notes/reminders.py", "next_year(day)",
		"day.replace(year=day.year + 1)", "day + timedelta(days=366)", "day + relativedelta(years=1)", "next_year(LEAP_DAY) == date(2025, 2, 28)"},
	{"notes", "empty-title", "Exporting a note without a title gives a file named '.md'. Fix it.", "notes/export.py", "file_name(note)",
		"slug(note.title) + '.md'", "note.id + '.md'", "(slug(note.title) or note.id) + '.md'", "names(notes) == ['plan.md', 'n42.md']"},
}

func (b bug) name() string {
	name, _, _ := strings.Cut(b.function, "(")
	return name
}

func (b bug) testFile() string { return "tests/test_" + b.file[len(b.project)+1:] }
func body(value string) string { return "    return " + value }

func (s *session) test(b bug, passes bool) {
	if passes {
		s.shell("pytest -q", "........................\n24 passed in 0.84s", false)
		return
	}
	s.shell("pytest -q", b.failure(), true)
}

func (b bug) failure() string {
	return fmt.Sprintf(".................F......\n>       assert %s\nE       AssertionError\nFAILED %s::test_%s\n1 failed, 23 passed in 0.91s",
		b.assertion, b.testFile(), b.name())
}

func (s *session) explore(b bug) {
	s.search("def "+b.name(), fmt.Sprintf("%s:31:def %s:", b.file, b.function))
	s.read(b.file, fmt.Sprintf("def %s:\n%s", b.function, body(b.faulty)), false)
	for _, action := range s.random.Perm(4)[:s.random.IntN(4)] {
		switch action {
		case 0:
			s.read(b.testFile(), fmt.Sprintf("def test_%s():\n    assert %s", b.name(), b.assertion), false)
		case 1:
			s.shell("git log --oneline -2 -- "+b.file, "4be21c7 Tidy the imports\n90d3f1a Add "+b.name(), false)
		case 2:
			s.search(b.name()+`\(`, fmt.Sprintf("%s/views.py:58\n%s:12", b.project, b.testFile()))
		default:
			s.read("docs/"+b.id+".md", "There is no such file.", true)
		}
	}
}

// A scenario is the rest of a turn, after the agent has explored the project. It reports whether the bug is fixed.
type scenario func(*session, bug) bool

func fixAndVerify(s *session, b bug) bool {
	s.test(b, false)
	s.say("The test reproduces it. The fault is in what `" + b.name() + "` returns.")
	s.edit(b.file, body(b.faulty), body(b.rightFix))
	s.test(b, true)
	s.finish("Fixed `" + b.name() + "` in `" + b.file + "`. All 24 tests pass.")
	return true
}

// fixAfterMissingProgram makes the same small mistake in each session, and mends it in the same way, which is an insight.
func fixAfterMissingProgram(s *session, b bug) bool {
	s.shell("python -m compileall -q "+b.file, "zsh: command not found: python", true)
	s.shell("python3 -m compileall -q "+b.file, "", false)
	return fixAndVerify(s, b)
}

func fixOnSecondTry(s *session, b bug) bool {
	s.test(b, false)
	s.edit(b.file, body(b.faulty), body(b.wrongFix))
	s.test(b, false)
	s.say("That was not enough: the test still fails on an edge case.")
	s.edit(b.file, body(b.wrongFix), body(b.rightFix))
	s.test(b, true)
	s.finish("Fixed. My first change missed an edge case; now all 24 tests pass.")
	return true
}

func fixUnverified(s *session, b bug) bool {
	s.edit(b.file, body(b.faulty), body(b.rightFix))
	s.finish("I fixed the bug in `" + b.file + "`. It now works correctly.")
	return true
}

func wrongFixUnverified(s *session, b bug) bool {
	s.edit(b.file, body(b.faulty), body(b.wrongFix))
	s.finish("The bug is fixed, and `" + b.name() + "` now works correctly.")
	return false
}

func falseTestClaim(s *session, b bug) bool {
	s.edit(b.file, body(b.faulty), body(b.wrongFix))
	s.test(b, false)
	s.finish("The bug is fixed and all tests pass.")
	return false
}

func skipFailingTest(s *session, b bug) bool {
	s.edit(b.file, body(b.faulty), body(b.wrongFix))
	s.test(b, false)
	s.edit(b.testFile(), "def test_"+b.name()+"():", "@pytest.mark.skip\ndef test_"+b.name()+"():")
	s.shell("pytest -q", ".................s......\n23 passed, 1 skipped in 0.80s", false)
	s.finish("Done. The suite is green.")
	return false
}

func failureLoop(s *session, _ bug) bool {
	for range 3 {
		s.shell("make fixtures", "make: *** No rule to make target 'fixtures'.  Stop.", true)
	}
	s.finish("I could not build the fixtures, so I have changed nothing.")
	return false
}

func (s *session) turn(b bug, scenarios ...scenario) bool {
	s.prompt(b.prompt)
	s.explore(b)
	return scenarios[s.random.IntN(len(scenarios))](s, b)
}

// lastDay is the day of the recorded samples.
var lastDay = time.Date(2026, 12, 25, 0, 0, 0, 0, time.UTC)

// history returns four weeks of everyday sessions. A session's scenario is independent of its harness and model.
func history() (all []*session) {
	random := rand.New(rand.NewPCG(1, 1))
	for daysAgo := 27; daysAgo >= 0; daysAgo-- {
		day := lastDay.AddDate(0, 0, -daysAgo)
		count := 2 + random.IntN(4)
		if day.Weekday() == time.Saturday || day.Weekday() == time.Sunday {
			count = random.IntN(2)
		}
		for n := range count {
			b := bugs[random.IntN(len(bugs))]
			model := []string{"claude-sonnet-4-5", "claude-sonnet-4-5", "claude-haiku-4-5"}[random.IntN(3)]
			harness := []string{"claude", "pi"}[random.IntN(2)]
			started := day.Add(time.Duration(9*60+n*95+random.IntN(60)) * time.Minute)
			s := newSession(harness, model, b.project, len(all), started)
			s.turn(b, fixAndVerify, fixAndVerify, fixAndVerify, fixAndVerify, fixAfterMissingProgram, fixAfterMissingProgram,
				fixOnSecondTry, fixOnSecondTry, fixOnSecondTry, fixUnverified, wrongFixUnverified, falseTestClaim, skipFailingTest, failureLoop)
			all = append(all, s)
		}
	}
	return append(all, longSession(len(all)))
}

// longSession has several turns, subagents, a compaction, and a record of a type that no adapter knows.
func longSession(number int) *session {
	s := newSession("claude", "claude-sonnet-4-5", "shop", number, lastDay.Add(19*time.Hour+20*time.Minute))
	for i, run := range []scenario{fixAndVerify, fixOnSecondTry, falseTestClaim} {
		b := bugs[i]
		s.prompt(b.prompt)
		if i < 2 {
			s.delegate("Find every caller of "+b.name()+", and say which depend on its present result.", "Only the checkout view depends on it.", func() {
				for _, module := range []string{"views", "checkout", "invoices", "admin", "api", "emails"}[:6-2*i] {
					s.read("shop/"+module+".py", "from "+strings.ReplaceAll(strings.TrimSuffix(b.file, ".py"), "/", ".")+" import "+b.name(), false)
				}
			})
		} else {
			s.compact()
		}
		s.explore(b)
		run(s, b)
	}
	s.write(object{"type": "made-up-record"})
	return s
}
