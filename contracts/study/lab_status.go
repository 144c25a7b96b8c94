package study

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/ebo/ebo/contracts"
)

// newLabStatus sums up the latest result of each lane, by the lane's id.
func newLabStatus(lab *Lab, latest map[string]*Result) *LabStatus {
	s := &LabStatus{Funnel: lab.funnel()}
	for _, lane := range lab.Lanes {
		s.add(lane.ID, latest[lane.ID])
	}
	lack := ""
	if lab.Shared && !lab.DryRun {
		s.World, lack = s.judgeWorld(lab)
	}
	count := func(is func(LaneStatus) bool) int {
		return len(s.Lanes) - len(slices.DeleteFunc(slices.Clone(s.Lanes), is))
	}
	open := count(func(l LaneStatus) bool { return l.State == contracts.StateRunning || l.State == "" && l.Why == "" })
	failed := count(func(l LaneStatus) bool {
		return l.Verified != nil && !*l.Verified || l.Ending == EndingIdle || l.Verified == nil && l.Ending == EndingGaveUp
	})
	unfinished := count(func(l LaneStatus) bool { return l.State != contracts.StateCompleted && l.Verified == nil })
	switch {
	case lab.DryRun:
		s.Reason = "it was a dry run"
	case open > 0:
		s.Reason = fmt.Sprintf("%d of the %d lanes have not ended", open, len(s.Lanes))
	case failed > 0:
		s.Passed, s.Reason = new(false), fmt.Sprintf("%d of the %d lanes did not reach the goal", failed, len(s.Lanes))
	case unfinished > 0:
		s.Reason = fmt.Sprintf("%d of the %d lanes gave no result", unfinished, len(s.Lanes))
	case lack != "":
		s.Passed, s.Reason = new(false), lack
	case count(func(l LaneStatus) bool { return l.Verified == nil }) > 0:
		s.Reason = "no step or criterion checks what the participants say they did"
	default:
		s.Passed = new(true)
	}
	return s
}

func (l *Lab) funnel() (steps []FunnelStep) {
	for _, step := range l.Steps {
		steps = append(steps, FunnelStep{ID: step.ID, Text: step.Label, Reached: new(0)})
	}
	for _, goal := range l.Goals {
		step := FunnelStep{ID: goal.ID, Text: goal.Text}
		if len(goal.Success) > 0 {
			step.Reached = new(0)
		}
		steps = append(steps, step)
	}
	return steps
}

func (s *LabStatus) add(id string, r *Result) {
	lane := LaneStatus{Lane: id}
	switch {
	case r == nil:
	case r.Skipped != "":
		lane.Why = r.Skipped
	default:
		lane.Attempt, lane.State, lane.Verified, lane.Cost = r.ID, r.State, r.Verified, r.Cost
		lane.LaneEvidence = *cmp.Or(r.Lane, &LaneEvidence{})
		if r.End != nil {
			lane.Why = cmp.Or(r.FailureReason(), r.End.Reason)
		}
	}
	for i := 0; i < len(s.Funnel) && lane.Verified != nil; i++ {
		step := &s.Funnel[i]
		step.Of++
		if step.Reached != nil && slices.Contains(lane.Reached, step.ID) {
			*step.Reached++
		} else if step.Reached != nil {
			lane.StuckAt = cmp.Or(lane.StuckAt, step.ID)
		}
	}
	s.Lanes = append(s.Lanes, lane)
}

func (s *LabStatus) judgeWorld(lab *Lab) (*WorldStatus, string) {
	evidence := WorldEvidence{Concurrent: lab.Concurrency > 1, External: lab.App == nil || lab.App.Serve == nil}
	var first *LaneStatus
	lack := ""
	for i := range s.Lanes {
		lane := &s.Lanes[i]
		if lane.World == "" {
			continue
		}
		if first = cmp.Or(first, lane); lane.World != first.World {
			lack = "the lanes did not use one instance of the app"
			continue
		}
		if len(lane.Checkpoints) == 0 && !evidence.External {
			lack = cmp.Or(lack, "the checkpoint after the lane "+lane.Lane+" is missing")
		}
		evidence.Windows = append(evidence.Windows, Window{lane.From, lane.To})
		evidence.Checkpoints = append(evidence.Checkpoints, lane.Checkpoints...)
	}
	status, unshown := evidence.Judge()
	return status, cmp.Or(lack, unshown)
}
