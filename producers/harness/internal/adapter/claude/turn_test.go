package claude_test

import (
	"fmt"
	"strconv"
	"testing"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/producers/harness/internal/adapter/claude"
	"github.com/ebo/ebo/producers/harness/internal/adaptertest"
)

func TestOnlyTheUsersOwnTextIsAPrompt(t *testing.T) {
	text := func(s string) string { return userRecord(strconv.Quote(s)) }
	normalized := read(t, inTranscript,
		text("<b>Fix</b> it"),
		text("<command-name>/clear</command-name>\n <command-message>clear</command-message>"),
		text("<local-command-stdout>Bye</local-command-stdout>"),
		text("<bash-input>make test</bash-input>"),
		text("<command-message>review</command-message>\n<command-name>/review</command-name><command-args>12</command-args>"),
		text("The body of the command")+`,"isMeta":true`,
		text("So far")+`,"isCompactSummary":true`,
		text("<task-notification><task-id>t</task-id></task-notification>\nRead its output."),
		text("[Request interrupted by user]"),
		userRecord(`[{"type":"text","text":"<ide_selection>x</ide_selection>"},{"type":"text","text":"Why?"}]`),
		text("<system-reminder>Mind this.</system-reminder>\nGo on"),
		userRecord(`[{"type":"image"}]`),
		`"type":"attachment","attachment":{"type":"queued_command","prompt":"And the docs"}`,
	)
	want := []string{"<b>Fix</b> it", "/review 12", "Why?", "Go on", "", "And the docs"}
	checkEqual(t, want, counted(normalized, func(e contracts.Event) string { return e.Text }, contracts.KindPrompt))
}

func TestOutcomes(t *testing.T) {
	const timed = `"type":"system","subtype":"turn_duration"`
	result := func(subtype, reason string, isError bool) []string {
		return []string{fmt.Sprintf(`"type":"result","subtype":%q,"terminal_reason":%q,"is_error":%t`, subtype, reason, isError)}
	}
	for name, c := range map[string]struct {
		session       string
		records, want []string
	}{
		"a stop reason":         {inTranscript, []string{replyRecord(`"end_turn"`), replyRecord(`"end_turn"`), timed}, []string{"completed"}},
		"no stop reason":        {inTranscript, []string{replyRecord("null")}, nil},
		"a timed turn":          {inTranscript, []string{replyRecord("null"), timed}, []string{"completed"}},
		"timed without a reply": {inTranscript, []string{replyRecord("null"), callRecord("c", "Bash", "{}"), timed}, nil},
		"a subagent's end":      {inTranscript, []string{replyRecord(`"end_turn"`) + `,"isSidechain":true`}, nil},
		"a refusal":             {inTranscript, []string{replyRecord(`"refusal"`)}, []string{"failed policy"}},
		"an interruption":       {inTranscript, []string{replyRecord("null"), userRecord(`"[Request interrupted by user]"`), timed}, []string{"interrupted"}},
		"a fatal error":         {inTranscript, []string{replyRecord(`"stop_sequence"`) + `,"isApiErrorMessage":true`}, []string{"failed infrastructure"}},
		"success":               {inStream, append([]string{replyRecord(`"end_turn"`)}, result("success", "", false)...), []string{"completed"}},
		"an error as success":   {inStream, result("success", "", true), []string{"failed infrastructure"}},
		"too many turns":        {inStream, result("error_max_turns", "", false), []string{"stopped budget"}},
		"stopped by a hook":     {inStream, result("success", "hook_stopped", false), []string{"stopped policy"}},
		"an unknown reason":     {inStream, result("success", "dozed_off", false), []string{"unknown"}},
	} {
		t.Run(name, func(t *testing.T) {
			show := func(e contracts.Event) string { return string(e.State) + " " + string(e.Cause) }
			checkEqual(t, c.want, counted(read(t, c.session, c.records...), show, contracts.KindOutcome))
		})
	}
}

func TestTheSessionKeepsItsFirstDirectory(t *testing.T) {
	normalized := read(t, inTranscript, userRecord(`"Hi"`)+`,"cwd":"/repo"`, replyRecord("null")+`,"cwd":"/repo/docs","session_id":"s"`)
	checkEqual(t, contracts.Session{ID: "s", Channel: "transcript", Dir: "/repo"}, normalized.Records[1].Session)
}

func TestAStreamAsOneArray(t *testing.T) {
	source := `[{` + inStream + `,` + replyRecord("null") + `},{` + inStream + `,"type":"result","subtype":"success"}]`
	normalized, err := adaptertest.Read(claude.New(), "", []byte(source))
	if err != nil {
		t.Fatal(err)
	}
	checkEqual(t, 2, len(normalized.Records))
	checkEqual(t, contracts.StateCompleted, normalized.Records[1].Events[0].State)
}

func TestOnlyAHookThatIsNamedLikeACheckIsNoticed(t *testing.T) {
	normalized := read(t, inTranscript,
		`"type":"progress","data":{"type":"hook_progress","hookEvent":"PostToolUse","command":"npx tsc --noEmit"}`,
		`"type":"progress","data":{"type":"hook_progress","hookEvent":"PreToolUse","command":"check-command.sh"}`,
		`"type":"attachment","attachment":{"type":"hook_success","hookEvent":"PostToolUse","command":".claude/hooks/lint.sh"}`,
		`"type":"system","subtype":"stop_hook_summary","hookInfos":[{"command":"notify-send latest"},{"command":"make test"}]`,
	)
	want := []string{"npx tsc --noEmit", ".claude/hooks/lint.sh", "make test"}
	checkEqual(t, want, counted(normalized, func(e contracts.Event) string { return e.Text }, contracts.KindNotice))
}
