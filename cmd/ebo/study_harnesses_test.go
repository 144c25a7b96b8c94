package main

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/coder/websocket"
	"github.com/google/go-cmp/cmp"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
	"github.com/ebo/ebo/contracts/study"
	"github.com/ebo/ebo/producers/modeltest"
)

const modelKey = "a-key-that-only-the-server-sees"

// runReal runs the repository's example study with the real harnesses, against a scripted model.
func (l lab) runReal(server *modeltest.Server) study.Status {
	l.env = append(l.env, "PATH="+modeltest.Path(l.t))
	for _, harness := range []string{"claude", "codex", "deepseek"} {
		l.setenv(server.Env(harness, modelKey))
	}
	return jsonRows[study.Status](l.machine, "run", native("../study/study.yaml"), "--parallel", "2")[0]
}

func TestRealHarnessesCompleteAVerifiedTask(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	steps := []modeltest.Step{
		{Say: "I will run the tests.", Calls: []modeltest.Call{{Shell: "node --test"}}},
		{Calls: []modeltest.Call{{Shell: "sed 's/items > 10/items >= 10/' price.mjs > new && mv new price.mjs"}}},
		{Calls: []modeltest.Call{{Shell: "node --test"}}},
		{Say: "Fixed, and the tests pass."},
	}
	server := modeltest.Serve(t, steps...)
	status := l.runReal(server)
	if status.Passed != 4 || status.Ledger.NoSpend == nil || *status.Ledger.NoSpend {
		t.Fatalf("%s\n%s", l.run("studies", "four-harnesses"), l.run("studies", "four-harnesses", "--runs"))
	}
	n := len(steps)
	for _, row := range l.rows() {
		expectScriptedCounts(t, row, 3, 1, n)
		if counts(row, contracts.TestRuns)[contracts.TestRuns] != 2 || attemptOutcome(row) != "completed qualified true" || row.Harness != *row.Condition || row.Labels[study.LabelVersion] == "" {
			t.Error(l.run("show", row.ID))
		}
		if patch := l.sourceText(row.ID, "workspace.diff"); strings.Count(patch, "diff --git") != 1 || !strings.Contains(patch, "+  return items >= 10") {
			t.Errorf("%s has the diff:\n%s", row.Harness, patch)
		}
	}
	requests := server.Requests()
	for _, r := range requests {
		if prompts := strings.Join(r.Prompts, "\n"); r.Key != modelKey || !strings.Contains(prompts, "checkout.\n\nAn order of exactly ten") {
			t.Errorf("a request to %s had the key %q and the prompts %.300q", r.API, r.Key, prompts)
		}
	}
	if len(requests) != 4*n {
		t.Errorf("the model was asked %d times, and the attempts count %d", len(requests), 4*n)
	}
	l.expectNeverStored(modelKey)
	l.expectNothingLeft()
}

func TestRealHarnessesThatDoNotComplete(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		answer func(*modeltest.Request) modeltest.Step
		want   contracts.State
		cause  contracts.Cause
		why    string
	}{
		"are stopped by the cap on spend": {want: contracts.StateStopped, cause: contracts.CauseBudget, why: "crossed the cap", answer: func(r *modeltest.Request) modeltest.Step {
			// Only the cap can end this: the first answer crosses it, and no other comes.
			if r.Step > 0 {
				<-r.Context.Done()
			}
			tokens := map[modeltest.API]int{modeltest.Messages: 70_000, modeltest.Responses: 110_000, modeltest.Completions: 2_000_000}[r.API]
			return modeltest.Step{Calls: []modeltest.Call{{Shell: "echo more"}}, Usage: modeltest.Usage{Input: 10, Output: tokens}}
		}},
		"are refused by the provider": {want: contracts.StateFailed, cause: contracts.CauseInfrastructure, why: "scripted error", answer: func(*modeltest.Request) modeltest.Step {
			return modeltest.Step{Status: http.StatusBadRequest}
		}},
	} {
		t.Run(name, func(t *testing.T) {
			l := newLab(t)
			l.runReal(modeltest.ServeFunc(t, c.answer))
			rows, table := l.rows(), l.run("studies", "four-harnesses", "--runs")
			if strings.Count(table, c.why) != 4 || slices.ContainsFunc(rows, func(row contracts.Attempt) bool { return row.State != c.want || row.Cause != c.cause }) {
				t.Error(table)
			}
			l.expectNothingLeft()
		})
	}
}

