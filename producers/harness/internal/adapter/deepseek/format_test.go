package deepseek_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/producers/harness/internal/adapter/deepseek"
	"github.com/ebo/ebo/producers/harness/internal/adaptertest"
)

// log numbers events, each of which is written as "SECOND TYPE DATA", below a header that was made at second 50.
func log(t *testing.T, header string, events ...string) adaptertest.Result {
	t.Helper()
	lines := []string{`{"type":"session","id":"s","createdAt":1767607250000,` + header + `}`}
	for seq, e := range events {
		parts := strings.SplitN(e+" ", " ", 3)
		lines = append(lines, fmt.Sprintf(`{"type":%q,"seq":%d,"time":17676072%s000,"data":{%s}}`, parts[1], seq, parts[0], parts[2]))
	}
	return read(t, lines...)
}

// counted describes the events of one session's logs that count.
func counted(logs ...adaptertest.Result) (lines []string) {
	var events []contracts.Event
	for _, l := range logs {
		events = append(events, l.Events()...)
	}
	for _, e := range adaptertest.Counted(events) {
		line := fmt.Sprintln(e.Kind, e.Call, e.Status, e.State, e.Model, e.Text)
		if e.Usage.Output.Known {
			line += fmt.Sprint(e.Usage.Output.N)
		}
		lines = append(lines, strings.Join(strings.Fields(line), " "))
	}
	return lines
}

func TestEveryFormatGivesTheSameEventsOnce(t *testing.T) {
	const (
		asked   = `"content":[{"type":"text","text":"Go."}],"source":{"kind":"user"}`
		texts   = `"content":[{"type":"text","text":"Yes."}]`
		usage   = `"usage":{"inputTokens":1,"outputTokens":%d}`
		failure = `{"type":"finish","reason":{"kind":"error","failure":{"message":"cut off"}}}`
		step    = `"turn":1,"step":1,`
		output  = `"content":[{"type":"text","text":"no"}],"isError":true`
	)
	spent := `{"type":"usage",` + fmt.Sprintf(usage, 3) + `}`
	chunks := []string{"53 assistant/chunk " + step + `"chunk":` + spent, "54 assistant/chunk " + step + `"chunk":` + failure}
	attempt := []string{"54 assistant/attempt " + step + `"stream":[{"time":1767607253000,"chunk":` + spent + `},{"time":1767607254000,"chunk":` + failure + `}]`}
	turn := func(prompt string, failed []string, reply, dispatch, result, compaction, end string) []string {
		return slices.Concat([]string{"51 " + prompt, `52 request/context "model":"m"`}, failed, []string{
			"55 assistant/message " + step + fmt.Sprintf(usage, 7) + "," + reply,
			"56 tool/call " + step + `"callId":"c","name":"run_code"`,
			"56 tool/" + dispatch + `-start "subCallId":"in","name":"read"`, "56 tool/" + dispatch + ` "subCallId":"in"`,
			"57 tool/result " + step + result, "58 " + compaction + `/summary "summary":"Short."`, `59 turn/end "turn":1,"reason":` + end,
		})
	}
	prompt := `user/message "id":"legacy-message:s:0",` + asked
	reply := `"message":{"id":"legacy-message:s:4","source":{"model":"m"},` + texts + `}`
	wrapped := `"message":{"content":[{"type":"tool-result","toolCallId":"c",` + output + `}]}`
	end := `{"kind":"error","error":{"message":"gave up"}}`
	early := turn(`steering/message "turn":1,`+asked, chunks, `"provenance":{"model":"m"},`+texts, "code-dispatch",
		`"callId":"c",`+output, "compact", `{"kind":"error","step":1,"message":"gave up"}`)
	system := []string{`51 system/message "message":{"content":[]}`}
	logs := []adaptertest.Result{
		log(t, `"version":0`, early...),
		log(t, `"version":1`, turn(prompt, chunks, reply, "code-dispatch", wrapped, "compaction", end)...),
		log(t, `"version":2`, turn(prompt, attempt, reply, "code-dispatch", wrapped, "compaction", end)...),
		log(t, `"version":3`, append(system, turn(prompt, attempt, reply, "ptc-dispatch", wrapped, "compaction", end)...)...),
		log(t, `"version":4`, turn(prompt, attempt, reply, "ptc-dispatch", `"message":{"toolCallId":"c",`+output+`}`, "compaction", end)...),
	}
	want := []string{
		"prompt Go.", "response m 3", "provider-error cut off", "response m 7", "reply Yes.", "call c", "call in", "result in ok",
		"result c failed no", "compaction Short.", "outcome failed gave up",
	}
	for version, l := range logs {
		t.Run(fmt.Sprint(version), func(t *testing.T) {
			checkEqual(t, want, counted(l))
			checkEqual(t, false, slices.ContainsFunc(l.Records, func(r contracts.Record) bool { return !r.Mapped || len(r.Notes) > 0 }))
		})
	}
	checkEqual(t, want, counted(logs...))
	checkEqual(t, 1, len(log(t, `"version":5`).Records[0].Notes))
}

