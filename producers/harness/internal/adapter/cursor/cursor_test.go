package cursor_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
	"github.com/ebo/ebo/producers/harness/internal/adapter/cursor"
	"github.com/ebo/ebo/producers/harness/internal/adaptertest"
)

func TestContract(t *testing.T) { adaptertest.Run(t, cursor.New()) }

func FuzzNormalize(f *testing.F) { adaptertest.Fuzz(f, cursor.New()) }

const (
	hello  = `{"role":"user","message":{"content":[{"type":"text","text":"Hello"}]}}`
	inside = "/p/home-me-my-app/agent-transcripts/"
)

func TestRecognise(t *testing.T) {
	for _, c := range []struct {
		path, head string
		want       bool
	}{
		{"a.jsonl", hello, true},
		{inside + "s/s.jsonl", hello[:50], true},
		{"a.jsonl", `{"type":"system","subtype":"init","apiKeySource":"env","session_id":"s","model":"Auto"}`, true},
		{"a.jsonl", `{"type":"system","subtype":"init","session_id":"s","tools":[],"model":"m","apiKeySource":"none"}`, false},
		{"a.jsonl", `{"role":"user","message":"Hello"}`, false},
		{"a.jsonl", `{"role":"user","content":"Hello"}`, false},
		{"a.jsonl", `{"role":"user","room":7,"message":{"content":[]}}`, false},
		{"a.jsonl", `{"type":"turn_ended","status":"success"}`, false},
	} {
		got := false
		for record := range jsonl.Sniff([]byte(c.head)) {
			got = got || cursor.New().Recognise(c.path, record)
		}
		if got != c.want {
			t.Errorf("%s holding %s: recognised is %t", c.path, c.head, got)
		}
	}
}

func TestFolders(t *testing.T) {
	for dir, want := range map[string]string{"": "home/.cursor/projects", "data": "data/projects"} {
		env := map[string]string{"CURSOR_DATA_DIR": dir}
		checkEqual(t, []string{filepath.FromSlash(want)}, cursor.New().Harness().Folders("home", func(name string) string { return env[name] }))
	}
}

func TestThePathNamesATranscriptsSession(t *testing.T) {
	const id = "5b0c7d52-3e1a-4c8f-9d26-71f4a0be93c1"
	reads := `{"role":"assistant","message":{"content":[{"type":"tool_use","name":"Read","input":{"path":"/home/me/my.app/src/a"}}]}}`
	for path, want := range map[string]contracts.Session{
		inside + "s/s.jsonl":               {ID: "s", Dir: "/home/me/my.app"},
		inside + "s.jsonl.gz":              {ID: "s", Dir: "/home/me/my.app"},
		inside + "s/subagents/a.jsonl":     {ID: "a", Parent: "s", Dir: "/home/me/my.app"},
		"/p/tmp/agent-transcripts/s.jsonl": {ID: "s"},
		"/backup/" + id + ".jsonl":         {ID: id},
	} {
		want.Channel = "transcript"
		checkEqual(t, want, read(t, path, reads).Records[0].Session)
	}
	checkEqual(t, read(t, "/a.jsonl", hello).Records[0].Session, read(t, "/renamed.jsonl", hello).Records[0].Session)
}

func TestAPromptsTime(t *testing.T) {
	for zone, want := range map[string]string{"UTC": "15:01", "UTC-5": "20:01", "UTC+5:30": "09:31", "UTC-3:30": "18:31"} {
		text := "<timestamp>Tuesday, Sep 8, 2026, 3:01 PM (" + zone + ")</timestamp><user_query>Hi</user_query>"
		prompt := read(t, "", strings.Replace(hello, "Hello", text, 1)).Events()[0]
		checkEqual(t, "Hi 2026-09-08 "+want+":00", prompt.Text+" "+prompt.Time.UTC().Format(time.DateTime))
	}
}