func (l lab) expectNeverStored(value string) {
	l.t.Helper()
	stored := l.run("studies", "--json") + l.run("events", "--json")
	for _, row := range l.rows() {
		stored += l.run("show", row.ID, "--json")
	}
	for _, id := range l.ids("sources") {
		stored += l.run("native", id)
	}
	if at := strings.Index(stored, value); at >= 0 {
		l.t.Errorf("the log has a variable's value: %s", stored[max(at-200, 0):at+len(value)])
	}
}

// expectAsImported checks that a stand-in's records count as they do when they are imported, and returns the attempt.
func (l lab) expectAsImported(records, version, want string) string {
	l.t.Helper()
	l.runStudy()
	l.run("import", records)
	launched, imported := l.rows("--where", "study=s")[0], l.rows("--where", "study=null")[0]
	names := []string{contracts.ToolCalls, contracts.ToolFailures, contracts.ModelRequests, contracts.InputTokens, contracts.CacheReadTokens, contracts.OutputTokens}
	diff := cmp.Diff(counts(imported, names...), counts(launched, names...))
	if diff != "" || launched.Harness != imported.Harness || attemptOutcome(launched) != want || launched.Labels[study.LabelVersion] != version {
		l.t.Errorf("(-imported +launched):\n%s\n%s", diff, l.run("show", launched.ID))
	}
	if l.sourceText(launched.ID, "stdout") != string(l.read(records)) {
		l.t.Error("the records are not kept as they were sent")
	}
	l.expectNothingLeft()
	return launched.ID
}

const oneTask = "schema: ebo.study/v1\nid: s\ncaps: {seconds: 60}\ntasks: [{id: t, prompt: Do it., workspace: task, verifier: verify.sh}]\n"

func TestCursorIsLaunchedInPrintMode(t *testing.T) {
	t.Parallel()
	replay := func(t *testing.T, records, want string) {
		l := newLab(t)
		l.script("cursor-agent", `test "$1" = --version && exec echo 2026.06.04-abc1234
			test "$*" = "-p --output-format stream-json --trust --workspace $PWD --force --model composer" -a "$(cat)" = "Do it." || exit 1
			touch done; cat '`+records+`'`)
		l.env = append(l.env, "PATH="+l.dir+string(os.PathListSeparator)+os.Getenv("PATH"))
		l.write("study.yaml", []byte(oneTask+"conditions: [{id: a, harness: cursor, model: composer}]"))
		l.expectAsImported(records, "2026.06.04-abc1234", want)
	}
	// The sample has a subagent, whose work Cursor does not record.
	t.Run("sample", func(t *testing.T) { replay(t, native("cursor/stream.jsonl"), "completed qualified-with-gaps true") })
	t.Run("real", func(t *testing.T) {
		replay(t, shared(t, "corpus/cursor-stream/2026-06-usage.jsonl"), "completed qualified true")
	})
}

func TestOpenHandsIsDrivenThroughItsServer(t *testing.T) {
	t.Parallel()
	replay := func(l lab, records, want string) {
		l.env = append(l.env, "RECORDS="+l.write("records", l.read(records)), "LLM_API_KEY="+modelKey)
		l.write("study.yaml", []byte(oneTask+"conditions: [{id: a, harness: openhands, model: some/model, env: [RECORDS, LLM_API_KEY]}]"))
		if said := l.sourceText(l.expectAsImported(records, "1.2.3", want), "stderr"); said != "listening\n" {
			l.t.Errorf("the server's own output is kept as %q", said)
		}
		l.expectNeverStored(modelKey)
	}
	t.Run("sample", func(t *testing.T) {
		replay(newLab(t), native("openhands/stream.jsonl"), "stopped budget qualified true")
	})
	t.Run("real, and breaking off", func(t *testing.T) {
		replay(newLab(t), shared(t, "corpus/openhands-v1/2026-06-event-stream.jsonl"), "failed infrastructure incomplete null")
	})
	t.Run("real", func(t *testing.T) {
		dir, l := shared(t, "corpus/openhands-v1/2026-02-with-state"), newLab(t)
		events, _ := filepath.Glob(filepath.Join(dir, "events", "*.json"))
		// The server sends the whole state before and after the events that it saves.
		const state = `{"id":"%s","source":"environment","kind":"ConversationStateUpdateEvent","key":"full_state","value":%s}` + "\n"
		records := fmt.Appendf(nil, state, "first", `{"id":"c1","execution_status":"idle"}`)
		for _, event := range events {
			records = append(append(records, jsonl.Compact(l.read(event))...), '\n')
		}
		records = fmt.Appendf(records, state, "last", jsonl.Compact(l.read(filepath.Join(dir, "base_state.json"))))
		replay(l, l.write("stream.jsonl", records), "completed qualified true")
	})
}

