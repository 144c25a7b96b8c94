package baseline

import (
	"strings"
	"testing"

	"github.com/ebo/ebo/contracts/query"
)

func TestAVerdictHoldsWhateverLowerBoundsLack(t *testing.T) {
	outputs := func(prefix, values string) []*query.BaselineSample {
		each := strings.Fields(values)
		for i := range each {
			each[i] = "output_tokens=" + each[i]
		}
		return runs(prefix, each...)
	}
	for name, c := range map[string]struct {
		limit, before, now string
		want               Status
	}{
		"a low bound is no pass":               {"maxRise: 10", "100 100 100", ">=5 >=5 >=5", Insufficient},
		"nor are the few exact samples":        {"maxRise: 10", "100 100 100", "90 90 90 >=5 >=5 >=5", Insufficient},
		"a bound over the limit is over it":    {"maxRise: 10", "100 100 100", ">=200 >=200 90", Regression},
		"one bound does not move the median":   {"maxRise: 10", "100 100 100", "90 100 >=5", Pass},
		"no regression from a low baseline":    {"maxRisePercent: 10", ">=5 >=5 >=5", "100 100 100", Insufficient},
		"below even the least of the baseline": {"maxRisePercent: 10", ">=200 >=200 >=200", "100 100 100", Pass},
		"a low bound is no drop":               {"maxDrop: 10", "100 100 100", ">=5 >=5 >=5", Insufficient},
		"a drop from a bound":                  {"maxDropPercent: 10", ">=200 >=200 >=200", "100 100 100", Regression},
		"bounds on both sides":                 {"maxRise: 10", ">=5 >=5 >=5", ">=5 >=5 >=5", Insufficient},
	} {
		thresholds, err := LoadThresholds(file(t, "limits: {output_tokens: {"+c.limit+"}}"))
		if err != nil {
			t.Fatal(err)
		}
		recorded := &Baseline{Samples: outputs("A", c.before)}
		if r := recorded.Check(outputs("B", c.now), thresholds); r.Status != c.want {
			t.Errorf("%s: want %s, got %+v", name, c.want, r.Checks)
		}
	}
}
