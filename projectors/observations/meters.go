package observations

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
)

// meter measures one observation of one attempt. Any of its functions may be nil.
type meter struct {
	event func(*contracts.Event)
	// spent gets each token count that counts, after the last event.
	spent func(*spend)
	end   func()
}

var one = contracts.Exactly(1)

func eachOf(kind contracts.Kind) func(gauge) meter {
	return func(g gauge) meter {
		return meter{event: func(e *contracts.Event) {
			if e.Kind == kind {
				g.add(g.at(e), one)
			}
		}}
	}
}

// distinct counts the different names, other than the empty one, that events have.
func distinct(name func(e *contracts.Event, dir string) string) func(gauge) meter {
	return func(g gauge) meter {
		seen := map[string]bool{"": true}
		return meter{event: func(e *contracts.Event) {
			if name := name(e, g.attempt.Dir); !seen[name] {
				seen[name] = true
				g.add(g.at(e), one)
			}
		}}
	}
}

func testingCall(e *contracts.Event, _ string) string {
	if e.Kind != contracts.KindCheck || e.Name != contracts.CheckTest {
		return ""
	}
	return e.Parent
}

func changedFile(e *contracts.Event, dir string) string {
	if e.Kind != contracts.KindFileChange || len(e.Changes) == 0 {
		return ""
	}
	slashed := func(p string) string { return strings.ReplaceAll(p, `\`, "/") }
	return strings.TrimPrefix(path.Clean(slashed(e.Changes[0].Path)), slashed(dir)+"/")
}

// turns counts each turn as the main agent's, with the model that first answers in it. Subagents
// may start before the prompt, and at the same instant, so the first event says nothing of whose it is.
func turns(g gauge) meter {
	var (
		at               point
		turn             int
		byMain, answered bool
	)
	end := func() {
		if at.event != "" {
			g.add(at, one)
		}
	}
	return meter{end: end, event: func(e *contracts.Event) {
		if e.Turn != turn {
			end()
			at, turn, byMain, answered = point{}, e.Turn, false, false
		}
		if e.Kind == contracts.KindResponse && e.Agent == "" && e.Model != "" && !answered {
			at.Model, answered = e.Model, true
		}
		isWork := e.Kind == contracts.KindPrompt || e.Kind == contracts.KindReply || e.Kind == contracts.KindCall
		if isWork && (at.event == "" || e.Agent == "" && !byMain) {
			at.event, at.Quarter, at.Model, byMain = e.ID, g.at(e).Quarter, cmp.Or(at.Model, g.latest[""]), e.Agent == ""
		}
	}}
}

// failures waits for the end, since a call that was sent to the background has a later result.
func failures(g gauge) meter {
	type ending struct {
		point
		status contracts.Status
	}
	var calls []ending
	numbers := map[string]int{}
	return meter{
		event: func(e *contracts.Event) {
			if e.Kind == contracts.KindCall {
				numbers[e.ID], calls = len(calls), append(calls, ending{point: g.at(e)})
			} else if n, paired := numbers[e.Parent]; paired && e.Kind == contracts.KindResult {
				calls[n].event, calls[n].status = e.ID, cmp.Or(e.Status, calls[n].status)
			}
		},
		end: func() {
			for _, call := range calls {
				if call.status == "" {
					g.add(call.point, contracts.Unknown("the record does not say how some calls ended"))
				} else if call.status.Failure() {
					g.add(call.point, one)
				}
			}
		},
	}
}

func repeats(g gauge) meter {
	type request struct {
		agent     string
		signature uint64
	}
	made, turn := map[request]bool{}, 0
	return meter{event: func(e *contracts.Event) {
		if len(made) > 0 && (e.Kind == contracts.KindFileChange || e.Turn != turn) {
			made = map[request]bool{}
		}
		if turn = e.Turn; e.Kind != contracts.KindCall || e.Action == contracts.ActionPoll {
			return
		}
		if made[request{e.Agent, e.Signature}] {
			g.add(g.at(e), one)
		}
		made[request{e.Agent, e.Signature}] = true
	}}
}

func tokens(bucket func(contracts.Usage) contracts.Count) func(gauge) meter {
	return func(g gauge) meter {
		return meter{spent: func(s *spend) {
			count := bucket(s.usage)
			amount := contracts.Exactly(float64(count.N))
			switch {
			case !count.Known:
				amount = contracts.Unknown("not reported by this harness")
			case s.usage.NotFinal && g.name == contracts.OutputTokens:
				amount.Reason, amount.Lacking = outputNotFinal, 1
			}
			g.add(s.point, amount)
		}}
	}
}

func estimate(g gauge) meter {
	return meter{spent: func(s *spend) {
		e := g.price(s, g.priceAs)
		amount := contracts.Observation{Reason: e.Reason, RateDate: e.RateDate}
		if e.Known {
			amount.Value = &e.USD
			g.costs.estimated += e.USD
		}
		if s.usage.NotFinal {
			amount.Reason = cmp.Or(e.Reason, outputNotFinal)
		}
		if !e.Known || e.Partial || s.usage.NotFinal {
			amount.Lacking = 1
		}
		g.add(s.point, amount)
	}}
}

func peakContext(g gauge) meter {
	var (
		peak contracts.Count
		at   point
	)
	// Each place has a peak of its own, and only the attempt's is cited.
	return meter{
		event: func(e *contracts.Event) {
			if e.Kind != contracts.KindResponse || !e.Usage.Input.Known {
				return
			}
			size, here := e.Usage.Context(), g.at(e)
			if !peak.Known || size.N > peak.N {
				peak, at = size, here
			}
			g.add(point{Place: here.Place}, contracts.Exactly(float64(size.N)))
		},
		end: func() {
			if peak.Known {
				g.add(at, contracts.Exactly(float64(peak.N)))
			}
		},
	}
}

func reportedCost(g gauge) meter {
	return meter{event: func(e *contracts.Event) {
		if e.Kind == contracts.KindCost {
			g.add(g.at(e), carried(e))
		}
	}}
}

// measures adds up a format's own figures, each under its name.
func measures(f *fold) meter {
	return meter{event: func(e *contracts.Event) {
		if e.Kind != contracts.KindMeasure {
			return
		}
		g := gauge{fold: f, name: e.Name}
		if e.Name == "" || lookUp(e.Name) != nil {
			g.name = "recorded_" + e.Name
		}
		g.add(g.at(e), carried(e))
	}}
}

func carried(e *contracts.Event) contracts.Observation {
	if e.Value == nil {
		return contracts.Unknown(cmp.Or(e.Text, "the source leaves it null"))
	}
	return contracts.Exactly(*e.Value)
}

func duration(g gauge) meter {
	type moment struct {
		point
		time contracts.Time
	}
	var ends []moment
	return meter{
		event: func(e *contracts.Event) {
			switch {
			case e.Time == 0:
			case len(ends) < 2:
				ends = append(ends, moment{g.at(e), e.Time})
				slices.SortStableFunc(ends, func(x, y moment) int { return cmp.Compare(x.time, y.time) })
			case e.Time < ends[0].time:
				ends[0] = moment{g.at(e), e.Time}
			case e.Time >= ends[1].time:
				ends[1] = moment{g.at(e), e.Time}
			}
		},
		end: func() {
			if len(ends) == 2 {
				home := Place{Quarter: ends[0].Quarter}
				g.add(point{home, ends[0].event}, contracts.Exactly(0))
				g.add(point{home, ends[1].event}, contracts.Exactly(float64(ends[1].time-ends[0].time)/1e6))
			}
		},
	}
}
