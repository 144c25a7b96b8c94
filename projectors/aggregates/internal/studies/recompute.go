package studies

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"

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
		if result := ResultOf(b, id); result != nil {
			if row.Derived == nil {
				completeRow(row, &result.Attempt, result.Recorded)
			}
			setScore(row, result.Verdict)
		}
		return
	}
	a := &stored
	applyVerifications(b, a)
	countsIn := revisionsOf(b, a)
	own, reason := recordedOutcome(a, row, open)
	completeRow(row, a, own)
	setScore(row, a.Verdict)
	row.Labels[study.LabelRevision] = countsIn[0]
	if len(countsIn) > 1 {
		row.Labels[study.LabelOtherRevisions] = strings.Join(countsIn[1:], ",")
	}
	result := study.Result{
		ID: id, Attempt: *a, State: row.State, Cause: row.Cause, Qualification: row.Qualification,
		Verified: row.Verified, Recorded: own, Said: reason, Cost: cost(row), Unpriced: unpriced,
	}
	if a.End != nil {
		result.Seconds = seconds(a.Started, a.End.Time)
	}
	storeResults(b, result, countsIn)
}

// maxEarlierVerdicts is how many of its earlier verdicts an attempt lists. The log has them all.
const maxEarlierVerdicts = 20

// applyVerifications gives an attempt its newest verdict.
func applyVerifications(view store.Reader, a *study.Attempt) {
	a.EarlierVerdicts = nil
	for _, v := range verifications.Scan(view, a.ID()+"\x00") {
		if a.Verdict != nil && a.Verdict.Status != study.NotRun {
			a.Verdict.Assertions = nil
			a.EarlierVerdicts = append(a.EarlierVerdicts, *a.Verdict)
		}
		a.Verdict, a.TaskRevision = v.Verdict, v.TaskRevision
	}
	a.EarlierVerdicts = a.EarlierVerdicts[max(len(a.EarlierVerdicts)-maxEarlierVerdicts, 0):]
}

// revisionsOf lists the revisions in which an attempt counts, from the one that was run last.
func revisionsOf(view store.Reader, a *study.Attempt) []string {
	all := []string{a.Revision}
	for _, revision := range keptIn.Scan(view, a.ID()) {
		if revision != a.Revision {
			all = append(all, revision)
		}
	}
	ranAt := func(revision string) int64 {
		made, _ := updated.Get(view, study.Run{Study: a.Study, Revision: revision}.StudyName())
		return made
	}
	slices.SortStableFunc(all, func(x, y string) int { return cmp.Compare(ranAt(y), ranAt(x)) })
	return all
}

// storeResults replaces an attempt's results with one for each revision in which it counts.
func storeResults(b *store.Batch, result study.Result, countsIn []string) {
	addToTotal := func(r *study.Result, sign int64) {
		sum, _ := totals.Get(b, r.StudyName())
		part := totalOf(r)
		totals.Set(b, r.StudyName(), total{Spend: sum.Spend + sign*part.Spend, Time: sum.Time + sign*part.Time})
	}
	old, _ := resultKeys.Get(b, result.ID)
	for _, key := range old {
		before, _ := results.Get(b, key)
		addToTotal(&before, -1)
		results.Delete(b, key)
	}
	var keys []string
	for _, revision := range countsIn {
		r := result
		if revision != result.Revision {
			r.Revision, r.KeptFrom = revision, result.Revision
		}
		key := resultKey(b, &r.Attempt)
		addToTotal(&r, 1)
		results.Set(b, key, r)
		keys = append(keys, key)
	}
	resultKeys.Set(b, result.ID, keys)
}

func setScore(row *contracts.Attempt, v *study.Verdict) {
	if v != nil && v.Score != nil && row.Observations != nil {
		row.Observations[study.Score] = contracts.Exactly(*v.Score)
	}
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
