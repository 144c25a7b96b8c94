package atlas

import (
	"slices"
	"testing"
	"time"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
)

func TestAStepShowsEveryFileThatItChanged(t *testing.T) {
	a := contracts.Change{Path: "a.go", Added: "one"}
	b := contracts.Change{Path: "b.go", Removed: "two"}
	event := func(kind contracts.Kind, changes ...contracts.Change) *contracts.Event {
		return &contracts.Event{Kind: kind, Changes: changes}
	}
	made := query.Step{event(contracts.KindFileChange, a), event(contracts.KindFileChange, b)}
	for name, events := range map[string]query.Step{
		"a patch":                  {event(contracts.KindCall, a, b), event(contracts.KindResult)},
		"a result with only paths": {event(contracts.KindCall, a, b), event(contracts.KindResult, contracts.Change{Path: "a.go"})},
		"a result that knows more": {event(contracts.KindCall, contracts.Change{Path: "a.go"}), event(contracts.KindResult, a, b)},
		"a shell command":          {event(contracts.KindCall), event(contracts.KindResult)},
	} {
		if s := newStep(append(events, made...)); !slices.Equal(s.Edits, []contracts.Change{a, b}) || s.Files() != 2 || len(s.Changed) != 2 {
			t.Errorf("%s shows %+v", name, s.Edits)
		}
	}
}

func TestALongPauseIsPointedOut(t *testing.T) {
	at := func(minute int) *contracts.Event {
		return &contracts.Event{Time: contracts.TimeOf(time.Date(2026, 3, 1, 9, minute, 0, 0, time.UTC))}
	}
	// The second step takes long itself, and the fourth has no time.
	r := &attemptTimeline{Timeline: &query.TimelinePage{Steps: []query.Step{{at(0)}, {at(1), at(50)}, {at(51)}, {{}}, {at(141)}}}}
	var pauses []time.Duration
	for _, s := range r.Steps() {
		pauses = append(pauses, s.PauseBefore)
	}
	if !slices.Equal(pauses, []time.Duration{0, 0, 0, 0, 90 * time.Minute}) {
		t.Errorf("the pauses are %v", pauses)
	}
}
