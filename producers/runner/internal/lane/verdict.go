package lane

import (
	"slices"

	"github.com/ebo/ebo/contracts/study"
)

// Verdict says whether the lane's steps or criteria held. It is nil for a lane that has none and has finished. Verifiable says
// that what ended the lane leaves its result fair to count.
func (r *Result) Verdict(plan *Plan, verifiable bool) *study.Verdict {
	ending := r.Evidence.Ending
	v := &study.Verdict{Status: study.Passed}
	check := func(id string, held bool) {
		assertion := study.Assertion{ID: id, Status: study.Passed}
		if !held {
			assertion.Status, v.Status = study.Failed, study.Failed
		}
		v.Assertions = append(v.Assertions, assertion)
	}
	for _, step := range plan.Lab.Steps {
		if v.Status == study.Passed { // the steps after a failed one were not tried
			check(step.ID, slices.Contains(r.Evidence.Reached, step.ID))
		}
	}
	for _, goal := range plan.Lab.Goals {
		if len(goal.Success) > 0 {
			check(goal.ID, slices.Contains(r.Evidence.Reached, goal.ID))
		}
	}
	if v.Assertions == nil && len(plan.Lane.StopWhen) > 0 {
		check("stopWhen", r.StoppedByCriterion)
	}
	switch {
	case v.Assertions == nil && ending == study.EndingDone:
		return nil
	case v.Assertions == nil:
		return &study.Verdict{Status: study.NotRun, Reason: "the lane has no criteria, and did not finish"}
	case !verifiable || ending == study.EndingSafetyCheck || r.Evidence.From == 0:
		return &study.Verdict{Status: study.NotRun, Reason: "the lane ended for a reason that is not the app's or the participant's"}
	case !r.Acted:
		check("acted", false)
	}
	v.Checked = len(v.Assertions)
	return v
}
