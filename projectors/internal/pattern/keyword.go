package pattern

import (
	"regexp/syntax"
	"strings"
)

// keyword is a literal, with the boundaries that must be directly before and after it.
type keyword struct {
	text          string
	before, after syntax.EmptyOp
}

// newKeyword parses a piece of a template that has no gap. A marker in the middle is dropped, which can only let more texts match.
func newKeyword(piece string) (k keyword) {
	var text []byte
	for i := range len(piece) {
		mark := markers[piece[i:i+1]]
		switch {
		case mark == 0:
			text = append(text, piece[i])
			k.after = 0
		case text == nil:
			k.before |= mark
		default:
			k.after |= mark
		}
	}
	k.text = string(text)
	return k
}

var markers = map[string]syntax.EmptyOp{boundary: syntax.EmptyWordBoundary, lineStart: syntax.EmptyBeginLine, lineEnd: syntax.EmptyEndLine}

func anyIn(list []keyword, text string) bool {
	for i := range list {
		if list[i].index(text) >= 0 {
			return true
		}
	}
	return false
}

// index returns the offset of the keyword's first match in a text, or -1.
func (k *keyword) index(text string) int {
	for from := 0; ; from++ {
		at := strings.Index(text[from:], k.text)
		if at < 0 {
			return -1
		}
		from += at
		if k.hasBoundariesAt(text, from) {
			return from
		}
	}
}

func (k *keyword) hasBoundariesAt(text string, at int) bool {
	return isBoundary(text, at, k.before) && isBoundary(text, at+len(k.text), k.after)
}

// isBoundary reports whether the offset, which lies between two bytes, is a boundary of the given kind.
func isBoundary(text string, at int, kind syntax.EmptyOp) bool {
	if kind == 0 {
		return true
	}
	before, after := rune(-1), rune(-1)
	if at > 0 {
		before = rune(text[at-1])
	}
	if at < len(text) {
		after = rune(text[at])
	}
	return syntax.EmptyOpContext(before, after)&kind == kind
}
