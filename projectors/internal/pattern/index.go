package pattern

import "strings"

const (
	// stem is how many of a keyword's first bytes choose its bucket.
	stem       = 3
	bucketBits = 12
	// fewKeywords is how many are sooner searched for one by one.
	fewKeywords = 4
)

// index finds, in one pass over a text, the branches that have their first list of keywords in it.
// A set of branches has a bit for each. Past 64 they share bits, which only lets more through.
type index struct {
	// buckets holds the place, plus one, of the first entry of each chain.
	buckets *[1 << bucketBits]uint16
	entries []entry
	// short are the keywords that have no stem.
	short []entry
	// unlisted are the branches that are always let through.
	unlisted uint64
}

type entry struct {
	keyword
	branch uint64
	next   uint16
}

func bit(branch int) uint64 { return 1 << (branch % 64) }

func newIndex(branches []branch) (x index) {
	var short []entry
	for i, b := range branches {
		if len(b.needs) == 0 {
			x.unlisted |= bit(i)
			continue
		}
		for _, k := range b.needs[0] {
			if e := (entry{keyword: k, branch: bit(i)}); len(k.text) < stem {
				short = append(short, e)
			} else {
				x.entries = append(x.entries, e)
			}
		}
	}
	if len(x.entries) <= fewKeywords {
		return index{unlisted: ^uint64(0)}
	}
	x.short, x.buckets = short, new([1 << bucketBits]uint16)
	for i := range x.entries {
		text := x.entries[i].text
		first := &x.buckets[bucket(roll(roll(roll(0, text[0]), text[1]), text[2]))]
		x.entries[i].next, *first = *first, uint16(i+1)
	}
	return x
}

// roll moves a stem on by a byte.
func roll(last uint32, next byte) uint32 { return last>>8 | uint32(next)<<16 }

func bucket(start uint32) uint32 { return start * 0x9e3779b1 >> (32 - bucketBits) }

func (x *index) branchesIn(text string) uint64 {
	found := x.unlisted
	if buckets := x.buckets; buckets != nil && len(text) >= stem {
		start := roll(roll(0, text[0]), text[1])
		for at, next := range []byte(text[stem-1:]) {
			start = roll(start, next)
			for i := buckets[bucket(start)]; i > 0; i = x.entries[i-1].next {
				if e := &x.entries[i-1]; found&e.branch == 0 && strings.HasPrefix(text[at:], e.text) && e.standsAt(text, at) {
					found |= e.branch
				}
			}
		}
	}
	for i := range x.short {
		if e := &x.short[i]; found&e.branch == 0 && e.index(text) >= 0 {
			found |= e.branch
		}
	}
	return found
}
