package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ebo/ebo/cmd/internal/app/inspect"
	"github.com/ebo/ebo/contracts/query"
)

// failingTurns returns a session in each of whose turns the same command fails with the same error.
func failingTurns(session string, turns int, problem string) []byte {
	var text []byte
	for i := range turns {
		name := fmt.Sprint(session, "-", i)
		turn := strings.NewReplacer(
			`"sessionId":"`+name+`"`, `"sessionId":"`+session+`"`, "Look around.", fmt.Sprint("Task number ", i+1, "."), "cat part0", "shopctl sync",
			`"content":""`, `"is_error":true,"content":"Exit code 1\n`+problem+`"`, "T10:00:", fmt.Sprintf("T%02d:%02d:", 10+i/60, i%60),
		).Replace(string(transcript(name, 1, 0)))
		text = append(text, turn...)
	}
	return text
}

func TestBrowserFollowsATurnToItsSteps(t *testing.T) {
	t.Parallel()
	requireTool(t, chromiumVariable, "Chromium")
	m := newMachine(t)
	m.run("import", m.write("long.jsonl", failingTurns("long", 100, "error: the cart is locked")))
	b := m.atlas().browse()
	type summarized struct {
		Summary inspect.Summary `json:"summary"`
	}
	if diff := cmp.Diff(jsonRows[summarized](m, "show", "long", "--limit", "60")[0], fetch[summarized](b.site, "/api/attempts/long")); diff != "" {
		t.Errorf("-command +Atlas:\n%s", diff)
	}
	b.open("/attempts/" + m.ids("attempts")[0])
	b.expect("#left-out", "40 turns left out")
	b.click("#left-out a")
	b.click("#turn-40 .asked")
	b.expect(".aimed", "Task number 40.")
	// This one is on the second page of steps, which opens with the summary folded.
	b.click("#turn-99 .asked")
	b.expect(".aimed", "Task number 99.")
	b.await("!" + element("#summary") + ".open")
}

func TestBrowserFollowsAnInsightToItsStep(t *testing.T) {
	t.Parallel()
	requireTool(t, chromiumVariable, "Chromium")
	const markup = "<img src=x onerror=window.ran=1>"
	m := newMachine(t)
	add := func(session string) {
		m.run("import", m.write(session+".jsonl", failingTurns(session, 2, "error: the cart is locked by "+markup+`\u202e`)))
	}
	add("first")
	b := m.atlas().browse()
	b.click(`nav a[href="/insights"]`)
	b.expect(".empty", "Nothing recurs")
	add("second")
	add("third")
	b.expect(".insight .about", "6 times in 3 attempts")
	b.expect(".insight", "<img src=")
	if b.value(`window.ran || document.querySelector("main img") || /\u202e/.test(document.body.innerHTML)`) != "false" {
		t.Error("a transcript's text did not stay text")
	}
	type listed struct {
		Rows []query.Insight `json:"rows"`
	}
	if diff := cmp.Diff(jsonRows[query.Insight](m, "insights"), fetch[listed](b.site, "/api/insights").Rows); diff != "" {
		t.Errorf("-command +Atlas:\n%s", diff)
	}
	if rows := fetch[listed](b.site, "/api/insights?since=2026-02-01").Rows; len(rows) > 0 {
		t.Errorf("a filter leaves %v", rows)
	}

	b.open("/")
	b.click("#insights li a")
	b.click(".insight h2 a")
	b.await(`location.search.includes("insight=")`)
	b.value(`navigator.clipboard.writeText = async (text) => { window.copied = text }`)
	b.click(".check [data-copy]")
	b.await(`window.copied?.includes(" insights ") && window.copied === ` + element(".check code") + `.textContent`)
	b.click(".examples a.cited")
	b.expect(".step:has(.aimed), .step.aimed", "the cart is locked")
}
