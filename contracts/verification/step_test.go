package verification

import (
	"slices"
	"testing"
)

// No sequence of steps completes a run without passed checks and a person's yes to exactly that source.
func TestNoStepsCompleteARunUnapproved(t *testing.T) {
	for _, tracked := range []bool{false, true} {
		plan := &Plan{Contract: *parse(t, sample(t), ""), ContractDigest: "c"}
		plan.Contract.Tracking.Required = tracked
		opened, err := Open(&Step{Run: "r", Plan: plan, Transition: Transition{From: Clarifying, To: Planned, By: CI}}, "g", 0)
		if err != nil {
			t.Fatal(err)
		}
		completed, seen := 0, map[string]bool{}
		for queue := []Run{*opened}; len(queue) > 0; queue = queue[1:] {
			run := queue[0]
			if run.State == Complete {
				completed++
				if run.Verification.PassedChecks() != 2 || run.Verification.BudgetExceeded || *run.Approval != (Decision{true, "c", "s", ""}) ||
					run.History[4].By != Human || run.Last().By != Human || tracked != (run.Authorization != nil) {
					t.Fatalf("complete as %+v", run)
				}
			}
			for _, to := range []State{Planned, Implementing, Verifying, AwaitingApproval, AwaitingAuthorization, Complete, Blocked, Stale, Cancelled, Superseded} {
				for _, step := range variations(run.State, to) {
					next := run
					next.History = slices.Clip(run.History)
					if next.Apply(step) != nil {
						continue
					}
					if key := Digest([]any{next.Last(), next.Source, next.Verification, next.Approval, next.Authorization}); !seen[key] {
						seen[key] = true
						queue = append(queue, next)
					}
				}
			}
		}
		if completed == 0 {
			t.Error("no run was completed")
		}
	}
}

func variations(from, to State) (all []*Step) {
	passed := []CheckResult{{ID: "unit", Status: Passed}, {ID: "cli", Status: Passed}}
	for _, by := range []Actor{Human, CI} {
		for _, source := range []*Source{nil, {Digest: "s"}} {
			for _, v := range []*Verification{nil, {Checks: passed[:1]}, {Checks: passed, BudgetExceeded: true}, {Checks: passed}} {
				for _, d := range []*Decision{nil, {false, "c", "s", ""}, {true, "c", "other", ""}, {true, "other", "s", ""}, {true, "c", "s", ""}} {
					all = append(all, &Step{Run: "r", Transition: Transition{From: from, To: to, By: by}, Source: source, Verification: v, Decision: d})
				}
			}
		}
	}
	return all
}