func TestARequestWithoutUsageHasUnknownTokens(t *testing.T) {
	const began, refused = `{"chunk":{"type":"block-start"}}`, `{"chunk":{"type":"finish","reason":{"kind":"error"}}}`
	checkEqual(t, []string{"provider-error", "response", "provider-error"}, counted(log(t, `"version":4`,
		`51 assistant/attempt "stream":[`+refused+`]`, `52 assistant/attempt "stream":[`+began+`,`+refused+`]`)))
	checkEqual(t, true, log(t, `"version":4`, "51 session/title-llm-request").Events()[0].SideRequest)
}

func TestTheLastInheritedMarkerEndsASeed(t *testing.T) {
	says := func(second, text string) string {
		return second + ` user/message "source":{"kind":"user"},"content":"` + text + `"`
	}
	const mark, reopened = ` session/end-seed "inherited":true`, " session/end-seed"
	for name, events := range map[string][]string{
		"a fork":                 {says("10", "old"), "50" + mark, says("51", "own")},
		"a fork of a fork":       {says("10", "old"), "20" + mark, says("21", "old"), "21" + mark, says("51", "own")},
		"opened again":           {says("10", "old"), "20" + reopened, says("21", "old"), "50" + mark, says("51", "own"), "60" + reopened},
		"a clock that went back": {says("55", "old"), "50" + mark, says("51", "own")},
		"in the middle of a turn": {
			`10 tool/call "callId":"c"`, "10" + mark, `10 tool/result "message":{"toolCallId":"c","isError":true}`,
			`10 turn/end "reason":{"kind":"forked"}`, says("51", "own"),
		},
	} {
		t.Run(name, func(t *testing.T) {
			checkEqual(t, []string{"prompt own"}, counted(log(t, `"version":4,"isSeeded":true,"parentSession":"p"`, events...)))
		})
	}
	checkEqual(t, []string{"prompt a", "prompt b"}, counted(log(t, `"version":4,"isSeeded":false`, says("51", "a"), "52"+reopened, says("53", "b"))))
}

func TestOnlyItsParentPromptsASubagent(t *testing.T) {
	from := func(second, sender string) string {
		return second + ` user/message "content":"Hi.","source":{"kind":"agent-message","senderSessionId":"` + sender + `"}`
	}
	checkEqual(t, "prompt injection", outline(log(t, `"origin":"subagent","parentSession":"p"`, from("51", "p"), from("52", "q"))))
}

func TestAPatchChangesItsFiles(t *testing.T) {
	e := read(t, call("c", "apply_patch", `{"input":"*** Begin Patch\n*** Add File: a\n+new\n*** End Patch"}`)).Events()[0]
	checkEqual(t, []contracts.Change{{Path: "a", Op: contracts.OpAdd, Added: "new"}}, e.Changes)
}

func TestALogWithoutItsHeaderIsNamedByItsFolder(t *testing.T) {
	for _, path := range []string{"/s/--demo--/named/session.v4.jsonl.zstd", "/s/_no-cwd/named/session.v1.jsonl"} {
		checkEqual(t, "named", adaptertest.MustRead(t, deepseek.New(), path, prompt(0, "a")).Records[0].Session.ID)
	}
}
