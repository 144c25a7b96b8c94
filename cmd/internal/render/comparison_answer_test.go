package render

import (
	"strings"
	"testing"

	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/contracts/statistics"
)

func TestAnAnswerClaimsNoMoreThanItsInterval(t *testing.T) {
	for _, c := range []struct {
		measure, unit string
		left, right   float64
		interval      statistics.Interval
		direction     query.Direction
		want          string
	}{
		{
			"structural:tool_failures", "calls", 3.5, 2.2, statistics.Interval{-3, 0.3048}, query.DirectionUnclear,
			"Compared with a, b had 1.3 fewer failed calls per attempt: 2.2 against 3.5. " +
				"With 12 pairs that may be chance (95% interval of the difference: -3 to +0.3 calls).",
		},
		{
			"verified:verifier-passed", unitShare, 0.5, 0.9, statistics.Interval{0.1, 0.7}, query.DirectionHigher,
			"Compared with a, b passed the verifier more often: in 90.0% of attempts, against 50.0%. " +
				"With 12 pairs that is unlikely to be chance (95% interval of the difference: +10.0 to +70.0 points).",
		},
		{
			"rubric:avoids-waste", unitShare, 0.25, 0, statistics.Interval{-0.5, -0.1}, query.DirectionTooFew,
			"Compared with a, b was judged adverse on avoids-waste less often: in 0.0% of attempts, against 25.0%. " +
				"With 12 pairs that may be chance: there are too few cases to tell.",
		},
		{
			"structural:estimated_cost_usd", "USD", 2, 1.5, statistics.Interval{-0.75, -0.25}, query.DirectionLower,
			"Compared with a, b had a lower estimated cost, by $0.50 per attempt: $1.50 against $2.00. " +
				"With 12 pairs that is unlikely to be chance (95% interval of the difference: -$0.75 to -$0.25).",
		},
		{
			"structural:turns", "turns", 2, 2, statistics.Interval{-1, 1}, query.DirectionUnclear,
			"Compared with a, b had the same turns per attempt: 2. " +
				"With 12 pairs a real difference is not ruled out (95% interval of the difference: -1 to +1 turns).",
		},
	} {
		r := &query.Comparison{
			Measure: c.measure, Unit: c.unit, Matched: true, Pairs: 12, Clusters: 12, Interval: &c.interval, Direction: c.direction,
			Left: query.Side{Name: "model=a", Mean: &c.left}, Right: query.Side{Name: "model=b", Mean: &c.right}, Difference: new(c.right - c.left),
		}
		if got := strings.Join(comparisonAnswer(r), " "); got != c.want {
			t.Errorf("got  %s\nwant %s", got, c.want)
		}
	}
}
