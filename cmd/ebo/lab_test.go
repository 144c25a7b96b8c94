package main

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/study"
	"github.com/ebo/ebo/producers/modeltest"
)

const appSecret = "a-value/that-only+the-app-gets"

// newWebLab returns a machine with a browser, and with the folder app for the program lab-app to run in.
func newWebLab(t testing.TB) lab {
	chromium, l := requireTool(t, chromiumVariable, "Chromium"), newLab(t)
	// Like the app's start command, this notes its process.
	l.script("browser.sh", `echo $$ >>"$LAB/pids"; echo $$ >"$LAB/browser.pid"; exec '`+chromium+`' "$@"`)
	l.env = append(l.env, "EBO_BROWSER="+filepath.Join(l.dir, "browser.sh"), "APP_SECRET="+appSecret)
	l.write("app/readme", nil)
	return l
}

// writeLab writes lab.yaml, with further lines for its subject and for its top level.
func (l lab) writeLab(subject, rest string) {
	l.write("lab.yaml", fmt.Appendf(nil, `schema: humanish.lab.v2
id: s
subject:
  source: local-tree
  localTree: {folder: app}
  env: [APP_SECRET]
  serve: {start: 'echo $$ >>%s/pids; exec lab-app', url: "http://127.0.0.1:3000/"}
  %s
%s`, l.dir, strings.ReplaceAll(subject, "\n", "\n  "), rest))
}

func (l lab) runLab(flags ...string) study.Status {
	l.t.Helper()
	return jsonRows[study.Status](l.machine, append([]string{"run", "lab.yaml", "--live"}, flags...)...)[0]
}

// serveModel scripts each lane's model, by the word after "Role:" in its prompt. A lane says that it is done after its last step.
func (l *lab) serveModel(roles map[string][]modeltest.ComputerStep) *modeltest.Server {
	server := modeltest.ServeComputer(l.t, func(r *modeltest.Request) modeltest.ComputerStep {
		steps := roles[regexp.MustCompile(`Role: (\w+)`).FindStringSubmatch(r.Prompts[0])[1]]
		if r.Step >= len(steps) {
			return modeltest.ComputerStep{Say: "DONE"}
		}
		return steps[r.Step]
	})
	l.env = append(l.env, "OPENAI_BASE_URL="+server.URL+"/v1", "OPENAI_API_KEY="+modelKey)
	return server
}

func submit(text string) modeltest.ComputerStep {
	return modeltest.ComputerStep{Actions: []modeltest.Action{modeltest.Click(100, 30), modeltest.Type(text + "\n")}}
}

// describeLanes gives each lane's state, verdict and ending, and where it got stuck.
func describeLanes(status study.Status) string {
	var lines []string
	for _, lane := range status.Lab.Lanes {
		lines = append(lines, strings.TrimSpace(fmt.Sprint(lane.State, " ", describeFlag(lane.Verified), " ", lane.Ending, " ", lane.StuckAt)))
	}
	return describeFlag(status.Lab.Passed) + ": " + strings.Join(lines, ", ")
}

func describeFlag(flag *bool) string {
	if flag == nil {
		return "null"
	}
	return fmt.Sprint(*flag)
}

func (l lab) expectLanes(status study.Status, want string) {
	l.t.Helper()
	if got := describeLanes(status); got != want {
		l.t.Fatalf("got  %s\nwant %s\n%s\n%s", got, want, status.Lab.Reason, l.run("studies", "s", "--runs"))
	}
}

func TestTheExampleLabRunsWithoutAnAccount(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("python3"); err != nil {
		t.Skip("needs Python 3")
	}
	l := newWebLab(t)
	l.run("init", "--lab")
	status := jsonRows[study.Status](l.machine, "run", "humanish/labs/sign-up.yaml")[0]
	if describeLanes(status) != "true: completed true done, completed true done" || describeFlag(status.Ledger.NoSpend) != "true" {
		t.Error(l.run("studies", "sign-up", "--json"))
	}
	l.run("replay", "--check")
	l.expectNothingLeft()
}

