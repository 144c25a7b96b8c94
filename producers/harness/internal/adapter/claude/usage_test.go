package claude_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/ebo/ebo/contracts"
)

const longID = "msg_01aaaaaaaaaaaaaaaaaaaaaa"

func responseRecord(id, request string, input, output int) string {
	return fmt.Sprintf(`"type":"assistant","requestId":%q,"message":{"id":%q,"model":"big","usage":{"input_tokens":%d,"output_tokens":%d}}`,
		request, id, input, output)
}

func tokens(e contracts.Event) string {
	if e.Kind == contracts.KindCost {
		return fmt.Sprintf("$%.2f", *e.Value)
	}
	return fmt.Sprint(e.Model, " ", number(e.Usage.Input), " ", number(e.Usage.Output))
}

func TestEachResponseCountsOnce(t *testing.T) {
	result := resultRecord("c", "", false)
	for name, c := range map[string]struct{ records, want []string }{
		"the output grows":      {[]string{responseRecord(longID, "r", 9, 1), result, responseRecord(longID, "r", 9, 70)}, []string{"big 9 70"}},
		"the input grows":       {[]string{responseRecord(longID, "r", 9, 1), result, responseRecord(longID, "r", 50, 1)}, []string{"big 50 1"}},
		"replayed by a request": {[]string{responseRecord(longID, "r", 9, 5), replyRecord("null"), responseRecord(longID, "q", 9, 5)}, []string{"big 9 5", "? ?"}},
		"equal counts":          {[]string{responseRecord(longID, "", 9, 5), result, responseRecord(longID+"b", "", 9, 5)}, []string{"big 9 5", "big 9 5"}},
		"a constant id":         {[]string{responseRecord("relay", "", 9, 5), responseRecord("relay", "", 9, 5), result, responseRecord("relay", "", 20, 3)}, []string{"big 9 5", "big 20 3"}},
		"a long constant id":    {[]string{responseRecord(longID, "", 9, 5), result, responseRecord(longID, "", 20, 3)}, []string{"big 9 5", "big 20 3"}},
		"counts held back":      {[]string{responseRecord(longID, "", 0, 0), result, responseRecord(longID, "", 20, 3)}, []string{"big 20 3"}},
		"the harness's own":     {[]string{`"type":"assistant","message":{"model":"<synthetic>","usage":{"input_tokens":0}}`}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			checkEqual(t, c.want, counted(read(t, inTranscript, c.records...), tokens, contracts.KindResponse))
		})
	}
}

func TestRepeatedUsageIsNotEmitted(t *testing.T) {
	checkEqual(t, 1, len(read(t, inTranscript, responseRecord(longID, "r", 9, 5), responseRecord(longID, "r", 9, 5)).Events()))
}

func TestUsageHasTheFieldsThatAffectThePrice(t *testing.T) {
	normalized := read(t, inTranscript, `"type":"assistant","message":{"usage":{"input_tokens":1,"cache_read_input_tokens":null,
		"cache_creation_input_tokens":30,"cache_creation":{"ephemeral_1h_input_tokens":20},"service_tier":"standard","speed":"fast",
		"inference_geo":"us","server_tool_use":{"web_search_requests":2}}}`)
	want := contracts.Usage{Input: contracts.Known(1), CacheWrite: contracts.Known(30), CacheWriteHour: 20, Tier: "fast", Region: "us", WebSearches: 2}
	checkEqual(t, want, normalized.Events()[0].Usage)
}

func TestStreamTotals(t *testing.T) {
	total := func(input, output int, cost float64) string {
		return fmt.Sprintf(`"type":"result","total_cost_usd":%g,"modelUsage":{"big[1m]":{"inputTokens":%d,"outputTokens":%d}}`, cost, input, output)
	}
	delta := `"type":"stream_event","event":{"type":"message_delta","usage":{"output_tokens":44}}`
	for name, c := range map[string]struct{ records, want []string }{
		"killed":              {[]string{responseRecord(longID, "r", 9, 1)}, []string{"big 9 ?"}},
		"killed, with deltas": {[]string{responseRecord(longID, "r", 9, 1), delta}, []string{"big 9 44"}},
		"two turns":           {[]string{total(10, 20, 1), total(15, 50, 1.5)}, []string{"big 10 20", "$1.00", "big 5 30", "$0.50"}},
		"two processes":       {[]string{total(10, 20, 1), total(4, 30, 2)}, []string{"big 10 20", "$1.00", "big 4 30", "$2.00"}},
		"resumed": {
			[]string{total(15, 50, 3) + `,"model_usage_since_last_result":{"big":{"inputTokens":5,"outputTokens":30,"costUSD":0.5}}`},
			[]string{"big 5 30", "$0.50"},
		},
		"an early version": {[]string{responseRecord(longID, "r", 9, 1), `"type":"result","usage":{"input_tokens":9,"output_tokens":7}`}, []string{"big 9 ?", "big 9 7"}},
		"a crash's zeros":  {[]string{`"type":"result","total_cost_usd":0,"modelUsage":{},"usage":{"input_tokens":0,"output_tokens":0}`}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			checkEqual(t, c.want, counted(read(t, inStream, c.records...), tokens, contracts.KindResponse, contracts.KindUsage, contracts.KindCost))
		})
	}
}

