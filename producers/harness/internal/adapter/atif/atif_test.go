package atif

import (
	"fmt"
	"strings"
	"testing"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/producers/harness/internal/adaptertest"
)

func TestContract(t *testing.T) { adaptertest.Run(t, New()) }

func FuzzNormalize(f *testing.F) { adaptertest.Fuzz(f, New()) }

func read(t *testing.T, path, fields string) adaptertest.Result {
	t.Helper()
	return adaptertest.MustRead(t, New(), path, `{"schema_version":"ATIF-v1.7",`+fields+`}`)
}

func TestSessions(t *testing.T) {
	session := func(path, id, more string) contracts.Session {
		return read(t, path, `"session_id":"`+id+`",`+more+`"steps":[{"source":"user","message":"`+path+`"}]`).Records[0].Session
	}
	for _, id := range []string{"", "NORMALIZED_SESSION_ID", "unknown", "{{id}}"} {
		if session("/a/t.json", id, "") == session("/b/t.json", id, "") {
			t.Errorf("two runs with the placeholder %q are one", id)
		}
		first := session("/a/t.json", id, `"continued_trajectory_ref":"t.cont-1.json",`)
		if first != session("/a/t.cont-1.json", id, "") || first == session("/b/t.cont-1.json", id, "") {
			t.Errorf("with the placeholder %q, a run's parts are not joined by their folder", id)
		}
	}
	if got := session("/t.json", "run-1-cont-1-summarization-2-answers", ""); got.Parent != "run-1" {
		t.Errorf("a summary has the parent %q", got.Parent)
	}
}

func TestStatusNeedsAnExplicitMarker(t *testing.T) {
	read(t, "", `"steps":[{"source":"agent","observation":{"results":[
		{"source_call_id":"1","content":"error: all is lost"},
		{"source_call_id":"2","content":"{\"output\":\"x\",\"exit_code\":3}"},
		{"source_call_id":"3","content":"x\n\n(Command exited with code 1)"},
		{"source_call_id":"4","content":"{\"status\":\"error\",\"error\":\"no match\"}"},
		{"source_call_id":"5","content":"x","extra":{"tool_result_is_error":true}},
		{"source_call_id":"6","content":"{\"exit_code\":1}"}]}}]`).Expect(t, `
		result 1
		result 2 failed
		result 3 failed
		result 4 failed
		result 5 failed
		result 6`, contracts.KindResult)
}

func TestTotalsAreUsedOnlyIfStepsHaveNoCounts(t *testing.T) {
	const totals = `"final_metrics":{"total_prompt_tokens":100,"total_cached_tokens":30,"total_completion_tokens":5}`
	read(t, "", `"steps":[{"source":"agent","metrics":{"prompt_tokens":50}}],`+totals).Expect(t, "", contracts.KindUsage)
	read(t, "", `"steps":[{"source":"agent"}],"final_metrics":{"total_prompt_tokens":0}`).Expect(t, "", contracts.KindUsage)
	want := contracts.Usage{Input: contracts.Known(70), CacheRead: contracts.Known(30), Output: contracts.Known(5)}
	if got := read(t, "", `"steps":[{"source":"agent"}],`+totals).OfKind(contracts.KindUsage); len(got) != 1 || got[0].Usage != want {
		t.Errorf("the totals are %+v", got)
	}
}

func TestCacheWrites(t *testing.T) {
	step := func(prompt int, extra string) string {
		return fmt.Sprintf(`{"source":"agent","metrics":{"prompt_tokens":%d,"cached_tokens":60,"extra":{%s}}}`, prompt, extra)
	}
	for name, c := range map[string]struct{ agent, steps, want string }{
		"inside":                      {"claude-code", step(100, `"cache_creation_input_tokens":30`), "10+30"},
		"under other names":           {"x", step(100, `"input_cache_creation":30`) + "," + step(101, `"cacheWriteTokens":30`), "10+30 11+30"},
		"beside, as one step shows":   {"x", step(100, `"cache_write_tokens":30`) + "," + step(64, `"cache_write_tokens":30`), "40+30 4+30"},
		"beside, as the writer's are": {"opencode", step(100, `"cache_write_tokens":30`), "40+30"},
		"left out where zero":         {"opencode", step(100, `"cache_write_tokens":30`) + "," + step(64, ""), "40+30 4+0"},
		"never given":                 {"x", step(100, ""), "40+null"},
	} {
		var got []string
		for _, e := range read(t, "", `"agent":{"name":"`+c.agent+`"},"steps":[`+c.steps+`]`).OfKind(contracts.KindResponse) {
			writes, _ := e.Usage.CacheWrite.MarshalJSON()
			got = append(got, fmt.Sprintf("%d+%s", e.Usage.Input.N, writes))
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s: input and writes are %v, want %s", name, got, c.want)
		}
	}
}

func TestFinalMetricsBeyondTheSteps(t *testing.T) {
	const (
		step  = `"steps":[{"source":"agent","metrics":{"prompt_tokens":50,"cost_usd":1,"extra":{"cache_write_tokens":20}}`
		final = `}],"final_metrics":{"total_prompt_tokens":80,"total_cost_usd":1.5}`
	)
	normalized := read(t, "", step+final)
	if totals := normalized.OfKind(contracts.KindTotal); len(totals) != 1 || totals[0].Usage.Input.N != 60 || totals[0].Usage.CacheWrite.N != 20 {
		t.Errorf("the totals are %+v", totals)
	}
	if costs := normalized.OfKind(contracts.KindCost); len(costs) != 2 || *costs[1].Value != 0.5 {
		t.Errorf("the costs are %+v", costs)
	}
	const elsewhere = `,"observation":{"results":[{"subagent_trajectory_ref":[{"session_id":"other"}]}]}`
	read(t, "", step+elsewhere+final).Expect(t, "cost", contracts.KindTotal, contracts.KindCost)
}

func TestDispatchWithoutAModelIsNoResponse(t *testing.T) {
	read(t, "", `"steps":[{"source":"agent","llm_call_count":0,"tool_calls":[{"tool_call_id":"1","function_name":"x"}]}]`).
		Expect(t, "call 1 other", contracts.KindResponse, contracts.KindCall)
}
