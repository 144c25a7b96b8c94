package codex_test

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/producers/harness/internal/adapter/codex"
	"github.com/ebo/ebo/producers/harness/internal/adaptertest"
)

// Ids that sort by age, as UUIDv7 do.
const (
	parentID = "01000000-0000-7000-8000-000000000000"
	oldTurn  = "02000000-0000-7000-8000-000000000000"
	threadID = "03000000-0000-7000-8000-000000000000"
	newTurn  = "04000000-0000-7000-8000-000000000000"
)

func line(kind, payload string, args ...any) string {
	return fmt.Sprintf(`{"timestamp":"2026-05-01T10:00:00Z","type":%q,"payload":{%s}}`, kind, fmt.Sprintf(payload, args...))
}

func halfAMinuteLater(record string) string {
	return strings.Replace(record, "10:00:00", "10:00:30", 1)
}

func header(id, more string) string { return line("session_meta", `"id":%q%s`, id, more) }

func event(kind, more string) string { return line("event_msg", `"type":%q%s`, kind, more) }

func turn(id string) string { return event("task_started", `,"turn_id":"`+id+`"`) }

// withOrdinals gives records the ordinals that they have in a paginated file.
func withOrdinals(records ...string) []string {
	for i, record := range records {
		records[i] = fmt.Sprintf(`{"ordinal":%d,%s`, i, record[1:])
	}
	return records
}

func message(role, text string) string {
	return line("response_item", `"type":"message","role":%q,"content":[{"text":%q}]`, role, text)
}

func call(id, tool, arguments string) string {
	return line("response_item", `"type":"function_call","call_id":%q,"name":%q,"arguments":%q`, id, tool, arguments)
}

func script(id, source string) string {
	return line("response_item", `"type":"custom_tool_call","call_id":%q,"name":"exec","input":%q`, id, source)
}

func output(id, text string) string {
	return line("response_item", `"type":"function_call_output","call_id":%q,"output":%q`, id, text)
}

func commandItem(id, command string, exit int) string {
	return event("item_completed", fmt.Sprintf(`,"item":{"type":"CommandExecution","id":%q,"command":["/bin/bash","-lc",%q],"exit_code":%d}`, id, command, exit))
}

func tokenCount(total, last int) string {
	const usage = `{"input_tokens":%d,"cached_input_tokens":0,"output_tokens":0}`
	return event("token_count", fmt.Sprintf(`,"info":{"total_token_usage":`+usage+`,"last_token_usage":`+usage+`}`, total, last))
}

func read(t *testing.T, path string, records ...string) adaptertest.Result {
	t.Helper()
	normalized, err := adaptertest.Read(codex.New(), path, []byte(strings.Join(records, "\n")))
	if err != nil || normalized.Malformed > 0 {
		t.Fatalf("%d malformed lines, error %v", normalized.Malformed, err)
	}
	return normalized
}

// testCase holds some records, and a summary of each of their events that counts.
type testCase struct{ records, want []string }

func check(t *testing.T, cases map[string]testCase) {
	t.Helper()
	for name, s := range cases {
		t.Run(name, func(t *testing.T) {
			events := read(t, "", s.records...).Events()
			var got []string
			for _, e := range adaptertest.Counted(events) {
				if e.Kind != contracts.KindStart {
					got = append(got, summarize(e))
				}
			}
			if diff := cmp.Diff(s.want, got); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}

func summarize(e contracts.Event) string {
	parts := []string{string(e.Kind), e.Call, e.Child, e.Name, e.Server, e.Command, string(e.Status), string(e.State), string(e.Cause), e.Usage.Tier}
	if e.Usage.TierUncertain {
		parts = append(parts, "perhaps")
	}
	for _, count := range []contracts.Count{e.Exit, e.Usage.Input} {
		if count.Known {
			parts = append(parts, strconv.FormatInt(count.N, 10))
		}
	}
	switch {
	case e.Kind == contracts.KindPrompt || e.Kind == contracts.KindReply:
		parts = append(parts, e.Text)
	case e.Kind == contracts.KindCall && e.Action != contracts.ActionShell:
		parts = append(parts, string(e.Action))
		for _, c := range e.Changes {
			parts = append(parts, fmt.Sprintf("%s:%s-%s+%s", c.Op, c.Path, c.Removed, c.Added))
		}
	}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), " ")
}
