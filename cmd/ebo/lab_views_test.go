package main

import (
	"bytes"
	"image"
	"image/png"
	"io/fs"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/study"
	"github.com/ebo/ebo/producers/modeltest"
)

// writeBoardLab writes a shared world in which ada posts a note, and bo does whatever the model says. Its texts have the word "quince".
func (l lab) writeBoardLab() {
	l.writeLab("topology: shared-world\nenvValues: {FRUIT: quince value}\n"+
		"state: {seed: [{name: empty, command: ': quince >notes'}], checkpoint: [{name: notes, command: cat notes}]}", `title: The quince board
actors:
  - type: openai-computer-use
    mission: Tell the others of a quince.
    tasks: [{id: post, goal: Post a quince note., success: {any: [{textIncludes: "Posted: true"}, {urlIncludes: quince}]}}]
    lanes: [{id: ada, instruction: "Role: ada", entry: /board}, {id: bo, instruction: "Role: bo", entry: /board, device: mobile}]`)
}

// expectOutput checks that a command prints each text, except those that start with "!", which it must not.
func (m *machine) expectOutput(command string, texts ...string) {
	m.t.Helper()
	out := m.run(strings.Fields(command)...)
	for _, text := range texts {
		text, unwanted := strings.CutPrefix(text, "!")
		if strings.Contains(strings.Join(strings.Fields(out), " "), text) == unwanted {
			m.t.Errorf("%s is wrong about %q:\n%s", command, text, out)
		}
	}
}

const imageLoaded = "?.naturalWidth > 0"

