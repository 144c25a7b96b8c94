package main

import (
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/ebo/ebo/contracts"
)

const (
	lastStep = "#steps > :last-child > .step:last-child"
	// stepAtTop is the first step in the upper half of the window that starts below the bars, with its place.
	stepAtTop = `[...document.querySelectorAll(".step")].map((s) => [s.id, Math.round(s.getBoundingClientRect().top / 4)]).find(([, top]) => top > 40 && top < 120)`
)

// awaitEnd waits until the last step holds a text, and ends within the window.
func (b *browser) awaitEnd(text string) {
	b.m.t.Helper()
	b.expect(lastStep, text)
	b.await(`(({ bottom }) => bottom > innerHeight / 2 && bottom <= innerHeight)(` + element(lastStep) + `.getBoundingClientRect())`)
}

// awaitPlace waits until the browser's history has the reader's place at a step, and returns that place.
func (b *browser) awaitPlace() string {
	b.m.t.Helper()
	b.await(`history.state?.index && Math.abs(document.getElementById(history.state.id)?.getBoundingClientRect().top - history.state.top) < 1`)
	return b.value(stepAtTop)
}

func TestBrowserFollowsALongSessionLineByLine(t *testing.T) {
	t.Parallel()
	requireTool(t, chromiumVariable, "Chromium")
	m := newMachine(t)
	now := []byte(time.Now().UTC().Format(time.RFC3339))
	lines := linesOf(regexp.MustCompile(`2026-01-05T[\d:]+Z`).ReplaceAll(transcript("growing", 460, 600), now))
	written := 0
	// growTo writes the prompt, and the lines up to a call. That call has no result yet.
	growTo := func(call int) {
		for ; written < 2*call+2; written++ {
			m.appendFile("sessions/growing.jsonl", lines[written])
		}
	}
	growTo(147)
	m.start(m.command("import", "--follow", "sessions"), "")
	m.awaitCalls(148)
	b := m.atlas().browse()
	b.open("/attempts/growing")
	b.awaitEnd("cat part147")
	for _, call := range []int{148, 149, 298, 299, 305} {
		growTo(call)
		b.awaitEnd(fmt.Sprint("cat part", call))
	}
	// The last step gets its result, and grows taller.
	height := b.value(element(lastStep) + ".offsetHeight")
	m.appendFile("sessions/growing.jsonl", lines[written])
	written++
	b.await(element(lastStep) + ".offsetHeight > " + height)
	b.awaitEnd("cat part305")

	b.value("scrollBy(0, -3000)")
	place := b.awaitPlace()
	growTo(459)
	b.expect(".figures a:nth-child(2)", "460")
	if got := b.value(stepAtTop); got != place {
		t.Errorf("a reader at %s was moved to %s", place, got)
	}
	b.press("]")
	b.awaitEnd("cat part459")
	b.open("/attempts")
	b.click(".what a")
	b.awaitEnd("cat part459")
}

func TestBrowserKeepsItsPlaceWhenACapturedCommandExits(t *testing.T) {
	t.Parallel()
	requireTool(t, chromiumVariable, "Chromium")
	m := newMachine(t)
	command, input := m.capture("0")
	m.feed(input, []byte(`{"type":"thread.started","thread_id":"captured"}`+"\n"+`{"type":"turn.started"}`+"\n"))
	for i := range 320 {
		_, err := fmt.Fprintf(input, `{"type":"item.completed","item":{"id":"item_%d","type":"agent_message","text":"Message %[1]d."}}`+"\n", i)
		check(t, err)
	}
	m.eventually("the attempt is there", func() bool { return len(m.ids("attempts", "--where", "session=captured")) > 0 })
	b := m.atlas().browse()
	b.open("/attempts/captured")
	b.awaitEnd("Message 319.")
	_, err := io.WriteString(input, `{"type":"turn.completed","usage":{"input_tokens":1,"output_tokens":1}}`+"\n")
	check(t, err)
	check(t, input.Close())
	check(t, command.Wait())
	b.await(`!` + element(".about") + `.textContent.includes("running")`)
	b.awaitEnd("")
	b.expect("#steps > :last-child", "Message 319.")
}

