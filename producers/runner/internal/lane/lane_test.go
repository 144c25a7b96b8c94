package lane

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"image/png"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
	"github.com/ebo/ebo/contracts/study"
	"github.com/ebo/ebo/producers/runner/internal/browser"
)

const declared = "http://127.0.0.1:3000"

var (
	desktop = study.Device{Name: "desktop", Width: 800, Height: 600}
	phone   = study.Device{Name: "mobile", Width: 360, Height: 740, Mobile: true}
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func parse(t testing.TB, address string) *url.URL {
	u, err := url.Parse(address)
	check(t, err)
	return u
}

// serve serves pages by their paths, and returns its origin.
func serve(t testing.TB, pages map[string]string) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if to, redirects := strings.CutPrefix(pages[r.URL.Path], "redirect "); redirects {
			http.Redirect(w, r, to, http.StatusFound)
			return
		}
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		fmt.Fprint(w, `<!doctype html><meta name=viewport content="width=device-width">`, pages[r.URL.Path])
	}))
	t.Cleanup(server.Close)
	return server.URL
}

// newPlan plans a lane on an app that the manifest declares at another port than it has.
func newPlan(t testing.TB, app string, steps ...study.Step) *Plan {
	program := os.Getenv("EBO_TEST_CHROMIUM")
	if program == "" {
		t.Skip("needs Chromium: set EBO_TEST_CHROMIUM to its path")
	}
	for i := range steps {
		steps[i].ID = fmt.Sprint("s", i+1)
	}
	home := t.TempDir()
	return &Plan{
		Lab: &study.Lab{Actor: study.ActorScripted, Steps: steps}, Lane: &study.Lane{Device: desktop, URL: declared + "/"},
		Browser: browser.Config{
			Program: program, Home: home, Env: []string{"PATH=" + os.Getenv("PATH"), "HOME=" + home},
			Routes: []browser.Route{{Origin: parse(t, declared), To: parse(t, app)}, {Origin: parse(t, app)}},
		},
		Records: &bytes.Buffer{}, Redact: func(text string) string { return text },
		Ready: func(context.Context) {}, Check: func(context.Context, *contracts.Usage) error { return nil },
	}
}

func run(t testing.TB, plan *Plan) Result {
	t.Helper()
	result, err := Run(t.Context(), plan)
	check(t, err)
	return result
}

func recordsOf(plan *Plan, kind study.LaneRecordType) (records []study.LaneRecord) {
	for line := range bytes.Lines(plan.Records.(*bytes.Buffer).Bytes()) {
		if record := jsonl.As[study.LaneRecord](line); record.Type == kind {
			records = append(records, record)
		}
	}
	return records
}

func goTo(path string) study.Step { return study.Step{Action: study.StepGoto, Path: path} }

func clickFor(selector, text string) study.Step {
	return study.Step{Action: study.StepClick, Selector: selector, Expect: study.Expectation{Text: text}}
}

func TestAJourneyIsReplayedOnEachDevice(t *testing.T) {
	app := serve(t, map[string]string{
		"/": `<div style="height: 2000px"></div><form action=/welcome onsubmit="return confirm('Sure?')"><input name=email value=old>
			<select name=plan><option value=1>Free<option value=2>Team</select><button>Join</button></form>`,
		"/welcome": `<a href=/help target=_blank>Read on</a><p></p><script>
			setTimeout(() => document.querySelector("p").append("Welcome, ", location.search, " at ", innerWidth), 200)</script>`,
		"/help": `<button onclick="close(); window.close()">Help is here</button>`,
	})
	for _, device := range []study.Device{desktop, phone} {
		welcome := fmt.Sprint("Welcome, ?email=typed-secret&plan=2 at ", device.Width)
		plan := newPlan(t, app, goTo("/"),
			study.Step{Action: study.StepFill, Selector: "input", Value: "typed-secret"},
			study.Step{Action: study.StepFill, Selector: "select", Value: "Team"},
			study.Step{Action: study.StepClick, Selector: "button", Expect: study.Expectation{StateChanged: true, URLIncludes: ":3000/welcome", Text: welcome}},
			clickFor("text=read on", "Help is here"), clickFor("button", welcome))
		plan.Lane.Device = device
		result := run(t, plan)
		if result.Evidence.Ending != study.EndingDone || len(result.Evidence.Reached) != 6 || len(recordsOf(plan, study.LaneDialog)) != 1 {
			t.Fatalf("%+v\n%s", result, plan.Records)
		}
		if strings.Contains(fmt.Sprint(plan.Records), "typed-secret") || recordsOf(plan, study.LaneBlocked) != nil {
			t.Errorf("typed text or a request of the browser's own was recorded:\n%s", plan.Records)
		}
		for _, record := range recordsOf(plan, study.LaneResult) {
			data, err := os.ReadFile(filepath.Join(plan.Browser.Home, record.Screenshot))
			check(t, err)
			if size, err := png.DecodeConfig(bytes.NewReader(data)); err != nil || size.Width != device.Width || size.Height != device.Height {
				t.Errorf("%s is %d by %d: %v", record.Screenshot, size.Width, size.Height, err)
			}
		}
	}
}

