package events

import (
	"cmp"
	"math"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/store"
)

// place is where a stored event lies.
type place struct {
	position uint64
	strand   int32
	at       int32
}

// repeats settles which events do not count, because another with their key does:
// in their own session, or in the one that they were copied from.
type repeats struct {
	// inherited holds, for each session, the keys that count for another.
	inherited map[string]map[uint64]bool
	best      map[uint64]claim
	dropped   map[place]bool
}

// claim is an event that may count for its key.
type claim struct {
	place
	revision int64
	time     contracts.Time
	delegate bool
}

func (c claim) outranks(other claim) bool {
	return cmp.Or(cmp.Compare(other.revision, c.revision), compareBool(c.delegate, other.delegate), cmp.Compare(c.time, other.time),
		cmp.Compare(c.strand, other.strand), cmp.Compare(c.position, other.position), cmp.Compare(c.at, other.at)) < 0
}

func (a *Attempt) newRepeats() *repeats {
	r := &repeats{inherited: map[string]map[uint64]bool{}, best: map[uint64]claim{}, dropped: map[place]bool{}}
	for _, s := range a.counted {
		if _, seen := r.inherited[s.session]; !seen && s.channel.CopiesHistory {
			r.inherited[s.session] = inheritedKeys(a.view, s.session)
		}
	}
	return r
}

// settle takes in the events that arrived after a position, and returns the earlier ones that they replace.
func (r *repeats) settle(a *Attempt, after uint64) (replaced []place) {
	for _, s := range a.counted {
		theirs := r.inherited[s.session]
		for key, index := range s.indexes(a.view, after) {
			for _, k := range index.Keys {
				if s.agent != "" {
					k.Group |= 1
				}
				next := claim{place{store.NumberIn(key), int32(s.order), int32(k.At)}, k.Revision, cmp.Or(k.Time, math.MaxInt64), k.Group&1 == 1}
				held, contested := r.best[s.brief^k.Hash]
				switch {
				case !s.counts.has(k.Group):
				case theirs[k.Hash], contested && held.outranks(next):
					r.dropped[next.place] = true
				case contested:
					if r.dropped[held.place] = true; held.position <= after {
						replaced = append(replaced, held.place)
					}
					fallthrough
				default:
					r.best[s.brief^k.Hash] = next
				}
			}
		}
	}
	return replaced
}

// compareBool puts false before true.
func compareBool(x, y bool) int {
	switch {
	case x == y:
		return 0
	case y:
		return -1
	default:
		return 1
	}
}
