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

// Recompute completes an attempt's row with the facts of its runner, if it has one, and stores its result. For an attempt that
// has no records yet, the row is empty and open returns nil.
func Recompute(b *store.Batch, id string, row *contracts.Attempt, unpriced []string, open func() *events.Attempt) {
	stored, launched := attempts.Get(b, id)
	if !launched {
		// An internal bundle brings the records and the runner's facts separately. The row of any other bundle is already complete.
		if result := ResultOf(b, id); result != nil && row.Derived == nil {
			completeRow(row, &result.Attempt, result.Recorded)
		}
		return
	}
	a := &stored
	own, reason := recordedOutcome(a, row, open)
	completeRow(row, a, own)
	result := study.Result{
		ID: id, Attempt: *a, State: row.State, Cause: row.Cause, Qualification: row.Qualification,
		Verified: row.Verified, Recorded: own, Said: reason, Cost: cost(row), Unpriced: unpriced,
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

// completeRow fills in a row from the runner's facts and from the outcome that the harness recorded.
func completeRow(row *contracts.Attempt, a *study.Attempt, own study.Outcome) {
	outcome, cutOff := a.End.Settle(own)
	row.Harness = cmp.Or(a.Binding.Harness, row.Harness) // and not the format that the program happened to write
	row.State = outcome.State
	row.Cause = outcome.Cause
	row.Verified = a.Verdict.Verified()
	row.VerifierError = a.Verdict != nil && a.Verdict.Status == study.VerifierError
	if cutOff != "" && row.Qualification != contracts.Unqualified {
		row.Qualification = contracts.Incomplete
		if !slices.Contains(row.Gaps, cutOff) {
			row.Gaps = append(row.Gaps, cutOff)
		}
	}
	labels := map[string]string{}
	maps.Copy(labels, row.Labels)
	maps.Copy(labels, a.Labels())
	// In a study, only the verifier decides whether an attempt passed.
	delete(labels, "verified")
	// Each attempt worked in a temporary folder, so the task names the project instead.
	row.Labels = labels
	row.Project = new(a.Study + "/" + a.Task)
	row.Started = a.Started
	if a.End != nil {
		row.Ended = max(a.End.Time, a.Started)
	}
}

func seconds(from, to contracts.Time) float64 { return float64(max(to-from, 0)) / 1e6 }

func totalOf(r *study.Result) (t total) {
	t.Time = int64(math.Round(r.Seconds * 1e6))
	if r.Cost.Value != nil {
		// A harness may report any token count, which must not overflow the sum.
		t.Spend = int64(math.Round(min(*r.Cost.Value, 1e6) * 1e9))
	}
	return t
}

// recordedOutcome returns the outcome that the harness itself wrote, and the reason that it gave. The row does not show these
// once the process has ended badly.
func recordedOutcome(a *study.Attempt, row *contracts.Attempt, open func() *events.Attempt) (own study.Outcome, reason string) {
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
			reason = e.Text
		case e.Kind == contracts.KindOutcome:
			own = study.Outcome{State: e.State, Cause: e.Cause}
			reason = cmp.Or(e.Text, reason)
		case e.Kind == contracts.KindPrompt || e.Kind == contracts.KindReply || e.Kind == contracts.KindCall:
			own, reason = study.Outcome{}, ""
		}
	}
	if own.State == contracts.StateCompleted {
		reason = ""
	}
	return own, contracts.Clip(reason, 500)
}

// cost returns the row's estimated cost, in a form that counts as lacking in a total if it is unknown.
func cost(row *contracts.Attempt) contracts.Observation {
	own := row.Observations[contracts.EstimatedCost]
	if own.Value == nil {
		return contracts.Unknown(cmp.Or(own.Reason, "nothing has been recorded"))
	}
	return own
}
