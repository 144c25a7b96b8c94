package claude_test

import (
	"fmt"
	"testing"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/producers/harness/internal/adapter/claude"
	"github.com/ebo/ebo/producers/harness/internal/adaptertest"
)

func TestTitles(t *testing.T) {
	source := `{"type":"user","sessionId":"s","uuid":"u1","message":{"content":"Sort them."}}` + "\n"
	for _, step := range []struct{ record, want string }{
		{`"type":"summary","summary":"Of another session","leafUuid":"u0"`, ""},
		{`"type":"summary","summary":"Summarized","leafUuid":"u1"`, "Summarized"},
		{`"type":"ai-title","aiTitle":"Generated","sessionId":"s"`, "Generated"},
		{`"type":"summary","summary":"Summarized again","leafUuid":"u1"`, "Generated"},
		{`"type":"custom-title","customTitle":"Named","sessionId":"s"`, "Named"},
		{`"type":"ai-title","aiTitle":"Generated again","sessionId":"s"`, "Named"},
		{`"type":"custom-title","customTitle":"Renamed","sessionId":"s"`, "Renamed"},
	} {
		source += "{" + step.record + "}\n"
		records := adaptertest.MustRead(t, claude.New(), "", source).Records
		checkEqual(t, step.want, records[len(records)-1].Session.Title)
	}
}

func TestDenials(t *testing.T) {
	const refused = "The user doesn't want to proceed with this tool use. To tell you how to proceed, the user said:\n"
	for text, want := range map[string]string{
		refused + "Not yet.\nTest it first.":                                                      "person Not yet. Test it first.",
		refused + "No.\n\nNote: The user's next message may contain a correction or preference.":  "person No.",
		refused + "The user wants to clarify these questions.\nAsk them.":                         "person",
		"The user doesn't want to take this action right now.":                                    "person",
		"Permission for this tool use was denied. The tool use was rejected. The user said:\nNo.": "person No.",
		"Permission to use Bash has been denied.":                                                 "policy",
		"PreToolUse:Bash hook error: not on Fridays":                                              "hook",
	} {
		show := func(e contracts.Event) string { return fmt.Sprint(e.DeniedBy, " ", e.Reason) }
		checkEqual(t, []string{want}, counted(read(t, inTranscript, resultRecord("c", text, true)), show, contracts.KindResult))
	}
}
