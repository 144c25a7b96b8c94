package gemini_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/producers/harness/internal/adapter/gemini"
	"github.com/ebo/ebo/producers/harness/internal/adaptertest"
)

// The samples were recorded from Gemini CLI 0.72.0, and older/chats/*.json from 0.24.0, against a scripted model. Only their paths were changed.
func TestContract(t *testing.T) { adaptertest.Run(t, gemini.New()) }

func FuzzNormalize(f *testing.F) { adaptertest.Fuzz(f, gemini.New()) }

const header = `{"sessionId":"s","projectHash":"h","startTime":"2026-06-01T10:00:00Z"}`

func read(t *testing.T, lines ...string) adaptertest.Result {
	t.Helper()
	return adaptertest.MustRead(t, gemini.New(), "/p/chats/session-s.jsonl", strings.Join(lines, "\n"))
}

func checkEqual(t *testing.T, want, got any) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func message(id string, second int, kind, fields string) string {
	return fmt.Sprintf(`{"id":%q,"timestamp":"2026-06-01T10:00:%02dZ","type":%q,%s}`, id, second, kind, fields)
}

func user(id string, second int, text string) string {
	return message(id, second, "user", fmt.Sprintf(`"content":[{"text":%q}]`, text))
}

func response(id string, second int, text, more string) string {
	return message(id, second, "gemini", fmt.Sprintf(`"content":%q,"model":"m","tokens":{"input":9,"output":1}%s`, text, more))
}

func set(messages ...string) string {
	return `{"$set":{"messages":[` + strings.Join(messages, ",") + `]}}`
}

func TestWhatCounts(t *testing.T) {
	const (
		scheduled = `,"toolCalls":[{"id":"c","name":"glob","status":"scheduled"}]`
		snapshot  = "<scratchpad>x</scratchpad>\n<state_snapshot>y</state_snapshot>"
	)
	prompt, reply := user("u", 1, "Go."), response("r", 2, "Yes.", "")
	copiedReply := func(second int) string { return message("r2", second, "gemini", `"content":[{"text":"Yes."}]`) }
	const turn = "prompt response reply outcome:completed"
	for name, c := range map[string]struct {
		lines []string
		want  string
	}{
		"a resume repeats the history":    {[]string{prompt, reply, set(prompt, reply)}, turn},
		"a history that is the only copy": {[]string{set(user("c", 0, "<session_context>"), prompt, reply)}, turn},
		"a compression, written twice": {
			[]string{prompt, reply, set(user("s", 3, snapshot), user("u2", 3, "Go."), copiedReply(3)), set(user("s2", 4, snapshot))},
			turn + " compaction",
		},
		"a history under new ids, and a prompt at once": {
			[]string{prompt, reply, user("c", 3, "<session_context>"), user("u2", 3, "Go."), copiedReply(3), `{"$patch":{}}`, user("u3", 3, "More.")},
			turn + " prompt",
		},
		"a reply that gets calls ends no turn": {
			[]string{prompt, reply, response("r", 2, "Yes.", scheduled)}, "prompt response reply outcome:unknown call",
		},
		"a call that was given up": {
			[]string{response("r", 2, "", scheduled), message("f", 3, "user", `"content":[{"functionResponse":{"id":"c","response":{"error":"Response was lost or interrupted."}}}]`)},
			"response call result:aborted",
		},
		"replaced ids": {
			[]string{response("REDACTED", 2, "", ""), response("REDACTED", 2, "", scheduled), response("REDACTED", 3, "", "")}, "response call response",
		},
		"the harness goes on by itself": {
			[]string{prompt, reply, message("n", 3, "user", `"content":"Please continue.","displayContent":"Go."`), user("o", 4, "System: Please continue."), response("r2", 5, "Done.", "")},
			"prompt response reply injection injection response reply outcome:completed",
		},
		"a hint beside results": {
			[]string{message("u", 1, "user", `"content":[{"text":"User steering update:\n<user_input>\nStop.\n</user_input>"},{"functionResponse":{"id":"c"}}]`)}, "prompt",
		},
		"the token limit": {
			[]string{prompt, reply, message("i", 3, "info", `"content":"⚠️  Response truncated due to token limits."`)}, "prompt response reply outcome:stopped",
		},
		"a notice alone": {[]string{message("w", 1, "warning", `"content":"A hook failed."`)}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			var got []string
			for _, e := range adaptertest.Counted(read(t, append([]string{header}, c.lines...)...).Events()) {
				got = append(got, strings.TrimSuffix(fmt.Sprint(e.Kind, ":", e.State, e.Status), ":"))
			}
			checkEqual(t, c.want, strings.Join(got, " "))
		})
	}
}

