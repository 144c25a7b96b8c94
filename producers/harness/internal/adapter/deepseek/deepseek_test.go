package deepseek_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/producers/harness/internal/adapter/deepseek"
	"github.com/ebo/ebo/producers/harness/internal/adaptertest"
)

func TestContract(t *testing.T) { adaptertest.Run(t, deepseek.New()) }

func FuzzNormalize(f *testing.F) { adaptertest.Fuzz(f, deepseek.New()) }

func read(t *testing.T, lines ...string) adaptertest.Result {
	t.Helper()
	return adaptertest.MustRead(t, deepseek.New(), "/s/--demo--/named/session.jsonl.zstd", strings.Join(lines, "\n"))
}

func checkEqual(t *testing.T, want, got any) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func event(seq int, kind, data string) string {
	return fmt.Sprintf(`{"type":%q,"seq":%d,"time":1767607200000,"data":{%s}}`, kind, seq, data)
}

func prompt(seq int, text string) string {
	return event(seq, "user/message", fmt.Sprintf(`"content":%q,"source":{"kind":"user"}`, text))
}

func call(id, tool, arguments string) string {
	return event(1, "tool/call", fmt.Sprintf(`"callId":%q,"name":%q,"arguments":%q`, id, tool, arguments))
}

func result(id, text string, isError bool, code string) string {
	return event(2, "tool/result", fmt.Sprintf(`"message":{"content":[{"toolCallId":%q,"content":%q,"isError":%t}]},"error":{"code":%q}`, id, text, isError, code))
}

// outline has a word for each event.
func outline(normalized adaptertest.Result) string {
	var words []string
	for _, e := range normalized.Events() {
		words = append(words, strings.Join(strings.Fields(fmt.Sprintln(e.Kind, e.Call, e.Status, e.State, e.Cause)), ":"))
	}
	return strings.Join(words, " ")
}

func TestResults(t *testing.T) {
	const reset = "\nThe persistent bash shell was reset; and so on."
	for _, c := range []struct{ tool, text, want string }{
		{"bash", "out\n[stderr]\nerr\n[exit code: 3]", `failed {3 true} "out\nerr"`},
		{"bash", "[exit code: 3]\nmore", `ok {0 true} "[exit code: 3]\nmore"`},
		{"bash", "[killed by signal: SIGKILL]", `failed {0 false} "[killed by signal: SIGKILL]"`},
		{"bash", "bye\n[shell exited: code 9]" + reset, `failed {9 true} "bye"`},
		{"bash", "Your command timed out" + reset, `failed {0 false} "Your command timed out"`},
		{"bash", "[stopped: by the user]\n[exit code: 143]", `aborted {0 false} "[stopped: by the user]\n[exit code: 143]"`},
		{"grep", "log\n[exit code: 3]", `ok {0 false} "log\n[exit code: 3]"`},
	} {
		e := read(t, call("c", c.tool, "{}"), result("c", c.text, false, "")).Events()[1]
		checkEqual(t, c.want, fmt.Sprintf("%s %v %q", e.Status, e.Exit, e.Text))
	}
}

func TestEventsOfEachRecord(t *testing.T) {
	bash := call("c", "bash", `{"command":"make test"}`)
	for name, c := range map[string]struct {
		lines []string
		want  string
	}{
		"a rejected call":                        {[]string{result("c", `Error: the user rejected tool "bash"`, true, "")}, "result:c:denied"},
		"an aborted call":                        {[]string{result("c", "", true, "ABORTED")}, "result:c:aborted"},
		"a call that a crash kept from starting": {[]string{result("c", "", true, "TOOL_NOT_STARTED")}, ""},
		"a hook blocks one call": {
			[]string{event(1, "hook/result", `"point":"PreToolUse","decision":"block"`), result("c", "no", true, ""), result("d", "no", true, "")},
			"result:c:denied result:d:failed",
		},
		"a pruned copy of a result": {
			[]string{strings.Replace(result("c", "", false, ""), `"data"`, `"surfaceOp":{"op":"replace"},"data"`, 1)}, "",
		},
		"a job's exit belongs to the call that started it": {
			[]string{
				bash, result("c", "started background job bash-1", false, ""),
				call("p", "job_output", `{"job_id":"bash-1"}`), result("p", "[status: running]", false, ""),
				call("q", "job_output", `{"job_id":"bash-1"}`), result("q", "FAIL\n[status: completed, exit code: 2]", false, ""),
			},
			"call:c result:c call:p result:p:ok call:q result:c:failed result:q:ok",
		},
		"a command that outlasts its call": {
			[]string{
				bash, result("c", "so far\n[still running after 10ms; moved to background job bash-1]\nThe command keeps running.", false, ""),
				call("p", "job_output", `{"job_id":"bash-1"}`), result("p", "[status: completed, exit code: 2]", false, ""),
			},
			"call:c result:c call:p result:c:failed result:p:ok",
		},
		"a workflow's subagent": {[]string{event(1, "tool-workflow/agent-start", `"childId":"x"`)}, "spawn"},
		"code mode": {
			[]string{
				event(1, "tool/code-dispatch-start", `"subCallId":"in","name":"bash","arguments":{"command":"false"}`),
				event(2, "tool/code-dispatch", `"subCallId":"in","content":[{"text":"[exit code: 1]"}]`),
			},
			"call:in result:in:failed",
		},
		"a subagent in the background": {
			[]string{call("c", "subagent_fork", "{}"), result("c", "started subagent x", false, "")}, "call:c spawn:c result:c:ok",
		},
		"a goal": {
			[]string{event(1, "command/run", `"name":"goal","args":" ship it"`), event(2, "command/run", `"name":"goal","args":" Pause"`)},
			"prompt notice",
		},
		"the ends of turns": {
			[]string{
				event(1, "turn/end", `"reason":{"kind":"aborted","reason":{"kind":"user"}}`), event(2, "turn/end", `"reason":{"kind":"blocked"}`),
				event(3, "turn/end", `"reason":{"kind":"max-tokens"}`), event(4, "turn/end", `"reason":{"kind":"new"}`),
			},
			"outcome:interrupted outcome:stopped:policy outcome:stopped:budget outcome:unknown",
		},
	} {
		t.Run(name, func(t *testing.T) { checkEqual(t, c.want, outline(read(t, c.lines...))) })
	}
}

