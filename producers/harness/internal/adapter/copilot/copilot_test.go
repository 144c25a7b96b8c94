package copilot

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/producers/harness/internal/adaptertest"
)

// The samples were recorded from Copilot CLI 1.0.102, and "older" from 1.0.78, against a scripted model. Their paths are
// changed, and Copilot's own prompts are left out.
func TestContract(t *testing.T) { adaptertest.Run(t, New()) }

func FuzzNormalize(f *testing.F) { adaptertest.Fuzz(f, New()) }

// session reads a header and the events, each of which is a type, a space and its data.
func session(t *testing.T, events ...string) adaptertest.Result {
	t.Helper()
	var source strings.Builder
	for i, event := range append([]string{`session.start {"sessionId":"s1","copilotVersion":"1.0.0"}`}, events...) {
		kind, data, _ := strings.Cut(event, " ")
		fmt.Fprintf(&source, `{"type":%q,"data":%s,"id":"e%d","timestamp":%d,"parentId":null}`+"\n", kind, data, i, 1_800_000_000+i)
	}
	return adaptertest.MustRead(t, New(), "events.jsonl", source.String())
}

const (
	step    = `assistant.turn_start {}`
	endStep = `assistant.turn_end {}`
	resume  = `session.resume {}`
)

func answer(output int) string {
	return fmt.Sprintf(`assistant.message {"model":"m","content":"Yes.","outputTokens":%d}`, output)
}

func shutdown(requests, input, output int) string {
	return fmt.Sprintf(`session.shutdown {"modelMetrics":{"m":{"requests":{"count":%d},"usage":{"inputTokens":%d,"outputTokens":%d}}}}`, requests, input, output)
}

