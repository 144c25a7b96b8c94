package pi_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/producers/harness/internal/adapter/pi"
	"github.com/ebo/ebo/producers/harness/internal/adaptertest"
)

func TestContract(t *testing.T) { adaptertest.Run(t, pi.New()) }

func FuzzNormalize(f *testing.F) { adaptertest.Fuzz(f, pi.New()) }

func read(t *testing.T, lines ...string) adaptertest.Result {
	t.Helper()
	return adaptertest.MustRead(t, pi.New(), "/s/2026-01-05T10-00-00-000Z_named.jsonl", strings.Join(lines, "\n"))
}

func checkEqual(t *testing.T, want, got any) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func ended(message string) string { return `{"type":"message_end","message":{` + message + `}}` }

func TestEventsOfEachRecord(t *testing.T) {
	const (
		zeros = `"usage":{"input":0,"output":0,"cacheRead":0,"cacheWrite":0,"cost":{"total":0}}`
		used  = `"usage":{"input":5,"output":2,"cacheRead":0,"cacheWrite":0}`
		calls = `"role":"assistant","content":[{"type":"toolCall","id":"c","name":"bash"}],`
	)
	for name, c := range map[string]struct{ record, want string }{
		"a failed request is no response":  {ended(calls + zeros + `,"stopReason":"error"`), "provider-error outcome:failed"},
		"an aborted response runs no call": {ended(calls + used + `,"stopReason":"aborted"`), "response:5 outcome:interrupted"},
		"zeros are no usage":               {ended(`"role":"assistant","stopReason":"stop",` + zeros), "response outcome:completed"},
		"calls keep the turn going":        {ended(calls + used + `,"stopReason":"stop"`), "response:5 call"},
		"the token limit":                  {ended(`"role":"assistant","stopReason":"length",` + used), "response:5 outcome:stopped"},
		"a repeated message":               {`{"type":"turn_end","message":{` + calls + used + `}}`, ""},
		"the user's command":               {ended(`"role":"bashExecution","command":"false","exitCode":1`), "injection"},
		"a compaction":                     {`{"type":"compaction_end","result":{` + used + `}}`, "response:5 compaction"},
		"a compaction that failed":         {`{"type":"compaction_end","errorMessage":"529"}`, ""},
		"a warmed cache":                   {`{"type":"entry_appended","entry":{"type":"usage",` + used + `}}`, "response:5"},
		"an aborted run":                   {`{"type":"agent_settled","aborted":true}`, "outcome:interrupted"},
		"nested calls": {
			ended(`"role":"toolResult","nestedCalls":{"calls":[{"id":"c/1","status":"error"},{"id":"c/2","status":"unfinished"}]}`),
			"call result:failed call result:aborted result:ok",
		},
	} {
		t.Run(name, func(t *testing.T) {
			var got []string
			for _, e := range read(t, c.record).Events() {
				detail := string(e.State) + string(e.Status)
				if e.Usage.Input.Known {
					detail = fmt.Sprint(e.Usage.Input.N)
				}
				got = append(got, strings.TrimSuffix(string(e.Kind)+":"+detail, ":"))
			}
			checkEqual(t, c.want, strings.Join(got, " "))
		})
	}
}

func TestResults(t *testing.T) {
	for _, c := range []struct {
		tool, text string
		failed     bool
		want       string
	}{
		{"bash", "no\n\n\nCommand exited with code 3", true, `failed {3 true} "no"`},
		{"bash", "Command exited with code 3", false, `ok {0 true} "Command exited with code 3"`},
		{"bash", "so far\n\nCommand aborted", true, `aborted {0 false} "so far"`},
		{"bash", "Command timed out after 5 seconds", true, `failed {0 false} "Command timed out after 5 seconds"`},
		{"read", "Command exited with code 3", true, `failed {0 false} "Command exited with code 3"`},
		{"write", "Tool execution was blocked", true, `denied {0 false} "Tool execution was blocked"`},
	} {
		e := read(t, ended(fmt.Sprintf(`"role":"toolResult","toolName":%q,"content":%q,"isError":%t`, c.tool, c.text, c.failed))).Events()[0]
		checkEqual(t, c.want, fmt.Sprintf("%s %v %q", e.Status, e.Exit, e.Text))
	}
}

func TestEveryShapeOfAnEdit(t *testing.T) {
	const one = `"oldText":"x\nold","newText":"x\nnew"`
	for _, shape := range []string{one, `"edits":[{` + one + `}]`, `"edits":{` + one + `}`, fmt.Sprintf(`"edits":%q`, `[{`+one+`}]`)} {
		events := read(t, ended(`"role":"assistant","content":[{"type":"toolCall","name":"edit","arguments":{"path":"a",`+shape+`}}]`)).Events()
		checkEqual(t, []contracts.Change{{Path: "a", Op: contracts.OpUpdate, Removed: "old", Added: "new"}}, events[1].Changes)
	}
}

func TestOnlyAForkInheritsWhatIsOlderThanItsHeader(t *testing.T) {
	// The header is from 1767607200000, and the clock is set back before the last prompt.
	prompt := func(at int64) string {
		return fmt.Sprintf(`{"type":"message","timestamp":"2026-01-05T10:00:01Z","message":{"role":"user","timestamp":%d}}`, at)
	}
	for parent, want := range map[string]string{
		``: "[false false false] ",
		`,"branchedFrom":"C:\\pi\\2026-01-05T09-00-00-000Z_my_run.jsonl"`: "[true false false] my_run",
	} {
		normalized := read(t, `{"type":"session","id":"s","timestamp":"2026-01-05T10:00:00Z"`+parent+`}`,
			prompt(1767607100000), prompt(1767607300000), prompt(1767607000000))
		var inherited []bool
		for _, e := range normalized.Events() {
			inherited = append(inherited, e.Inherited)
		}
		checkEqual(t, want, fmt.Sprint(inherited, " ", normalized.Records[1].Session.ForkOf))
	}
}

func TestTheFileNameGivesTheIDIfTheHeaderIsLost(t *testing.T) {
	const entry = `{"type":"model_change","timestamp":"2026-01-05T10:00:00Z","modelId":"m"}`
	checkEqual(t, contracts.Session{ID: "named", Channel: "session", Model: "m"}, read(t, entry).Records[0].Session)
	checkEqual(t, "s", read(t, `{"type":"session","id":"s"}`, entry).Records[1].Session.ID)
}

func TestRecognise(t *testing.T) {
	for head, want := range map[string]bool{
		`{"type":"session","id":"s","timestamp":"2026-01-05T10:00:00Z","cwd":"/ho`: true,
		ended(`"role":"toolResult","toolCallId":"c"`):                              true,
		`{"type":"session","version":0,"id":"s","createdAt":1,"cwd":"/"}`:          false,
		`{"type":"message","message":{"role":"assistant","content":"hi"}}`:         false,
		`{"type":"agent_start"}`: false,
	} {
		if got := adaptertest.Recognises(pi.New(), "", head); got != want {
			t.Errorf("%s: recognised is %t", head, got)
		}
	}
}

func TestFolders(t *testing.T) {
	env := map[string]string{}
	folders := func() string {
		return filepath.ToSlash(strings.Join(pi.New().Harness().Folders("/h", func(name string) string { return env[name] }), " "))
	}
	checkEqual(t, "/h/.pi/agent/sessions", folders())
	env["PI_CODING_AGENT_DIR"], env["PI_CODING_AGENT_SESSION_DIR"] = "/agent", "~/kept"
	checkEqual(t, "/agent/sessions /h/kept", folders())
}
