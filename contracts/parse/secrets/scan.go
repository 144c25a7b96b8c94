package secrets

import (
	"math"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts/parse/ascii"
)

// A rule looks for a credential wherever its anchor occurs.
type rule struct {
	// anchor is in lower case, matches in any case, and has three bytes or more.
	anchor string
	// follow lists the bytes that may follow an anchor of only three.
	follow string
	// match gets the start and end of the anchor. To keep the scan linear, it may read without bound
	// only the bytes that it then reports, or one word from the anchor's start.
	match func(text string, start, end int) span
}

// The scan hashes three bytes at every second position, and consults the rules
// only where the hash is that of one of two overlapping triples of an anchor. One
// of the two always starts at such a position.
var (
	slots      [1 << 16]uint16 // by hash, an index into candidates; 0 for none
	candidates = [][]candidate{nil}
)

type candidate struct {
	*rule
	offset int // of the triple in the anchor
}

func init() {
	rules := slices.Concat(formatRules(), nameRules(), commandRules(), []rule{
		{anchor: "-begin ", match: matchPrivateKey},
		{anchor: "://", follow: ascii.Alphanumerics + ":", match: matchURL},
		{anchor: "eyj", follow: ascii.Alphanumerics, match: matchJWT},
		{anchor: "bearer ", match: matchBearer},
		{anchor: "cookie:", match: matchCookie},
	})
	for i := range rules {
		r := &rules[i]
		offset := rarestOffset(r.anchor)
		register(r.anchor[offset:], candidate{r, offset})
		if len(r.anchor) > 3 {
			register(r.anchor[offset+1:], candidate{r, offset + 1})
			continue
		}
		for _, c := range r.follow {
			register(r.anchor[1:]+string(c), candidate{r, 1})
		}
	}
}

// rarestOffset returns the offset of those four bytes of an anchor that ordinary text is least likely to have.
func rarestOffset(anchor string) (offset int) {
	const byFrequency = "zqjxkvbywgpfmucdlhrsnioate "
	least := math.MaxInt
	for i := 0; i+4 <= len(anchor); i++ {
		score := 0
		for _, c := range anchor[i : i+4] {
			score += strings.IndexRune(byFrequency, c) // A digit or a symbol scores -1, which is the rarest.
		}
		if score < least {
			least, offset = score, i
		}
	}
	return offset
}

func register(triple string, c candidate) {
	slot := &slots[hashAt(triple, 0)]
	if *slot == 0 {
		*slot = uint16(len(candidates))
		candidates = append(candidates, nil)
	}
	if !slices.Contains(candidates[*slot], c) {
		candidates[*slot] = append(candidates[*slot], c)
	}
}

// hash mixes the low three bytes of word, without regard to letter case. The
// multiplier's zero low byte drops the fourth; of the multipliers tried, this one
// least often gives a triple of prose or code the hash of an anchor's.
func hash(word uint32) uint32 { return (word | 0x202020) * 0x21065D00 >> 16 }

func hashAt(text string, i int) uint32 {
	return hash(uint32(text[i]) | uint32(text[i+1])<<8 | uint32(text[i+2])<<16)
}

// load32 reads four bytes in little-endian order. It compiles to one instruction.
func load32(s string) uint32 {
	return uint32(s[0]) | uint32(s[1])<<8 | uint32(s[2])<<16 | uint32(s[3])<<24
}

// nextCandidate returns the first of i, i+2, … at which some rule may apply, or -1.
func nextCandidate(text string, i int) int {
	for ; i >= 0 && i < len(text)-14; i += 12 {
		switch s := text[i : i+14]; {
		case slots[hash(load32(s))] != 0:
			return i
		case slots[hash(load32(s[2:]))] != 0:
			return i + 2
		case slots[hash(load32(s[4:]))] != 0:
			return i + 4
		case slots[hash(load32(s[6:]))] != 0:
			return i + 6
		case slots[hash(load32(s[8:]))] != 0:
			return i + 8
		case slots[hash(load32(s[10:]))] != 0:
			return i + 10
		}
	}
	for ; i+3 <= len(text); i += 2 {
		if slots[hashAt(text, i)] != 0 {
			return i
		}
	}
	return -1
}

// nextMatch returns the first credential whose anchor is at or after from.
func nextMatch(text string, from int) span {
	for i := nextCandidate(text, from); i >= 0; i = nextCandidate(text, i+2) {
		for _, c := range candidates[slots[hashAt(text, i)]] {
			start := i - c.offset
			if start < from || !hasPrefixFold(text[start:], c.anchor) {
				continue
			}
			if found := c.match(text, start, start+len(c.anchor)); found.kind != "" && found.start >= from {
				return found
			}
		}
	}
	return span{}
}

// lineWindow is like [ascii.Window], but also ends at a line break.
func lineWindow(text string, i, n int) string {
	s, _, _ := strings.Cut(ascii.Window(text, i, n), "\n")
	return s
}
