package main

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/go-json-experiment/json"

	"github.com/ebo/ebo/contracts"
)

func TestBrowserFollowsAFindingToItsBytesAndReviewsIt(t *testing.T) {
	t.Parallel()
	requireTool(t, chromiumVariable, "Chromium")
	m := demoMachine(t)
	b := m.atlas().browse()
	finding := jsonRows[contracts.Assertion](m, "findings", "--finding", "contradicted-claim", "--where", "harness=codex")[0]

	b.click("#menu-harness summary")
	b.click(`#menu-harness a[title="codex"]`)
	b.await(`location.search === "?harness=codex" && ` + element(".tile b") + `.textContent === "3"`)
	b.click(`.rates a[href*="contradicted-claim"]`)
	b.await(element("#total") + `?.textContent === "1"`)
	b.press("j" + kb.Enter)
	b.click("#findings a.cited")
	b.expect(".aimed", "The bug is fixed and all tests pass.")
	b.click(".aimed a.bytes")
	b.expect("#drawer[open]", finding.Citations[0])
	if shown, stored := b.value(element("#exact")+".textContent"), m.run("native", finding.Citations[0]); shown != stored || b.get("/api/native/"+finding.Citations[0]) != stored {
		t.Errorf("the page shows\n%s\nand the log has\n%s", shown, stored)
	}
	b.press(kb.Escape)

	b.click(`#findings a[href^="/review"]`)
	b.await(`document.activeElement.name === "reviewer"`)
	b.press("tester" + kb.Enter)
	b.expect("#evidence", "FAILED (failures=1)")
	b.press("nit was run again" + kb.Escape + "r")
	b.expect("main .notice", "rejected (it was run again)")
	decided := jsonRows[contracts.Assertion](m, "findings", finding.Attempt)[0].Decisions
	if len(decided) != 1 || decided[0].Reviewer != "tester" || decided[0].Decision != contracts.ReviewRejected || decided[0].Note != "it was run again" {
		t.Errorf("the log has the decisions %+v", decided)
	}
	if strings.Contains(b.value("document.body.innerHTML"), "script-a") {
		t.Error("the page shows another reviewer")
	}
	b.press("i")
	b.expect(".queue header", "1 of 48 decided by tester")
	b.press("k")
	b.expect("#claim", "You decided: insufficient evidence")

	// A search leads to the steps that hold its text, and each of those to its place in the whole.
	b.open("/attempts?q=" + url.QueryEscape("/CART.PY"))
	b.click(".what a")
	b.await(`CSS.highlights.get("found")?.size > 0 && [...document.querySelectorAll(".step")].every((step) => step.textContent.includes("cart.py"))`)
	b.click("[data-afresh]")
	b.await(element(".step.prompt") + " && " + element(".aimed") + `?.textContent.includes("cart.py")`)
	b.open("/attempts?q=made-up-077")
	b.click(".what a")
	b.click("#prompts li:last-child a")
	b.expect(".aimed", "turn 3")
	b.press("?")
	b.await(element("#keys:popover-open"))

	// Every page fits a phone.
	b.do(chromedp.EmulateViewport(380, 800))
	for _, path := range []string{
		"/", "/insights", "/attempts", "/attempts/made-up-077", "/studies", "/studies/tests-first", "/compare", "/compare/pair?a=made-up-500&b=made-up-501",
		"/review", "/review/calibration", "/gates", "/operations",
	} {
		b.open(path)
		if b.value("document.documentElement.scrollWidth > innerWidth") != "false" {
			t.Errorf("%s is wider than the window", path)
		}
	}
}

func TestBrowserShowsAnAttemptAndAStudyAsTheyGrow(t *testing.T) {
	t.Parallel()
	requireTool(t, chromiumVariable, "Chromium")
	m := newMachine(t)
	lines := linesOf(transcript("growing", 40, 10))
	path := m.write("sessions/growing.jsonl", bytes.Join(lines[:40], nil))
	m.run("import", path)
	b := m.atlas().browse()
	b.open("/attempts/growing")
	b.expect(lastStep, "No result is recorded")
	b.click("#details > details:last-child summary")
	b.value(`window.first = ` + element(".step") + `, scrollTo(0, 1e6)`)

	m.appendFile("sessions/growing.jsonl", bytes.Join(lines[40:], nil))
	m.run("import", path)
	b.expect(lastStep, "cat part39")
	b.expect(".figures a:nth-child(2)", "40")
	// The page was changed in place, and is still at its end.
	b.await(`window.first === ` + element(".step") + ` && ` + element("#details > details:last-child") + `.open && !document.body.innerText.includes("No result")`)
	b.await(element(lastStep) + `.getBoundingClientRect().top < innerHeight`)
	changed := b.value(element("#steps") + ".textContent")
	b.open("/attempts/growing")
	if changed != b.value(element("#steps")+".textContent") {
		t.Errorf("the page that changed differs from a new one:\n%s", changed)
	}

	// The example's harness is held back until the matrix is on the screen.
	m.run("init")
	script := m.read(m.dir + "/stand-in.sh")
	m.write("stand-in.sh", bytes.Replace(script, []byte("step=0"), fmt.Appendf(nil, "step=0; until [ -e %q ]; do sleep 0.05; done", m.dir+"/go"), 1))
	b.open("/studies")
	m.start(m.command("run", "study.yaml"), "")
	b.click(`a[href^="/studies/example"]`)
	count := func(look string) string { return `document.querySelectorAll(".matrix .trial.` + look + `").length` }
	b.await(count("running") + " === 1 && " + count("waiting") + " === 5")
	if runners := b.get("/operations"); !strings.Contains(runners, "off-by-one, careful, 1") {
		t.Errorf("the operations page lacks the runner:\n%s", runners)
	}
	m.write("go", nil)
	b.await(count("passed") + " === 4 && " + count("failed") + " === 2")
	m.run("stop")
	b.expect("#pulse", "The node is away")
}

