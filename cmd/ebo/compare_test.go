package main

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/ebo/ebo/cmd/internal/app/report"
	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
)

// fakeSession is a transcript in Claude Code's format, with a minute between its records.
type fakeSession struct {
	name, model             string
	started                 time.Time
	calls, failures, output int
	// result, if set, is what each call prints.
	result string
}

func (s fakeSession) write(out io.Writer) {
	if s.result == "" {
		s.result = "a.go"
	}
	n := 0
	record := func(kind, message string) {
		n++
		fmt.Fprintf(out, `{"type":%q,"sessionId":%q,"uuid":"%[2]s-%d","parentUuid":null,"cwd":"/work/shop","version":"2.1.0","timestamp":%q,"message":{"role":%[1]q,%[5]s}}`+"\n",
			kind, s.name, n, s.started.Add(time.Duration(n-1)*time.Minute).Format(time.RFC3339), message)
	}
	response := func(stop, content string, output int) {
		record("assistant", fmt.Sprintf(`"id":"msg-%s-%d","model":%q,"stop_reason":%q,"content":[%s],`+
			`"usage":{"input_tokens":10,"cache_read_input_tokens":900,"cache_creation_input_tokens":0,"output_tokens":%d}`, s.name, n, s.model, stop, content, output))
	}
	record("user", `"content":"Look at the parser."`)
	for i := range s.calls {
		id, tool := fmt.Sprintf("call-%s-%d", s.name, i), []string{`"Bash","input":{"command":"ls"}`, `"Read","input":{"file_path":"/work/shop/a.go"}`}[i%2]
		response("tool_use", fmt.Sprintf(`{"type":"tool_use","id":%q,"name":%s}`, id, tool), 0)
		record("user", fmt.Sprintf(`"content":[{"type":"tool_result","tool_use_id":%q,"content":%q,"is_error":%t}]`, id, s.result, i < s.failures))
	}
	response("end_turn", `{"type":"text","text":"It reads one token ahead."}`, s.output)
}

// The model a is tried mostly on the easy task, and b mostly on the hard one. b does better on each.
func TestCompareFollowsPairsThroughSimpsonsParadox(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	var sessions bytes.Buffer
	labels := "session,task,trial,verified\n"
	for _, cell := range []struct {
		model, task    string
		passed, trials int
	}{{"a", "easy", 8, 10}, {"b", "easy", 2, 2}, {"a", "hard", 0, 2}, {"b", "hard", 3, 10}} {
		for trial := range cell.trials {
			name := fmt.Sprint(cell.model, "-", cell.task, "-", trial)
			fakeSession{name: name, model: cell.model, started: time.Date(2026, 3, 1, trial, 0, 0, 0, time.UTC)}.write(&sessions)
			labels += fmt.Sprintf("%s,%s,%d,%t\n", name, cell.task, trial+1, trial < cell.passed)
		}
	}
	m.run("import", m.write("sessions.jsonl", sessions.Bytes()))
	m.run("label", "--from", m.write("labels.csv", []byte(labels)))

	groups := jsonRows[report.Report](m, "report", "--by", "model")[0].Groups
	if a, b := groups[0].Rates["verified"], groups[1].Rates["verified"]; a.Numerator != 8 || b.Numerator != 5 || a.Denominator != 12 || b.Denominator != 12 {
		t.Fatalf("pooled, a has %+v and b %+v", a, b)
	}
	compare := strings.Fields("compare --left model=a --right model=b --measure verified")
	if pooled := jsonRows[query.Comparison](m, compare...)[0]; *pooled.Difference != -0.25 || pooled.Matched || pooled.Claim != query.ClaimUnmatched {
		t.Errorf("unmatched: %+v", pooled)
	}
	paired := jsonRows[query.Comparison](m, append(compare, "--match-by", "task")...)[0]
	if paired.Pairs != 2 || *paired.Left.Mean != 0.4 || *paired.Right.Mean != 0.65 || *paired.Difference != 0.25 || paired.Claim != query.ClaimRecurring {
		t.Errorf("matched: %+v", paired)
	}
	if text := m.run(append(compare, "--match-by", "task")...); !strings.Contains(text, "in 65.0% of attempts, against 40.0%") || !strings.Contains(text, "differ the other way") {
		t.Errorf("people are told:\n%s", text)
	}
}

// labelledMachine returns a machine with twenty attempts that have tasks, trials and verdicts.
func labelledMachine(t *testing.T) *machine {
	m := newMachine(t)
	m.study(0, 20)
	return m
}

func TestSpreadsheetsLabelsAreTheCleanOnes(t *testing.T) {
	t.Parallel()
	rows := func(table string) []contracts.Attempt {
		m := labelledMachine(t)
		m.run("label", m.write("table.csv", []byte(table)))
		return jsonRows[contracts.Attempt](m, "attempts", "--where", "task=naïve, long")
	}
	clean := rows("session,task,trial,verified,flaky\nsession-3,\"naïve, long\",7,true,false\nsession-4,\"naïve, long\",8,false,true\n")
	saved := rows("\ufeffResults of March;;;;\r\n;;;;\r\nSession;Task;Trial;Verified;Flaky\r\nsession-3;naïve, long;7,0;TRUE;FALSE\r\nsession-4;naïve, long;8;FALSE;TRUE\r\n;;;;\r\n")
	if len(clean) != 2 || !*clean[0].Verified || clean[1].Trial.N != 8 || clean[1].Labels["flaky"] != "true" {
		t.Fatalf("the clean table gave %+v", clean)
	}
	if diff := cmp.Diff(clean, saved); diff != "" {
		t.Errorf("(-clean +saved):\n%s", diff)
	}
}

