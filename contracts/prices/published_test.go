package prices_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/ebo/ebo/contracts/prices"
)

const inUse = `schema: ebo.prices/v1
date: 2026-02-01
models:
  - {name: large-4, input: 10, cacheRead: 1, output: 50, longContext: [{above: 2000, input: 20, output: 50}], tiers: {fast: 2},
     regional: 1.1, date: 2026-02-01, source: list}
  - {name: launch-1, input: 2, output: 2, earlier: [{before: 2026-05-01, input: 1, output: 1}], date: 2026-02-01, source: list}
  - {name: house, input: 7, output: 7, date: 2026-02-01, source: contract}
`

const updatedOn = "2026-06-01"

func read(t testing.TB, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func load(t *testing.T, text string) (prices.File, error) {
	t.Helper()
	return prices.Read("table.json", strings.NewReader(text))
}

func published(t *testing.T, text string) *prices.Published {
	t.Helper()
	file, err := load(t, text)
	if err != nil || file.Published == nil {
		t.Fatalf("got %+v and %v", file, err)
	}
	return file.Published
}

func updated(t *testing.T, base *prices.Table, text, day string) *prices.Table {
	t.Helper()
	table, err := base.Update(published(t, text), day)
	if err != nil {
		t.Fatal(err)
	}
	return table
}

// inputRate is a request of input alone, and the rate that it must get: zero for no price.
type inputRate struct {
	model, day, tier string
	long             bool
	rate             float64
	reason           string
}

func expectRates(t *testing.T, table *prices.Table, cases []inputRate) {
	t.Helper()
	for _, c := range cases {
		r := prices.Request{Model: c.model, Time: at(t, updatedOn+"T12:00:00Z"), Usage: usage(1000, 0, 0, 0)}
		if c.day != "" {
			r.Time = at(t, c.day+"T12:00:00Z")
		}
		if c.long {
			r.Usage = usage(3000, 0, 0, 0)
		}
		r.Usage.Tier = c.tier
		got := table.Estimate(r)
		if c.rate > 0 {
			expect(t, fmt.Sprintf("%+v", c), got, c.rate*float64(r.Usage.Input.N)/1e6, c.reason)
		} else if got.Known {
			t.Errorf("%+v: got %+v, want no price", c, got)
		}
	}
}

func TestUpdateFromGenAIPrices(t *testing.T) {
	table := updated(t, parse(t, inUse), read(t, "testdata/genai-prices.json"), updatedOn)
	expectRates(t, table, []inputRate{
		{model: "large-4", rate: 12},
		{model: "large-4", long: true, rate: 12},
		{model: "large-4", tier: "fast", rate: 24},
		{model: "4-large", rate: 12},
		{model: "large-4-0-20260101", rate: 12},
		{model: "large-4-0-turbo"},
		{model: "large-latest"},
		{model: "medium-1", rate: 2},
		{model: "medium-1", day: "2026-02-28", rate: 3},
		{model: "medium-1", day: "2026-02-28", long: true, rate: 6},
		{model: "medium-1", tier: "batch", rate: 1},
		{model: "medium-1", tier: "flex"}, // its cache reads are not halved
		{model: "eu.anthropic.medium-1", rate: 2.4},
		{model: "acme-night", rate: 2, reason: "depend on the hour"},
		{model: "house", rate: 7},
		{model: "acme/house", rate: 70},
		{model: "old-1", rate: 9},
		{model: "embed-1"},
		{model: "unlisted-1"},
	})
	if m := table.Find("large-4-0"); m.Name != "large-4" || m.Date != updatedOn || *m.WebSearch != 10 || !strings.Contains(m.Source, "genai-prices") {
		t.Errorf("got %+v", m)
	}
}

func TestUpdateFromLiteLLM(t *testing.T) {
	table := updated(t, parse(t, inUse), read(t, "testdata/litellm.json"), updatedOn)
	expectRates(t, table, []inputRate{
		{model: "large-4-20260101", tier: "fast", long: true, rate: 40},
		{model: "us.anthropic.large-4-v1:0", long: true, rate: 22},
		{model: "openrouter/anthropic/large-4", rate: 13},
		{model: "house", rate: 7},
		{model: "launch-1", rate: 2}, // the published rate is known to have ended
		{model: "gemini/launch-1", day: "2026-04-30", rate: 1},
		{model: "medium-1", rate: 2},
		{model: "medium-1", long: true, rate: 4},
		{model: "medium-1", tier: "flex", rate: 1},
		{model: "medium-1", tier: "fast", rate: 6},
		{model: "medium-1", tier: "priority", rate: 2, reason: "no price for the tier"},
		{model: "us.openai.medium-1", rate: 2.4},
		{model: "steps-1", rate: 1},
		{model: "dashscope/steps-1", long: true, rate: 3},
		{model: "sample_spec"},
		{model: "unlisted-1"},
		{model: "router-1"},
		{model: "embed-1"},
	})
	if large, medium := table.Find("large-4"), table.Find("medium-1"); *large.CacheRead != 1 || *medium.WebSearch != 20 || medium.CacheWrite != nil {
		t.Errorf("got %+v and %+v", large, medium)
	}
}

func TestEarlierRatesKeepWhatThePublishedOnesLack(t *testing.T) {
	const known = `  - {name: medium-1, input: 3, cacheWriteHour: 6, output: 15, date: 2026-02-01, source: list,
     longContext: [{above: 2000, input: 6, cacheWriteHour: 12, output: 15}]}`
	m := updated(t, parse(t, inUse+known), read(t, "testdata/genai-prices.json"), updatedOn).Find("medium-1")
	if earlier := m.Earlier[0]; *earlier.CacheWriteHour != 6 || *earlier.LongContext[0].CacheWriteHour != 12 || m.CacheWriteHour != nil || m.LongContext != nil {
		t.Errorf("got %+v", m)
	}
}

func TestAnOlderTableChangesNoRate(t *testing.T) {
	table := updated(t, parse(t, inUse), read(t, "testdata/genai-prices.json"), "2026-01-01")
	expectRates(t, table, []inputRate{{model: "large-4", rate: 10}, {model: "medium-1", rate: 2}})
}

func TestTheBuiltinTableGetsOnlyMakersModels(t *testing.T) {
	table, err := parse(t, inUse).UpdateMakers(published(t, read(t, "testdata/genai-prices.json")), updatedOn)
	if err != nil {
		t.Fatal(err)
	}
	expectRates(t, table, []inputRate{
		{model: "large-4", rate: 12}, {model: "medium-1", rate: 2}, {model: "acme/house", rate: 7}, {model: "old-1"}, {model: "acme-night"},
	})
}

func TestAPublishedTableGivesTheSameAgainAndAsSaved(t *testing.T) {
	for _, path := range []string{"testdata/genai-prices.json", "testdata/litellm.json"} {
		text, base := read(t, path), parse(t, inUse)
		want := updated(t, base, text, updatedOn)
		wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
		if err != nil {
			t.Fatal(err)
		}
		for name, got := range map[string]*prices.Table{
			"again":        updated(t, want, text, updatedOn),
			"BOM and CRLF": updated(t, base, "\uFEFF\r\n"+strings.ReplaceAll(text, "\n", "\r\n"), updatedOn),
			"UTF-16":       updated(t, base, wide, updatedOn),
		} {
			if diff := cmp.Diff(want.Models, got.Models); diff != "" {
				t.Errorf("%s, %s: %s", path, name, diff)
			}
		}
		if diff := cmp.Diff(parse(t, inUse).Models, base.Models); diff != "" {
			t.Errorf("%s changed the table in use: %s", path, diff)
		}
	}
}

func TestAFaultyPublishedTableIsRefused(t *testing.T) {
	genai, litellm := read(t, "testdata/genai-prices.json"), read(t, "testdata/litellm.json")
	for text, want := range map[string]string{
		genai[:200]:   "table.json:3: the table of genai-prices is damaged or cut short",
		litellm[:300]: "table.json:3: the table of LiteLLM is damaged or cut short",
		"[]":          "has no model with a price",
		strings.Replace(genai, `"output_mtok": 60`, `"output_mtok": "60"`, 1): `table.json:4: the value at "/0/models/0/prices/output_mtok"`,
		strings.Replace(genai, "2026-03-01", "March", 1):                      "must be a day",
		strings.Repeat(" ", 32<<20+1):                                         "limit of 32 MiB",
	} {
		file, err := load(t, text)
		if err == nil {
			_, err = parse(t, inUse).Update(file.Published, updatedOn)
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func FuzzPublishedTable(f *testing.F) {
	for _, path := range []string{"testdata/genai-prices.json", "testdata/litellm.json"} {
		f.Add(read(f, path))
	}
	base := parse(f, inUse)
	f.Fuzz(func(t *testing.T, text string) {
		file, err := load(t, text)
		if err != nil || file.Published == nil {
			return
		}
		table, err := base.Update(file.Published, updatedOn)
		if err != nil {
			return
		}
		saved, err := json.Marshal(table)
		if err == nil {
			_, err = prices.Parse(saved)
		}
		if err != nil {
			t.Fatalf("the updated table cannot be read again: %v", err)
		}
		for _, model := range table.Models {
			if got := table.Estimate(prices.Request{Model: model.Name, Usage: usage(1, 1, 1, 1)}); !(got.USD >= 0) {
				t.Errorf("%s gives %+v", model.Name, got)
			}
		}
	})
}