func TestAJourneyEndsAtTheStepThatFails(t *testing.T) {
	defer func(timeout time.Duration) { stepTimeout = timeout }(stepTimeout)
	stepTimeout = 200 * time.Millisecond
	app := serve(t, map[string]string{"/": `<button id=idle>Idle</button><button id=off disabled>Off</button><p hidden>Hidden</p>
		<div style="position: relative"><button id=under>Under</button><div style="position: absolute; inset: 0"></div></div>`})
	for want, step := range map[string]study.Step{
		"step-failed #absent is not on the page": clickFor("#absent", ""),
		"step-failed #off is disabled":           clickFor("#off", ""),
		"step-failed #under is covered":          clickFor("#under", ""),
		`step-failed the page does not say`:      clickFor("#idle", "Hidden"),
		"step-failed the page did not change":    {Action: study.StepClick, Selector: "#idle", Expect: study.Expectation{StateChanged: true}},
		"step-failed p is not visible":           {Action: study.StepWait, Expect: study.Expectation{SelectorVisible: "p"}},
		"error neither a CSS selector":           clickFor("[[", ""),
	} {
		ending, reason, _ := strings.Cut(want, " ")
		result := run(t, newPlan(t, app, goTo("/"), step, goTo("/")))
		if string(result.Evidence.Ending) != ending || !strings.Contains(result.Reason, reason) || !slices.Equal(result.Evidence.Reached, []string{"s1"}) {
			t.Errorf("got %+v, want %s", result, want)
		}
	}
}

func TestALaneReachesOnlyItsRoutes(t *testing.T) {
	var requests atomic.Int64
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requests.Add(1) }))
	t.Cleanup(other.Close)
	file := filepath.Join(t.TempDir(), "private.txt")
	check(t, os.WriteFile(file, []byte("private"), 0o600))
	page := `<a id=link href="OTHER/link?token=1">a</a> <a id=popup href=OTHER/popup target=_blank>b</a> <a id=file href="file://FILE">c</a>
		<img src=OTHER/image><iframe src=OTHER/frame></iframe><script>
		const worker = new Worker(URL.createObjectURL(new Blob(["fetch('OTHER/worker').catch(() => postMessage(1))"])))
		const socket = new WebSocket("OTHER".replace("http", "ws"))
		Promise.all([new Promise(done => worker.onmessage = done), new Promise(done => socket.onclose = done)]).then(() => document.body.append("Tried"))
		</script>`
	app := serve(t, map[string]string{"/": strings.NewReplacer("OTHER", other.URL, "FILE", file).Replace(page), "/away": "redirect " + other.URL + "/redirect"})
	always := []string{other.URL + "/image", other.URL + "/frame", other.URL + "/worker", other.Listener.Addr().String()}
	for want, steps := range map[string][]study.Step{
		other.URL + "/link": {clickFor("#link", "")}, other.URL + "/popup": {clickFor("#popup", "")}, other.URL + "/redirect": {goTo("/away")},
		other.URL + "/typed": {goTo(other.URL + "/typed")}, "file:": {clickFor("#file", ""), goTo("file://" + file)},
	} {
		plan := newPlan(t, app, append([]study.Step{{Action: study.StepWait, Expect: study.Expectation{Text: "Tried"}}}, steps...)...)
		result := run(t, plan)
		var blocked []string
		for _, record := range recordsOf(plan, study.LaneBlocked) {
			blocked = append(blocked, record.URL)
		}
		for _, address := range append(always, want) {
			if !slices.Contains(blocked, address) {
				t.Errorf("%s is not among %v", address, blocked)
			}
		}
		if result.Evidence.Ending != study.EndingStepFailed || len(result.Evidence.Reached) != len(steps) {
			t.Errorf("%s: %+v", want, result)
		}
	}
	if n := requests.Load(); n > 0 {
		t.Errorf("the other server got %d requests", n)
	}
}

func TestABrowserThatFailsIsNoResult(t *testing.T) {
	plan := newPlan(t, serve(t, nil), goTo("/"))
	plan.Browser.Program = "false"
	if result := run(t, plan); result.Evidence.Ending != study.EndingError || !strings.Contains(result.Reason, "the browser exited with 1") {
		t.Errorf("%+v", result)
	}
}

// stopAtResult stops a lane once it has recorded a result.
type stopAtResult struct {
	io.Writer
	stop func()
}

func (w stopAtResult) Write(data []byte) (int, error) {
	if bytes.Contains(data, []byte(`"result"`)) {
		w.stop()
	}
	return w.Writer.Write(data)
}

func TestAStoppedLaneKeepsWhatItReached(t *testing.T) {
	plan := newPlan(t, serve(t, nil), goTo("/"), clickFor("#never", ""))
	ctx, stop := context.WithCancelCause(t.Context())
	capped := errors.New("capped")
	plan.Records = stopAtResult{plan.Records, func() { stop(capped) }}
	if result, err := Run(ctx, plan); !errors.Is(err, capped) || result.Evidence.Ending != "" || !slices.Equal(result.Evidence.Reached, []string{"s1"}) {
		t.Errorf("%+v, %v", result, err)
	}
}