func TestTheEditorsCommands(t *testing.T) {
	for arguments, want := range map[string]string{
		`"command":"view"`:                                    "read []",
		`"command":"create","file_text":"new"`:                "edit [{a add  new}]",
		`"command":"str_replace","old_str":"x","new_str":"y"`: "edit [{a update x y}]",
	} {
		e := read(t, call("c", "str_replace_editor", `{"path":"a",`+arguments+`}`)).Events()[0]
		checkEqual(t, want, fmt.Sprint(e.Action, " ", e.Changes))
	}
}

func TestForksAndSubagentsInheritTheirSeed(t *testing.T) {
	for origin, want := range map[string]contracts.Session{
		"":         {ID: "s", ForkOf: "p", Channel: "session"},
		"subagent": {ID: "s", Parent: "p", Channel: "session"},
	} {
		normalized := read(t, `{"type":"session","id":"s","parentSession":"p","seedLength":1,"origin":"`+origin+`"}`, prompt(0, "old"), prompt(1, "new"))
		checkEqual(t, want, normalized.Records[2].Session)
		checkEqual(t, []bool{true, false}, []bool{normalized.Events()[0].Inherited, normalized.Events()[1].Inherited})
	}
}

func TestASessionWithoutAnID(t *testing.T) {
	checkEqual(t, "named", read(t, prompt(0, "a")).Records[0].Session.ID)
	const header = `{"type":"session","id":"{{sessionId}}","cwd":"{{cwd}}/x"}`
	a, b := read(t, header, prompt(0, "a")).Records[1].Session, read(t, header, prompt(0, "b")).Records[1].Session
	if a.ID == b.ID || a.Dir != "" {
		t.Errorf("placeholders were taken for values: %+v and %+v", a, b)
	}
}

func TestCallsWithoutResultsAreForgotten(t *testing.T) {
	state := func(calls int) int {
		var lines []string
		for i := range calls {
			lines = append(lines, call(fmt.Sprint(i), "bash", "{}"))
		}
		return read(t, lines...).StateSize
	}
	if few, many := state(300), state(600); many > few*11/10 {
		t.Errorf("the state grew from %d to %d bytes", few, many)
	}
}

func TestRecognise(t *testing.T) {
	for head, want := range map[string]bool{
		`{"type":"session","version":0,"id":"s","createdAt":1,"cw`: true,
		prompt(0, "a"): true,
		`{"type":"session","id":"s","timestamp":"2026-01-05T10:00:00Z","cwd":"/"}`:        false,
		`{"method":"session.event","params":{"event":{"type":"user.message","data":{}}}}`: false,
	} {
		if got := adaptertest.Recognises(deepseek.New(), "", head); got != want {
			t.Errorf("%s: recognised is %t", head, got)
		}
	}
}

func TestFolders(t *testing.T) {
	for value, want := range map[string]string{" ": "/h/.dsh/sessions", "~/d": "/h/d/sessions", "/d": "/d/sessions"} {
		env := map[string]string{"DSH_HOME": value}
		checkEqual(t, []string{filepath.FromSlash(want)}, deepseek.New().Harness().Folders("/h", func(name string) string { return env[name] }))
	}
}
