package prices_test

import (
	"encoding/json"
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/prices"
)

const sample = `schema: ebo.prices/v1
date: 2026-03-01
models:
  - name: big
    input: 10
    cacheRead: 1
    cacheWrite: 12
    cacheWriteHour: 20
    output: 50
    longContext:
      - {above: 1000, input: 20, cacheRead: 2, cacheWrite: 24, output: 75}
      - {above: 5000, input: 40, output: 100}
    tiers: {Batch: 0.5, fast: 6}
    date: 2026-02-01
    source: https://example.com/prices
  - name: dated
    input: 4
    output: 8
    earlier:
      - {before: 2026-01-10, input: 6, output: 8}
      - {before: 2026-02-01, input: 2, output: 8, longContext: [{above: 1000, input: 3, output: 8}]}
    tiers: {fast: 2, flex: 0.5}
    regional: 1.5
    webSearch: 0.01
    date: 2026-01-01
    source: contract
  - {name: plain, input: 2, cacheRead: 0.5, output: 8, date: 2026-01-01, source: contract}
  - {name: free, input: 0, cacheRead: 0, output: 0, date: 2026-01-01, source: contract}
  - {name: night, input: 1, output: 1, lowerBound: days cost more, date: 2026-01-01, source: contract}
`

// none stands for a count that is not recorded.
const none = math.MinInt64

func usage(input, read, write, output int64) contracts.Usage {
	count := func(n int64) contracts.Count {
		if n == none {
			return contracts.Count{}
		}
		return contracts.Known(n)
	}
	return contracts.Usage{Input: count(input), CacheRead: count(read), CacheWrite: count(write), Output: count(output)}
}

