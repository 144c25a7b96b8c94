package claude_test

import (
	"fmt"
	"testing"

	"github.com/ebo/ebo/contracts"
)

func ending(e contracts.Event) string {
	return fmt.Sprint(e.Status, " ", number(e.Exit), " ", e.Text)
}

func TestResults(t *testing.T) {
	const rejected = "The user doesn't want to proceed."
	for record, want := range map[string]string{
		answered("c", "Exit code 2\nno rule", true):                                                   "failed 2 no rule",
		answered("c", "Exit code 2", false):                                                           "ok ? Exit code 2",
		answered("c", "Exit code 1\nPermission to use sudo", true):                                    "failed 1 Permission to use sudo",
		answered("c", "<tool_use_error>No match.</tool_use_error>", true):                             "failed ? No match.",
		answered("c", "<tool_use_error>Sibling tool call errored</tool_use_error>", true):             "aborted ? Sibling tool call errored",
		answered("c", rejected, true):                                                                 "denied ? " + rejected,
		answered("c", rejected, true) + `,"toolCallEnded":"stopped_during_run"`:                       "aborted ? " + rejected,
		answered("c", "Not now", true) + `,"toolDenialKind":"permission-rule"`:                        "denied ? Not now",
		answered("c", "1 a\n\n<system-reminder>x</system-reminder>\n", false):                         "ok ? 1 a",
		answered("c", "fine", false) + `,"toolUseResult":{"stdout":"fine"}`:                           "ok 0 fine",
		answered("c", "", false) + `,"toolUseResult":{"stdout":"","returnCodeInterpretation":"None"}`: "ok ?",
		answered("c", "fine", false) + `,"toolUseResult":{"type":7,"task":"x"}`:                       "ok ? fine",
	} {
		same(t, []string{want}, counted(read(t, inTranscript, record), ending, contracts.KindResult))
	}
}

func TestCalls(t *testing.T) {
	reading := read(t, inTranscript,
		called("call_0", "Bash", `{"command":"make"}`),
		called("call_0", "Skill", `{"skill":"review"}`),
		called("call_0", "mcp__stock_room__look__up", `{"path":"x","command":"y"}`),
		called("call_0", "NotebookEdit", `{"notebook_path":"a.ipynb"}`),
	)
	show := func(e contracts.Event) string { return fmt.Sprint(e.Action, " ", e.Command, e.Name, e.Server, e.Path) }
	same(t, []string{"shell make", "skill review", "mcp stock_room", "edit a.ipynb"}, counted(reading, show, contracts.KindCall))
}

func TestChanges(t *testing.T) {
	result := answered("c", "", false) + `,"toolUseResult":`
	reading := read(t, inTranscript,
		called("c", "MultiEdit", `{"file_path":"a","edits":[{"old_string":"x\n1","new_string":"x\n2"},{"old_string":"3","new_string":"4"}]}`),
		called("c", "Write", `{"file_path":"b","content":"new"}`),
		result+`{"type":"create","filePath":"b","content":"new"}`,
		result+`{"type":"update","filePath":"b","structuredPatch":[{"lines":["--- old"," x","+new"]}]}`,
		result+`{"bashEditDiff":{"files":[{"filePath":"c","deleted":true,"hunks":[{"lines":["-gone"]}]}]}}`,
	)
	want := []string{"[{a update 1 2} {a update 3 4}]", "[{b write new}]", "[{b add new}]", "[{b update -- old new}]", "[{c delete gone }]"}
	same(t, want, counted(reading, func(e contracts.Event) string { return fmt.Sprint(e.Changes) }, contracts.KindCall, contracts.KindResult))
}

func notified(id, status, summary string) string {
	return said(fmt.Sprintf(`"<task-notification><task-id>%s</task-id><status>%s</status><summary>%s</summary></task-notification>"`, id, status, summary))
}

func TestABackgroundCommandEndsLater(t *testing.T) {
	started := answered("c", "started", false) + `,"toolUseResult":{"stdout":"","backgroundTaskId":"b"}`
	polled := answered("poll", "log", false) + `,"toolUseResult":`
	for record, want := range map[string][]string{
		notified("b", "failed", "It failed with exit code 2"):              {"failed 2 It failed with exit code 2"},
		notified("b", "killed", ""):                                        nil,
		polled + `{"shellId":"b","status":"running","stdout":""}`:          {"ok ? log"},
		polled + `{"shellId":"b","status":"completed","exitCode":0}`:       {"ok ? log", "ok 0 log"},
		polled + `{"task":{"task_id":"b","status":"failed","exitCode":1}}`: {"ok ? log", "failed 1 log"},
	} {
		same(t, append([]string{"? started"}, want...), counted(read(t, inTranscript, started, record), ending, contracts.KindResult))
	}
}

func TestSubagents(t *testing.T) {
	delegated := called("c", "Task", `{"subagent_type":"Explore"}`)
	nested := `"type":"progress","parentToolUseID":"c","data":{"type":"agent_progress","agentId":"a","message":{` + called("inner", "Read", "{}") + `}}`
	launched := answered("c", "", false) + `,"toolUseResult":{"agentId":"a","status":"async_launched"}`
	for name, c := range map[string]struct{ records, want []string }{
		"refused":            {[]string{answered("c", "Permission to use Task", true)}, nil},
		"without an id":      {[]string{answered("c", "", false)}, []string{"spawn c Explore", "return c ok"}},
		"nested in progress": {[]string{nested, answered("c", "", true)}, []string{"spawn a Explore", "call a", "return a failed"}},
		"still running":      {[]string{launched}, []string{"spawn a Explore"}},
		"in the background":  {[]string{launched, notified("a", "killed", "")}, []string{"spawn a Explore", "return a aborted"}},
	} {
		t.Run(name, func(t *testing.T) {
			show := func(e contracts.Event) string {
				return fmt.Sprint(e.Kind, " ", e.Agent, e.Child, " ", e.Name, e.Status)
			}
			reading := read(t, inTranscript, append([]string{delegated}, c.records...)...)
			same(t, append([]string{"call"}, c.want...), counted(reading, show, contracts.KindCall, contracts.KindSpawn, contracts.KindReturn))
		})
	}
}

func TestTasksThatNeverEndAreForgotten(t *testing.T) {
	var records []string
	for i := range 600 {
		records = append(records, called(fmt.Sprint("c", i), "Agent", "{}"))
	}
	if half, all := read(t, inTranscript, records[:300]...).State, read(t, inTranscript, records...).State; all > half {
		t.Errorf("the state grew from %d to %d bytes", half, all)
	}
}
