package openhands

import (
	"fmt"
	"strings"
	"testing"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/producers/harness/internal/adaptertest"
)

func TestContract(t *testing.T) { adaptertest.Run(t, New()) }

func FuzzNormalize(f *testing.F) { adaptertest.Fuzz(f, New()) }

func read(t *testing.T, records ...string) adaptertest.Result {
	t.Helper()
	return adaptertest.MustRead(t, New(), "", strings.Join(records, "\n"))
}

func TestRecognise(t *testing.T) {
	for head, want := range map[string]bool{
		`{"id":"a","timestamp":"t","source":"agent","system_prompt":{"text":"cut`:          true,
		`{"id":0,"timestamp":"t","source":"agent","message":"m","action":"run","args":{}}`: true,
		`{"instance_id":"a","metadata":{"agent_class":"A"},"history":[{"cut`:               true,
		`{"id":"a","timestamp":"t","source":"app","kind":"ClickEvent"}`:                    false,
		`{"id":"a","agent":{"kind":"Agent"}}`:                                              false,
		`{"issue":{"number":3},"issue_type":"pr","instruction":"cut`:                       true,
		`{"issue":{"title":"x"},"history":[]}`:                                             false,
		`{"action":"run","args":{}}`:                                                       false,
		`{"instance_id":"a","metadata":{},"history":[]}`:                                   false,
	} {
		if got := adaptertest.Recognises(New(), "/f.json", head); got != want {
			t.Errorf("%s: recognised is %t", head, got)
		}
	}
}

func TestFilesOfOneFolderShareASession(t *testing.T) {
	const hex, id = "5a1e0c7b9d2f4e6a8b3c1d0e9f7a6b5c", "5a1e0c7b-9d2f-4e6a-8b3c-1d0e9f7a6b5c"
	for _, file := range []string{
		"base_state.json", "events/event-00001-a.json", "event-100000-a.json.gz", "event_service/events/event-00001-a.json",
		"events/7.json", "event_cache/0-25.json",
	} {
		if got := conversationOf("/c/" + hex + "/" + file); got.ID != id || got.Parent != "" {
			t.Errorf("%s belongs to %+v", file, got)
		}
	}
	if child := conversationOf("/c/" + hex + "/subagents/other/base_state.json"); child.Parent != id {
		t.Errorf("a subagent has the parent %q", child.Parent)
	}
	if conversationOf("/one/task/base_state.json") == conversationOf("/two/task/base_state.json") {
		t.Error("two folders of one name are one conversation")
	}
}

func TestResults(t *testing.T) {
	observed := func(call, fields string) string {
		return `{"kind":"ObservationEvent","id":"e` + call + `","tool_call_id":"` + call + `","observation":{` + fields + `}}`
	}
	read(t,
		observed("1", `"is_error":false,"exit_code":2`),
		observed("2", `"error":false,"metadata":{"exit_code":1}`),
		observed("3", `"error":"no such file"`),
		observed("4", `"error":""`),
		observed("5", `"exit_code":-1`),
		observed("6", `"is_error":true,"exit_code":null,"metadata":{"exit_code":-1}`),
		`{"kind":"AgentErrorEvent","id":"e7","tool_call_id":"7","error":"no such tool"}`,
	).Expect(t, `
		result 1 failed
		result 2 failed
		result 3 failed
		result 4 ok
		result 5
		result 6 failed
		result 7 failed`, contracts.KindResult)
}

func TestOnlyAPersonsMessageIsAPrompt(t *testing.T) {
	read(t,
		`{"kind":"MessageEvent","id":"1","source":"user","llm_message":{"content":"Go."}}`,
		`{"kind":"MessageEvent","id":"2","source":"agent","llm_message":{"content":"<think>Hm.</think>"}}`,
		`{"kind":"MessageEvent","id":"3","source":"user","llm_message":{"content":"The task appears incomplete (iteration 1/3)"}}`,
		`{"kind":"MessageEvent","id":"4","source":"environment","llm_message":{"content":"A hook spoke."}}`,
	).Expect(t, "prompt", contracts.KindPrompt, contracts.KindReply, contracts.KindOutcome)
}