func parse(t testing.TB, text string) *prices.Table {
	t.Helper()
	table, err := prices.Parse([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return table
}

func TestEstimate(t *testing.T) {
	table := parse(t, sample)
	for _, c := range []struct {
		name, model, tier string
		usage             contracts.Usage
		hour              int64
		summed            bool
		microUSD          float64
		partial, unknown  string // a part of the reason
	}{
		{name: "each bucket", model: "big", usage: usage(100, 200, 300, 400), microUSD: 1000 + 200 + 3600 + 20000},
		{name: "two lifetimes", model: "big", usage: usage(0, 0, 300, 0), hour: 100, microUSD: 2400 + 2000},
		{name: "the hour is a part of the writes", model: "big", usage: usage(0, 0, 300, 0), hour: 900, microUSD: 6000},
		{name: "at the threshold", model: "big", usage: usage(400, 600, 0, 10), microUSD: 4000 + 600 + 500},
		{name: "cached tokens pass it", model: "big", usage: usage(400, 600, 1, 10), microUSD: 8000 + 1200 + 24 + 750},
		{name: "output does not", model: "big", usage: usage(0, 0, 0, 2000), microUSD: 100000},
		{name: "second threshold", model: "big", usage: usage(6000, 0, 0, 1), microUSD: 240100},
		{name: "a small sum is exact", model: "big", usage: usage(1000, 0, 0, 0), summed: true, microUSD: 10000},
		{name: "a large sum", model: "big", usage: usage(2000, 0, 0, 0), summed: true, microUSD: 20000, partial: "long-context"},
		{name: "a sum at flat rates", model: "plain", usage: usage(1e6, 0, 0, 0), summed: true, microUSD: 2e6},
		{name: "tier and long context", model: "big", tier: "BATCH", usage: usage(2000, 0, 0, 0), microUSD: 20000},
		{name: "fast", model: "big", tier: "fast", usage: usage(1, 1, 1, 1), microUSD: 6 * 73},
		{name: "standard", model: "big", tier: "standard", usage: usage(1, 0, 0, 0), microUSD: 10},
		{name: "unlisted dearer tier", model: "big", tier: "priority", usage: usage(1, 0, 0, 0), microUSD: 10, partial: "priority"},
		{name: "unlisted cheaper tier", model: "big", tier: "flex", usage: usage(1, 0, 0, 0), unknown: "flex"},
		{name: "billable writes unknown", model: "big", usage: usage(1, 0, none, 1), microUSD: 60, partial: "cache write tokens are not"},
		{name: "unbilled writes unknown", model: "plain", usage: usage(1, 2, none, 1), microUSD: 11},
		{name: "writes at the input rate", model: "plain", usage: usage(0, 0, 5, 0), hour: 2, microUSD: 10},
		{name: "no rate for reads", model: "big", usage: usage(1, 6000, 0, 0), microUSD: 40, partial: "no price for cache read"},
		{name: "no rate for the hour", model: "big", usage: usage(0, 0, 2000, 0), hour: 1, microUSD: 48000, partial: "one-hour"},
		{name: "a negative count", model: "plain", usage: usage(1, 0, 0, -5), microUSD: 2, partial: "output tokens are not"},
		{name: "free", model: "free", usage: usage(7, none, none, none)},
		{name: "the table says so", model: "night", usage: usage(1, 0, 0, 1), microUSD: 2, partial: "days cost more"},
		{name: "no counts", model: "big", usage: usage(none, none, none, none), unknown: "no token counts"},
		{name: "no model", usage: usage(1, 1, 1, 1), unknown: "not recorded"},
		{name: "unknown model", model: "other\x1b", usage: usage(1, 1, 1, 1), unknown: `"other\x1b"`},
	} {
		t.Run(c.name, func(t *testing.T) {
			c.usage.Tier, c.usage.CacheWriteHour = c.tier, c.hour
			got := table.Estimate(prices.Request{Model: c.model, Usage: c.usage, Summed: c.summed})
			reason := c.partial + c.unknown
			if math.Abs(got.USD*1e6-c.microUSD) > 1e-6 || got.Known != (c.unknown == "") || got.Partial != (c.partial != "") ||
				!strings.Contains(got.Reason, reason) || (got.Reason == "") != (reason == "") {
				t.Errorf("got %+v, want %v millionths and the reason %q", got, c.microUSD, reason)
			}
		})
	}
	if got := table.Estimate(prices.Request{Model: "big", Usage: usage(1, 1, 1, 1)}).RateDate; got != "2026-02-01" {
		t.Errorf("the rate date is %q, not the model's", got)
	}
}

func at(t *testing.T, text string) contracts.Time {
	t.Helper()
	if text == "" {
		return 0
	}
	parsed, err := time.Parse(time.RFC3339, text)
	if err != nil {
		t.Fatal(err)
	}
	return contracts.TimeOf(parsed)
}

func expect(t *testing.T, name string, got prices.Estimate, usd float64, reason string) {
	t.Helper()
	if !got.Known || math.Abs(got.USD-usd) > 1e-12 || got.Partial != (reason != "") || !strings.Contains(got.Reason, reason) {
		t.Errorf("%s: got %+v, want $%v and the reason %q", name, got, usd, reason)
	}
}

func TestARequestHasTheRatesOfItsDay(t *testing.T) {
	table := parse(t, sample)
	for _, c := range []struct {
		since, time   string
		input, output int64
		microUSD      float64
		reason        string
	}{
		{time: "2026-01-09T23:59:59Z", input: 1, microUSD: 6},
		{time: "2026-01-10T00:00:00Z", input: 1, microUSD: 2},
		{time: "2026-01-09T20:00:00-05:00", input: 1, microUSD: 2},
		{time: "2026-01-31T12:00:00Z", input: 2000, microUSD: 6000},
		{time: "2026-02-01T00:00:00Z", input: 2000, microUSD: 8000},
		{input: 1, microUSD: 2, reason: "the time of a request is not recorded"},
		{output: 1, microUSD: 8},
		{since: "2026-01-31T23:00:00Z", time: "2026-02-01T01:00:00Z", input: 1, microUSD: 2, reason: "days with different rates"},
		{since: "2026-02-01T00:00:00Z", time: "2026-03-01T00:00:00Z", input: 1, microUSD: 4},
	} {
		r := prices.Request{Model: "dated", Since: at(t, c.since), Time: at(t, c.time), Usage: usage(c.input, 0, 0, c.output)}
		expect(t, c.since+" to "+c.time, table.Estimate(r), c.microUSD/1e6, c.reason)
	}
}

func TestRegionsSearchesAndUncertainTiers(t *testing.T) {
	table := parse(t, sample)
	for _, c := range []struct {
		model    string
		usage    contracts.Usage
		microUSD float64
		reason   string
	}{
		{"dated", contracts.Usage{Region: "us"}, 6, ""},
		{"dated", contracts.Usage{Region: "us", Tier: "fast", WebSearches: 3}, 12 + 30, ""},
		{"in.anthropic.dated", contracts.Usage{}, 6, ""},
		{"us.anthropic.dated", contracts.Usage{Region: "us"}, 6, ""},
		{"global.anthropic.dated", contracts.Usage{}, 4, ""},
		{"us-gov.anthropic.dated", contracts.Usage{}, 4, `region "us-gov"`},
		{"plain", contracts.Usage{Region: "us"}, 2, `region "us"`},
		{"plain", contracts.Usage{WebSearches: 1}, 2, "web searches"},
		{"dated", contracts.Usage{Tier: "fast", TierUncertain: true}, 4, "the tier is uncertain"},
		{"dated", contracts.Usage{Tier: "priority", TierUncertain: true}, 4, "the tier is uncertain"},
		{"dated", contracts.Usage{Tier: "flex", TierUncertain: true}, 2, "the tier is uncertain"},
	} {
		u := c.usage
		u.Input, u.CacheRead, u.Output = contracts.Known(1), contracts.Known(0), contracts.Known(0)
		got := table.Estimate(prices.Request{Model: c.model, Time: at(t, "2026-06-01T00:00:00Z"), Usage: u})
		expect(t, fmt.Sprintf("%s %+v", c.model, c.usage), got, c.microUSD/1e6, c.reason)
	}
}

// The wanted costs of the Claude models of 2027 are those that Claude Code 2.1.358 gives for the same usage.
func TestBuiltinRates(t *testing.T) {
	const today = "2027-01-02T00:00:00Z"
	for _, c := range []struct {
		model, time, tier, region string
		usage                     contracts.Usage
		searches                  int64
		usd                       float64
	}{
		{model: "claude-sonnet-5-6", time: today, usage: usage(1e5, 1e4, 1e4, 1e4), usd: 0.326},
		{model: "claude-opus-5-6", time: today, tier: "fast", usage: usage(1e5, 0, 0, 1e4), usd: 1.2},
		{model: "claude-opus-5-5", time: today, region: "us", usage: usage(1e5, 0, 0, 1e4), usd: 0.66},
		{model: "claude-opus-5-6", time: today, tier: "fast", region: "us", searches: 3, usage: usage(1e4, 1e4, 0, 1e4), usd: 0.5624},
		{model: "gemini-3.8-flash", time: "2026-12-31T23:59:59Z", usage: usage(1e5, 0, 0, 1e4), usd: 0.1125},
		{model: "gemini-3.8-flash", time: today, usage: usage(1e5, 0, 0, 1e4), usd: 0.225},
		{model: "claude-opus-4-6", time: "2026-03-12T00:00:00Z", usage: usage(3e5, 0, 0, 0), usd: 3},
		{model: "claude-opus-4-6", time: "2026-03-13T00:00:00Z", usage: usage(3e5, 0, 0, 0), usd: 1.5},
	} {
		c.usage.Tier, c.usage.Region, c.usage.WebSearches = c.tier, c.region, c.searches
		expect(t, c.model, prices.Builtin().Estimate(prices.Request{Model: c.model, Time: at(t, c.time), Usage: c.usage}), c.usd, "")
	}
}

func TestPartsAddUp(t *testing.T) {
	u := usage(1e6, 2e6, 3e6, 4e6)
	u.Tier, u.WebSearches = "batch", 100
	got := prices.Builtin().Estimate(prices.Request{Model: "claude-haiku-4-5", Usage: u})
	if want := (prices.Parts{Input: 0.5, CacheRead: 0.1, CacheWrite: 1.875, Output: 10, Fees: 1}); got.Parts != want || got.USD != 13.475 {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestModelNames(t *testing.T) {
	// The input rate of each name in the built-in table; zero for no price.
	for name, want := range map[string]float64{
		"claude-opus-4-20250514":                                                   15,
		"claude-opus-4-5-20251101":                                                 5,
		"claude-opus-4-6[1m]":                                                      5,
		"claude-sonnet-4-5-20250929[1M]":                                           3,
		"anthropic/claude-opus-4.5":                                                5,
		"litellm_proxy/anthropic/claude-sonnet-4-20250514":                         3,
		"us.anthropic.claude-haiku-4-5-20251001-v1:0":                              1.1,
		"in.anthropic.claude-sonnet-5":                                             2.2,
		"apac.anthropic.claude-sonnet-4-20250514-v1:0":                             3,
		"global.anthropic.claude-opus-4-6-v1[1m]":                                  5,
		"bedrock/anthropic.claude-3-5-sonnet-20241022-v2:0":                        3,
		"arn:aws:bedrock:us-east-1:1:inference-profile/eu.anthropic.claude-opus-5": 5.5,
		"claude-opus-4-1@20250805":                                                 15,
		"vertex_ai/claude-3-5-sonnet-v2@20241022":                                  3,
		"GPT-5":                                  1.25,
		"gpt-5-pro":                              15,
		"gpt-4o-2024-08-06":                      2.5,
		"openai/gpt-4o-2024-05-13":               5,
		"models/gemini-2.5-pro":                  1.25,
		"MiniMax-M2.7":                           0.3,
		"Composer 2.5 Fast":                      3,
		"openrouter/meta-llama/llama-4-maverick": 0.35,
		"claude-opus-4-9":                        0,
		"claude-opus-4-5-turbo":                  0,
		"anthropic/claude-opus-5-fast":           0,
		"gpt-5.5-mini":                           0,
		"gpt-5-v2":                               0,
		"gpt-4o-audio-preview":                   0,
		"meta-llama/llama-4-maverick:free":       0,
		"ollama/glm-4.7":                         0,
		"gemini-flash-latest":                    0,
		"sonnet":                                 0,
		"<synthetic>":                            0,
		"us.anthropic.":                          0,
		"/":                                      0,
	} {
		got := prices.Builtin().Estimate(prices.Request{Model: name, Usage: usage(1000, 0, 0, 0)})
		if got.Known != (want > 0) || math.Abs(got.USD*1000-want) > 1e-9 {
			t.Errorf("%s: got %+v, want %v a million", name, got, want)
		}
	}
}

// A table is stored as JSON, and shown as JSON for a user to edit.
func TestBuiltinSurvivesJSON(t *testing.T) {
	data, err := json.MarshalIndent(prices.Builtin(), "", "\t")
	if err != nil {
		t.Fatal(err)
	}
	parsed, err := prices.Parse(data)
	if err != nil {
		t.Fatal(err)
	}
	var decoded prices.Table
	if err := json.Unmarshal(data, &decoded); err != nil {
		t.Fatal(err)
	}
	for _, model := range prices.Builtin().Models {
		for _, u := range []contracts.Usage{usage(1, 20, 300, 4000), usage(1e6, 20, 300, 4000)} {
			u.CacheWriteHour, u.Tier = 100, "fast"
			want := prices.Builtin().Estimate(prices.Request{Model: model.Name, Usage: u})
			a, b := parsed.Estimate(prices.Request{Model: model.Name, Usage: u}), decoded.Estimate(prices.Request{Model: model.Name, Usage: u})
			if want.USD <= 0 || a != want || b != want {
				t.Errorf("%s: %+v became %+v and %+v", model.Name, want, a, b)
			}
		}
	}
}

func BenchmarkEstimate(b *testing.B) {
	table, u := prices.Builtin(), usage(3, 40000, 900, 250)
	b.ReportAllocs()
	for b.Loop() {
		table.Estimate(prices.Request{Model: "claude-sonnet-4-5-20250929", Usage: u})
	}
}
