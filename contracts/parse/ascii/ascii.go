// Package ascii scans text byte by byte, where a regular expression would be too slow.
package ascii

import (
	"iter"
	"strings"
)

// The bytes that sets are made of.
const (
	Lower         = "abcdefghijklmnopqrstuvwxyz"
	Upper         = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	Digits        = "0123456789"
	Alphanumerics = Lower + Upper + Digits
)

// Set is a set of bytes.
type Set [256]bool

// SetOf returns the set of the bytes of chars.
func SetOf(chars string) *Set {
	var set Set
	for i := range len(chars) {
		set[chars[i]] = true
	}
	return &set
}

// AllBut returns the set of the bytes that are not in chars.
func AllBut(chars string) *Set {
	set := SetOf(chars)
	for c := range set {
		set[c] = !set[c]
	}
	return set
}

// End returns where the run of the set's bytes that starts at i ends.
func (set *Set) End(text string, i int) int {
	for i < len(text) && set[text[i]] {
		i++
	}
	return i
}

// Start returns where the run of the set's bytes that ends at i starts. It looks back at most maxLength bytes.
func (set *Set) Start(text string, i, maxLength int) int {
	for floor := max(i-maxLength, 0); i > floor && set[text[i-1]]; {
		i--
	}
	return i
}

// All reports whether every byte of text is in the set.
func (set *Set) All(text string) bool { return set.End(text, 0) == len(text) }

// Count returns how many bytes of text are in the set.
func (set *Set) Count(text string) (n int) {
	for i := range len(text) {
		if set[text[i]] {
			n++
		}
	}
	return n
}

// Runs yields the start and the end of each run of the set's bytes that has at least minLength bytes.
func (set *Set) Runs(text string, minLength int) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		for start := 0; start+minLength <= len(text); {
			// Looking back from where the shortest run would end leaves most bytes unread.
			end := start + minLength
			if from := set.Start(text, end, minLength); from > start {
				start = from
				continue
			}
			end = set.End(text, end)
			if !yield(start, end) {
				return
			}
			start = end + 1
		}
	}
}

// Indexes yields the index of each occurrence of anchor in text. The occurrences do not overlap.
func Indexes(text, anchor string) iter.Seq[int] {
	return func(yield func(int) bool) {
		for from := 0; ; from += len(anchor) {
			i := strings.Index(text[from:], anchor)
			from += i
			if i < 0 || !yield(from) {
				return
			}
		}
	}
}

// At returns text[i], or zero outside the text.
func At(text string, i int) byte {
	if i < 0 || i >= len(text) {
		return 0
	}
	return text[i]
}

// Window returns at most n bytes of text, from i on.
func Window(text string, i, n int) string { return text[i:min(i+n, len(text))] }

// Fold puts ASCII letters into lower case. Unlike [strings.ToLower], it keeps every byte at its index.
func Fold(text string) string {
	first := notUpper.End(text, 0)
	if first == len(text) {
		return text
	}
	folded := []byte(text)
	for i := first; i < len(folded); i++ {
		folded[i] = toLower[folded[i]]
	}
	return string(folded)
}

var (
	notUpper = AllBut(Upper)
	toLower  = func() (table [256]byte) {
		for c := range table {
			table[c] = byte(c)
		}
		copy(table['A':], Lower)
		return table
	}()
)
