package events

import (
	"cmp"
	"context"
	"iter"
	"strings"
	"unicode"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/projectors/internal/worker"
	"github.com/ebo/ebo/streams"
)

// searchableTexts yields the texts of an event that a search looks in.
func searchableTexts(e *contracts.Event) iter.Seq[string] {
	return func(yield func(string) bool) {
		switch e.Kind {
		case contracts.KindPrompt, contracts.KindReply:
			yield(cmp.Or(e.Uncut, e.Text))
		case contracts.KindCall:
			if !yield(cmp.Or(e.Uncut, e.Command)) || !yield(e.Path) || !yield(e.Text) {
				return
			}
			for _, change := range e.Changes {
				if !yield(change.Path) {
					return
				}
			}
		}
	}
}

// toLower is like [strings.ToLower], but leaves İ and the Kelvin sign alone.
// Their lower-case forms are ASCII, and the prefilter would not match them with those.
func toLower(text string) string {
	return strings.Map(func(r rune) rune {
		if r == 'İ' || r == '\u212a' {
			return r
		}
		return unicode.ToLower(r)
	}, text)
}

// matchEvent returns nil unless the event contains a text, which must be in lower case. A match is
// returned with its long message or command untruncated. The empty text matches every event as it is.
func matchEvent(e *contracts.Event, lowerText string) *contracts.Event {
	if lowerText == "" {
		return e
	}
	for text := range searchableTexts(e) {
		if !strings.Contains(toLower(text), lowerText) {
			continue
		}
		match := *e
		if e.Kind == contracts.KindCall {
			match.Command = cmp.Or(e.Uncut, e.Command)
		} else {
			match.Text = text
		}
		return &match
	}
	return nil
}

// matchVisible is like matchEvent, but for an analyst it matches only the masked event.
// A search would otherwise reveal a credential, letter by letter.
func matchVisible(ctx context.Context, getMasker MaskerFunc, e *contracts.Event, lowerText string) *contracts.Event {
	match := matchEvent(e, lowerText)
	if match == nil || lowerText == "" || !streams.Masked(ctx) {
		return match
	}
	masker, err := getMasker()
	if err != nil {
		return nil
	}
	return matchEvent(MaskEvent(masker, e), lowerText)
}

// SearchMatcher returns a function that reports whether a search for the text finds anything in an attempt.
func (ev *Events) SearchMatcher(ctx context.Context, views worker.Views, text string) func(attemptID string) bool {
	mayContain, lowerText := newPrefilter(views[Name], text), toLower(text)
	return func(attemptID string) bool {
		if !mayContain(attemptID) {
			return false
		}
		a := ev.Open(views, attemptID)
		if a == nil {
			return false
		}
		getMasker := ev.lazyMasker(ctx, views, attemptID)
		for e := range a.Events() {
			if matchVisible(ctx, getMasker, e, lowerText) != nil {
				return true
			}
		}
		return false
	}
}