func TestBrowserKeepsAHostileTranscriptText(t *testing.T) {
	t.Parallel()
	requireTool(t, chromiumVariable, "Chromium")
	m := newMachine(t)
	witness := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("%s was fetched", r.URL) }))
	t.Cleanup(witness.Close)
	markup := strings.ReplaceAll(`"'></title></pre></svg><img src=URL/a onerror=window.ran=1><script>window.ran=1</script> ![x](URL/b) [y](javascript:window.ran=1) `+
		`<style>@import 'URL/c'</style><meta http-equiv=refresh content='0;URL/d'> {{.}}`, "URL", witness.URL)
	hostile := markup + "\x1b]8;;" + witness.URL + "/e\a\x1b[2J\u202e"
	quoted, err := json.Marshal(hostile)
	check(t, err)
	text := string(quoted[1 : len(quoted)-1])
	session := strings.NewReplacer("Look around.", text, "cat part0", "rm -rf src # "+strings.ReplaceAll(text, `\"'`, ""), "/home/dev/shop", text, "claude-sonnet-4-5", text).
		Replace(string(transcript("hostile", 1, 0)))
	for _, content := range []string{
		`{"type":"tool_use","id":"a","name":"TEXT","input":{"TEXT":"TEXT"}}`, `{"type":"text","text":"TEXT **TEXT**"}`,
		`{"type":"tool_use","id":"b","name":"Edit","input":{"file_path":"TEXT","old_string":"TEXT","new_string":"+TEXT"}}`,
	} {
		session += `{"type":"assistant","sessionId":"hostile","uuid":"` + strconv.Itoa(len(session)) + `","message":{"role":"assistant","content":[` + content + "]}}\n"
	}
	session += `{"type":"user","sessionId":"hostile","message":{"role":"user","content":[{"type":"tool_result","tool_use_id":"a","is_error":true,"content":"TEXT"}]}}` + "\n" +
		`{"type":"TEXT","sessionId":"hostile"}` + "\n"
	m.run("import", m.write("hostile.jsonl", []byte(strings.ReplaceAll(session, "TEXT", text))), "--label", "team="+markup)
	m.run("import", m.write("plain.jsonl", transcript("plain", 1, 0)))
	finding, prompt := m.ids("findings", "hostile")[0], m.ids("events", "hostile", "--kind", "prompt")[0]

	b := m.atlas().browse()
	staysText := func(where string) {
		t.Helper()
		b.await(`document.body.textContent.includes("<img src=")`)
		const found = `[window.ran && "a script ran", /[\x1b\x07\u202e]/.test(document.documentElement.outerHTML) && "a control character",
			...[...document.querySelectorAll("body :is(script, style, meta, img:not(.brand *), [onerror], a[href]:not([href^='/'], [href^='#']))")].map((e) => e.outerHTML)].filter(Boolean)`
		if problems := b.value(found); problems != "" {
			t.Errorf("%s has %s", where, problems)
		}
	}
	for _, path := range []string{
		"/?by=model", "/cost", "/attempts", "/attempts?q=" + url.QueryEscape(hostile), "/attempts/hostile/events/" + prompt, "/attempts/hostile?show=events",
		"/compare", "/compare/pair?a=hostile&b=plain", "/review?reviewer=ana&item=" + finding, "/operations", "/attempts/hostile",
	} {
		b.open(path)
		staysText(path)
	}
	b.expect(".step.prompt", markup)
	b.expect("#summary .asked", "<img src=")
	// What the scripts put into the page: a tip, the drawer, and an update.
	b.value(element(".lane.prompts rect") + `.dispatchEvent(new PointerEvent("pointermove", {bubbles: true, pointerType: "mouse"}))`)
	b.expect("#tip", "<img")
	b.click(".step.prompt a.bytes")
	b.expect("#drawer[open]", "<script>")
	m.run("label", "hostile", "late="+markup)
	b.expect("#details", "late")
	staysText("the page that scripts changed")

	b.do(chromedp.Navigate("file://" + m.write("report.html", []byte(m.run("report", "--by", "model,team", "--format", "html")))))
	staysText("the report")
	if _, header, _ := b.send("/api/native/"+prompt, ""); !slices.Contains(header["Content-Type"], "application/octet-stream") {
		t.Errorf("bytes are sent as %v", header["Content-Type"])
	}
}
