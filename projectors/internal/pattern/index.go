package pattern

import "strings"

const (
	// prefixLen is how many of a keyword's first bytes choose its bucket.
	prefixLen  = 3
	bucketBits = 12
	// minIndexed is the number of keywords up to which searching for each one is faster than an index.
	minIndexed = 4
)

// index finds, in one pass over a text, the branches that have a keyword of their first list in that text. A set of branches is a
// bit mask. Beyond 64 branches they share bits, which only adds candidates.
type index struct {
	// buckets holds, for each bucket, the index of its first entry plus one.
	buckets *[1 << bucketBits]uint16
	entries []entry
	// short are the keywords that are shorter than prefixLen.
	short []entry
	// always are the branches that are candidates for any text.
	always uint64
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
		if len(b.required) == 0 {
			x.always |= bit(i)
			continue
		}
		for _, k := range b.required[0] {
			e := entry{keyword: k, branch: bit(i)}
			if len(k.text) < prefixLen {
				short = append(short, e)
			} else {
				x.entries = append(x.entries, e)
			}
		}
	}
	if len(x.entries) <= minIndexed {
		return index{always: ^uint64(0)}
	}
	x.short, x.buckets = short, new([1 << bucketBits]uint16)
	for i := range x.entries {
		text := x.entries[i].text
		first := &x.buckets[bucket(roll(roll(roll(0, text[0]), text[1]), text[2]))]
		x.entries[i].next = *first
		*first = uint16(i + 1)
	}
	return x
}

// roll slides the window of prefixLen bytes forward by one byte.
func roll(last uint32, next byte) uint32 { return last>>8 | uint32(next)<<16 }

func bucket(start uint32) uint32 { return start * 0x9e3779b1 >> (32 - bucketBits) }

func (x *index) branchesIn(text string) uint64 {
	found := x.always
	if buckets := x.buckets; buckets != nil && len(text) >= prefixLen {
		start := roll(roll(0, text[0]), text[1])
		for at, next := range []byte(text[prefixLen-1:]) {
			start = roll(start, next)
			for i := buckets[bucket(start)]; i > 0; i = x.entries[i-1].next {
				if e := &x.entries[i-1]; found&e.branch == 0 && strings.HasPrefix(text[at:], e.text) && e.hasBoundariesAt(text, at) {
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
