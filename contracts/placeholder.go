package contracts

import (
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts/parse/ascii"
)

// placeholderWords are what publishers and their secret filters leave in place of a value, often in brackets.
var placeholderWords = []string{
	"redacted", "masked", "removed", "scrubbed", "hidden", "filtered", "omitted", "censored", "sanitized", "anonymized",
	"placeholder", "secret", "id", "uuid",
}

var (
	wrapperChars = ascii.SetOf("[]<>{}*_")
	fillerChars  = ascii.SetOf("xX*-")
)

// IsPlaceholder reports whether a publisher has replaced an id, or a part of it, with a text that other ids have too.
//
// [Output] and the events view see to it that such an id joins nothing. A normalizer needs this only where it joins
// records by an id itself, or has something better to make a key from.
func IsPlaceholder(id string) bool {
	if len(id) < len("***") {
		return false
	}
	if strings.Contains(id, "REDACTED") || strings.Contains(id, "redacted") || id == "00000000-0000-0000-0000-000000000000" {
		return true
	}
	word := id[wrapperChars.End(id, 0):]
	word = word[:wrapperChars.Start(word, len(word), len(word))]
	if fillerChars.All(word) {
		return true
	}
	return slices.ContainsFunc(placeholderWords, func(known string) bool { return len(word) == len(known) && strings.EqualFold(word, known) })
}

// KnownID returns the id, or nothing if it is a placeholder.
func KnownID(id string) string {
	if IsPlaceholder(id) {
		return ""
	}
	return id
}

// KnownSessionID is [KnownID] for a session. Its id must be unique across all files, so a template's
// variable is a placeholder too, also if it is numbered, and so is a word for a missing value.
func KnownSessionID(id string) string {
	if id == "" {
		return ""
	}
	isVariable := strings.ContainsAny(id[:1], "{<[") && strings.ContainsAny(id[len(id)-1:], "}>]") || strings.HasSuffix(id, "SESSION_ID")
	isMissing := strings.EqualFold(id, "unknown") || strings.EqualFold(id, "none") || strings.EqualFold(id, "null")
	if isVariable || isMissing {
		return ""
	}
	return KnownID(id)
}

// dropPlaceholders leaves out the ids that would join the session to unrelated ones.
func (s *Session) dropPlaceholders() {
	s.ID, s.Alias = KnownSessionID(s.ID), KnownSessionID(s.Alias)
	s.Parent, s.ForkOf = KnownSessionID(s.Parent), KnownSessionID(s.ForkOf)
}

// dropPlaceholders leaves out the ids that would join the event to unrelated ones. Agent stays, because it still says that
// the main agent did not act. Call stays, so that the events view can pair calls and results by their order.
func (e *Event) dropPlaceholders() {
	e.NativeID, e.NativeParent, e.Child = KnownID(e.NativeID), KnownID(e.NativeParent), KnownID(e.Child)
	for part := range strings.SplitSeq(e.Key, "/") {
		if IsPlaceholder(part) {
			e.Key, e.Revision = "", 0
			return
		}
	}
}
