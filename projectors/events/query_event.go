package events

import (
	"context"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/export"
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

// eventsWithPrefix returns the events whose ids start with a prefix. It stops once it has more than [maxCandidates].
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
			if len(found) > maxCandidates {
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
	source := generationInfo(a.view, e.Cite.Source, e.Cite.Generation)
	if !e.Truncated || a.Imported != nil || source.SessionCount > maxSessionsToReread {
		return &whole, nil
	}
	whole.Changes = slices.Clone(e.Changes)
	texts := []*string{&whole.Text, &whole.Command}
	for i := range whole.Changes {
		texts = append(texts, &whole.Changes[i].Removed, &whole.Changes[i].Added)
	}
	restored, tooLong := false, false
	restore := func(full export.FullText) error {
		for _, text := range texts {
			if *text != "" && export.Key(*text) == full.Kept {
				masked, _ := secrets.Mask(full.Text)
				*text = strings.ToValidUTF8(masked, "\uFFFD")
				restored = true
				tooLong = tooLong || len(full.Text) > maxFullText-utf8.UTFMax*2
			}
		}
		return nil
	}
	r := &fullTextReader{ctx: ctx, ev: ev, view: a.view, pending: map[int64]bool{e.Cite.Offset: true}, add: restore}
	err := r.read(e.Cite.Source, &source)
	whole.Truncated = tooLong || !restored
	return &whole, err
}
