package main

import (
	"bytes"
	"fmt"
	"math"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/ebo/ebo/cmd/internal/app/report"
	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
)

// countedLinks is a script that lists the page's links as the address and the text that may be a number. A chart's column has
// a text for each of its layers.
const countedLinks = `JSON.stringify([...document.querySelectorAll("main a[href]:not(.chip)")].flatMap((link) => {
	const href = link.getAttribute("href");
	const layers = link.querySelector("title")?.textContent.split("\n").slice(1);
	if (layers) return layers.map((line) => ({ href, label: line.split(": ")[0], text: line.split(": ")[1] }));
	if (link.closest(".menu, .tabs")) return [{ href, label: "choice", text: link.querySelector("small")?.textContent ?? "" }];
	return [{ href, label: link.matches(".tile") ? link.querySelector("span").textContent : "", text: (link.querySelector("b") ?? link).textContent.trim() }];
}))`

var shownNumber = regexp.MustCompile(`^(?:and )?≥?\$?([\d,]+)(?:\.(\d+))?([kMB%]?)(?: |$)`)

// parseShown returns the number that a text starts with, and how far it may have been rounded.
func parseShown(text string) (value, rounding float64, isNumber bool) {
	found := shownNumber.FindStringSubmatch(text)
	if found == nil {
		return 0, 0, false
	}
	value, _ = strconv.ParseFloat(strings.ReplaceAll(found[1], ",", "")+"."+found[2], 64)
	scale := map[string]float64{"": 1, "k": 1e3, "M": 1e6, "B": 1e9, "%": 0.01}[found[3]]
	return value * scale, 0.501 * scale * math.Pow(10, -float64(len(found[2]))), true
}

type countedList struct {
	attemptList
	Totals       query.Group                                 `json:"totals"`
	Parts        map[string]map[string]contracts.Observation `json:"parts"`
	FlaggedTurns int                                         `json:"flaggedTurns"`
}

// sum adds up what the list's rows show of some observations, which must be what it gives as their total.
func (l countedList) sum(t *testing.T, names ...string) (sum float64) {
	orZero := func(o contracts.Observation) float64 { return *o.Plus(contracts.Exactly(0), false).Value }
	total := 0.0
	for _, name := range names {
		total += orZero(l.Totals.Observations[name].Observation)
		for _, row := range l.Rows {
			shown, isPart := l.Parts[row.ID][name]
			if !isPart {
				shown = row.Observations[name]
			}
			sum += orZero(shown)
		}
	}
	if math.Abs(sum-total) > 1e-6 {
		t.Errorf("the rows have %v of %v, and their total %v", sum, names, total)
	}
	return sum
}

// counted returns what the list that a link opens has of the thing that the link's number counts.
func (s *site) counted(t *testing.T, address *url.URL, label, text string) float64 {
	params := address.Query()
	switch {
	case strings.HasPrefix(address.Path, "/attempts/"):
		return float64(fetch[struct {
			Timeline query.TimelinePage `json:"timeline"`
		}](s, "/api"+address.RequestURI()).Timeline.Matches)
	case address.Path == "/cost" && label != "choice":
		return *fetch[struct {
			Models report.Report `json:"models"`
		}](s, "/api"+address.RequestURI()).Models.Total.Observations[contracts.EstimatedCost].Value
	}
	list := fetch[countedList](s, "/api/attempts?limit=1000&"+address.RawQuery)
	sorted := strings.TrimPrefix(params.Get("sort"), "-")
	switch {
	case label == "choice":
	case params.Has("flagged"):
		return float64(list.FlaggedTurns)
	case params.Has("failed") || params.Has("tool"):
		return list.sum(t, contracts.ToolFailures)
	case strings.HasSuffix(text, "%"):
		return *list.Totals.Rates[sorted].Value
	case label == "Tokens":
		return list.sum(t, contracts.InputTokens, contracts.CacheReadTokens, contracts.CacheWriteTokens, contracts.OutputTokens)
	case label != "" && strings.HasSuffix(sorted, "_tokens"):
		return list.sum(t, strings.ReplaceAll(label, " ", "_")+"_tokens")
	case sorted != "":
		return list.sum(t, sorted)
	}
	return float64(list.Total)
}