func TestHowACommandEnded(t *testing.T) {
	const group = "\nProcess Group PGID: 7"
	for _, c := range []struct{ status, field, text, display, want string }{
		{"success", "output", "Output: ok" + group, "ok", `ok {0 true} "ok"`},
		{"success", "output", "<untrusted_context source=\"remote\">\nOutput: (empty)\nExit Code: 2" + group + "\n</untrusted_context>", "", `failed {2 true} ""`},
		{"success", "output", "Output: Exit Code: 3\nok" + group, "", `ok {0 true} "Exit Code: 3\nok"`},
		{"success", "output", "Output: a\nExit Code: 3" + group, "a\nExit Code: 3", `ok {0 true} "a\nExit Code: 3"`},
		{"success", "output", "Output: a\nExit Code: 3\nExit Code: 3" + group, "a\nExit Code: 3", `failed {3 true} "a\nExit Code: 3"`},
		{"success", "output", "Command: x\nDirectory: (root)\nOutput: no\nError: (none)\nExit Code: 1\nSignal: 0\nBackground PIDs: (none)" + group, "", `failed {1 true} "no"`},
		{"success", "output", "<tool_output_masked>\nOutput: no\nExit Code: 1" + group + "\n\nOutput too large. Full output available at: f\n</tool_output_masked>", "", `failed {1 true} "no"`},
		{"success", "output", "Output: no\nSignal: 9" + group, "", `failed {0 false} "no"`},
		{"success", "output", "Command moved to background (PID: 7).", "", ` {0 false} "Command moved to background (PID: 7)."`},
		{"success", "output", "Command was automatically cancelled", "", `failed {0 false} "Command was automatically cancelled"`},
		{"cancelled", "error", "[Operation Cancelled] Reason: User did not allow tool call", "", "denied person"},
		{"cancelled", "error", "[Operation Cancelled] User cancelled tool execution.", "", "aborted "},
		{"error", "error", "Tool execution denied by policy.", "", "denied policy"},
		{"error", "error", "Tool execution blocked: not here", "", "denied hook"},
	} {
		calls := fmt.Sprintf(`,"toolCalls":[{"id":"c","name":"run_shell_command","args":{"command":"x"},"status":%q,"resultDisplay":%q,"result":[
			{"functionResponse":{"id":"other","response":{"output":"Output: other"}}},{"functionResponse":{"id":"c","response":{%q:%q}}}]}]`, c.status, c.display, c.field, c.text)
		e := read(t, header, response("r", 1, "", strings.ReplaceAll(calls, "\n", ""))).OfKind(contracts.KindResult)[0]
		got := fmt.Sprintf("%s %v %q", e.Status, e.Exit, e.Text)
		if c.status != "success" {
			got = fmt.Sprintf("%s %s", e.Status, e.DeniedBy)
		}
		checkEqual(t, c.want, got)
	}
}

func TestTools(t *testing.T) {
	for call, want := range map[string]string{
		`"name":"read_file","args":{"absolute_path":"/a"}`:           "read /a",
		`"name":"mcp_shop_find_order"`:                               "mcp shop",
		`"name":"search","displayName":"search (shop MCP Server)"`:   "mcp shop",
		`"name":"activate_skill","args":{"name":"release"}`:          "skill release",
		`"name":"delegate_to_agent","args":{"agent_name":"general"}`: "delegate ",
	} {
		e := read(t, header, response("r", 1, "", `,"toolCalls":[{`+call+`}]`)).OfKind(contracts.KindCall)[0]
		checkEqual(t, want, fmt.Sprint(e.Action, " ", e.Path, e.Server, e.Name))
	}
}

