package comparison

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
)

func TestRates(t *testing.T) {
	for name, c := range map[string]struct {
		// left and right each stand for count attempts, with # for the attempt's number.
		left, right   string
		count         int
		matchBy       []string
		measure, want string
		summary       string
	}{
		"longer sessions are no worse": {
			left: "tool_calls=100 tool_failures=1#", right: "tool_calls=1000 tool_failures=1#0", count: 9,
			measure: contracts.ToolFailures, want: "0.14 0.14 unclear false", summary: "Nothing stands out",
		},
		"fewer failures": {
			left: "tool_calls=100 tool_failures=2#", right: "tool_calls=100 tool_failures=1#", count: 9,
			measure: contracts.ToolFailures, want: "0.24 0.14 lower false", summary: "had 42% fewer failures per call.",
		},
		"the sides also differ in something else": {
			left: "model=m tool_calls=100 tool_failures=2#", right: "model=n tool_calls=100 tool_failures=1#", count: 9,
			measure: contracts.ToolFailures, want: "0.24 0.14 lower false", summary: "per call. The cause may be that the sides also differ in model.",
		},
		"the same calls are lacking above and below the line": {
			left: "tool_calls=100 tool_failures=2#", right: "tool_calls=>=100 tool_failures=>=1#", count: 9,
			measure: contracts.ToolFailures, want: "0.24 0.14 lower false", summary: "Compared with",
		},
		"the lower side is a lower bound": {
			left: "turns=10 estimated_cost_usd=2#", right: "turns=10 estimated_cost_usd=>=1#", count: 9,
			measure: contracts.EstimatedCost, want: "2.4 1.4 lower true", summary: "gaps in the records could explain that",
		},
		"the higher side is a lower bound": {
			left: "turns=10 estimated_cost_usd=1#", right: "turns=10 estimated_cost_usd=>=2#", count: 9,
			measure: contracts.EstimatedCost, want: "1.4 2.4 higher false", summary: "had 71% more cost per turn.",
		},
		"unknown is no saving": {
			left: "turns=10 estimated_cost_usd=1#", right: "turns=10 estimated_cost_usd=null", count: 9,
			measure: contracts.EstimatedCost, want: "1.4 null unavailable false", summary: "Nothing stands out",
		},
		"a rare event that has not happened yet": {
			left: "tool_calls=1", right: "tool_calls=100 tool_failures=1", count: 9,
			measure: contracts.ToolFailures, want: "0 0.01 too-few false",
		},
		"few attempts": {
			left: "tool_calls=100 tool_failures=50", right: "tool_calls=100 tool_failures=10", count: 3,
			measure: contracts.ToolFailures, want: "0.5 0.1 too-few false", summary: "too little to tell",
		},
		"pairs show what the spread of tasks hides": {
			left: "task=# tool_calls=100 tool_failures=#0", right: "task=# tool_calls=100 tool_failures=#1", count: 9, matchBy: []string{"task"},
			measure: contracts.ToolFailures, want: "0.4 0.41 higher false", summary: "more failures per call",
		},
	} {
		var lines strings.Builder
		for i := range c.count {
			lines.WriteString(strings.ReplaceAll("A# "+c.left+"\nB# "+c.right+"\n", "#", fmt.Sprint(i)))
		}
		r, err := ratesOf(set(lines.String()), conditionsOn("", c.matchBy...))
		if err != nil {
			t.Fatal(err)
		}
		m := r.Measures[slices.IndexFunc(r.Measures, func(m *query.ComparedRate) bool { return m.Measure == c.measure })]
		right := "null"
		if m.Right.Value != nil {
			right = fmt.Sprint(*m.Right.Value)
		}
		same(t, name, c.want, fmt.Sprintf("%v %s %s %t", *m.Left.Value, right, m.Direction, m.OnlyAsRecorded))
		if !strings.Contains(r.Summary, c.summary) {
			t.Errorf("%s: the summary %q lacks %q", name, r.Summary, c.summary)
		}
	}
}