// runTroubledStudy runs a study twice, whose first condition completes with a verifier that always breaks for one task, and
// whose second condition never completes.
func (m *machine) runTroubledStudy() {
	m.run("init", "lab")
	m.write("lab/troubled.yaml", []byte(`schema: ebo.study/v1
id: troubled
trials: 2
tasks:
  - {id: sound, prompt: Fix it., workspace: tasks/off-by-one, verifier: verify/off-by-one.sh}
  - {id: broken, prompt: Fix it., workspace: tasks/off-by-one, verifier: {command: exit 127}}
conditions:
  - {id: hasty, harness: claude, executable: ./stand-in.sh}
  - {id: crashing, harness: claude, executable: "false"}
`))
	m.try("run", "lab/troubled.yaml")
	m.try("run", "lab/troubled.yaml", "--rerun-failed")
}

func TestBrowserOpensWhatEachNumberCounts(t *testing.T) {
	t.Parallel()
	requireTool(t, chromiumVariable, "Chromium")
	m := demoMachine(t)
	m.runTroubledStudy()
	// Each of these has two models, and goes on into the next week.
	var sessions bytes.Buffer
	for i, team := range []string{"red", "blue"} {
		sessions.Reset()
		fakeSession{name: team, model: "claude-opus-4-5", started: time.Date(2026, 3, 1, 23, 55, 0, 0, time.UTC), calls: 5 + i, failures: 2, output: 9000}.write(&sessions)
		m.run("import", m.write(team+".jsonl", bytes.Replace(sessions.Bytes(), []byte("claude-opus-4-5"), []byte("claude-haiku-4-5"), 1)), "--label", "team="+team)
	}
	rejected := jsonRows[contracts.Assertion](m, "findings", "--finding", "contradicted-claim")[0]
	m.run("review", "add", rejected.ID, "--decision", "rejected", "--reviewer", "tester")
	b := m.atlas().browse()

	followed := map[string]bool{}
	for _, path := range []string{
		"/", "/?by=team&where=team=red&where=team=blue", "/?model=claude-opus-4-5", "/?by=condition&where=verified=false&where=verified=true",
		"/?by=task&finding=contradicted-claim", "/?by=task&study=troubled", "/studies/troubled", "/studies/tests-first",
		"/attempts/made-up-077", "/attempts/made-up-077?q=cart",
	} {
		b.open(path)
		var links []struct {
			Href  string `json:"href"`
			Label string `json:"label"`
			Text  string `json:"text"`
		}
		check(t, json.Unmarshal([]byte(b.value(countedLinks)), &links))
		before := len(followed)
		for _, link := range links {
			address, err := url.Parse(link.Href)
			check(t, err)
			shown, rounding, isNumber := parseShown(link.Text)
			// A rate in a chart stands beside its fraction, which has the same address.
			besideFraction := strings.HasSuffix(link.Text, "%") && !address.Query().Has("sort")
			if !isNumber || besideFraction || address.Fragment != "" || followed[fmt.Sprint(link)] {
				continue
			}
			followed[fmt.Sprint(link)] = true
			if got := b.counted(t, address, link.Label, link.Text); math.Abs(got-shown) > rounding {
				t.Errorf("on %s, %q %s opens %v: %s", path, link.Text, link.Label, got, link.Href)
			}
		}
		if len(followed) < before+2 {
			t.Errorf("%s has no numbers that are links", path)
		}
	}

	// The list shows its total, and the part of each attempt that the total is of.
	b.open("/?where=team=red&where=team=blue")
	b.expect("#overlap", "more than 2 attempts")
	cell := `#groups a[href*="estimated_cost_usd"][href*="used=claude-haiku-4-5"]`
	cost := b.value(element(cell) + ".textContent")
	printed := m.run("report", "--by", "model", "--where", "team=red", "--where", "team=blue")
	if !regexp.MustCompile(`claude-haiku-4-5 .*`+regexp.QuoteMeta(cost)).MatchString(printed) || !strings.Contains(printed, "more than 2 attempts") {
		t.Errorf("the overview has %s for the second model, and the report:\n%s", cost, printed)
	}
	b.click(cell)
	b.expect("#total-estimated_cost_usd", cost)
	b.expect("#part", "with this model")
	b.await(element(`td[data-name="calls"]`) + `.textContent === "1"`)

	// A broken verifier is told from none.
	b.open("/?by=task&study=troubled")
	b.expect("#groups tbody", "verifier errors")
	b.open("/studies/troubled")
	b.await(element(".matrix .trial.broken"))
	b.click(`.tile a[href*="verifier=error"]`)
	b.expect("td.state", "verifier error")
	b.click(".what a")
	b.expect(".about", "verifier error")
}
