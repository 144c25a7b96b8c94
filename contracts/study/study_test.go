package study

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/ebo/ebo/contracts"
)

func matrix(order Order, seed int64) *Study {
	return &Study{ID: "s", Trials: 3, Order: order, Seed: seed, Tasks: []Task{{ID: "x"}, {ID: "y"}}, Conditions: []Condition{{ID: "a"}, {ID: "b"}, {ID: "c"}}}
}

func names(s *Study) (all []string) {
	for _, run := range s.Runs() {
		all = append(all, fmt.Sprint(run.Task, run.Condition, run.Trial))
	}
	return all
}

func TestOrders(t *testing.T) {
	sequential, shuffled := names(matrix(Sequential, 0)), names(matrix(Shuffled, 1))
	if got := strings.Join(sequential, " "); got != "xa1 xa2 xa3 xb1 xb2 xb3 xc1 xc2 xc3 ya1 ya2 ya3 yb1 yb2 yb3 yc1 yc2 yc3" {
		t.Errorf("sequential: %s", got)
	}
	// For each task, each condition takes each place once.
	if got := strings.Join(names(matrix(Balanced, 0)), " "); got != "xa1 xb1 xc1 yc1 ya1 yb1 xc2 xa2 xb2 yb2 yc2 ya2 xb3 xc3 xa3 ya3 yb3 yc3" {
		t.Errorf("balanced: %s", got)
	}
	if !slices.Equal(slices.Sorted(slices.Values(shuffled)), sequential) || slices.Equal(shuffled, sequential) ||
		!slices.Equal(shuffled, names(matrix(Shuffled, 1))) || slices.Equal(shuffled, names(matrix(Shuffled, 2))) {
		t.Errorf("shuffled: %s", shuffled)
	}
}

func TestTheLedgerClaimsNoSpendOnlyWhereItIsMeasured(t *testing.T) {
	ran := func(cost contracts.Observation) Result {
		return Result{Attempt: Attempt{Launch: &Launch{}}, Cost: cost}
	}
	var (
		skipped    = Result{Attempt: Attempt{Skipped: "a cap"}}
		zero       = ran(contracts.Exactly(0))
		spent      = ran(contracts.Exactly(0.25))
		unmeasured = ran(contracts.Unknown("no tokens"))
		partlyZero = ran(contracts.Exactly(0).Plus(contracts.Unknown("no price"), false))
	)
	for _, c := range []struct {
		results []Result
		want    string
	}{
		{nil, `not-applicable null true No model spend: no harness`},
		{[]Result{skipped}, `not-applicable null true No model spend: no harness`},
		{[]Result{zero, skipped}, `zero 0 true No model spend: every attempt`},
		{[]Result{unmeasured}, `unmeasured null null Model spend is unknown`},
		{[]Result{zero, unmeasured}, `unmeasured 0 null Model spend is unknown: it is unmeasured for 1 of the 2`},
		{[]Result{partlyZero}, `unmeasured 0 null Model spend is unknown`},
		{[]Result{spent, zero, spent}, `spent 0.5 false Estimated model spend is $0.5000`},
		{[]Result{spent, unmeasured}, `spent 0.25 false Estimated model spend is at least $0.2500`},
	} {
		ledger := NewStatus(matrix(Sequential, 0), func(yield func(*Result) bool) {
			for i, r := range c.results {
				r.Run, r.Latest = Run{Task: "y", Condition: "b", Trial: i + 1}, true
				yield(&r)
			}
		}).Ledger
		cost, _ := json.Marshal(ledger.Lines[1].Cost.Value)
		noSpend, _ := json.Marshal(ledger.NoSpend)
		if got := fmt.Sprintf("%s %s %s %s", ledger.Lines[1].Status, cost, noSpend, ledger.Statement); !strings.HasPrefix(got, c.want) || ledger.Lines[0].Status != NotApplicable {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}