func TestBrowserReadsThousandsOfStepsAsOneScroll(t *testing.T) {
	t.Parallel()
	requireTool(t, chromiumVariable, "Chromium")
	m := newMachine(t)
	m.run("import", m.write("long.jsonl", transcript("long", 2000, 10)))
	b := m.atlas().browse()
	b.open("/attempts/long")
	b.expect(".step", "Look around.")
	// Each step that comes into the window follows the one before it, downwards and upwards.
	for _, walk := range []struct{ from, by, until string }{{"scrollTo(0, 0)", "600", "part470"}, {"scrollTo(0, 1e7)", "-600", "part1600"}} {
		b.value(walk.from + `, window.seen = new Set(), window.most = 0`)
		b.await(`(() => {
			const inView = (e) => e.getBoundingClientRect().bottom > 0 && e.getBoundingClientRect().top < innerHeight;
			most = Math.max(most, document.querySelectorAll(".step").length);
			for (let i = 0; i < 30 && ![...document.querySelectorAll("[data-omitted]")].some(inView); i++) {
				[...document.querySelectorAll(".command")].filter(inView).forEach((e) => seen.add(e.textContent.slice(4)));
				if (seen.has("` + walk.until + `")) return true;
				scrollBy(0, ` + walk.by + `);
			}
		})()`)
		const gapless = `((all) => Math.max(...all) - Math.min(...all) + 1 === all.length)([...seen].map((name) => Number(name.slice(4))))`
		if b.value(gapless+" && most <= 450") != "true" {
			t.Errorf("with at most %s steps loaded, the reader saw %s", b.value("most"), b.value("[...seen]"))
		}
	}
	place := b.awaitPlace()
	b.open("/gates")
	b.value("history.back()")
	b.await(`String(` + stepAtTop + `) === "` + place + `"`)

	// A link to a step, and a search hit, open at that step, also on a phone.
	b.do(chromedp.EmulateViewport(380, 800))
	inView := `(({ top }) => top >= 0 && top < innerHeight * 0.7)(document.querySelector(".step:has(.aimed), .step.aimed, [data-found] .step")?.getBoundingClientRect() ?? {})`
	b.open("/attempts/long?event=" + m.ids("events", "long", "--kind", "result")[1050])
	b.await(inView)
	b.open("/attempts?q=part1234")
	b.click(".what a")
	b.expect("#steps .step", "part1234")
	b.await(inView)
}

func TestBrowserOpensTheRecordThatIsCited(t *testing.T) {
	t.Parallel()
	requireTool(t, chromiumVariable, "Chromium")
	m := demoMachine(t)
	b := m.atlas().browse()
	findings := jsonRows[contracts.Assertion](m, "findings")
	for _, kind := range []contracts.Kind{contracts.KindCheck, contracts.KindFileChange} {
		events := jsonRows[contracts.Event](m, "events", "--kind", string(kind))
		i := slices.IndexFunc(events, func(e contracts.Event) bool {
			return slices.ContainsFunc(findings, func(a contracts.Assertion) bool { return slices.Contains(a.Citations, e.ID) })
		})
		if i < 0 {
			t.Fatalf("no finding of the demo cites a %s", kind)
		}
		cited := events[i]
		record := m.run("native", cited.ID)
		for _, open := range []func(){
			func() { b.click(".aimed > .bytes") }, func() { b.press("b") }, func() { b.click(`.cites .bytes[href$="` + cited.ID + `"]`) },
		} {
			b.open("/attempts/" + cited.Attempt)
			b.click(`#findings a.cited[href$="` + cited.ID + `"]`)
			open()
			b.expect("#drawer[open]", cited.ID)
			if shown := b.value(element("#exact") + ".textContent"); strings.TrimSpace(shown) != strings.TrimSpace(record) {
				t.Errorf("beside the cited %s, the page opens\n%s\nand not\n%s", kind, shown, record)
			}
		}
	}
}