func TestASignUpThatNeedsTheMailedLink(t *testing.T) {
	t.Parallel()
	l := newWebLab(t)
	l.write("humanish/personas/hasty.yaml", []byte("name: Hasty\ntraits: {patience: low}"))
	l.writeLab("", `comms: {email: {smtp: {hostEnv: SMTP_HOST, portEnv: SMTP_PORT}}}
actors:
  - type: openai-computer-use
    mission: Sign up.
    tasks:
      - {id: ask, goal: Send the form., success: {any: [{textIncludes: "Sent: true"}]}}
      - {id: confirm, goal: Confirm your address., success: {any: [{textIncludes: Welcome}]}}
    lanes:
      - {id: ada, instruction: "Role: ada"}
      - {id: bo, instruction: "Role: bo", persona: hasty, device: mobile}
      - {id: cy, instruction: "Role: cy"}`)
	openMail := modeltest.ComputerStep{Actions: append(modeltest.GoTo("127.0.0.1:8025/inbox/latest"), modeltest.Click(200, 300))}
	server := l.serveModel(map[string][]modeltest.ComputerStep{
		"ada": {submit("ada@example.test"), openMail},
		"bo":  {submit("ada@example.test"), openMail, {Say: "GAVE UP. No mail came."}},
	})
	status := l.runLab()
	l.expectLanes(status, "false: completed true done, completed false gave-up confirm, completed false did-nothing ask")
	ada, bo, funnel := status.Lab.Lanes[0], status.Lab.Lanes[1], status.Lab.Funnel
	if len(ada.Mails) != 1 || len(ada.Mails[0].Links) != 1 || len(bo.Mails) != 0 || *funnel[0].Reached != 2 || *funnel[1].Reached != 1 || funnel[1].Of != 3 {
		t.Errorf("%+v", status.Lab)
	}
	want := map[string]int{contracts.ToolCalls: 6, contracts.ModelRequests: 3, "affordance_pointer": 2, "affordance_url_navigation": 1}
	row := l.rows("--where", "condition=ada")[0]
	for name, n := range want {
		if got := counts(row, name)[name]; got != n || *ada.Cost.Value <= 0 {
			t.Errorf("%s is %d, and the cost %v", name, got, ada.Cost)
		}
	}
	if !strings.HasPrefix(l.sourceText(row.ID, "screenshots/0006.png"), "\x89PNG") || len(l.rows("--where", "persona=hasty", "--where", "device=mobile")) != 1 {
		t.Error(l.run("sources"))
	}
	asked := func(text string) bool {
		return slices.ContainsFunc(server.Requests(), func(r *modeltest.Request) bool { return bytes.Contains(r.Body, []byte(text)) })
	}
	if !asked("Your patience: low") || !asked("bo@example.test") || asked("Welcome") {
		t.Error("the prompts lack a persona or an address, or give a criterion away")
	}
	if kept := l.sourceText(row.ID, "stdout") + l.sourceText(row.ID, "app.log"); strings.Count(kept, "/confirm/REDACTED") < 2 {
		t.Errorf("the mailed link is kept as\n%s", kept)
	}
	l.expectNeverStored("the-app-gets")
	l.expectNeverStored(modelKey)
	l.expectNothingLeft()
}

func TestAJourneyFailsAtTheStepThatLeavesTheApp(t *testing.T) {
	t.Parallel()
	var requests atomic.Int64
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requests.Add(1) }))
	t.Cleanup(other.Close)
	l := newWebLab(t)
	l.write("humanish/scenarios/away.yaml", []byte(`browser: {steps: [{id: open, action: goto, expect: Elsewhere}, {id: leave, action: click, selector: a}, {id: never, action: goto}]}`))
	l.writeLab("envValues: {ELSEWHERE: '"+other.URL+"/there'}", "actors: [{type: scripted-browser}]\nscenario: {ref: away}")
	l.expectLanes(l.runLab(), "false: completed false step-failed leave")
	if notices := l.run("events", "--kind", "notice"); requests.Load() > 0 || !strings.Contains(notices, other.URL+"/there") {
		t.Errorf("the other server got %d requests, and the notices are\n%s", requests.Load(), notices)
	}
	if first, again := l.runLab(), l.runLab("--rerun-failed"); first.Attempts != 1 || again.Attempts != 2 {
		t.Errorf("%d attempts became %d", first.Attempts, again.Attempts)
	}
}

func TestAnAppThatDiesDuringALaneIsNamed(t *testing.T) {
	t.Parallel()
	l := newWebLab(t)
	l.write("humanish/scenarios/crash.yaml", []byte(`browser: {steps: [{id: crash, action: goto, path: /crash}]}`))
	l.writeLab("", "actors: [{type: scripted-browser}]\nscenario: {ref: crash}")
	status := l.runLab()
	l.expectLanes(status, "false: completed false step-failed crash")
	if why := status.Lab.Lanes[0].Why; !strings.Contains(why, "the app exited with 1") || !strings.Contains(why, "out of luck") {
		t.Error(why)
	}
}

