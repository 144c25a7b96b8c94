package timeline

import (
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
)

// session is a prompt and then so many calls, each with a response before it. Each result comes
// after the next call, and every hundredth fails. The calls from 200 to 299 are a subagent's.
func session(calls int) (all []*contracts.Event) {
	add := func(e contracts.Event) {
		e.Order = len(all) + 1
		all = append(all, &e)
	}
	result := func(i int) {
		status := map[bool]contracts.Status{false: contracts.StatusOK, true: contracts.StatusFailed}[i%100 == 99]
		add(contracts.Event{ID: fmt.Sprint("RESULT", i, "."), Kind: contracts.KindResult, Parent: fmt.Sprint("CALL", i, "."), Status: status, Text: fmt.Sprint("Output ", i, ".")})
	}
	add(contracts.Event{ID: "PROMPT", Kind: contracts.KindPrompt})
	for i := range calls {
		agent := map[bool]string{true: "sub"}[i/100 == 2]
		add(contracts.Event{ID: fmt.Sprint("RESPONSE", i, "."), Kind: contracts.KindResponse, Agent: agent, Usage: contracts.Usage{Input: contracts.Known(int64(i + 1))}})
		add(contracts.Event{ID: fmt.Sprint("CALL", i, "."), Kind: contracts.KindCall, Agent: agent, Action: contracts.ActionRead})
		if i > 0 {
			result(i - 1)
		}
	}
	result(calls - 1)
	return all
}

func TestARequestChoosesItsPage(t *testing.T) {
	all := session(1000)
	for _, c := range []struct {
		request       query.TimelineRequest
		show          query.StepFilter
		matches, page int
		first, last   string
	}{
		{query.TimelineRequest{}, query.ShowConversation, 1001, 1, "PROMPT", "RESULT148."},
		{query.TimelineRequest{Page: 99}, query.ShowConversation, 1001, 7, "CALL899.", "RESULT999."},
		// The result lies after the first call of the next page.
		{query.TimelineRequest{Event: "result148"}, query.ShowConversation, 1001, 1, "PROMPT", "RESULT148."},
		{query.TimelineRequest{Event: "PROMPT", Reading: &query.Place{Step: "CALL150.", Page: 7}}, query.ShowConversation, 1001, 2, "CALL149.", "RESULT298."},
		{query.TimelineRequest{Event: "PROMPT", Reading: &query.Place{Step: "GONE", Page: 7}}, query.ShowConversation, 1001, 7, "CALL899.", "RESULT999."},
		{query.TimelineRequest{Event: "RESPONSE100."}, query.ShowEverything, 3001, 3, "RESPONSE100.", "RESULT148."},
		{query.TimelineRequest{Show: query.ShowFailures}, query.ShowFailures, 10, 1, "CALL99.", "RESULT999."},
		{query.TimelineRequest{Show: query.ShowFailures, Event: "CALL150."}, query.ShowConversation, 1001, 2, "CALL149.", "RESULT298."},
		{query.TimelineRequest{Text: "OUTPUT 77."}, query.ShowConversation, 1, 1, "CALL77.", "RESULT77."},
		{query.TimelineRequest{Agent: "sub"}, query.ShowConversation, 100, 1, "CALL200.", "RESULT299."},
		{query.TimelineRequest{Show: query.ShowCited, Cited: []string{"RESULT500."}}, query.ShowCited, 2, 1, "PROMPT", "RESULT500."},
	} {
		got, wanted := outlineOf(slices.Values(all), c.request, hitsOf(all, c.request.Text)).selectPage()
		orders := slices.Sorted(maps.Keys(wanted))
		first, last := all[orders[0]-1].ID, all[orders[len(orders)-1]-1].ID
		if got.Show != c.show || got.Matches != c.matches || got.Page != c.page || first != c.first || last != c.last {
			t.Errorf("%+v gives page %d of %d %s, from %s to %s", c.request, got.Page, got.Matches, got.Show, first, last)
		}
	}
}

func TestTheShapeCountsEveryStep(t *testing.T) {
	got, _ := outlineOf(slices.Values(session(1000)), query.TimelineRequest{}, nil).selectPage()
	counts := map[string]int{}
	for _, mark := range got.Shape.Marks {
		counts[mark.Lane] += mark.Count
	}
	if !maps.Equal(counts, map[string]int{"prompt": 1, "read": 1000, "error": 10}) || got.Shape.Bins != maxBins {
		t.Errorf("%d bins have %v", got.Shape.Bins, counts)
	}
	if agents := got.Shape.Agents; len(agents) != 1 || agents[0] != (query.Subagent{ID: "sub", Span: query.Span{40, 59}, Steps: 100}) {
		t.Errorf("subagents: %+v", agents)
	}
	if context := got.Shape.Context; context[50].Known || context[maxBins-1].N != 1000 {
		t.Errorf("the context is %v during the subagent's work, and %v at the end", context[50], context[maxBins-1])
	}
}

func TestAnAttemptWithoutAConversationHasItsEvents(t *testing.T) {
	only := []*contracts.Event{{ID: "START", Order: 1, Kind: contracts.KindStart}}
	if got, wanted := outlineOf(slices.Values(only), query.TimelineRequest{Event: "START"}, nil).selectPage(); got.Show != query.ShowEverything || len(wanted) != 1 || got.Shape.Bins != 0 {
		t.Errorf("%+v", got)
	}
}

func TestAnAttemptIsReadAgainOnlyIfItIsTooLargeToHold(t *testing.T) {
	for room, want := range map[int]int{maxCachedBytes: 1, 10 * eventSize: 2} {
		readLane, made := 0, session(50)
		all := cacheEvents(func() iter.Seq[*contracts.Event] {
			readLane++
			return func(yield func(*contracts.Event) bool) {
				var reused contracts.Event
				for _, e := range made {
					reused = *e
					yield(&reused)
				}
			}
		}, room)
		for range 2 {
			orders := 0
			for e := range all {
				orders++
				if e.ID != made[orders-1].ID {
					t.Fatalf("event %d is %s", orders, e.ID)
				}
			}
			if orders != len(made) {
				t.Errorf("%d of %d events came", orders, len(made))
			}
		}
		if readLane != want {
			t.Errorf("with %d bytes of room, it was read %d times", room, readLane)
		}
	}
}

// hitsOf stands in for a search.
func hitsOf(all []*contracts.Event, text string) map[string]string {
	hits := map[string]string{}
	for _, e := range all {
		if strings.Contains(strings.ToLower(e.Text+e.Command), strings.ToLower(text)) {
			hits[e.ID] = ""
		}
	}
	return hits
}
