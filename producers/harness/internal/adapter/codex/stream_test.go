package codex_test

import (
	"fmt"
	"testing"
)

func TestExec(t *testing.T) {
	const start = `{"type":"thread.started","thread_id":"t"}`
	command := func(phase, line, more string) string {
		return fmt.Sprintf(`{"type":"item.%s","item":{"id":"item_0","type":"command_execution","command":%q%s}}`, phase, line, more)
	}
	check(t, map[string]testCase{
		"a running total": {
			[]string{start, `{"type":"turn.completed","usage":{"input_tokens":5}}`, start, `{"type":"turn.completed","usage":{"input_tokens":12}}`},
			[]string{"outcome completed", "usage 12", "outcome completed"},
		},
		"an id that the next process uses again": {
			[]string{start, command("started", "a", ""), start, command("completed", "b", `,"status":"declined","exit_code":-1`)},
			[]string{"call item_0 a", "call item_0 b", "result item_0 denied"},
		},
		"quoting": {
			[]string{command("started", `/bin/zsh -lc "rg \"a\\.b\" '"'$HOME'"' {x,y}"`, ""), command("started", "bash -c 'a' && b", "")},
			[]string{`call item_0 rg "a\.b" '$HOME' {x,y}`, "call item_0 bash -c 'a' && b"},
		},
		"a retry, then a failure": {
			[]string{`{"type":"error","message":"Reconnecting... 1/5"}`, `{"type":"turn.failed","error":{"message":"x"}}`},
			[]string{"provider-error", "outcome failed infrastructure"},
		},
	})
}

func TestAppServer(t *testing.T) {
	notify := func(method, more string) string {
		return fmt.Sprintf(`{"method":%q,"params":{"threadId":"t"%s}}`, method, more)
	}
	usage := func(total, last int) string {
		return notify("thread/tokenUsage/updated", fmt.Sprintf(`,"tokenUsage":{"total":{"inputTokens":%d},"last":{"inputTokens":%d}}`, total, last))
	}
	check(t, map[string]testCase{
		"a resumed thread's earlier usage": {
			[]string{`{"id":2,"result":{"thread":{"id":"t"},"model":"m"}}`, usage(9, 4), notify("turn/started", ""), usage(9, 4), usage(11, 2)},
			[]string{"response 2"},
		},
		"a compaction that is told twice": {
			[]string{notify("item/completed", `,"item":{"type":"contextCompaction"}`), notify("thread/compacted", "")},
			[]string{"compaction"},
		},
		"an approval that is declined": {
			[]string{
				notify("item/fileChange/requestApproval", `,"itemId":"a"`),
				notify("item/completed", `,"item":{"type":"fileChange","id":"a","status":"declined","changes":[{"path":"n","kind":{"type":"add"},"diff":"- x\n"}]}`),
				notify("turn/completed", `,"turn":{"status":"interrupted"}`),
			},
			[]string{"permission-request a", "call a edit add:n-+- x", "result a denied", "outcome interrupted"},
		},
	})
}

func TestUnknownItemIsUnmapped(t *testing.T) {
	for _, record := range read(t, "",
		event("item_completed", `,"item":{"type":"Novelty"}`), event("novelty", ""), line("response_item", `"type":"novelty"`),
		`{"type":"item.completed","item":{"type":"novelty"}}`, `{"method":"item/completed","params":{"threadId":"t","item":{"type":"novelty"}}}`,
	).Records {
		if record.Mapped {
			t.Errorf("%s is mapped", record.Type)
		}
	}
}