func TestTokens(t *testing.T) {
	const (
		receipt = `session.usage_record {"usage":{"apiCallId":"r1","inputTokens":100,"cacheReadTokens":60,"cacheWriteTokens":30,"outputTokens":5}}`
		live    = `assistant.usage {"apiCallId":"r1","inputTokens":100,"cacheReadTokens":60,"cacheWriteTokens":30,"outputTokens":5}`
		message = `assistant.message {"apiCallId":"r1","content":"Yes."}`
		forked  = `session.info {"infoType":"fork","message":"Forked from 0a0a0a0a-0a0a-0a0a-0a0a-0a0a0a0a0a0a."}`
	)
	// Each event that counts is given as its kind, its input and its output.
	for name, c := range map[string]struct {
		events []string
		want   string
	}{
		"a receipt needs no total":             {[]string{step, receipt, live, message, shutdown(1, 100, 5)}, "response 10 5"},
		"usage after its message":              {[]string{step, message, live, shutdown(1, 100, 5)}, "response 10 5"},
		"a provider that repeats its id":       {[]string{step, receipt, message, step, receipt, message}, "response 10 5, response 10 5"},
		"chunks of one response":               {[]string{step, message, `assistant.message {"apiCallId":"r1","outputTokens":9}`}, "response ? 9"},
		"a resume that goes on counting":       {[]string{answer(5), shutdown(1, 100, 5), resume, answer(7), shutdown(2, 300, 12)}, "response ? 5, usage 100 5, response ? 7, usage 200 7"},
		"a resume that starts from zero":       {[]string{answer(5), shutdown(1, 100, 5), resume, answer(7), shutdown(1, 200, 7)}, "response ? 5, usage 100 5, response ? 7, usage 200 7"},
		"a resume without work":                {[]string{answer(5), shutdown(1, 100, 5), resume, shutdown(1, 100, 5)}, "response ? 5, usage 100 5"},
		"a total that lost a response":         {[]string{answer(5), answer(7), shutdown(1, 200, 7)}, "response ? 5, response ? 7, usage 200 7, usage ? 5"},
		"a total with requests of its own":     {[]string{answer(5), shutdown(3, 300, 9)}, "response ? 5, usage 300 9 and 2 more requests"},
		"an empty total":                       {[]string{answer(5), `session.shutdown {"modelMetrics":{}}`}, "response ? 5"},
		"zeros from a provider without counts": {[]string{answer(0), shutdown(1, 0, 0)}, "response ? ?, usage ? ?"},
		"a compaction, which totals leave out": {
			[]string{answer(5), `session.compaction_complete {"success":true,"compactionTokensUsed":{"inputTokens":40,"outputTokens":2}}`, shutdown(1, 100, 5)},
			"response ? 5, response 40 2, usage 100 5, usage 40 2",
		},
		"a fork's total lacks what it copied": {[]string{answer(5), forked, answer(7), shutdown(1, 200, 7)}, "response ? 5, response ? 7, usage 200 7"},
	} {
		t.Run(name, func(t *testing.T) {
			var got []string
			for _, e := range adaptertest.Counted(session(t, c.events...).Events()) {
				if e.Kind != contracts.KindResponse && e.Kind != contracts.KindUsage {
					continue
				}
				text := fmt.Sprint(e.Kind, " ", countText(e.Usage.Input), " ", countText(e.Usage.Output))
				if e.Value != nil {
					text += fmt.Sprint(" and ", *e.Value, " more requests")
				}
				got = append(got, text)
			}
			if diff := cmp.Diff(c.want, strings.Join(got, ", ")); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}

func countText(c contracts.Count) string {
	if !c.Known {
		return "?"
	}
	return fmt.Sprint(c.N)
}

func TestHowACommandStands(t *testing.T) {
	for text, want := range map[string]shellOutput{
		"no\n<shellId: my tests completed with exit code 2>":                    {text: "no", exit: contracts.Known(2)},
		"no\n<exited with exit code 1>":                                         {text: "no", exit: contracts.Known(1)},
		"<command with id: 3 exited with exit code -1>":                         {exit: contracts.Known(-1)},
		"<detached command with shellId: a completed with exit code 0>\n<note>": {text: "\n<note>", exit: contracts.Known(0)},
		"<exited with exit code 1>\n<shellId: 0 completed with exit code 0>":    {text: "<exited with exit code 1>", exit: contracts.Known(0)},
		"<command started in detached background with shellId: web>":            {runningIn: "web"},
		"a\n<command with shellId: 7 is still running after 30 seconds. Wait.>": {runningIn: "7"},
		"it said <exited with exit code 1>":                                     {},
	} {
		if !want.exit.Known {
			want.text = text
		}
		if got := parseOutput(text); got != want {
			t.Errorf("%q gives %+v, want %+v", text, got, want)
		}
	}
}

func TestCalls(t *testing.T) {
	normalized := session(t,
		`tool.user_requested {"toolCallId":"typed","toolName":"local_shell","arguments":{"command":"ls"}}`,
		`tool.execution_complete {"toolCallId":"typed","isUserRequested":true,"success":false}`,
		`assistant.message {"toolRequests":[{"toolCallId":"a","name":"powershell","arguments":{"command":"dir"}},`+
			`{"toolCallId":"b","name":"apply_patch","arguments":"*** Begin Patch\n*** Delete File: old.txt\n*** End Patch"},{"toolCallId":"c","name":"wiki-find"}]}`,
		`tool.execution_start {"toolCallId":"a","toolName":"powershell","arguments":{"command":"dir"}}`,
		`tool.execution_start {"toolCallId":"c","toolName":"wiki-find","mcpServerName":"wiki"}`,
		`tool.execution_start {"toolCallId":"d","toolName":"view","arguments":{"path":"log.txt"}}`,
		`tool.execution_complete {"toolCallId":"a","success":true,"result":{"content":"<exited with exit code 1>"}}`,
		`tool.execution_complete {"toolCallId":"b","success":false,"error":{"message":"Tool call was cancelled"}}`,
		`tool.execution_complete {"toolCallId":"d","success":true,"result":{"content":"<exited with exit code 1>"}}`,
	)
	counted := adaptertest.Result{Records: []contracts.Record{{Events: adaptertest.Counted(normalized.Events())}}}
	counted.Expect(t, `
		call a shell dir
		call b edit
		call c mcp
		call d read
		result a failed
		result b aborted
		result d ok`, contracts.KindCall, contracts.KindResult)
	if changes := counted.OfKind(contracts.KindCall)[1].Changes; !slices.Equal(changes, []contracts.Change{{Path: "old.txt", Op: contracts.OpDelete}}) {
		t.Errorf("the patch changes %+v", changes)
	}
}

func TestCallsWhoseIDsAreReplacedCountOnce(t *testing.T) {
	const start = `tool.execution_start {"toolCallId":"REDACTED","toolName":"bash","arguments":{"command":"make"}}`
	const request = `{"toolCallId":"REDACTED","name":"bash","arguments":{"command":"make"}}`
	session(t, `assistant.message {"toolRequests":[`+request+`,`+request+`]}`,
		start, `tool.execution_complete {"toolCallId":"REDACTED","success":true,"result":{"content":"<exited with exit code 1>"}}`,
		start, `tool.execution_complete {"toolCallId":"REDACTED","success":true,"result":{"content":"<exited with exit code 0>"}}`,
	).Expect(t, `
		call REDACTED shell make
		call REDACTED shell make
		result REDACTED failed
		result REDACTED ok`, contracts.KindCall, contracts.KindResult)
}

func TestTurns(t *testing.T) {
	session(t,
		`user.message {"content":"Go on."}`, `user.message {"content":"","transformedContent":"Keep working.","isAutopilotContinuation":true}`,
		`user.message {"content":"How to read a PDF","source":"skill-pdf"}`,
		step, answer(1), `assistant.message {"chunkIndex":1,"toolRequests":[{"toolCallId":"a","name":"view"}]}`, endStep,
		`session.task_complete {"success":false,"outcome":"continue"}`, `session.error {"errorType":"persistence","message":"The disk is full."}`,
		step, `session.usage_record {"usage":{"inputTokens":1,"finishReason":"length"}}`, answer(1), endStep,
		`abort {"reason":"autopilot_credit_limit"}`,
		step, answer(1), `abort {"reason":"user initiated"}`, endStep,
		step, answer(1), endStep,
		`session.shutdown {"shutdownType":"error","errorReason":"out of memory"}`,
	).Expect(t, `
		prompt
		injection
		injection
		outcome stopped budget
		outcome stopped budget
		outcome interrupted
		outcome completed
		outcome failed infrastructure`, contracts.KindPrompt, contracts.KindInjection, contracts.KindOutcome, contracts.KindProviderError)
}

func TestOlderVersionsKnowASubagentByItsCall(t *testing.T) {
	normalized := session(t,
		`subagent.started {"toolCallId":"a","agentName":"explore"}`,
		`tool.execution_start {"toolCallId":"b","toolName":"task","parentToolCallId":"a"}`,
		`subagent.started {"toolCallId":"b","agentName":"task"}`,
		`subagent.failed {"toolCallId":"b","error":"no such model"}`,
		`subagent.completed {"toolCallId":"a"}`,
	)
	var got []string
	for _, e := range normalized.Events()[1:] {
		got = append(got, fmt.Sprintf("%s %s>%s", e.Kind, e.Agent, e.Child))
	}
	if diff := cmp.Diff([]string{"spawn >a", "call a>", "spawn a>b", "outcome b>", "return a>b", "return >a"}, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestAFileWithoutItsHeaderIsNamedByItsPath(t *testing.T) {
	const id, source = "0a0a0a0a-0a0a-0a0a-0a0a-0a0a0a0a0a0a", `{"type":"user.message","data":{"content":"Hi"},"id":"e1","timestamp":1,"parentId":"e0"}` + "\n"
	for path, want := range map[string]string{
		"/h/session-state/" + id + "/events.jsonl": id + " session", "/h/session-state/" + id + ".jsonl": id + " session", "/h/out.jsonl": "e1 stream",
	} {
		got := adaptertest.MustRead(t, New(), path, source).Records[0].Session
		if !adaptertest.Recognises(New(), path, source) || got.ID+" "+got.Channel != want {
			t.Errorf("%s has the session %+v, want %s", path, got, want)
		}
	}
}

func TestFolders(t *testing.T) {
	for own, want := range map[string]string{"": "/h/.copilot/session-state", "/other": "/other/session-state"} {
		got := folders("/h", func(string) string { return own })
		if len(got) != 1 || filepath.ToSlash(got[0]) != want {
			t.Errorf("with COPILOT_HOME=%s the folders are %q, want %s", own, got, want)
		}
	}
}

func TestIgnores(t *testing.T) {
	const session = "/h/.copilot/session-state/ecd4d141-242d-488b-8b4b-7afbb44e479f"
	for path, want := range map[string]bool{
		session + "/workspace.yaml": true, session + "/checkpoints": true, "/h/.copilot/session-state/.session-operation-locks": true,
		session: false, session + ".jsonl": false, session + "/events.jsonl.gz": false,
		"/h/.copilot/config.json": true, "/h/.copilot/session-state/s/rewind-file-snapshots": true,
		"/h/.copilot/session-state/s/events.jsonl": false, "/h/trial/config.json": false,
	} {
		if ignores(path) != want {
			t.Errorf("%s is ignored: %t, want %t", path, !want, want)
		}
	}
}

func TestLaunch(t *testing.T) {
	for want, settings := range map[string]contracts.LaunchSettings{
		"--allow-all": {},
		"--allow-all-tools --model m --reasoning-effort high": {Model: "m", Effort: "high", Permission: "allow-all-tools"},
		"--allow-tool=write": {Permission: "manual", Args: []string{"--allow-tool=write"}},
	} {
		launch, err := adapter{}.Launch(&contracts.LaunchRequest{LaunchSettings: settings})
		if err != nil || (adapter{}).Check(settings) != nil || !strings.HasSuffix(strings.Join(launch.Args, " "), "telemetry "+want) {
			t.Errorf("%+v gives %+v, %v", settings, launch, err)
		}
	}
	for _, settings := range []contracts.LaunchSettings{{Permission: "plan"}, {Args: []string{"--output-format=text"}}, {Args: []string{"--yolo"}}} {
		if (adapter{}).Check(settings) == nil {
			t.Errorf("%+v is accepted", settings)
		}
	}
	if _, err := (adapter{}).Launch(&contracts.LaunchRequest{Env: map[string]string{"COPILOT_HOME": "/other"}}); err == nil {
		t.Error("COPILOT_HOME is accepted")
	}
}