func TestOutcomes(t *testing.T) {
	for record, want := range map[string]contracts.State{
		`{"type":"turn_ended","status":"error","error":"User aborted request"}`: contracts.StateInterrupted,
		`{"type":"turn_ended","status":"error","error":"No such model"}`:        contracts.StateFailed,
		`{"type":"result","subtype":"success","is_error":true}`:                 contracts.StateFailed,
		`{"type":"result","subtype":"success"}`:                                 contracts.StateCompleted,
	} {
		checkEqual(t, want, read(t, "", record).Events()[0].State)
	}
}

func completed(tool, args, result string) string {
	return fmt.Sprintf(`{"type":"tool_call","subtype":"completed","call_id":"c","tool_call":{"%sToolCall":{"args":%s,"result":%s}}}`, tool, args, result)
}

func TestResults(t *testing.T) {
	for _, c := range []struct{ tool, result, want string }{
		{"shell", `{"success":{"exitCode":2,"stderr":"no"}}`, "failed {2 true} no []"},
		{"shell", `{"success":{"exitCode":0},"isBackground":true}`, " {0 false}  []"},
		{"shell", `{"isBackground":false,"timeout":{}}`, "failed {0 false}  []"},
		{"edit", `{"rejected":{"reason":"not now"}}`, "denied {0 false} not now []"},
		{"edit", `{"writePermissionDenied":{"error":"a rule"}}`, "denied {0 false} a rule []"},
		{"edit", `{"success":{"diffString":"- old\n+ new\n+   indented"}}`, "ok {0 false}  [{a update old new\n  indented}]"},
		{"mcp", `{"success":{"isError":true,"content":[{"text":{"text":"down"}}]}}`, "failed {0 false} down []"},
	} {
		// The call comes first, though no record started it.
		e := read(t, "", completed(c.tool, `{"path":"a"}`, c.result)).Events()[1]
		checkEqual(t, c.want, fmt.Sprintf("%s %v %s %v", e.Status, e.Exit, e.Text, e.Changes))
	}
}

func TestEqualCallsHaveOneSignature(t *testing.T) {
	signature := func(args string) uint64 { return read(t, "", completed("grep", args, "{}")).Events()[0].Signature }
	first := signature(`{"pattern":"a","toolCallId":"1"}`)
	checkEqual(t, first, signature(`{"pattern":"a","toolCallId":"2"}`))
	if first == signature(`{"pattern":"b","toolCallId":"1"}`) {
		t.Error("different calls have one signature")
	}
}

func TestCalls(t *testing.T) {
	for block, want := range map[string]string{
		`"name":"Write","input":{"path":"a","contents":"x"}`:                   "Write  [{a write  x}]",
		`"name":"Delete","input":{"path":"a"}`:                                 "Delete  [{a delete  }]",
		`"name":"ApplyPatch","input":"*** Begin Patch\n*** Add File: a\n+x\n"`: "ApplyPatch  [{a add  x}]",
		`"name":"CallMcpTool","input":{"server":"stock","toolName":"look_up"}`: "look_up stock []",
	} {
		e := read(t, "", `{"role":"assistant","message":{"content":[{"type":"tool_use",`+block+`}]}}`).Events()[0]
		checkEqual(t, want, fmt.Sprintf("%s %s %v", e.Tool, e.Server, e.Changes))
	}
	function := `{"type":"tool_call","subtype":"started","tool_call":{"function":{"name":"Shell","arguments":"{\"command\":\"ls\"}"}}}`
	checkEqual(t, "ls", read(t, "", function).Events()[0].Command)
}

func read(t *testing.T, path, source string) adaptertest.Result {
	t.Helper()
	normalized, err := adaptertest.Read(cursor.New(), path, []byte(source))
	if err != nil || len(normalized.Records) == 0 {
		t.Fatalf("nothing was read of %s: %v", source, err)
	}
	return normalized
}

func checkEqual[T any](t *testing.T, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
