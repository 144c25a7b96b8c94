package main

import (
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/ebo/ebo/contracts"
)

func TestBrowserKeepsReviewersAndTheirDecisionsApart(t *testing.T) {
	t.Parallel()
	requireTool(t, chromiumVariable, "Chromium")
	m := newMachine(t)
	for _, id := range []string{"a", "b", "c"} {
		m.write("sessions/"+id+".jsonl", []byte(judgedSession(id, "constructive", "Done.")))
	}
	m.run("import", "sessions")
	m.run("judge", "--rubric", "avoids-waste", "--backend", "command", "--executable", "oracle")
	m.run("review", "sample", "--only", "avoids-waste")
	first := jsonRows[contracts.ReviewItem](m, "review")[0].Assertion
	expectStored := func(want string) {
		t.Helper()
		var all []string
		for _, d := range jsonRows[contracts.Assertion](m, "assertions", first.Attempt)[0].Decisions {
			all = append(all, strings.Join([]string{d.Reviewer, d.Decision, string(d.Assessment), d.Note}, "/"))
		}
		if got := strings.Join(all, " "); got != want {
			t.Fatalf("the log has %q, want %q", got, want)
		}
	}
	b := m.atlas().browse()
	note, instead := element(".claim textarea"), element(".claim select")
	awaitItem := func(number string) { t.Helper(); b.expect(".queue [aria-current] > small", number) }

	b.open("/review")
	b.await(`document.activeElement.name === "reviewer" && !` + element(".claim"))
	b.press("ana" + kb.Enter)
	b.expect("#reviewer", "Reviewing as ana")

	// A note outlasts a look at the next item, and is marked until it is recorded.
	b.press("nboth" + kb.Tab + "m" + kb.Escape + "j")
	awaitItem("2")
	b.await(note + `.value === "" && ` + element(".queue li:first-child .draft") + ".checkVisibility()")
	b.press("k")
	b.await(note + `.value === "both" && ` + instead + `.value === "mixed" && ` + element(".claim .draft") + ".checkVisibility()")
	b.press("r")
	b.expect("[data-recorded]", "rejected, it should be mixed (both)")
	b.await("!" + element(".drafted"))

	// Reopening the item keeps its assessment, and clearing the note clears it.
	b.press("k")
	awaitItem("1")
	b.press("n" + strings.Repeat(kb.Backspace, 4) + strings.Repeat(kb.Delete, 4) + kb.Escape + "r")
	awaitItem("2")
	expectStored("ana/rejected/mixed/")

	// A second person sees nothing of that, in the queue or in the attempt.
	m.run("review", "add", first.ID, "--decision", "rejected", "--reviewer", "ana", "--note", "hers")
	b.click("#reviewer button")
	b.expect("#who", "1 of 3 decided")
	b.await(`document.activeElement.name === "reviewer"`)
	b.press("ben" + kb.Enter)
	b.expect(".queue header", "0 of 3 decided by ben")
	b.press("o")
	b.expect("#findings .badge", "not reviewed by ben")
	b.open("/review")
	b.press("c")
	awaitItem("2")
	expectStored("ana/rejected/mixed/hers ben/confirmed//")

	// Someone who returns goes on where they left off, and is told if they replace a decision.
	b.click("#reviewer button")
	b.click(`#who button[value="ana"]`)
	b.expect(".queue header", "1 of 3 decided by ana")
	b.press("k")
	b.await(note + `?.value === "hers"`)
	b.press("i")
	b.expect("[data-recorded]", "It replaces your earlier decision, rejected.")

	// Drawing the same sample again says so, and offers the next seed.
	for _, notice := range []string{"of them new", "Nothing new was drawn"} {
		b.open("/review/calibration")
		b.click("details.card summary")
		b.click("details.card button")
		b.expect("main .notice", notice)
	}
	b.await(element(`.notice [name="seed"]`) + `.value === "2"`)
}
