package main

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ebo/ebo/contracts"
)

// The records of Claude Code's transcripts that the cases below are made of.
const (
	askedRecord     = `"type":"user","message":{"content":"Go on."}`
	compactedRecord = `"type":"system","subtype":"compact_boundary"`
	sonnetModel     = "claude-sonnet-4-6"
)

func responseRecord(stop string, input, output int, content string) string {
	return fmt.Sprintf(`"type":"assistant","message":{"id":"ID","model":%q,"stop_reason":%s,"content":[%s],`+
		`"usage":{"input_tokens":%d,"output_tokens":%d,"cache_read_input_tokens":0,"cache_creation_input_tokens":0}}`, sonnetModel, stop, content, input, output)
}

func finalRecord(input, output int) string { return responseRecord(`"end_turn"`, input, output, "") }

func modelTotal(model string, input, output int) string {
	return fmt.Sprintf(`%q:{"inputTokens":%d,"outputTokens":%d,"cacheReadInputTokens":0,"cacheCreationInputTokens":0}`, model, input, output)
}

func totalRecord(models ...string) string {
	return `"type":"cost-state","startTime":1,"modelUsage":{` + strings.Join(models, ",") + `}`
}

var delegatedRecord = responseRecord(`"tool_use"`, 100, 10, `{"type":"tool_use","id":"task","name":"Agent","input":{}}`)

var (
	skillRecord  = responseRecord(`"tool_use"`, 100, 10, `{"type":"tool_use","id":"task","name":"Skill","input":{"skill":"audit"}}`)
	forkedRecord = returnedRecord(`"status":"forked","commandName":"audit","agentId":"a1"`)
)

func returnedRecord(details string) string {
	return `"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":"task"}]},"toolUseResult":{` + details + `}`
}

func subagentRecord(id, record string) string {
	return fmt.Sprintf(`"isSidechain":true,"agentId":%q,%s`, id, record)
}

// boundCases give the input and output tokens, and further observations, with ≥ for a lower bound.
var boundCases = map[string]struct {
	records []string
	want    string
	absent  bool
}{
	"a total completes a count that was not final": {
		records: []string{responseRecord("null", 100, 1, ""), totalRecord(modelTotal(sonnetModel, 100, 700))},
		want:    "100 700 model_requests=1 estimated_cost_usd=0.0108",
	},
	"only the total shows a model": {
		records: []string{finalRecord(100, 10), totalRecord(modelTotal(sonnetModel+"[1m]", 100, 10), modelTotal("claude-haiku-4-5", 1000, 20))},
		want:    "1100 30 model_requests=≥1 estimated_cost_usd=0.00155",
	},
	"the total spells the model otherwise": {
		records: []string{finalRecord(100, 10), totalRecord(modelTotal("gateway-large", 100, 10), modelTotal("claude-haiku-4-5", 5, 1))},
		want:    "105 11",
	},
	"a later turn is not in the total": {
		records: []string{finalRecord(100, 10), totalRecord(modelTotal(sonnetModel, 150, 15)), askedRecord, responseRecord("null", 200, 1, "")},
		want:    "350 ≥16",
	},
	"a total of fewer requests completes nothing": {
		records: []string{responseRecord("null", 900, 1, ""), askedRecord, finalRecord(100, 10), totalRecord(modelTotal(sonnetModel, 100, 10))},
		want:    "1000 ≥11",
	},
	"a total of fewer requests has more output": {
		records: []string{finalRecord(900, 5), askedRecord, finalRecord(100, 10), totalRecord(modelTotal(sonnetModel, 200, 50))},
		want:    "1000 ≥15",
	},
	"the total is only a cost": {
		records: []string{finalRecord(100, 10), `"type":"cost-state","totalCostUSD":0.5`}, want: "100 10 estimated_cost_usd=≥0.00045",
	},
	"the harness has other prices": {
		records: []string{finalRecord(100, 10), `"totalCostUSD":0.5,` + totalRecord(modelTotal(sonnetModel, 100, 10))}, want: "100 10 estimated_cost_usd=0.00045",
	},
	"a fork's total shows more": {
		records: []string{`"requestSessionId":"parent",` + finalRecord(100, 10), totalRecord(modelTotal(sonnetModel, 900, 10))}, want: "≥100 ≥10",
	},
	"a fork's total shows no more": {
		records: []string{`"requestSessionId":"parent",` + finalRecord(100, 10), totalRecord(modelTotal(sonnetModel, 100, 10))}, want: "100 10",
	},
	"a summary has no record": {records: []string{finalRecord(100, 10), compactedRecord}, want: "≥100 ≥10 model_requests=≥1 compactions=1"},
	"a summary is in the total": {
		records: []string{finalRecord(100, 10), compactedRecord, totalRecord(modelTotal(sonnetModel, 220, 60))}, want: "220 60 peak_context_tokens=≥100",
	},
	"a web search has no record": {
		records: []string{
			responseRecord(`"tool_use"`, 100, 10, `{"type":"tool_use","id":"task","name":"WebSearch","input":{}}`), returnedRecord(`"query":"q","durationSeconds":2`),
		},
		want: "≥100 ≥10 tool_calls=1",
	},
	"a subagent is present": {
		records: []string{delegatedRecord, subagentRecord("a1", finalRecord(40, 4)), returnedRecord(`"agentId":"a1","totalToolUseCount":0,"usage":{"input_tokens":40}`)},
		want:    "140 14 tool_calls=1 subagents=1",
	},
	"another subagent is present": {
		records: []string{delegatedRecord, subagentRecord("warmup", finalRecord(40, 4)), returnedRecord(`"agentId":"a1"`)},
		want:    "≥140 ≥14 tool_calls=≥1 subagents=2", absent: true,
	},
	"a subagent has no id": {
		records: []string{delegatedRecord, subagentRecord("", finalRecord(40, 4)), returnedRecord("")}, want: "140 14 subagents=1",
	},
	"a subagent's last request is absent": {
		records: []string{delegatedRecord, subagentRecord("a1", finalRecord(40, 4)), returnedRecord(`"agentId":"a1","totalToolUseCount":0,"usage":{"input_tokens":70}`)},
		want:    "≥140 ≥14 tool_calls=1 absent_subagent_tokens=≥70", absent: true,
	},
	"an absent subagent is in the total": {
		records: []string{delegatedRecord, returnedRecord(`"agentId":"a1","totalToolUseCount":3`), totalRecord(modelTotal(sonnetModel, 500, 90))},
		want:    "500 90 tool_calls=≥1 absent_subagent_calls=3", absent: true,
	},
	"an absent subagent worked in the background": {
		records: []string{
			delegatedRecord, returnedRecord(`"agentId":"a1","status":"async_launched"`),
			`"type":"user","message":{"content":"<task-notification><task-id>a1</task-id><status>completed</status><usage><tool_uses>9</tool_uses></usage></task-notification>"}`,
		},
		want: "≥100 ≥10 absent_subagent_calls=9", absent: true,
	},
	"a skill's subagent is absent": {records: []string{skillRecord, forkedRecord}, want: "≥100 ≥10 tool_calls=≥1 subagents=1", absent: true},
	"a skill's subagent is present": {
		records: []string{skillRecord, subagentRecord("a1", finalRecord(40, 4)), forkedRecord}, want: "140 14 tool_calls=1 subagents=1",
	},
	"a subagent never returned": {records: []string{delegatedRecord}, want: "≥100 ≥10 subagents=0", absent: true},
	"a subagent was refused": {
		records: []string{delegatedRecord, `"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":"task","is_error":true,"content":"No such agent type"}]}`},
		want:    "100 10 subagents=0",
	},
}

