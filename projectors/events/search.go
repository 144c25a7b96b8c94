package events

import (
	"cmp"
	"context"
	"iter"
	"strings"
	"unicode"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/projectors/internal/worker"
)

// searchable yields the texts of an event that a search looks in.
func searchable(e *contracts.Event) iter.Seq[string] {
	return func(yield func(string) bool) {
		if e.Kind == contracts.KindPrompt || e.Kind == contracts.KindReply {
			yield(cmp.Or(e.Uncut, e.Text))
		} else if e.Kind == contracts.KindCall && yield(cmp.Or(e.Uncut, e.Command)) && yield(e.Path) && yield(e.Text) {
			for _, change := range e.Changes {
				if !yield(change.Path) {
					return
				}
			}
		}
	}
}

// smallLetters leaves the two capitals alone whose small letters are ASCII, İ and the Kelvin sign, as the sieve does.
func smallLetters(text string) string {
	return strings.Map(func(r rune) rune {
		if r == 'İ' || r == '\u212a' {
			return r
		}
		return unicode.ToLower(r)
	}, text)
}

// found returns the event, with its long message or command uncut, if it holds a text
// that is in small letters. The empty one is in every event.
func found(e *contracts.Event, lower string) *contracts.Event {
	if lower == "" {
		return e
	}
	for text := range searchable(e) {
		if !strings.Contains(smallLetters(text), lower) {
			continue
		}
		whole := *e
		if e.Kind == contracts.KindCall {
			whole.Command = cmp.Or(e.Uncut, e.Command)
		} else {
			whole.Text = text
		}
		return &whole
	}
	return nil
}

// SearchMatcher returns the test of whether a search for the text finds anything in an attempt.
func (ev *Events) SearchMatcher(ctx context.Context, views worker.Views, text string) func(attempt string) bool {
	mayHold, lower := sieve(views[Name], text), smallLetters(text)
	return func(attempt string) bool {
		if !mayHold(attempt) {
			return false
		}
		if a := ev.Open(views, attempt); a != nil {
			maskerOf := ev.maskerFunc(ctx, views, attempt)
			for e := range a.Events() {
				if foundBy(ctx, maskerOf, e, lower) != nil {
					return true
				}
			}
		}
		return false
	}
}