func TestASharedWorldPassesOnlyWithItsEvidence(t *testing.T) {
	t.Parallel()
	const lanes = "completed true done, completed true done, completed true done"
	for name, c := range map[string]struct {
		concurrency  int
		note, reason string
		flags        []string
	}{
		"at once":            {concurrency: 3, note: "note"},
		"in turn":            {concurrency: 1, note: "note"},
		"nothing changed":    {concurrency: 3, note: "draft", reason: "no checkpoint shows that the shared app changed"},
		"nothing overlapped": {concurrency: 3, note: "note", reason: "no two lanes were at work at the same time", flags: []string{"--parallel", "1"}},
	} {
		t.Run(name, func(t *testing.T) {
			l := newWebLab(t)
			l.writeLab("topology: shared-world\nstate: {seed: [{name: empty, command: ': >notes'}], checkpoint: [{name: notes, command: cat notes}]}",
				fmt.Sprintf(`execution: {concurrency: %d}
actors:
  - type: openai-computer-use
    mission: "Role: writer"
    stopWhen: {any: [{textIncludes: "Posted: true"}]}
    roster: [{id: writer, count: 3, entry: /board}]`, c.concurrency))
			l.serveModel(map[string][]modeltest.ComputerStep{"writer": {submit(c.note + " of the day")}})
			status := l.runLab(c.flags...)
			l.expectLanes(status, fmt.Sprint(c.reason == "", ": ", lanes))
			world := status.Lab.World
			if !strings.HasPrefix(status.Lab.Reason, c.reason) || slices.Contains(world.Limits, "sequential-only") != (c.concurrency == 1) {
				t.Errorf("%s: %+v", status.Lab.Reason, world)
			}
			if c.reason == "" {
				l.expectOutput("studies", "3 of 3")
			} else {
				l.expectOutput("studies", "!3 of 3", "has not passed: "+c.reason[:20])
			}
			if c.flags != nil {
				// Every lane has passed, and yet each is tried again, in one new world.
				l.expectLanes(l.runLab("--rerun-failed"), "true: "+lanes)
			}
			l.expectNeverStored("of the day")
			l.expectNothingLeft()
		})
	}
}

func TestACapOrASafetyCheckStopsALane(t *testing.T) {
	t.Parallel()
	l := newWebLab(t)
	l.writeLab("", `execution: {caps: {maxUsd: 0.5}}
actors:
  - type: openai-computer-use
    stopWhen: {any: [{textIncludes: Sent}]}
    lanes: [{id: costly, instruction: "Role: costly"}, {id: warned, instruction: "Role: warned"}]`)
	costly, warned := submit("a"), submit("b")
	costly.Usage, warned.SafetyCheck = modeltest.Usage{Input: 10, Output: 100_000}, "sensitive_domain"
	server := l.serveModel(map[string][]modeltest.ComputerStep{"costly": {costly}, "warned": {warned}})
	l.expectLanes(l.runLab(), "false: stopped false, stopped null safety-check")
	if causes := l.run("attempts", "--json"); len(server.Requests()) != 2 || l.run("events", "--kind", "call", "--json") != "" ||
		!strings.Contains(causes, `"cause":"budget"`) || !strings.Contains(causes, `"cause":"policy"`) {
		t.Errorf("after %d requests:\n%s", len(server.Requests()), l.run("events"))
	}
}

func TestALaneEndsWithItsCauseAndLeavesNothing(t *testing.T) {
	t.Parallel()
	// start returns once the lane has acted, and waits for a model that never answers.
	start := func(t *testing.T) (lab, *process) {
		l := newWebLab(t)
		l.writeLab("", "actors: [{type: openai-computer-use, mission: Wait., stopWhen: {any: [{textIncludes: Never}]}}]")
		server := modeltest.ServeComputer(t, func(r *modeltest.Request) modeltest.ComputerStep {
			if r.Step > 0 {
				<-r.Context.Done()
			}
			return modeltest.ComputerStep{Actions: []modeltest.Action{modeltest.Click(1, 1)}}
		})
		l.env = append(l.env, "OPENAI_BASE_URL="+server.URL)
		runner := l.start(l.command("run", "lab.yaml", "--live", "--heartbeat", "1s"), "revision")
		l.eventually("the lane has acted", func() bool { return len(server.Requests()) == 2 })
		return l, runner
	}
	expect := func(l lab, state contracts.State, reason string) {
		l.t.Helper()
		first := l.results()[0]
		if first.State != state || first.Verified != nil || !strings.Contains(first.FailureReason(), reason) || l.sourceText(first.ID, "0001.png") == "" {
			l.t.Errorf("%s\n%s", l.run("studies", "s", "--runs", "--json"), l.run("sources"))
		}
		l.expectNothingLeft()
	}
	t.Run("a crashed browser", func(t *testing.T) {
		l, runner := start(t)
		check(t, exec.Command("kill", "-KILL", strings.TrimSpace(string(l.read(filepath.Join(l.dir, "browser.pid"))))).Run())
		check(t, runner.Wait())
		expect(l, contracts.StateFailed, "the browser")
	})
	t.Run("a killed runner", func(t *testing.T) {
		l, runner := start(t)
		runner.end(os.Kill)
		l.eventually("the node has cleaned up", func() bool {
			left, _ := os.ReadDir(filepath.Join(l.dir, "data", "runners"))
			return len(left) == 0
		})
		expect(l, contracts.StateInterrupted, "its runner")
	})
}
