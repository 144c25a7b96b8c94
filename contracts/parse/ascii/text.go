package ascii

import (
	"iter"
	"math/bits"
)

// Text is a text that is searched for many anchors. A Bloom filter of its triples of bytes
// rules out nearly every anchor that it lacks, so that only those which it has cost a pass over it.
type Text struct {
	// Folded is [Fold] of Plain.
	Plain, Folded string
	triples       []uint64
}

// NewText reads a text once.
func NewText(plain string) *Text {
	const maxWords = 1 << 12
	t := &Text{plain, Fold(plain), make([]uint64, min(1<<bits.Len(uint(len(plain)/8)), maxWords))}
	triples := t.triples
	var last uint32
	for i := range len(plain) {
		last = last<<8 | uint32(plain[i])
		word, bit := locate(last, len(triples))
		triples[word] |= bit
	}
	return t
}

// locate returns where a filter of so many words has the low three bytes of triple, in any letter case.
func locate(triple uint32, words int) (word int, bit uint64) {
	hash := uint64(triple&0xFFFFFF|0x202020) * 0x9E3779B97F4A7C15
	return int(hash>>40) & (words - 1), 1 << (hash >> 58)
}

// MayHave reports false only if the text lacks the anchor in every letter case.
func (t *Text) MayHave(anchor string) bool {
	if len(anchor) < 3 || len(anchor) > len(t.Plain) {
		return len(anchor) <= len(t.Plain)
	}
	last := uint32(anchor[0])<<8 | uint32(anchor[1])
	for i := 2; i < len(anchor); i++ {
		last = last<<8 | uint32(anchor[i])
		if word, bit := locate(last, len(t.triples)); t.triples[word]&bit == 0 {
			return false
		}
	}
	return true
}

// Indexes is the function [Indexes] for the plain text.
func (t *Text) Indexes(anchor string) iter.Seq[int] {
	return func(yield func(int) bool) {
		if t.MayHave(anchor) {
			Indexes(t.Plain, anchor)(yield)
		}
	}
}

// FoldedIndexes is the function [Indexes] for the folded text.
func (t *Text) FoldedIndexes(anchor string) iter.Seq[int] {
	return func(yield func(int) bool) {
		if t.MayHave(anchor) {
			Indexes(t.Folded, anchor)(yield)
		}
	}
}
