package main

import (
	"bytes"
	"html"
	"io"
	"maps"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/google/go-cmp/cmp"

	"github.com/ebo/ebo/cmd/internal/app/report"
	"github.com/ebo/ebo/cmd/internal/page"
	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
)

// site is a running Atlas, with a client that keeps its cookies.
type site struct {
	process *process
	// restarts is set if the browser's requests are expected to fail, because the Atlas is restarted.
	restarts bool
	// bearer is sent with each request, unless it is empty.
	bearer              string
	m                   *machine
	link, origin, token string
	client              *http.Client
}

// openAtlas starts an Atlas. Its client does not send the token yet.
func (m *machine) openAtlas(flags ...string) *site {
	m.t.Helper()
	r := m.start(m.command(append([]string{"atlas", "--listen", "127.0.0.1:0"}, flags...)...), "serving the Atlas")
	var printed struct {
		URL string `json:"url"`
	}
	m.eventually("it prints its link", func() bool { return json.Unmarshal([]byte(r.stdout.String()), &printed) == nil })
	jar, _ := cookiejar.New(nil)
	s := &site{process: r, m: m, link: printed.URL, client: &http.Client{Jar: jar}}
	s.origin, s.token, _ = strings.Cut(printed.URL, "/?token=")
	return s
}

func (m *machine) atlas() *site {
	m.t.Helper()
	s := m.openAtlas("--no-open")
	s.bearer = s.token
	return s
}

// demoMachine returns a machine whose data folder is the demo's.
func demoMachine(t testing.TB) *machine {
	m := newMachine(t)
	m.run("demo")
	m.data = filepath.Join(m.data, "demo")
	m.env = append(m.env, "EBO_DATA="+m.data)
	return m
}

// send makes a request, which is a POST if it has a form. Headers are names and values in turn.
func (s *site) send(path, form string, headers ...string) (status int, header http.Header, body string) {
	t := s.m.t
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), map[bool]string{true: "GET", false: "POST"}[form == ""], s.origin+path, strings.NewReader(form))
	check(t, err)
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	if s.bearer != "" {
		request.Header.Set("Authorization", "Bearer "+s.bearer)
	}
	for pair := range slices.Chunk(headers, 2) {
		request.Header.Set(pair[0], pair[1])
		if pair[0] == "Host" {
			request.Host = pair[1]
		}
	}
	response, err := s.client.Do(request)
	check(t, err)
	defer func() { _ = response.Body.Close() }()
	text, err := io.ReadAll(response.Body)
	check(t, err)
	return response.StatusCode, response.Header, string(text)
}

func (s *site) get(path string) string {
	s.m.t.Helper()
	status, _, body := s.send(path, "")
	if status != http.StatusOK {
		s.m.t.Fatalf("%s: %d: %s", path, status, body)
	}
	return body
}

func fetch[T any](s *site, path string) (answer T) {
	s.m.t.Helper()
	check(s.m.t, json.Unmarshal([]byte(s.get(path)), &answer))
	return answer
}

type attemptList struct {
	Total int                 `json:"total"`
	More  bool                `json:"more"`
	Rows  []contracts.Attempt `json:"rows"`
}

var (
	links   = regexp.MustCompile(`href="(/[^"#]*)`)
	idInURL = regexp.MustCompile(`[0-9A-Z]{26}`)
)

// crawl follows one link of each form from every page that it finds, and returns those forms.
func (s *site) crawl(paths ...string) map[string]int {
	forms := map[string]int{}
	for ; len(paths) > 0; paths = paths[1:] {
		for _, found := range links.FindAllStringSubmatch(s.get(paths[0]), -1) {
			path := html.UnescapeString(found[1])
			address, err := url.Parse(path)
			check(s.m.t, err)
			names := slices.Sorted(maps.Keys(address.Query()))
			form := idInURL.ReplaceAllString(address.Path, "ID") + "?" + strings.Join(names, "&")
			if strings.HasPrefix(address.Path, "/compare/") {
				form = address.Path
			} else if len(names) > 1 {
				form = idInURL.ReplaceAllString(address.Path, "ID") + "?…" + names[len(names)-1]
			}
			if forms[form] == 0 {
				forms[form], paths = 1, append(paths, path)
			}
		}
	}
	return forms
}

func TestAtlasHasNoBrokenLink(t *testing.T) {
	t.Parallel()
	if forms := newMachine(t).atlas().crawl("/"); forms["/review/calibration?"] == 0 {
		t.Errorf("an empty Atlas leads only to %v", forms)
	}
	m := demoMachine(t)
	s := m.atlas()
	forms := s.crawl("/", "/review?reviewer=ana", "/attempts/made-up-077?show=events", "/attempts/made-up-077")
	for _, form := range []string{"/attempts/ID/events/ID?", "/attempts/ID?agent", "/compare/pair", "/gates/ID?", "/review?item", "/api/native/ID?generation"} {
		if forms[form] == 0 {
			t.Errorf("no link in the demo has the form %s", form)
		}
	}
}

