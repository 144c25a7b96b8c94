package comparison

import (
	"fmt"
	"strings"
	"testing"

	"github.com/ebo/ebo/contracts/query"
)

// outputs makes a trial of one task for each value, on the left and on the right.
func outputs(onLeft, onRight string) string {
	var lines strings.Builder
	for side, values := range map[string]string{"A": onLeft, "B": onRight} {
		for i, value := range strings.Fields(values) {
			fmt.Fprintf(&lines, "%s%d task=x trial=%[2]d output_tokens=%s\n", side, i, value)
		}
	}
	return lines.String()
}

func TestNoDifferenceThatMissingPartsCouldExplain(t *testing.T) {
	for name, c := range map[string]struct{ left, right, want string }{
		"one side has only lower bounds":              {">=5 >=5", "100 100", "none"},
		"only its small attempts are exact":           {"10 >=5 >=5", "100 100 100", "none"},
		"half of the lower side is open":              {"100 100", "10 10 >=5 >=5", "none"},
		"equal exact values beside a lower bound":     {"10 10 >=5", "10 10", "none"},
		"the higher side may be lower with them":      {"50 50", "60 >=1 >=1", "none"},
		"the higher side can only be higher":          {"10 10", "100 >=50 >=50", "90"},
		"one lower bound cannot move a median enough": {"10 10 10 >=5", "100 100", "90"},
		"one lower bound can, where the sides meet":   {"10 10 200 >=5", "100 100", "none"},
	} {
		for _, matchBy := range [][]string{nil, {"task"}} {
			r := compare(t, set(outputs(c.left, c.right)), conditionsOn("output_tokens", matchBy...))
			got := "none"
			if r.Difference != nil {
				got = fmt.Sprint(*r.Difference)
			}
			same(t, fmt.Sprint(name, matchBy), c.want, got)
			if none := got == "none"; none != (r.Claim == query.ClaimUnavailable) || none && r.Interval != nil || !r.HasLowerBounds() {
				t.Errorf("%s: %+v", name, r)
			}
		}
	}
}

func TestASideSaysWhatItsLowerBoundsComeTo(t *testing.T) {
	r := compare(t, set(outputs("10 >=20 >=60", "5")), conditionsOn("output_tokens"))
	same(t, "the left side", "1 10 2 30", fmt.Sprint(r.Left.Attempts, *r.Left.Mean, r.Left.LowerBounds, *r.Left.AtLeast))
	same(t, "the right side", nil, r.Right.AtLeast)
}