func TestHowARunEnded(t *testing.T) {
	const start = `{"type":"init","session_id":"s"}` + "\n"
	for output, want := range map[string]string{
		start + `{"type":"error","severity":"warning","message":"Loop detected, stopping execution"}` + "\n" + `{"type":"result","status":"success"}`: "outcome stopped policy",
		start + `{"type":"result","status":"error","error":{"type":"FatalTurnLimitedError","message":"Reached max session turns for this session."}}`: "outcome stopped budget",
		start + `{"type":"result","status":"error","error":{"type":"FatalCancellationError"}}`:                                                        "outcome interrupted",
		start + `{"type":"result","status":"error"}`:                               "outcome failed",
		`{"session_id":"s","error":{"type":"Error","message":"Quota","code":429}}`: "outcome failed infrastructure",
	} {
		read(t, output).Expect(t, want, contracts.KindOutcome)
	}
}

func TestASubagentWithItsParentsIDIsNotTheMainAgent(t *testing.T) {
	events := read(t, strings.Replace(header, "{", `{"kind":"subagent",`, 1), user("u", 1, "Look.")).Events()
	if events[0].Agent == "" {
		t.Errorf("got %+v", events[0])
	}
}

func TestRecognise(t *testing.T) {
	for head, want := range map[string]bool{
		"{\n" + `"sessionId":"s","projectHash":"h","messages":[{"id":"u","ty`: true,
		response("r", 1, "Yes.", ""):                                          true,
		`{"messages":[` + response("r", 1, "Yes.", "") + `]}`:                 true,
		`[{"sessionId":"s","messageId":0,"type":"user","message":"Go."}]`:     false, // logs.json, beside the sessions
		`{"type":"system","subtype":"init","session_id":"s","model":"m"}`:     false,
		`{"messages":[{"role":"user","content":"Go."}]}`:                      false,
	} {
		if got := adaptertest.Recognises(gemini.New(), "", head); got != want {
			t.Errorf("%s: recognised is %t", head, got)
		}
	}
}

func TestFolders(t *testing.T) {
	for moved, want := range map[string]string{"": "/h/.gemini/tmp", "/other": "/other/.gemini/tmp"} {
		checkEqual(t, want, filepath.ToSlash(gemini.New().Harness().Folders("/h", func(string) string { return moved })[0]))
	}
}

func TestALoginIsLentAndNotCopied(t *testing.T) {
	lender := t.TempDir()
	launch, err := gemini.New().(contracts.Launcher).Launch(&contracts.LaunchRequest{Home: "/h", Env: map[string]string{"GEMINI_CLI_HOME": lender}})
	if err != nil {
		t.Fatal(err)
	}
	checkEqual(t, filepath.Join(lender, ".gemini", "oauth_creds.json"), launch.Files[0].Link)
	checkEqual(t, "/h", launch.Env["GEMINI_CLI_HOME"])
}

func TestIgnores(t *testing.T) {
	ignores := gemini.New().Harness().Ignores
	for path, want := range map[string]bool{
		"oauth_creds.json": true, "mcp-oauth-tokens.json": true, "tmp/bin/rg": true, "tmp/shop/.project_root": true, "tmp/shop/logs.json": true,
		"tmp/shop/tool-outputs": true, "tmp/shop/b12c5a2a/plans": true, "tmp/shop/checkpoint-first.json": true,
		"tmp/bin/chats": false, "tmp/logs": false, "tmp/shop/chats/session-1.json": false, "tmp/shop/chats/b12c5a2a/f499412e.jsonl": false,
	} {
		if ignores("/h/.gemini/"+path) != want || ignores("/h/"+path) {
			t.Errorf("%s is ignored: want %t, and only in Gemini CLI's folder", path, want)
		}
	}
}
