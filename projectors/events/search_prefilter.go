package events

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"strings"
	"sync"
	"unicode"

	"github.com/ebo/ebo/store"
)

// ngramLength is the number of bytes in an n-gram.
const ngramLength = 4

// ngramFilter is a Bloom filter of the n-grams in a block's searchable text. It has one bit for each byte of that text.
type ngramFilter []byte

// newNgramFilter returns nil for a block without searchable text.
func newNgramFilter(events block) ngramFilter {
	var texts []string
	size := 0
	for i := range events {
		for text := range searchableTexts(&events[i]) {
			texts = append(texts, text)
			size += len(text)
		}
	}
	if size == 0 {
		return nil
	}
	f := make(ngramFilter, max(size/8, 16))
	for _, text := range texts {
		for start := range max(len(text)-ngramLength+1, 0) {
			i, mask := f.bitFor(text[start:])
			f[i] |= mask
		}
	}
	return f
}

// lowerCaseBits has, in each byte, the bit that makes an ASCII letter lower case. Setting that
// bit also makes some other characters equal, which only gives a prefilter more false positives.
const lowerCaseBits = 0x2020202020202020

// bitFor returns the byte's index and the mask of the bit for the n-gram that a text starts with.
func (f ngramFilter) bitFor(text string) (index int, mask byte) {
	ngram := uint64(text[3])<<24 | uint64(text[2])<<16 | uint64(text[1])<<8 | uint64(text[0]) | lowerCaseBits
	n, _ := bits.Mul64(ngram*0x9E3779B97F4A7C15, uint64(8*len(f)))
	return int(n / 8), 1 << (n % 8)
}

func (f ngramFilter) mayContain(text string) bool {
	for start := range max(len(text)-ngramLength+1, 0) {
		if i, mask := f.bitFor(text[start:]); f[i]&mask == 0 {
			return false
		}
	}
	return true
}

// maxSeeks is for how many attempts a prefilter seeks their filters. For more attempts, one scan of all filters is quicker.
const maxSeeks = 500

// newPrefilter returns a function that reports false for an attempt only if none of its events
// contains the text, in any letter case. The function reads few blocks, and decodes none.
func newPrefilter(view store.Reader, text string) func(attemptID string) bool {
	// Only ASCII is sought, because another letter may differ from its capital in any byte.
	probe := longestASCIIRun(text)
	if probe == "" {
		return func(string) bool { return true }
	}
	foldedProbe := foldCase(nil, []byte(probe))
	candidates := sync.OnceValue(func() map[string]bool { return scanForCandidates(view, probe) })
	calls := 0
	var buf []byte
	return func(attemptID string) bool {
		calls++
		if calls > maxSeeks && !candidates()[attemptID] {
			return false
		}
		for _, sessionID := range withDescendants(view, attemptID) {
			for key, filter := range ngramFilters.Scan(view, sessionID) {
				if !filter.mayContain(probe) {
					continue
				}
				p, _ := parts.Get(view, key[:2*idLength])
				for _, encoded := range blocks.Raw(view, p.blockKey(key), "") {
					buf = foldCase(buf, encoded)
					if bytes.Contains(buf, foldedProbe) {
						return true
					}
				}
			}
		}
		return false
	}
}

func longestASCIIRun(text string) (longest string) {
	for run := range strings.FieldsFuncSeq(text, func(r rune) bool { return r > unicode.MaxASCII }) {
		if len(run) > len(longest) {
			longest = run
		}
	}
	return longest
}

// scanForCandidates reads all filters, and returns the ids of the sessions that may contain a text and of their attempts.
func scanForCandidates(view store.Reader, text string) map[string]bool {
	isChild := map[string]bool{}
	for key := range children.Keys(view, "") {
		isChild[key[idLength:]] = true
	}
	candidates := map[string]bool{}
	for key, filter := range ngramFilters.Scan(view, "") {
		sessionID := key[:idLength]
		if candidates[sessionID] || !filter.mayContain(text) {
			continue
		}
		candidates[sessionID] = true
		if isChild[sessionID] {
			candidates[rootOf(view, sessionID)] = true
		}
	}
	return candidates
}

// foldCase copies text into buf with [lowerCaseBits] set in every byte, eight bytes at a time.
func foldCase(buf, text []byte) []byte {
	buf = append(buf[:0], text...)
	rest := buf
	for ; len(rest) >= 8; rest = rest[8:] {
		binary.LittleEndian.PutUint64(rest, binary.LittleEndian.Uint64(rest)|lowerCaseBits)
	}
	for i := range rest {
		rest[i] |= lowerCaseBits & 0xff
	}
	return buf
}
