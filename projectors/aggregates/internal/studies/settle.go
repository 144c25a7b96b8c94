package studies

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/study"
	"github.com/ebo/ebo/projectors/events"
	"github.com/ebo/ebo/store"
)

// Settle completes an attempt's row with what its runner says, if it has one, and keeps
// its result. The row is empty for an attempt that has no records yet, for which open
// returns nil.
func Settle(b *store.Batch, id string, row *contracts.Attempt, unpriced []string, open func() *events.Attempt) {
	account, launched := accounts.Get(b, id)
	if !launched {
		// An internal bundle brings the records with the account. Any other brings the row complete.
		if result := ResultOf(b, id); result != nil && row.Derived == nil {
			complete(row, &result.Attempt, result.Recorded)
		}
		return
	}
	a := &account
	own, said := recorded(a, row, open)
	complete(row, a, own)
	result := study.Result{
		ID: id, Attempt: *a, State: row.State, Cause: row.Cause, Qualification: row.Qualification,
		Verified: row.Verified, Recorded: own, Said: said, Cost: cost(row), Unpriced: unpriced,
	}
	if a.End != nil {
		result.Seconds = seconds(a.Started, a.End.Time)
	}
	before, _ := results.Get(b, resultKey(b, a))
	sum, _ := totals.Get(b, a.StudyName())
	old, now := totalOf(&before), totalOf(&result)
	totals.Set(b, a.StudyName(), total{Spend: sum.Spend + now.Spend - old.Spend, Time: sum.Time + now.Time - old.Time})
	results.Set(b, resultKey(b, a), result)
}

// complete puts a runner's account, and the outcome that the harness recorded, into a row.
func complete(row *contracts.Attempt, a *study.Attempt, own study.Outcome) {
	outcome, cutOff := a.End.Settle(own)
	row.State, row.Cause, row.Verified = outcome.State, outcome.Cause, a.Verdict.Verified()
	if cutOff != "" && row.Qualification != contracts.Unqualified {
		if row.Qualification = contracts.Incomplete; !slices.Contains(row.Gaps, cutOff) {
			row.Gaps = append(row.Gaps, cutOff)
		}
	}
	labels := map[string]string{}
	maps.Copy(labels, row.Labels)
	maps.Copy(labels, a.Labels())
	// Only the verifier has a say in this.
	delete(labels, "verified")
	// Each attempt worked in a folder of its own, which says nothing.
	row.Labels, row.Project, row.Started = labels, new(a.Study+"/"+a.Task), a.Started
	if a.End != nil {
		row.Ended = max(a.End.Time, a.Started)
	}
}

func seconds(from, to contracts.Time) float64 { return float64(max(to-from, 0)) / 1e6 }

func totalOf(r *study.Result) (t total) {
	if t.Time = int64(math.Round(r.Seconds * 1e6)); r.Cost.Value != nil {
		// Token counts are the harness's word, and must not overflow the sum.
		t.Spend = int64(math.Round(min(*r.Cost.Value, 1e6) * 1e9))
	}
	return t
}

// recorded returns the outcome that the harness itself wrote, and its reason. The row does
// not show that once the process has ended badly.
func recorded(a *study.Attempt, row *contracts.Attempt, open func() *events.Attempt) (own study.Outcome, said string) {
	if row.State == contracts.StateCompleted || a.End == nil && row.State == contracts.StateRunning {
		return study.Outcome{State: row.State}, ""
	}
	attempt := open()
	if attempt == nil {
		return own, ""
	}
	for e := range attempt.Events() {
		switch {
		case e.Agent != "":
		case e.Kind == contracts.KindProviderError:
			said = e.Text
		case e.Kind == contracts.KindOutcome:
			own, said = study.Outcome{State: e.State, Cause: e.Cause}, cmp.Or(e.Text, said)
		case e.Kind == contracts.KindPrompt || e.Kind == contracts.KindReply || e.Kind == contracts.KindCall:
			own, said = study.Outcome{}, ""
		}
	}
	if own.State == contracts.StateCompleted {
		said = ""
	}
	return own, contracts.Clip(said, 500)
}

// cost is the row's estimate, as a part of a total.
func cost(row *contracts.Attempt) contracts.Observation {
	own := row.Observations[contracts.EstimatedCost]
	if own.Value == nil {
		return contracts.Unknown(cmp.Or(own.Reason, "nothing has been recorded"))
	}
	return own
}
