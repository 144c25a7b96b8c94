package render

import (
	"slices"
	"testing"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/study"
)

func TestALabsAnswer(t *testing.T) {
	ended := func(state contracts.State, verified *bool, ending study.Ending, stuckAt string) study.LaneStatus {
		return study.LaneStatus{Attempt: "A", State: state, Verified: verified, StuckAt: stuckAt, LaneEvidence: study.LaneEvidence{Ending: ending}}
	}
	var (
		reached   = ended(contracts.StateCompleted, new(true), study.EndingDone, "")
		gaveUp    = ended(contracts.StateCompleted, new(false), study.EndingGaveUp, "confirm")
		capped    = ended(contracts.StateStopped, new(false), "", "unnamed")
		unchecked = ended(contracts.StateCompleted, nil, study.EndingDone, "")
		idle      = ended(contracts.StateCompleted, nil, study.EndingIdle, "")
		broken    = ended(contracts.StateFailed, nil, study.EndingError, "")
		running   = ended(contracts.StateRunning, nil, "", "")
	)
	for want, lanes := range map[string][]study.LaneStatus{
		"2 of 3 reached the goal; b got stuck at 'Confirm your address' (gave up).":            {reached, gaveUp, reached},
		"0 of 2 reached the goal; a got stuck at 'unnamed' (reached a limit); b did nothing.":  {capped, idle},
		"1 of 2 finished, and nothing checks whether they reached the goal; b gave no result.": {unchecked, broken},
		"0 of 4 reached the goal so far; a and b are running; c is waiting; d was skipped.":    {running, running, {}, {Why: "a cap was crossed"}},
		"0 of 4 reached the goal; 4 lanes gave no result.":                                     {broken, broken, broken, broken},
	} {
		for i := range lanes {
			lanes[i].Lane = string(rune('a' + i))
		}
		lab := &study.Lab{Goals: []study.Goal{{ID: "confirm", Text: "Confirm your address."}}}
		if got := DescribeLab(&study.Status{Definition: study.Study{Lab: lab}, Lab: &study.LabStatus{Lanes: lanes}}).Answer; got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestEachLimitOfASharedWorldHasItsWords(t *testing.T) {
	sequential, external := study.WorldEvidence{}, study.WorldEvidence{Concurrent: true, External: true}
	for _, limit := range slices.Concat(sequential.RequiredLimits(), external.RequiredLimits()) {
		if _, known := limitWords[limit]; !known {
			t.Errorf("%s has none", limit)
		}
	}
}