func TestRunningCostOfATranscript(t *testing.T) {
	cost := func(usd float64, since int) string {
		return fmt.Sprintf(`"type":"cost-state","totalCostUSD":%g,"startTime":%d`, usd, since)
	}
	checkEqual(t, []string{"$3.00", "$0.50"}, counted(read(t, inTranscript, cost(1, 7), cost(3, 7), cost(0.5, 8)), tokens, contracts.KindCost))
	for _, mark := range []string{`"requestSessionId":"parent"`, `"forkedFrom":{"sessionId":"parent"}`} {
		fork := read(t, inTranscript, replyRecord("null")+","+mark, cost(3, 7))
		checkEqual(t, "parent", fork.Records[1].Session.ForkOf)
		checkEqual(t, nil, counted(fork, tokens, contracts.KindCost))
	}
}

func TestWhetherAnOutputCountIsFinal(t *testing.T) {
	block := func(stop string, output, bytes int, more string) string {
		return fmt.Sprintf(`"type":"assistant","requestId":"r","message":{"id":%q,"stop_reason":%s,"content":[{"type":"text","text":%q}],
			"usage":{"input_tokens":9,"output_tokens":%d%s}}`, longID, stop, strings.Repeat("x", bytes), output, more)
	}
	const serverTools = `,"server_tool_use":{"web_search_requests":0}`
	for name, c := range map[string]struct {
		records []string
		final   bool
	}{
		"a stop reason":             {[]string{block(`"end_turn"`, 3, 9, "")}, true},
		"a stop reason comes later": {[]string{block("null", 3, 9, ""), block(`"end_turn"`, 3, 0, "")}, true},
		"the opening count":         {[]string{block("null", 25, 40, "")}, false},
		"it never rises":            {[]string{block("null", 2, 900, ""), block("null", 2, 9, "")}, false},
		"it rises":                  {[]string{block("null", 2, 90, ""), block("null", 60, 90, "")}, true},
		"it has the server tools":   {[]string{block("null", 24, 90, serverTools)}, true},
		"too high for an opening":   {[]string{block("null", 400, 1500, "")}, true},
		"too low for its text":      {[]string{block("null", 150, 9000, serverTools)}, false},
	} {
		t.Run(name, func(t *testing.T) {
			final := func(e contracts.Event) string { return fmt.Sprint(!e.Usage.NotFinal) }
			checkEqual(t, []string{fmt.Sprint(c.final)}, counted(read(t, inTranscript, c.records...), final, contracts.KindResponse))
		})
	}
}

func TestEachPassIsAResponse(t *testing.T) {
	passes := func(iterations ...string) string {
		return fmt.Sprintf(`"type":"assistant","requestId":"r","message":{"id":%q,"model":"big","stop_reason":"end_turn",
			"usage":{"input_tokens":30,"output_tokens":7,"iterations":[%s]}}`, longID, strings.Join(iterations, ","))
	}
	const (
		first   = `{"type":"message","input_tokens":10,"output_tokens":3}`
		second  = `{"type":"message","input_tokens":20,"output_tokens":4}`
		only    = `{"type":"message","input_tokens":30,"output_tokens":7}`
		advisor = `{"type":"advisor_message","model":"wise","input_tokens":50,"output_tokens":90}`
		summary = `{"type":"compaction","input_tokens":800,"output_tokens":60}`
	)
	for name, c := range map[string]struct{ records, want []string }{
		"one pass":                {[]string{passes(only)}, []string{"big 30 7"}},
		"an advisor":              {[]string{passes(first, advisor, second), passes(first, advisor, second)}, []string{"big 10 3", "wise 50 90", "big 20 4"}},
		"the list comes later":    {[]string{passes(), passes(first, advisor, second)}, []string{"big 10 3", "wise 50 90", "big 20 4"}},
		"the provider's summary":  {[]string{passes(summary, only)}, []string{"big 800 60", "big 30 7"}},
		"the list lacks the rest": {[]string{passes(advisor, second)}, []string{"wise 50 90", "big 30 7"}},
	} {
		t.Run(name, func(t *testing.T) {
			checkEqual(t, c.want, counted(read(t, inTranscript, c.records...), tokens, contracts.KindResponse))
		})
	}
}