func TestALabIsShownAsItRunsAndThenShared(t *testing.T) {
	t.Parallel()
	l := newWebLab(t)
	l.writeBoardLab()
	click, goOn := modeltest.Click(5, 500), make(chan struct{})
	roles := map[bool][]modeltest.ComputerStep{
		true:  {submit("a note"), {Say: "DONE. All the tests pass."}},
		false: {{Actions: []modeltest.Action{click, click, click, click}}, {Actions: modeltest.GoTo("file:///nothing")}, {Say: "GAVE UP. Where is it?"}},
	}
	server := modeltest.ServeComputer(t, func(r *modeltest.Request) modeltest.ComputerStep {
		isAda := strings.Contains(r.Prompts[0], "Role: ada")
		if !isAda && r.Step == 1 {
			select {
			case <-goOn:
			case <-r.Context.Done():
			}
		}
		return roles[isAda][r.Step]
	})
	l.env = append(l.env, "OPENAI_BASE_URL="+server.URL+"/v1", "OPENAI_API_KEY="+modelKey)
	runner := l.start(l.command("run", "lab.yaml", "--live"), "revision")

	b := l.atlas().browse()
	b.open("/studies/s")
	b.expect("#answer", "1 of 2 reached the goal so far; bo is running.")
	b.await(element("#lane-bo img") + imageLoaded)
	before := b.value(element("#lane-bo img") + ".src")
	close(goOn)
	const answer = "1 of 2 reached the goal; bo got stuck at 'Post a quince note' (gave up)."
	b.expect("#answer", answer)
	b.await(element("#lane-bo img") + `.src !== "` + before + `"`)
	b.expect("#funnel", "1 of 2")
	b.expect("#world", "which lane made a change")
	b.await(`document.querySelectorAll(".windows rect").length === 2 && ` + element(".windows .changed"))
	b.click("#lane-bo .frame")
	b.expect(".step.notice:has(.badge.bad)", "file:")
	b.await(`[...document.querySelectorAll(".step.call .frame img")].some((image) => image.naturalWidth > 0)`)
	b.do(chromedp.Navigate("about:blank")) // the page would ask for what is erased below
	check(t, runner.Wait())

	status := jsonRows[study.Status](l.machine, "studies", "s")[0]
	bo := status.Lab.Lanes[1].Attempt
	l.expectOutput("studies s", answer, "The shared world has not passed", "The app's state changed", "show "+bo[:8], "!condition", "!verifier", "!trial")
	l.expectOutput("show "+bo, "did not reach the goal", "click (pointer): at 5, 500", "blocked file:", "screenshots", "!affordance_", "!.png")
	l.expectOutput("events "+bo, "click (pointer)", "!measure", "!process")
	l.expectOutput("events "+bo+" --kind measure", "affordance_pointer")
	if found := l.run("assertions", "--json") + l.run("insights", "--json"); found != "" || *l.rows("--where", "condition=bo")[0].Observations[contracts.RepeatedCalls].Value > 0 {
		t.Errorf("a lane is accused of %s", found)
	}
	l.expectOutput("compare --left condition=ada --right condition=bo --match-by task --measure verified", "1 pair")
	l.script("judge.sh", `id=$(tee "$(dirname "$0")/asked" | grep -o '"id":"[0-9A-Z]*","turn":1,"kind":"call"' | head -1 | cut -d'"' -f4)
		echo '{"assessment":"adverse","rationale":"It clicks on nothing.","alternative":"It may be looking.","citations":["'$id'"]}'`)
	l.run("judge", bo, "--rubric", "avoids-waste", "--backend", "command", "--executable", "./judge.sh")
	asked, draft := string(l.read(filepath.Join(l.dir, "asked"))), l.run("feedback", l.ids("assertions")[0])
	if !strings.Contains(asked, `"name":"click"`) || strings.Contains(draft, "quince") {
		t.Errorf("the judge got %s, and the draft is %s", asked, draft)
	}
	for _, text := range []string{asked, draft, l.run("report", "--format", "html"), l.mcp().expect("show", `{"id":"`+bo+`"}`, "click (pointer)")} {
		if strings.Contains(text, "<img") || strings.Contains(text, "iVBORw0KGgo") || strings.Contains(text, "IHDR") {
			t.Errorf("a screenshot is in %.500s", text)
		}
	}
	for _, class := range []contracts.SharingClass{contracts.SharePublic, contracts.SharePartner, contracts.ShareInternal} {
		l.expectLabElsewhere(class, status)
	}

	l.forget(bo)
	l.expectOutput("sources", "0002.png", "!0004.png")
	l.expectOutput("studies s", answer)
	l.forget(status.Lab.Lanes[0].Attempt)
	l.expectGone("Tell the others", []string{"verify"})
	l.expectOutput("sources", "!.png")
	if !strings.Contains(b.get("/studies/s"), "No screenshot") {
		t.Error("the lab's page still has screenshots")
	}
}

// expectLabElsewhere checks what a bundle of the board lab holds, and that its status is the same for whoever imports it.
func (l lab) expectLabElsewhere(class contracts.SharingClass, want study.Status) {
	other, out := newMachine(l.t), filepath.Join(l.dir, string(class))
	l.run("export", "--class", string(class), "--out", out)
	var all []byte
	check(l.t, filepath.WalkDir(out, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			all = append(all, l.read(path)...)
		}
		return err
	}))
	hasImage := bytes.Contains(all, []byte("\x89PNG")) || bytes.Contains(all, []byte("iVBORw0KGgo"))
	if hasImage != (class == contracts.ShareInternal) || bytes.Contains(all, []byte("quince")) == (class == contracts.SharePublic) {
		l.t.Errorf("the %s bundle is wrong about screenshots (%v) or the manifest's text", class, hasImage)
	}
	other.run("import", out)
	got := jsonRows[study.Status](other, "studies", "s")[0]
	if describeLanes(got) != describeLanes(want) || got.Lab.Reason != want.Lab.Reason || !got.Lab.World.Overlapped || describeFlag(got.Lab.World.Changed) != "true" {
		l.t.Errorf("from the %s bundle: %s", class, other.run("studies", "s"))
	}
	if shown := strings.Contains(other.atlas().get("/studies/s"), "/screenshots/"); shown != hasImage {
		l.t.Errorf("from the %s bundle, the Atlas is wrong about screenshots", class)
	}
}