func TestTheModelsNotesDoNotMakeEqualCallsDiffer(t *testing.T) {
	call := func(note string) string {
		return `{"kind":"ActionEvent","id":"` + note + `","tool_name":"grep","action":{"pattern":"x"},"summary":"` + note +
			`","tool_call":{"arguments":"{\"pattern\":\"x\",\"summary\":\"` + note + `\"}"}}`
	}
	if calls := read(t, call("a"), call("b")).OfKind(contracts.KindCall); calls[0].Signature != calls[1].Signature {
		t.Error("the signatures differ")
	}
}

func TestACPCallEndsWithItsLastReport(t *testing.T) {
	const report = `{"kind":"ACPToolCallEvent","tool_call_id":"c","tool_kind":"execute","raw_input":{"command":"ls"},`
	normalized := read(t, report+`"id":"1","status":"pending"}`, report+`"id":"2","status":"failed"}`)
	normalized.Expect(t, "result c failed", contracts.KindResult)
	if calls := normalized.OfKind(contracts.KindCall); calls[0].Key != calls[1].Key || calls[0].Command != "ls" {
		t.Errorf("the reports are not one call of ls: %+v", calls)
	}
}

func TestV0Calls(t *testing.T) {
	for name, c := range map[string]struct{ history, want string }{
		"a person's command is no call": {`
			{"id":1,"source":"user","action":"run","args":{"command":"ls"}},
			{"id":2,"source":"user","cause":1,"observation":"run","extras":{"exit_code":0}}`, ``},
		"a confirmed action is recorded twice": {`
			{"id":1,"action":"run","args":{"command":"ls","confirmation_state":"awaiting_confirmation"}},
			{"id":2,"action":"run","args":{"command":"ls","confirmation_state":"rejected"}},
			{"id":3,"cause":2,"observation":"user_rejected"}`, "call 2 shell ls\nresult 2 denied"},
		"pairs without ids": {`
			{"action":"null","args":{}},
			[{"action":"run","args":{"command":"ls"}},{"observation":"run","extras":{"exit_code":2}}]`, "call call shell ls\nresult call failed"},
		"an error without a cause": {`{"id":1,"observation":"error","content":"bad arguments"}`, ``},
	} {
		t.Run(name, func(t *testing.T) {
			read(t, "["+c.history+"]").Expect(t, c.want, contracts.KindCall, contracts.KindResult)
		})
	}
}

func TestV0DelegateDoesNotEndItsParent(t *testing.T) {
	normalized := read(t, `[{"id":1,"action":"delegate","args":{"agent":"BrowsingAgent"}},
		{"id":2,"action":"finish","args":{}},{"id":3,"observation":"delegate"}]`)
	normalized.Expect(t, "result 2 ok\nresult 1 ok", contracts.KindResult)
	if got, child := normalized.OfKind(contracts.KindOutcome)[0].Agent, normalized.OfKind(contracts.KindSpawn)[0].Child; got == "" || got != child {
		t.Errorf("%q finished, and the subagent is %q", got, child)
	}
}

func TestAFailedEvaluationGivesNoVerdict(t *testing.T) {
	labels := read(t, `{"instance_id":7,"history":[],"test_result":{"report":{"resolved":false,"error_eval":true}}}`).Labels()
	if labels["task"] != "7" || labels["verified"] != "" {
		t.Errorf("the labels are %v", labels)
	}
}

func TestResolverWritesEventsFlat(t *testing.T) {
	normalized := read(t, strings.ReplaceAll(`{"issue":{"owner":"o","repo":"r","number":3},"history":[
		{"content":"Fix it.","wait_for_response":false,"action":"message"},
		{"command":"make test","thought":"","action":"run"},{"content":"no","command":"make test","metadata":{"exit_code":2},"observation":"run"},
		{"content":"bad arguments","observation":"error"},
		{"content":"Which file?","wait_for_response":true,"action":"message"}],
		"metrics":{"accumulated_cost":0.5,"accumulated_token_usage":{"prompt_tokens":9},"costs":[{"model":"m","cost":0.5}]},"success":true}`, "\n", ""))
	normalized.Expect(t, `
		prompt
		call call shell make test
		result call failed
		reply
		outcome completed
		usage
		cost`, contracts.KindPrompt, contracts.KindCall, contracts.KindResult, contracts.KindReply, contracts.KindOutcome, contracts.KindUsage, contracts.KindCost)
	if got := fmt.Sprint(normalized.Labels(), normalized.Records[0].Session.Model); got != "map[resolver_success:true task:o/r#3]m" {
		t.Errorf("the labels and the model are %s", got)
	}
}