func TestWhatTheRecordsLackIsCountedOrMarked(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	var paths []string
	for name, c := range boundCases {
		var text strings.Builder
		for i, record := range slices.Concat([]string{askedRecord}, c.records) {
			id := fmt.Sprint(name, i)
			fmt.Fprintf(&text, `{"sessionId":%q,"uuid":%q,"parentUuid":null,"timestamp":"2026-06-01T10:00:%02dZ",%s}`+"\n", name, id, i, strings.Replace(record, "ID", id, 1))
		}
		paths = append(paths, m.write(name+".jsonl", []byte(text.String())))
	}
	m.run(append([]string{"import"}, paths...)...)
	attempts := jsonRows[contracts.Attempt](m, "attempts")
	if len(attempts) != len(boundCases) {
		t.Fatalf("there are %d attempts, want %d", len(attempts), len(boundCases))
	}
	for _, a := range attempts {
		c := boundCases[a.Session]
		got := []string{withBound(a.Observations[contracts.InputTokens]), withBound(a.Observations[contracts.OutputTokens])}
		for _, word := range strings.Fields(c.want)[2:] {
			name, _, _ := strings.Cut(word, "=")
			got = append(got, name+"="+withBound(a.Observations[name]))
		}
		absent := slices.Contains(a.Gaps, "subagents whose own records are absent: 1")
		if strings.Join(got, " ") != c.want || absent != c.absent || absent && a.Qualification == contracts.Qualified {
			t.Errorf("%s: got %v, want %s; it is %s with the gaps %q", a.Session, got, c.want, a.Qualification, a.Gaps)
		}
	}
	// A bundle's totals must follow from its events, also where a harness's total adds to them.
	m.run("export", "--class", "partner", "--out", "bundle")
	m.run("verify", "bundle")
}

func TestAReaderIsShownWhatAParentSaysOfAnAbsentSubagent(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.run("import", native("../counts/claude-subagent-file-absent"))
	for want, args := range map[string][]string{
		"Not in the totals: 17 calls":                       {"report", "--format", "markdown"},
		"a subagent's own records are absent. That affects": {"report", "--format", "markdown"},
		"17 calls by subagents":                             {"report", "--format", "html"},
	} {
		if got := m.run(args...); !strings.Contains(got, want) {
			t.Errorf("%v does not say %q:\n%s", args, want, got)
		}
	}
}

func TestAForkThatStampsItsHistoryAnewHasNoExactDuration(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	piForks, err := filepath.Glob(native("pi/fork/*.jsonl"))
	check(t, err)
	m.run("import", native("codex/fork.jsonl"), piForks[1])
	marked := map[string]bool{}
	for _, a := range jsonRows[contracts.Attempt](m, "attempts") {
		marked[a.Harness] = a.Observations[contracts.Duration].Lacking > 0
	}
	if len(marked) != 2 || !marked["codex"] || marked["pi"] {
		t.Errorf("lower bounds are %v, want one for Codex and none for Pi, which keeps the times", marked)
	}
	m.run("export", "--out", "bundle")
	m.run("verify", "bundle")
}

func withBound(o contracts.Observation) string {
	switch {
	case o.Value == nil:
		return "unknown"
	case o.Lacking > 0:
		return fmt.Sprint("≥", *o.Value)
	}
	return fmt.Sprint(*o.Value)
}