func TestAtlasShowsEveryFormat(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.run("import", native(""))
	s := m.atlas()
	if diff := cmp.Diff(jsonRows[contracts.Attempt](m, "attempts"), fetch[attemptList](s, "/api/attempts?sort=started&limit=1000").Rows); diff != "" {
		t.Errorf("-command +Atlas:\n%s", diff)
	}
	for _, id := range m.ids("attempts") {
		s.get("/attempts/" + id)
		s.get("/attempts/" + id + "?show=events")
	}
	for _, path := range []string{"/?by=model", "/attempts?limit=1000", "/compare", "/review/calibration", "/operations"} {
		s.get(path)
	}
}

func TestAtlasNumbersLeadToTheirAttempts(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	var sessions bytes.Buffer
	for i, s := range []fakeSession{
		{model: "claude-sonnet-4-5", started: time.Date(2026, 3, 1, 23, 57, 0, 0, time.UTC), calls: 4, failures: 1},
		{model: "claude-sonnet-4-5", started: time.Date(2026, 3, 2, 9, 0, 0, 0, time.UTC), calls: 2, failures: 2},
		{model: "unpriced", started: time.Date(2026, 3, 3, 9, 0, 0, 0, time.UTC), calls: 1},
	} {
		s.name = "s" + strconv.Itoa(i)
		s.write(&sessions)
	}
	m.run("import", m.write("sessions.jsonl", sessions.Bytes()), "--label", "team=a&b")
	s := m.atlas()
	overview := html.UnescapeString(s.get("/?by=team"))
	for query, want := range map[string]string{
		"started=2026-03-02..2026-03-02": "s1", "active=2026-03-02..2026-03-02&sort=-estimated_cost_usd": "s0 s1", "failed=Bash": "s1 s0", "failed=Read": "s1",
		"lacking=estimated_cost_usd": "s2", "sort=-tool_calls": "s0 s1 s2", "where=team%3Da%26b": "s2 s1 s0", "qualification=qualified": "s2 s1 s0",
	} {
		if got := s.sessions(query); got != want || !strings.Contains(overview, `href="/attempts?`+query+`"`) {
			t.Errorf("the overview has no link to %s, or it lists %q and not %q", query, got, want)
		}
	}
	for query, want := range map[string]string{
		"state=completed": "s2 s1 s0", "state=unknown": "",
		"tool=Read": "s1 s0", "q=SHOP/A.GO": "s1 s0", "q=A.GO": "s2 s1 s0",
		"q=UNPRICED": "s2", "q=no+such+text": "", "q=parser&limit=1&page=2": "s1", "until=2026-03-02&model=unpriced": "",
	} {
		if got := s.sessions(query); got != want {
			t.Errorf("%s lists %q, want %q", query, got, want)
		}
	}
	if list := fetch[attemptList](s, "/api/attempts?q=parser&limit=1"); !list.More || list.Total != 2 {
		t.Errorf("a search that stops early says %d and %t", list.Total, list.More)
	}
	if days := fetch[page.Summary](s, "/api/overview").Days; len(days) != 3 || *days[1].Observations[contracts.ToolCalls].Value != 5 {
		t.Errorf("the calls after midnight are not on their day")
	}
}

func TestAtlasGivesNoShareOfCompletedWhereFewEndsAreRecorded(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	var ended bytes.Buffer
	fakeSession{name: "ended", model: "claude-sonnet-4-5", started: time.Date(2026, 3, 2, 9, 0, 0, 0, time.UTC)}.write(&ended)
	m.run("import", m.write("ended.jsonl", ended.Bytes()), m.write("left.jsonl", transcript("left", 1, 10)))
	s := m.atlas()
	for path, want := range map[string]bool{"/?state=completed": true, "/": false} {
		if got := strings.Contains(s.get(path), ">Completed</th>"); got != want {
			t.Errorf("%s has a column for those that completed: %v", path, got)
		}
	}
}

func TestAtlasOverviewFollowsTheLog(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	s := m.atlas()
	expect := func(attempts int, hasLabel bool) {
		t.Helper()
		for range 2 {
			got, labelled := fetch[page.Summary](s, "/api/overview").Report.Total.Attempts, strings.Contains(s.get("/"), "mango")
			if got != attempts || labelled != hasLabel {
				t.Errorf("the overview has %d attempts, and the label: %t; want %d and %t", got, labelled, attempts, hasLabel)
			}
		}
	}
	expect(0, false)
	m.run("import", m.write("a.jsonl", transcript("a", 1, 10)))
	expect(1, false)
	m.run("import", m.write("b.jsonl", transcript("b", 1, 10)), "--label", "team=mango")
	expect(2, true)
	m.run("log", "forget", m.ids("attempts", "--where", "team=mango")[0], "--yes")
	expect(1, false)
}

