package timeline

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
)

// maxStepEvents is the most events that a step holds. A call that is polled for an hour continues in further steps.
const maxStepEvents = 12

// outline holds what one pass over an attempt's events finds out, without their texts.
type outline struct {
	query.TimelineRequest
	// steps is the conversation, and events has an entry for each event, by its order.
	steps, events []entry
	calls         map[string]int
	names         map[string]string
	// prompt is the index of the step with the user's latest prompt.
	prompt int
	// target is the order of the event that was asked for, and found its id.
	target int
	found  string
}

// entry is a step, or an event by itself.
type entry struct {
	id, agent, label string
	orders           []int
	lanes            lanes
	// at is the index of the step that the entry is in. For an event that is in no step, it is the step before.
	at int
	// end is the latest time of its events.
	end contracts.Time
	// context is the size of the main agent's largest prompt between this step and the next.
	context                      int64
	call, matches, cited, hidden bool
}

// outlineOf reads an attempt's events. Hits has the ids of those that a search for the request's text finds.
func outlineOf(all iter.Seq[*contracts.Event], request query.TimelineRequest, hits map[string]string) *outline {
	o := &outline{TimelineRequest: request, calls: map[string]int{}, names: map[string]string{}, prompt: -1}
	prefix, cited := strings.ToUpper(request.Event), map[string]bool{}
	for _, id := range request.Cited {
		cited[id] = true
	}
	for e := range all {
		if prefix != "" && o.target == 0 && strings.HasPrefix(e.ID, prefix) {
			o.target, o.found = e.Order, e.ID
		}
		_, hit := hits[e.ID]
		own := entry{id: e.ID, agent: e.Agent, end: e.Time, matches: hit || strings.EqualFold(e.Tool, request.Text), cited: cited[e.ID]}
		own.at, own.hidden = o.place(e, own)
		o.events = append(o.events, own)
	}
	return o
}

// place puts an event into a step, unless the conversation hides events of its kind.
func (o *outline) place(e *contracts.Event, own entry) (at int, hidden bool) {
	last := len(o.steps) - 1
	switch e.Kind {
	case contracts.KindResponse:
		if e.Agent == "" && last >= 0 {
			o.steps[last].context = max(o.steps[last].context, e.Usage.Context().N)
		}
		fallthrough
	case contracts.KindReasoning, contracts.KindUsage, contracts.KindTotal, contracts.KindCost, contracts.KindProgress,
		contracts.KindInjection, contracts.KindStart, contracts.KindNotice, contracts.KindMeasure:
		if !own.cited && !e.IsNotable() {
			return max(last, 0), true
		}
	case contracts.KindSpawn:
		o.names[e.Child] = cmp.Or(o.names[e.Child], e.Name)
	}
	at, attached := o.calls[e.Parent]
	if !attached || len(o.steps[at].orders) == maxStepEvents {
		at = last + 1
		o.steps = append(o.steps, entry{id: e.ID, agent: e.Agent, label: label(e), at: at, call: e.Kind == contracts.KindCall})
	}
	s := &o.steps[at]
	s.orders = append(s.orders, e.Order)
	s.end = max(s.end, e.Time)
	s.lanes |= lanesOf(e)
	s.matches = s.matches || own.matches
	if s.call && !attached {
		o.calls[e.ID] = at
	}
	if e.Kind == contracts.KindPrompt && e.Agent == "" {
		o.prompt = at
	}
	if own.cited {
		s.cited = true
		s.lanes |= citedLane
		if o.prompt >= 0 {
			o.steps[o.prompt].cited = true
		}
	}
	return at, false
}

func label(e *contracts.Event) string {
	const room = 90
	text := cmp.Or(e.Command, e.Path, e.Text)
	if len(e.Changes) > 0 && e.Command == "" {
		text = e.Changes[0].Path
	}
	// Concatenation copies the text, so the outline does not keep the longer text in memory.
	return cmp.Or(e.Tool, string(e.Kind)) + " " + contracts.Clip(text, room)
}

