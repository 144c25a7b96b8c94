package observations

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/prices"
)

// extractor measures one observation of one attempt. Any of its functions may be nil.
type extractor struct {
	event func(*contracts.Event)
	// tokens is called after the last event, for each token count that is not a duplicate.
	tokens func(*tokenCount)
	end    func()
}

var one = contracts.Exactly(1)

func countKind(kind contracts.Kind) func(recorder) extractor {
	return func(r recorder) extractor {
		return extractor{event: func(e *contracts.Event) {
			if e.Kind == kind {
				r.add(r.at(e), one)
			}
		}}
	}
}

// countDistinct counts the different names that events have, other than the empty name.
func countDistinct(name func(e *contracts.Event, dir string) string) func(recorder) extractor {
	return func(r recorder) extractor {
		seen := map[string]bool{"": true}
		return extractor{event: func(e *contracts.Event) {
			if name := name(e, r.attempt.Dir); !seen[name] {
				seen[name] = true
				r.add(r.at(e), one)
			}
		}}
	}
}

func testCallID(e *contracts.Event, _ string) string {
	if e.Kind != contracts.KindCheck || e.Name != contracts.CheckTest {
		return ""
	}
	return e.Parent
}

// ChangedFile returns the path that an event changed, relative to dir if it lies there. It is empty for any other event.
func ChangedFile(e *contracts.Event, dir string) string {
	if e.Kind != contracts.KindFileChange || len(e.Changes) == 0 {
		return ""
	}
	slashed := func(p string) string { return strings.ReplaceAll(p, `\`, "/") }
	return strings.TrimPrefix(path.Clean(slashed(e.Changes[0].Path)), slashed(dir)+"/")
}

// countTurns attributes each turn to the main agent, and to the model that first answers in it. A subagent's events may come
// before the prompt, or at the same instant, so the turn's first event does not show whose turn it is.
func countTurns(r recorder) extractor {
	var (
		at               location
		turn             int
		byMain, answered bool
	)
	end := func() {
		if at.event != "" {
			r.add(at, one)
		}
	}
	return extractor{end: end, event: func(e *contracts.Event) {
		if e.Turn != turn {
			end()
			at, turn, byMain, answered = location{}, e.Turn, false, false
		}
		if e.Kind == contracts.KindResponse && e.Agent == "" && e.Model != "" && !answered {
			at.Model, answered = e.Model, true
		}
		isWork := e.Kind == contracts.KindPrompt || e.Kind == contracts.KindReply || e.Kind == contracts.KindCall
		if isWork && (at.event == "" || e.Agent == "" && !byMain) {
			at.event = e.ID
			at.Quarter = r.at(e).Quarter
			at.Model = cmp.Or(at.Model, r.latest[""])
			byMain = e.Agent == ""
		}
	}}
}

// countFailures counts only after the last event, because a call that was sent to the background has a later result.
func countFailures(r recorder) extractor {
	type callResult struct {
		location
		status contracts.Status
	}
	var calls []callResult
	indexes := map[string]int{}
	return extractor{
		event: func(e *contracts.Event) {
			if e.Kind == contracts.KindCall {
				indexes[e.ID] = len(calls)
				calls = append(calls, callResult{location: r.at(e)})
			} else if n, paired := indexes[e.Parent]; paired && e.Kind == contracts.KindResult {
				calls[n].event, calls[n].status = e.ID, cmp.Or(e.Status, calls[n].status)
			}
		},
		end: func() {
			for _, call := range calls {
				if call.status == "" {
					r.add(call.location, contracts.Unknown("the record does not say how some calls ended"))
				} else if call.status.Failure() {
					r.add(call.location, one)
				}
			}
		},
	}
}

func countRepeats(r recorder) extractor {
	type request struct {
		agent     string
		signature uint64
	}
	made, turn := map[request]bool{}, 0
	return extractor{event: func(e *contracts.Event) {
		if len(made) > 0 && (e.Kind == contracts.KindFileChange || e.Turn != turn) {
			made = map[request]bool{}
		}
		turn = e.Turn
		if e.Kind != contracts.KindCall || e.Action == contracts.ActionPoll || e.Action == contracts.ActionScreen {
			return
		}
		if made[request{e.Agent, e.Signature}] {
			r.add(r.at(e), one)
		}
		made[request{e.Agent, e.Signature}] = true
	}}
}

func sumTokens(bucket func(contracts.Usage) contracts.Count) func(recorder) extractor {
	return func(r recorder) extractor {
		return extractor{tokens: func(s *tokenCount) {
			count := bucket(s.usage)
			amount := contracts.Exactly(float64(count.N))
			switch {
			case !count.Known:
				amount = contracts.Unknown("not reported by this harness")
			case s.usage.NotFinal && r.name == contracts.OutputTokens:
				amount.Reason, amount.Lacking = prices.OutputNotFinal, 1
			}
			r.add(s.location, amount)
		}}
	}
}

// estimateCost prices each token count once, for the estimate and for its part in each bucket.
func estimateCost(r recorder) extractor {
	return extractor{tokens: func(s *tokenCount) {
		e := r.price(s, r.priceAs)
		r.costs.estimated += e.USD
		r.add(s.location, e.Total())
		for _, b := range prices.Buckets {
			recorder{measurement: r.measurement, name: b.Cost()}.add(s.location, e.Of(b))
		}
	}}
}

func findPeakContext(r recorder) extractor {
	var (
		peak contracts.Count
		at   location
	)
	// Each place has a peak of its own, and only the attempt's is cited.
	return extractor{
		event: func(e *contracts.Event) {
			if e.Kind != contracts.KindResponse || !e.Usage.Input.Known {
				return
			}
			size, here := e.Usage.Context(), r.at(e)
			if !peak.Known || size.N > peak.N {
				peak, at = size, here
			}
			r.add(location{Place: here.Place}, contracts.Exactly(float64(size.N)))
		},
		end: func() {
			if peak.Known {
				r.add(at, contracts.Exactly(float64(peak.N)))
			}
		},
	}
}

func sumReportedCost(r recorder) extractor {
	return extractor{event: func(e *contracts.Event) {
		if e.Kind == contracts.KindCost {
			r.add(r.at(e), valueOf(e))
		}
	}}
}

// sumFormatMeasures adds up the measures that are particular to a format, each under its own name.
func sumFormatMeasures(m *measurement) extractor {
	return extractor{event: func(e *contracts.Event) {
		if e.Kind != contracts.KindMeasure {
			return
		}
		r := recorder{measurement: m, name: e.Name}
		if e.Name == "" || lookUp(e.Name) != nil {
			r.name = "recorded_" + e.Name
		}
		r.add(r.at(e), valueOf(e))
	}}
}

func valueOf(e *contracts.Event) contracts.Observation {
	if e.Value == nil {
		return contracts.Unknown(cmp.Or(e.Text, "the source leaves it null"))
	}
	return contracts.Exactly(*e.Value)
}

func measureDuration(r recorder) extractor {
	type timedLocation struct {
		location
		time contracts.Time
	}
	var ends []timedLocation
	return extractor{
		event: func(e *contracts.Event) {
			switch {
			case e.Time == 0:
			case len(ends) < 2:
				ends = append(ends, timedLocation{r.at(e), e.Time})
				slices.SortStableFunc(ends, func(x, y timedLocation) int { return cmp.Compare(x.time, y.time) })
			case e.Time < ends[0].time:
				ends[0] = timedLocation{r.at(e), e.Time}
			case e.Time >= ends[1].time:
				ends[1] = timedLocation{r.at(e), e.Time}
			}
		},
		end: func() {
			if len(ends) == 2 {
				place := Place{Quarter: ends[0].Quarter}
				r.add(location{Place: place, event: ends[0].event}, contracts.Exactly(0))
				r.add(location{Place: place, event: ends[1].event}, contracts.Exactly(float64(ends[1].time-ends[0].time)/1e6))
			}
		},
	}
}
