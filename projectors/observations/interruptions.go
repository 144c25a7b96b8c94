package observations

import "github.com/ebo/ebo/contracts"

// countInterruptions counts the main agent's turns that a person cut short. Several records may
// report one stop, so another counts only after more work.
func countInterruptions(r recorder) extractor {
	// stop is the latest interruption, while no work has followed it.
	var stop location
	var limitReached bool
	count := func() {
		if stop.event != "" && !limitReached {
			r.add(stop, one)
		}
		stop, limitReached = location{}, false
	}
	return extractor{end: count, event: func(e *contracts.Event) {
		switch {
		case e.Agent != "":
		case e.Kind == contracts.KindPrompt, e.Kind == contracts.KindReply, e.Kind == contracts.KindCall:
			count()
		case e.Kind != contracts.KindOutcome && e.Kind != contracts.KindProcess:
		case e.State == contracts.StateStopped && e.Cause == contracts.CauseBudget:
			// A harness takes the signal that ends it at a time limit for a person's.
			limitReached = true
		case e.Kind == contracts.KindOutcome && e.State == contracts.StateInterrupted && e.Cause == "" && stop.event == "":
			stop = r.at(e)
		}
	}}
}