func (s *entry) in(show query.StepFilter) bool {
	switch show {
	case query.ShowMessages:
		return s.lanes&(promptLane|replyLane) != 0
	case query.ShowCalls:
		return s.call
	case query.ShowEdits:
		return s.lanes&editLane != 0
	case query.ShowChecks:
		return s.lanes&(passedLane|failedLane|undecidedLane) != 0
	case query.ShowFailures:
		return s.lanes&(errorLane|failedLane) != 0
	case query.ShowCited:
		return s.cited
	}
	return true
}

func (o *outline) hasAgentAndText(s *entry) bool {
	return (o.Text == "" || s.matches) && (o.Agent == "" || s.agent == o.Agent)
}

// entriesOf returns the entries that a filter chooses from.
func (o *outline) entriesOf(show query.StepFilter) []entry {
	if show == query.ShowEverything {
		return o.events
	}
	return o.steps
}

// counts returns how many entries each filter has, in all and with the request's agent and text.
func (o *outline) counts() (all, narrowed map[query.StepFilter]int) {
	all, narrowed = map[query.StepFilter]int{query.ShowEverything: 0}, map[query.StepFilter]int{}
	for _, show := range query.StepFilters() {
		entries := o.entriesOf(show)
		for i := range entries {
			if !entries[i].in(show) {
				continue
			}
			all[show]++
			if o.hasAgentAndText(&entries[i]) {
				narrowed[show]++
			}
		}
	}
	return all, narrowed
}

// matching returns the entries that pass the request's filters, and the index of the entry with the requested event, or -1.
func (o *outline) matching() (all []entry, target int) {
	target = -1
	for i, s := range o.entriesOf(o.Show) {
		if !s.in(o.Show) || !o.hasAgentAndText(&s) {
			continue
		}
		if o.Show == query.ShowEverything {
			s.orders = []int{i + 1}
		}
		if slices.Contains(s.orders, o.target) {
			target = len(all)
		}
		all = append(all, s)
	}
	return all, target
}

// selectPage returns the requested page without its steps, and a map from the order of each of the page's events to the index
// of its step.
func (o *outline) selectPage() (*query.TimelinePage, map[int]int) {
	o.Show = cmp.Or(o.Show, query.ShowConversation)
	all, target := o.matching()
	if o.target > 0 && target < 0 {
		o.Show, o.Agent, o.Text = query.ShowConversation, "", ""
		if o.events[o.target-1].hidden {
			o.Show = query.ShowEverything
		}
		all, target = o.matching()
	}
	t := &query.TimelinePage{Show: o.Show, Agent: o.Agent, Text: o.Text, Event: o.found, Matches: len(all), Shape: o.shape()}
	t.Pages = max((len(all)+query.TimelinePageSteps-1)/query.TimelinePageSteps, 1)
	if o.Reading != nil {
		o.Page = o.Reading.Page
		target = slices.IndexFunc(all, func(s entry) bool { return s.id == o.Reading.Step })
	}
	t.Page = min(max(o.Page, 1), t.Pages)
	if target >= 0 {
		t.Page = target/query.TimelinePageSteps + 1
	}
	for _, s := range all[:(t.Page-1)*query.TimelinePageSteps] {
		t.Previous = max(t.Previous, s.end)
	}
	t.Counts, t.NarrowedCounts = o.counts()
	page, wanted := all[(t.Page-1)*query.TimelinePageSteps:min(t.Page*query.TimelinePageSteps, len(all))], map[int]int{}
	for i, s := range page {
		for _, order := range s.orders {
			wanted[order] = i
		}
	}
	if len(page) > 0 && len(o.steps) > 0 {
		t.Shape.Shown = query.Span{o.bin(page[0].at), o.bin(page[len(page)-1].at)}
	}
	return t, wanted
}