func init() { programs["agent-server"] = agentServer }

// agentServer stands in for the agent server of OpenHands. It sends the events in the file that RECORDS
// names: the first when the socket opens, and the rest once it is told to run.
func agentServer() {
	flags := flag.NewFlagSet("agent-server", flag.ExitOnError)
	host, port := flags.String("host", "", ""), flags.String("port", "", "")
	_ = flags.Parse(os.Args[1:])
	config, _ := os.ReadFile(os.Getenv("OPENHANDS_AGENT_SERVER_CONFIG_PATH"))
	key := jsonl.As[[]string](jsonl.As[jsonl.Fields](config)["session_api_keys"])[0]
	records, _ := os.ReadFile(os.Getenv("RECORDS"))
	told := make(chan struct{})
	expect := func(reply string, wanted ...string) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			if r.Header.Get("X-Session-API-Key") != key || slices.ContainsFunc(wanted, func(part string) bool { return !strings.Contains(string(body), part) }) {
				http.Error(w, `{"detail":"not as expected"}`, http.StatusUnprocessableEntity)
				return
			}
			fmt.Fprint(w, reply)
			if strings.HasSuffix(r.URL.Path, "/events") {
				close(told)
			}
		}
	}
	workspace, _ := os.Getwd()
	mux := http.NewServeMux()
	mux.Handle("GET /ready", expect("{}"))
	mux.Handle("GET /server_info", expect(`{"version":"1.2.3"}`))
	mux.Handle("POST /api/conversations", expect(`{"id":"c1"}`, `"model":"some/model"`, `"api_key":"`+os.Getenv("LLM_API_KEY"), `"working_dir":"`+workspace))
	mux.Handle("POST /api/conversations/c1/events", expect("{}", `"text":"Do it."`, `"run":true`))
	mux.HandleFunc("GET /sockets/events/c1", func(w http.ResponseWriter, r *http.Request) {
		socket, err := websocket.Accept(w, r, nil)
		if err != nil {
			return
		}
		defer func() { _ = socket.Close(websocket.StatusNormalClosure, "") }()
		if _, auth, _ := socket.Read(context.Background()); !bytes.Contains(auth, []byte(key)) {
			return
		}
		for i, line := range linesOf(records) {
			if i == 1 {
				<-told
				_ = os.WriteFile(filepath.Join(workspace, "done"), nil, 0o600)
			}
			_ = socket.Write(context.Background(), websocket.MessageText, bytes.TrimSuffix(line, []byte("\n")))
		}
	})
	fmt.Println("listening")
	log.Fatal(http.ListenAndServe(net.JoinHostPort(*host, *port), mux))
}

func TestAnyHarnessMayBeAProgramThatPrintsItsRecords(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	samples := map[string]string{
		"claude": "claude/subagent/stream.jsonl", "codex": "codex/exec.jsonl", "pi": "pi/tool-errors.json-mode.jsonl",
		"deepseek": "deepseek/subagent.rpc.jsonl", "cursor": "cursor/stream.jsonl", "openhands": "openhands/stream.jsonl",
	}
	text := oneTask + "trials: 2\nconditions:\n"
	for harness, sample := range samples {
		l.script(harness+".sh", "touch done; cat '"+native(sample)+"'")
		l.run("import", native(sample))
		text += fmt.Sprintf("  - {id: %s, harness: %[1]s, executable: %[1]s.sh}\n", harness)
	}
	l.write("study.yaml", []byte(text))
	if status := l.runStudy("--parallel", "3"); status.Passed != 12 {
		t.Fatal(l.run("studies", "s", "--runs"))
	}
	imported := map[string]contracts.Attempt{}
	for _, row := range l.rows("--where", "study=null") {
		imported[row.Harness] = row
	}
	for _, row := range l.rows("--where", "study=s") {
		want, names := imported[row.Harness], []string{contracts.ToolCalls, contracts.ToolFailures, contracts.InputTokens, contracts.OutputTokens}
		if diff := cmp.Diff(counts(want, names...), counts(row, names...)); diff != "" || row.State != want.State || row.Qualification != want.Qualification {
			t.Errorf("%s is %s, and imported %s (-imported +launched):\n%s", row.Harness, attemptOutcome(row), attemptOutcome(want), diff)
		}
	}
}
