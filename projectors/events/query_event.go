package events

import (
	"context"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/secrets"
	"github.com/ebo/ebo/projectors/internal/worker"
)

// FindEvent returns the event that has an id, or whose id alone starts with it.
func (ev *Events) FindEvent(views worker.Views, name string) (*contracts.Event, error) {
	found := ev.eventsWithPrefix(views, strings.ToUpper(name))
	if len(found) == 0 {
		return nil, contracts.Missingf("no event has the id %q; 'ebo events' lists them", name)
	}
	var ids []string
	for _, e := range found {
		ids = append(ids, e.ID)
	}
	return found[0], checkUnambiguous(name, ids)
}

// eventsWithPrefix returns the events whose ids start with a prefix. It stops at a whole id, or once it has more than [maxCandidates].
func (ev *Events) eventsWithPrefix(views worker.Views, prefix string) (found []*contracts.Event) {
	view, searched := views[Name], map[string]bool{}
	// An event's id starts like its session's id.
	for sessionID := range sessions.Keys(view, prefix[:min(len(prefix), contracts.EventIDStem)]) {
		root := rootOf(view, sessionID)
		if searched[root] {
			continue
		}
		searched[root] = true
		a := ev.Open(views, root)
		if a == nil {
			continue
		}
		for e := range a.Events() {
			if strings.HasPrefix(e.ID, prefix) {
				found = append(found, new(*e))
			}
			if len(found) > maxCandidates || e.ID == prefix {
				return found
			}
		}
	}
	return found
}

// Whole returns a copy of an event in which the texts that were truncated are read again from its record. Credentials are
// masked as in any event. The copy still says that it is truncated if some text could not be had whole.
func (ev *Events) Whole(ctx context.Context, a *Attempt, e *contracts.Event) (*contracts.Event, error) {
	whole := *e
	if !e.Truncated || a.Imported != nil || e.Kind == contracts.KindInjection {
		return &whole, nil
	}
	full, err := ev.newRecordReader(ctx, a.view).wholeEvent(e)
	if full == nil {
		return &whole, err
	}
	whole.Changes = slices.Clone(e.Changes)
	whole.Truncated = len(full.Changes) > len(e.Changes)
	restore := func(text *string, fullText string) {
		*text = maskFullText(fullText)
		whole.Truncated = whole.Truncated || len(fullText) > maxFullText
	}
	restore(&whole.Text, full.Text)
	restore(&whole.Command, full.Command)
	restore(&whole.Reason, full.Reason)
	for i := range whole.Changes {
		restore(&whole.Changes[i].Removed, full.Changes[i].Removed)
		restore(&whole.Changes[i].Added, full.Changes[i].Added)
	}
	return &whole, nil
}

// maskFullText masks a text as an event does, and keeps up to [maxFullText] bytes of it.
func maskFullText(text string) string {
	masked, _ := secrets.Mask(text)
	return strings.ToValidUTF8(contracts.ClipMiddle(masked, maxFullText), "\uFFFD")
}
