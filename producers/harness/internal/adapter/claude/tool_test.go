package claude_test

import (
	"fmt"
	"testing"

	"github.com/ebo/ebo/contracts"
)

func showResult(e contracts.Event) string {
	return fmt.Sprint(e.Status, " ", number(e.Exit), " ", e.Text)
}

func TestResults(t *testing.T) {
	const rejected = "The user doesn't want to proceed."
	for record, want := range map[string]string{
		resultRecord("c", "Exit code 2\nno rule", true):                                                   "failed 2 no rule",
		resultRecord("c", "Exit code 2", false):                                                           "ok ? Exit code 2",
		resultRecord("c", "Exit code 1\nPermission to use sudo", true):                                    "failed 1 Permission to use sudo",
		resultRecord("c", "<tool_use_error>No match.</tool_use_error>", true):                             "failed ? No match.",
		resultRecord("c", "<tool_use_error>Sibling tool call errored</tool_use_error>", true):             "aborted ? Sibling tool call errored",
		resultRecord("c", rejected, true):                                                                 "denied ? " + rejected,
		resultRecord("c", rejected, true) + `,"toolCallEnded":"stopped_during_run"`:                       "aborted ? " + rejected,
		resultRecord("c", "Not now", true) + `,"toolDenialKind":"permission-rule"`:                        "denied ? Not now",
		resultRecord("c", "1 a\n\n<system-reminder>x</system-reminder>\n", false):                         "ok ? 1 a",
		resultRecord("c", "fine", false) + `,"toolUseResult":{"stdout":"fine"}`:                           "ok 0 fine",
		resultRecord("c", "", false) + `,"toolUseResult":{"stdout":"","returnCodeInterpretation":"None"}`: "ok ?",
		resultRecord("c", "fine", false) + `,"toolUseResult":{"type":7,"task":"x"}`:                       "ok ? fine",
	} {
		checkEqual(t, []string{want}, counted(read(t, inTranscript, record), showResult, contracts.KindResult))
	}
}

func TestCalls(t *testing.T) {
	normalized := read(t, inTranscript,
		callRecord("call_0", "Bash", `{"command":"make"}`),
		callRecord("call_0", "Skill", `{"skill":"review"}`),
		callRecord("call_0", "mcp__stock_room__look__up", `{"path":"x","command":"y"}`),
		callRecord("call_0", "NotebookEdit", `{"notebook_path":"a.ipynb"}`),
	)
	show := func(e contracts.Event) string { return fmt.Sprint(e.Action, " ", e.Command, e.Name, e.Server, e.Path) }
	checkEqual(t, []string{"shell make", "skill review", "mcp stock_room", "edit a.ipynb"}, counted(normalized, show, contracts.KindCall))
}

func TestChanges(t *testing.T) {
	result := resultRecord("c", "", false) + `,"toolUseResult":`
	normalized := read(t, inTranscript,
		callRecord("c", "MultiEdit", `{"file_path":"a","edits":[{"old_string":"x\n1","new_string":"x\n2"},{"old_string":"3","new_string":"4"}]}`),
		callRecord("c", "Write", `{"file_path":"b","content":"new"}`),
		result+`{"type":"create","filePath":"b","content":"new"}`,
		result+`{"type":"update","filePath":"b","structuredPatch":[{"lines":["--- old"," x","+new"]}]}`,
		result+`{"bashEditDiff":{"files":[{"filePath":"c","deleted":true,"hunks":[{"lines":["-gone"]}]}]}}`,
	)
	want := []string{"[{a update 1 2} {a update 3 4}]", "[{b write new}]", "[{b add new}]", "[{b update -- old new}]", "[{c delete gone }]"}
	checkEqual(t, want, counted(normalized, func(e contracts.Event) string { return fmt.Sprint(e.Changes) }, contracts.KindCall, contracts.KindResult))
}

func notificationRecord(id, status, summary string) string {
	return userRecord(fmt.Sprintf(`"<task-notification><task-id>%s</task-id><status>%s</status><summary>%s</summary></task-notification>"`, id, status, summary))
}

func TestABackgroundCommandEndsLater(t *testing.T) {
	started := resultRecord("c", "started", false) + `,"toolUseResult":{"stdout":"","backgroundTaskId":"b"}`
	polled := resultRecord("poll", "log", false) + `,"toolUseResult":`
	for record, want := range map[string][]string{
		notificationRecord("b", "failed", "It failed with exit code 2"):    {"failed 2 It failed with exit code 2"},
		notificationRecord("b", "killed", ""):                              nil,
		polled + `{"shellId":"b","status":"running","stdout":""}`:          {"ok ? log"},
		polled + `{"shellId":"b","status":"completed","exitCode":0}`:       {"ok ? log", "ok 0 log"},
		polled + `{"task":{"task_id":"b","status":"failed","exitCode":1}}`: {"ok ? log", "failed 1 log"},
	} {
		checkEqual(t, append([]string{"? started"}, want...), counted(read(t, inTranscript, started, record), showResult, contracts.KindResult))
	}
}

func TestSubagents(t *testing.T) {
	delegated := callRecord("c", "Task", `{"subagent_type":"Explore"}`)
	nested := `"type":"progress","parentToolUseID":"c","data":{"type":"agent_progress","agentId":"a","message":{` + callRecord("inner", "Read", "{}") + `}}`
	launched := resultRecord("c", "", false) + `,"toolUseResult":{"agentId":"a","status":"async_launched"}`
	for name, c := range map[string]struct{ records, want []string }{
		"refused":            {[]string{resultRecord("c", "Permission to use Task", true)}, nil},
		"without an id":      {[]string{resultRecord("c", "", false)}, []string{"spawn c Explore", "return c ok"}},
		"nested in progress": {[]string{nested, resultRecord("c", "", true)}, []string{"spawn a Explore", "call a", "return a failed"}},
		"still running":      {[]string{launched}, []string{"spawn a Explore"}},
		"in the background":  {[]string{launched, notificationRecord("a", "killed", "")}, []string{"spawn a Explore", "return a aborted"}},
	} {
		t.Run(name, func(t *testing.T) {
			show := func(e contracts.Event) string {
				return fmt.Sprint(e.Kind, " ", e.Agent, e.Child, " ", e.Name, e.Status)
			}
			normalized := read(t, inTranscript, append([]string{delegated}, c.records...)...)
			checkEqual(t, append([]string{"call"}, c.want...), counted(normalized, show, contracts.KindCall, contracts.KindSpawn, contracts.KindReturn))
		})
	}
}

func TestTasksThatNeverEndAreForgotten(t *testing.T) {
	var records []string
	for i := range 600 {
		records = append(records, callRecord(fmt.Sprint("c", i), "Agent", "{}"))
	}
	if half, all := read(t, inTranscript, records[:300]...).StateSize, read(t, inTranscript, records...).StateSize; all > half {
		t.Errorf("the state grew from %d to %d bytes", half, all)
	}
}