func TestAtlasLeadsFromAJudgesRateToItsAttempts(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	for id, assessment := range map[string]string{"a": "adverse", "b": "adverse", "c": "constructive"} {
		m.write("sessions/"+id+".jsonl", []byte(judgedSession(id, assessment, "Done.")))
	}
	m.run("import", "sessions")
	m.run("judge", "--rubric", "avoids-waste", "--backend", "command", "--executable", "oracle")
	m.run("review", "add", m.ids("assertions", "--where", "session=a")[0], "--decision", "confirmed", "--reviewer", "first")
	s := m.atlas()
	var lists []string
	for _, found := range regexp.MustCompile(`href="/attempts\?(adverse=[^"]*)" tabindex="-1">(\d / \d)`).FindAllStringSubmatch(s.get("/"), -1) {
		lists = append(lists, found[2]+": "+s.sessions(html.UnescapeString(found[1])))
	}
	if want := []string{"1 / 1: a", "1 / 2: b"}; !slices.Equal(lists, want) {
		t.Errorf("the judge's rates lead to %q, want %q", lists, want)
	}
}

func (s *site) sessions(query string) string {
	var names []string
	for _, a := range fetch[attemptList](s, "/api/attempts?"+query).Rows {
		names = append(names, a.Session)
	}
	return strings.Join(names, " ")
}

func TestAtlasSaysWhatIsWrongWithARequest(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.run("import", m.write("s.jsonl", transcript("s", 2, 10)))
	s := m.atlas()
	for _, c := range []struct {
		path, form string
		status     int
		says       string
	}{
		{"/attempts/nothing", "", 404, "attempt has the id"}, {"/attempts/s/events/X", "", 404, "no event"}, {"/studies/x", "", 404, "no study"},
		{"/gates/x", "", 404, "no run"}, {"/review?item=x", "", 404, "assertion has the id"}, {"/elsewhere", "", 404, "nothing at this address"},
		{"/review?sample=ZZZ", "", 404, "sample has the id"}, {"/review/calibration?sample=ZZZ", "", 404, "sample has the id"},
		{"/attempts?page=-1", "", 400, "whole number"}, {"/attempts?limit=1001", "", 400, "1000"}, {"/attempts?sort=colour", "", 400, "colour"},
		{"/attempts?where=x", "", 400, "KEY=VALUE"}, {"/attempts?since=soon", "", 400, "year first"}, {"/attempts?finding=x", "", 400, "no finding"},
		{"/attempts/s?show=x", "", 400, "conversation"}, {"/compare/pair?a=s", "", 400, "two attempts"},
		{"/review/decisions", "assertion=x", 400, "reviewer"}, {"/review/decisions", "note=" + strings.Repeat("x", 70<<10), 400, "64 KiB"},
	} {
		for _, path := range []string{c.path, "/api" + c.path} {
			if status, _, body := s.send(path, c.form); status != c.status || !strings.Contains(body, c.says) {
				t.Errorf("%s: %d: %s", path, status, body)
			}
		}
	}
}

func TestHTMLReportCountsTheFindingsThatItDoesNotQuote(t *testing.T) {
	t.Parallel()
	var r page.Report
	r.Report = &report.Report{Total: &query.Group{}}
	for range 183 {
		r.AddFinding(&contracts.Assertion{Rule: "failure-loop"}, nil)
	}
	var text strings.Builder
	check(t, r.Write(&text))
	if want := "183 findings, of which the latest 25 are quoted"; !strings.Contains(text.String(), want) {
		t.Errorf("the report lacks %q", want)
	}
}

func TestHTMLReportIsTheSameEverywhereAndCitesItsFindings(t *testing.T) {
	t.Parallel()
	samples, err := filepath.Abs("../internal/demo/samples")
	check(t, err)
	var reports []string
	for range 2 {
		m := newMachine(t)
		m.run("import", samples)
		reports = append(reports, m.run("report", "--format", "html"))
		if byTool := m.run("report", "--by", "tool", "--format", "html"); !strings.Contains(byTool, "<td >Bash</td>") {
			t.Errorf("the report by tool has no row for Bash")
		}
	}
	if diff := cmp.Diff(reports[0], reports[1]); diff != "" {
		t.Errorf("two machines with the same files differ:\n%s", diff)
	}
	for _, want := range []string{"attempts started per day", "The bug is fixed and all tests pass.", "Event 3EC8QKZD4S6G", "AssertionError"} {
		if !strings.Contains(reports[0], want) {
			t.Errorf("the report lacks %q", want)
		}
	}
	if found := regexp.MustCompile(`<script|<link|<img|\b(href|src)=|url\(|@import`).FindString(reports[0]); found != "" {
		t.Errorf("the report has %s", found)
	}
}
