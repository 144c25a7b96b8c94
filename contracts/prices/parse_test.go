package prices_test

import (
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/ebo/ebo/contracts/prices"
)

func TestParseAsSaved(t *testing.T) {
	want, err := prices.Parse([]byte(sample))
	if err != nil {
		t.Fatal(err)
	}
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(sample)
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"BOM and CRLF": "\uFEFF" + strings.ReplaceAll(sample, "\n", "\r\n"),
		"CR":           strings.ReplaceAll(sample, "\n", "\r"),
		"UTF-16":       wide,
		"blank rows":   strings.ReplaceAll(sample, "\n", "  \n\n"),
		"markers":      "# our prices\n---\n" + sample + "---\n",
		"quoted dates": strings.ReplaceAll(sample, "2026-01-01", `"2026-01-01"`),
		"exponent":     strings.Replace(sample, "cacheRead: 0.5", "cacheRead: 5e-1", 1),
	} {
		got, err := prices.Parse([]byte(text))
		if err != nil {
			t.Errorf("%s: %v", name, err)
		} else if diff := cmp.Diff(want.Models, got.Models); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestParseNamesLineAndField(t *testing.T) {
	for _, c := range []struct{ old, new, want string }{
		{"cacheRead: 1", "cachedRead: 1", `line 6: models[0].cachedRead: unknown field`},
		{"above: 5000,", "above: 5000, ouput: 1,", `line 12: models[0].longContext[1].ouput: unknown field`},
		{"models:", "currency: EUR\nmodels:", `line 3: currency: unknown field`},
		{"output: 50", "output: -50", "line 9: models[0].output: must not be negative"},
		{"input: 40", "input: -1", "line 12: models[0].longContext[1].input: must not be negative"},
		{"output: 50", "output: $50", "line 9: models[0].output: must be a number"},
		{"output: 50", "output: 0,5", "line 9: models[0].output: must be a number"},
		{"output: 50", "output: .nan", "line 9: models[0].output: must be a number"},
		{"output: 50", "output: 1e99", "line 9: models[0].output: is not a possible price"},
		{"output: 50", "output:", "line 9: models[0].output: is missing"},
		{"    output: 50\n", "", "line 4: models[0].output: is missing"},
		{"output: 50", "output: 50\n    output: 5", `line 10: mapping key "output" already defined`},
		{"above: 5000", "above: 1000", "line 12: models[0].longContext[1].above: must be"},
		{"above: 5000", "above: 200k", "line 12: models[0].longContext[1].above: must be a whole number"},
		{"fast: 6", "fast: 0", "line 13: models[0].tiers.fast: must be a factor"},
		{"fast: 6", "batch: 6", "line 13: models[0].tiers.batch: is listed twice"},
		{"    date: 2026-02-01\n", "", "line 4: models[0].date: must be a day"},
		{"2026-02-01", "02/01/2026", "line 14: models[0].date: must be a day"},
		{"date: 2026-03-01\n", "", "line 1: date: must be a day"},
		{", source: contract", "", "line 27: models[2].source: is missing"},
		{"name: free", "name: free, aliases: [BIG]", `line 28: models[3].aliases[0]: "BIG" is listed twice`},
		{"name: free, ", "", "line 28: models[3].name: is missing"},
		{"name: free", "name: free, aliases: !x y", "line 28: YAML tags"},
		{"before: 2026-01-10", "before: January", "line 20: models[1].earlier[0].before: must be a day"},
		{"before: 2026-01-10", "before: 2026-02-01", "line 21: models[1].earlier[1].before: must be later than 2026-02-01"},
		{"input: 6, ", "", "line 20: models[1].earlier[0].input: is missing"},
		{"regional: 1.5", "regional: 0", "line 23: models[1].regional: must be a factor"},
		{"webSearch: 0.01", "webSearch: -1", "line 24: models[1].webSearch: must be US dollars"},
		{"/v1", "/v2", "line 1: schema: must be ebo.prices/v1"},
		{sample, sample + "---\n" + sample, "line 31: a second document"},
		{sample, "# nothing\n", "empty"},
		{sample, "[1]", "line 1: "},
		{sample, "{\"schema\": \"ebo.prices/v1\",\n\"date\": \"2026-01-01\",\n\"models\": []}", "line 3: models: must list"},
		{sample, "{\"schema\": \"ebo.prices/v1\",\n\"models\": [", "line 2: "},
	} {
		_, err := prices.Parse([]byte(strings.Replace(sample, c.old, c.new, 1)))
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("with %q: got %v, want %q", c.new, err, c.want)
		}
	}
}

func TestDocumentedTableParses(t *testing.T) {
	doc, err := os.ReadFile("../../docs/cost.md")
	if err != nil {
		t.Fatal(err)
	}
	_, example, _ := strings.Cut(string(doc), "```yaml")
	example, _, _ = strings.Cut(example, "```")
	if _, err := prices.Parse([]byte(example)); err != nil {
		t.Error(err)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(sample)
	f.Add("models: &a [&b {<<: *b, aliases: *a, tiers: ~}, *b]")
	f.Fuzz(func(t *testing.T, text string) {
		if table, err := prices.Parse([]byte(text)); err == nil {
			if got := table.Estimate(prices.Request{Model: table.Models[0].Name, Usage: usage(1, 1, 1, 1)}); !got.Known || !(got.USD >= 0) {
				t.Errorf("a valid table gave %+v", got)
			}
		}
	})
}