func TestAStepsValueIsNotSharedAndIsForgottenWithItsScreenshots(t *testing.T) {
	t.Parallel()
	const value = "a typed medlar"
	l := newWebLab(t)
	l.write("humanish/scenarios/fill.yaml", []byte(`browser: {steps: [{action: goto}, {action: fill, selector: input, value: `+value+`}]}`))
	l.writeLab("", "actors: [{type: scripted-browser}]\nscenario: {ref: fill}")
	l.expectLanes(l.runLab(), "true: completed true done")
	l.run("export", "--class", "partner", "--out", "partner")
	if bytes.Contains(l.read(filepath.Join(l.dir, "partner", "studies.jsonl")), []byte(value)) {
		t.Error("a partner bundle has the value")
	}
	l.forgetText(value)
	l.expectGone(value, []string{"verify"})
	l.expectOutput("sources", "!.png")
}

func TestAtlasServesOnlyImagesAndNoneToAnAnalyst(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	var picture bytes.Buffer
	check(t, png.Encode(&picture, image.NewGray(image.Rect(0, 0, 4, 4))))
	m.write("run/screenshots/real.png", picture.Bytes())
	m.write("run/screenshots/fake.png", []byte(`<svg xmlns="http://www.w3.org/2000/svg"><script>alert(1)</script></svg>`))
	m.write("run/run.json", []byte(`{"schema":"humanish.run-bundle.v1","runId":"r","streams":[{"actor":{"lane":"computer-use","items":[
		{"id":"a","kind":"ui_action","title":"click"},{"kind":"screenshot","screenshotRef":{"path":"screenshots/real.png"}}]}}]}`))
	m.run("import", "run")
	ids := map[string]string{}
	for _, source := range jsonRows[contracts.Source](m, "sources") {
		ids[filepath.Base(source.Path)] = source.ID
	}
	s, attempt, address := m.atlas(), "/attempts/"+m.ids("attempts")[0], "/screenshots/"+ids["real.png"]
	_, header, body := s.send(address, "")
	if body != picture.String() || header.Get("Content-Type") != "image/png" || header.Get("Content-Security-Policy") == "" || !strings.Contains(s.get(attempt), address) {
		t.Errorf("the screenshot comes with %v", header)
	}
	url := strings.TrimSpace(m.run("url"))
	analyst := m.openAtlas("--no-open", "--server", url)
	analyst.bearer = analyst.token
	for _, c := range []struct {
		site   *site
		path   string
		status int
	}{
		{s, "/screenshots/" + ids["fake.png"], http.StatusNotFound},
		{s, "/screenshots/" + ids["run.json"], http.StatusNotFound},
		{s.anonymous(), address, http.StatusUnauthorized},
		{analyst, address, http.StatusForbidden},
	} {
		if status, _, _ := c.site.send(c.path, ""); status != c.status {
			t.Errorf("%s gives %d, and not %d", c.path, status, c.status)
		}
	}
	stdout, stderr, _ := m.try("native", ids["real.png"], "--offset", "8", "--server", url)
	if page := analyst.get(attempt); stdout != "" || !strings.Contains(stderr, "is an image") || strings.Contains(page, address) || !strings.Contains(page, "sees no screenshots") {
		t.Errorf("an analyst gets %q, %s", stdout, stderr)
	}
}

func TestAtlasShowsADryRunAsOne(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.write("lab.yaml", []byte(`{schema: humanish.lab.v2, id: s, subject: {source: app-url, appUrl: "http://127.0.0.1:3000/"},
  actors: [{type: openai-computer-use, mission: Look.}]}`))
	m.run("run", "lab.yaml")
	s := m.atlas()
	for _, path := range []string{"/studies", "/studies/s", "/attempts", "/attempts/" + m.ids("attempts")[0]} {
		if page := s.get(path); !strings.Contains(page, "dry run") || strings.Contains(page, "not complete") || strings.Contains(page, "end not recorded") {
			t.Errorf("%s is %s", path, page)
		}
	}
}