func TestTheSameLogGivesTheSameAggregate(t *testing.T) {
	t.Parallel()
	m := labelledMachine(t)
	request := m.write("request.json", []byte(`{"schemaVersion":"ebo.aggregation-request/v1","groupBy":["task","model","capture-qualification"],
		"selectedAttemptPolicy":"latest-attempt-per-run","recurrence":{"minimumOccurrences":3},"comparisons":[
		{"id":"tokens","measure":"structural:output-token-count","left":{"model":"claude-sonnet-4-5"},"right":{"model":"claude-opus-4-5"},"matchBy":["task","trial"]}]}`))
	build := func(m *machine) string { return m.run("aggregate", "build", request, "-") }
	first := build(m)
	for _, part := range []string{`"pairs": 10`, `"capture-qualification": "qualified"`, `"session": "session-19"`, `"rowDigest": "sha256:`} {
		if !strings.Contains(first, part) {
			t.Errorf("the document lacks %s", part)
		}
	}
	m.run("stop")
	check(t, os.RemoveAll(filepath.Join(m.data, "views")))
	m.env = append(m.env, "TZ=Asia/Tokyo")
	if diff := cmp.Diff(first, build(m)); diff != "" {
		t.Errorf("after a rebuild (-first +second):\n%s", diff)
	}
	if diff := cmp.Diff(first, build(labelledMachine(t))); diff != "" {
		t.Errorf("in another data folder (-first +second):\n%s", diff)
	}
	m.run("label", "session-7", "note=seen")
	if build(m) == first {
		t.Error("a new label changes no digest")
	}
}

func TestDaysAreLocal(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	var session bytes.Buffer
	// In India, which is five and a half hours ahead, midnight falls between its two calls.
	fakeSession{name: "late", model: "m", started: time.Date(2026, 3, 1, 18, 28, 0, 0, time.UTC), calls: 2}.write(&session)
	m.run("import", m.write("late.jsonl", session.Bytes()))
	days := func(args ...string) (all []string) {
		for _, g := range jsonRows[report.Report](m, append([]string{"report", "--by", "day"}, args...)...)[0].Groups {
			all = append(all, fmt.Sprint(*g.Key["day"], ":", *g.Observations[contracts.ToolCalls].Value))
		}
		return all
	}
	india := []string{"2026-03-01:1", "2026-03-02:1"}
	if diff := cmp.Diff([][]string{{"2026-03-01:2"}, india}, [][]string{days(), days("--tz", "Asia/Kolkata")}); diff != "" {
		t.Error(diff)
	}
	// It started on the next day in Japan, whichever flag comes first.
	japan := []string{"2026-03-02:2"}
	if diff := cmp.Diff([][]string{japan, nil}, [][]string{days("--since", "2026-03-02", "--tz", "Asia/Tokyo"), days("--tz", "Asia/Tokyo", "--until", "2026-03-01")}); diff != "" {
		t.Errorf("a filter's days are not the report's: %s", diff)
	}
	for format, want := range map[string]string{"table": "1 attempt on 2026-03-02", "html": "started from 2026-03-02; started before 2026-03-02 09:30.", "json": `"first":"2026-03-01T18:28:00`} {
		if got := m.run("report", "--tz", "Asia/Tokyo", "--since", "2026-03-02", "--until", "2026-03-02T09:30", "--format", format); !strings.Contains(got, want) {
			t.Errorf("the report as %s does not give its period as %q", format, want)
		}
	}
	// The node was started in UTC, and stays.
	m.env = append(m.env, "TZ=Asia/Kolkata")
	if diff := cmp.Diff(india, days()); diff != "" {
		t.Errorf("in the user's own zone: %s", diff)
	}
}

// Subagents that warm up before the first prompt start at one instant, so only their names order them.
func TestATurnBelongsToTheModelThatAnswersIt(t *testing.T) {
	t.Parallel()
	m, noon := newMachine(t), time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)
	var session bytes.Buffer
	for i, model := range []string{"first", "second", "second"} {
		fakeSession{name: fmt.Sprint("part", i), model: model, started: noon.Add(time.Duration(i+1) * time.Hour)}.write(&session)
	}
	inSession := regexp.MustCompile(`"sessionId":"\w+"`)
	m.write("project/main.jsonl", inSession.ReplaceAll(session.Bytes(), []byte(`"sessionId":"main"`)))
	for _, agent := range []string{"x", "y"} {
		session.Reset()
		fakeSession{name: agent, model: "helper-" + agent, started: noon}.write(&session)
		m.write("project/agent-"+agent+".jsonl", inSession.ReplaceAll(session.Bytes(), []byte(`"sessionId":"main","isSidechain":true,"agentId":"`+agent+`"`)))
	}
	m.run("import", "project")
	for key, want := range map[string]map[string]float64{
		"model": {"first": 1, "second": 2, "helper-x": 0, "helper-y": 0}, "subagent": {"main": 3, "unnamed": 0},
	} {
		got := map[string]float64{}
		for _, g := range jsonRows[report.Report](m, "report", "--by", key)[0].Groups {
			got[*g.Key[key]] = *g.Observations[contracts.Turns].Value
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("turns by %s (-want +got):\n%s", key, diff)
		}
	}
}
