package events

import (
	"context"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/secrets"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/projectors/internal/textmatch"
	"github.com/ebo/ebo/projectors/internal/worker"
	"github.com/ebo/ebo/streams"
)

// What an analyst finds must depend on the masked text alone, or a search would reveal a credential, letter by
// letter. So only the prefilter sees a text before it is masked, and that passes whatever matches afterwards.

// searchedText is a text of an event that a search looks in.
type searchedText struct {
	text   string
	isPath bool
}

// searchedTexts returns the texts of an event that a search looks in. It leaves out the empty ones.
func searchedTexts(e *contracts.Event) []searchedText {
	var texts []searchedText
	switch e.Kind {
	case contracts.KindPrompt, contracts.KindReply, contracts.KindProviderError:
		texts = []searchedText{{text: e.Text}}
	case contracts.KindPermissionRequest, contracts.KindDenial:
		texts = []searchedText{{text: e.Reason}}
	case contracts.KindCall, contracts.KindResult:
		texts = []searchedText{{text: e.Reason}, {text: e.Command}, {e.Path, true}, {text: e.Text}}
		// The result of an edit repeats the changes of its call.
		if e.Kind == contracts.KindCall || e.Action != contracts.ActionEdit {
			for _, change := range e.Changes {
				texts = append(texts, searchedText{change.Path, true}, searchedText{text: change.Added}, searchedText{text: change.Removed})
			}
		}
	}
	return slices.DeleteFunc(texts, func(t searchedText) bool { return t.text == "" })
}

// searcher searches one attempt at a time. It is not safe for concurrent use.
type searcher struct {
	ctx     context.Context
	ev      *Events
	views   worker.Views
	matcher *textmatch.Matcher
	records *recordReader
	// getMasker gives the masker of the attempt that is being searched.
	getMasker MaskerFunc
}

func (ev *Events) newSearcher(ctx context.Context, views worker.Views, matcher *textmatch.Matcher) *searcher {
	return &searcher{ctx: ctx, ev: ev, views: views, matcher: matcher, records: ev.newRecordReader(ctx, views[Name])}
}

// search passes the hits of an attempt to yield, in order, until that returns false.
func (s *searcher) search(attemptID string, yield func(*query.SearchHit) bool) error {
	if found, err := s.mayMatch(attemptID); !found {
		return err
	}
	a := s.ev.Open(s.views, attemptID)
	if a == nil {
		return nil
	}
	s.getMasker = s.ev.lazyMasker(s.ctx, s.views, attemptID)
	var previous contracts.Citation
	for e := range a.Events() {
		// A denial repeats the reason of the result that it follows from.
		if e.Kind == contracts.KindDenial && e.Cite == previous {
			continue
		}
		hit, err := s.match(e)
		if err != nil {
			return err
		}
		if hit == nil {
			continue
		}
		previous = e.Cite
		if !yield(hit) {
			break
		}
	}
	return s.ctx.Err()
}

// match returns nil unless the event is a hit. It reads the event's record only if that may have more to find or to show.
func (s *searcher) match(e *contracts.Event) (*query.SearchHit, error) {
	texts := searchedTexts(e)
	hit, err := s.find(e, texts, false)
	hasMessage := e.Kind == contracts.KindPrompt || e.Kind == contracts.KindReply || e.Command != ""
	if err != nil || !e.Truncated || len(texts) == 0 || hit != nil && !hasMessage {
		return hit, err
	}
	if hit == nil {
		data, err := s.records.bytesAt(e.Cite)
		if err != nil || !s.matcher.MayMatchIn(data) {
			return nil, err
		}
	}
	whole, err := s.records.wholeEvent(e)
	if whole == nil {
		return hit, err
	}
	if hit == nil {
		whole.Action = e.Action
		hit, err = s.find(e, searchedTexts(whole), true)
	}
	if hit != nil && hasMessage {
		restoreMessage(&hit.Event, whole)
	}
	return hit, err
}

// find looks in the texts that an event keeps, or in the whole ones, which are not masked yet.
func (s *searcher) find(e *contracts.Event, texts []searchedText, whole bool) (*query.SearchHit, error) {
	for _, t := range texts {
		if !s.matcher.MayMatch(t.text) {
			continue
		}
		if whole {
			t.text = strings.ToValidUTF8(secrets.Overwrite(t.text), "\uFFFD")
		}
		text, err := s.visible(t)
		if err != nil {
			return nil, err
		}
		match, found := s.matcher.Find(text)
		if !found || !whole && e.Truncated && touchesCut(text, match) {
			continue
		}
		excerpt, at := textmatch.Excerpt(text, match)
		return &query.SearchHit{Event: *e, Excerpt: excerpt, Match: query.Span{at.Start, at.End}}, nil
	}
	return nil, nil
}

// visible returns a text as the reader of the answer may see it.
func (s *searcher) visible(t searchedText) (string, error) {
	if !streams.Masked(s.ctx) {
		return t.text, nil
	}
	masker, err := s.getMasker()
	switch {
	case err != nil:
		return "", err
	case t.isPath:
		return masker.Name(t.text), nil
	}
	return masker.Text(t.text), nil
}

// touchesCut reports whether a match may be owed to the mark where a text's middle was cut out.
func touchesCut(text string, match textmatch.Span) bool {
	n := len(contracts.CutMark)
	return strings.Contains(text[max(match.Start-n, 0):min(match.End+n, len(text))], contracts.CutMark)
}

// restoreMessage gives a hit up to [maxFullText] bytes of its long message or command.
func restoreMessage(hit, whole *contracts.Event) {
	if hit.Command != "" {
		hit.Command = maskFullText(whole.Command)
	} else {
		hit.Text = maskFullText(whole.Text)
	}
}
