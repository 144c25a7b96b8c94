package events

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"
	"strings"
	"sync"

	"github.com/ebo/ebo/store"
)

// gram is how many bytes in a row a sketch notes.
const gram = 4

// sketch is a Bloom filter of the grams in a block's searchable text, with a bit for each of its bytes.
// A block without such text has none.
type sketch []byte

func (bl block) sketch() sketch {
	var texts []string
	size := 0
	for i := range bl {
		for text := range searchable(&bl[i]) {
			texts, size = append(texts, text), size+len(text)
		}
	}
	if size == 0 {
		return nil
	}
	s := make(sketch, max(size/8, 16))
	for _, text := range texts {
		for at := range max(len(text)-gram+1, 0) {
			i, bit := s.place(text[at:])
			s[i] |= bit
		}
	}
	return s
}

// small has the bit that makes a letter small. It also makes some other characters alike, which a sieve may do.
const small = 0x2020202020202020

// place returns where the gram that starts a text is noted.
func (s sketch) place(text string) (int, byte) {
	folded := uint64(text[3])<<24 | uint64(text[2])<<16 | uint64(text[1])<<8 | uint64(text[0]) | small
	n, _ := bits.Mul64(folded*0x9E3779B97F4A7C15, uint64(8*len(s)))
	return int(n / 8), 1 << (n % 8)
}

func (s sketch) mayHold(text string) bool {
	for at := range max(len(text)-gram+1, 0) {
		if i, bit := s.place(text[at:]); s[i]&bit == 0 {
			return false
		}
	}
	return true
}

func (p *part) setBlock(b *store.Batch, key string, events block) {
	blocks.Set(b, p.blockKey(key), events)
	if s := events.sketch(); s != nil {
		sketches.Set(b, key, s)
	}
}

func (p *part) deleteBlocks(b *store.Batch, key string) {
	for _, stored := range slices.Collect(blocks.Keys(b, p.blockKey(key))) {
		blocks.Delete(b, stored)
		sketches.Delete(b, key+store.Number(store.NumberIn(stored)))
	}
}

// sieve returns a test that is false if no event of an attempt can hold a text, in any letter case.
// It decodes none, and reads few.
func sieve(view store.Reader, text string) func(attempt string) bool {
	// Other letters may differ from their capitals in any byte.
	probe := ""
	for run := range strings.FieldsFuncSeq(text, func(r rune) bool { return r > 127 }) {
		if len(run) > len(probe) {
			probe = run
		}
	}
	// Past so many attempts, one pass over all sketches is quicker than seeking those of each.
	const seeks = 500
	sifted, asked := sync.OnceValue(func() map[string]bool { return sift(view, probe) }), 0
	sought, buf := folded(nil, []byte(probe)), []byte(nil)
	return func(attempt string) bool {
		if asked++; probe == "" || asked > seeks && !sifted()[attempt] {
			return probe == ""
		}
		for _, session := range descendants(view, attempt) {
			for key, s := range sketches.Scan(view, session) {
				if !s.mayHold(probe) {
					continue
				}
				p, _ := parts.Get(view, key[:2*idLength])
				for _, stored := range blocks.Raw(view, p.blockKey(key), "") {
					if buf = folded(buf, stored); bytes.Contains(buf, sought) {
						return true
					}
				}
			}
		}
		return false
	}
}

// sift returns the attempts whose sketches may hold a text.
func sift(view store.Reader, text string) map[string]bool {
	found, isChild := map[string]bool{}, map[string]bool{}
	for key := range children.Keys(view, "") {
		isChild[key[idLength:]] = true
	}
	for key, s := range sketches.Scan(view, "") {
		if session := key[:idLength]; !found[session] && s.mayHold(text) {
			if found[session] = true; isChild[session] {
				found[rootOf(view, session)] = true
			}
		}
	}
	return found
}

// folded copies text with its letters small, eight bytes at a time.
func folded(into, text []byte) []byte {
	into = append(into[:0], text...)
	rest := into
	for ; len(rest) >= 8; rest = rest[8:] {
		binary.LittleEndian.PutUint64(rest, binary.LittleEndian.Uint64(rest)|small)
	}
	for i := range rest {
		rest[i] |= small & 0xff
	}
	return into
}
