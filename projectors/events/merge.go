package events

import (
	"cmp"
	"container/heap"
	"iter"
	"math"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/store"
)

// head is the next event of one part. A part's first block is not read before its
// time has come, so memory follows the number of parts that overlap.
type head struct {
	*strand
	// time never goes back, so a part keeps its own order. Parts without times come last.
	time     contracts.Time
	block    block
	position uint64
	at       int
	// ahead holds the blocks that were read with this one, and ended is set if there are no more.
	ahead []placedBlock
	ended bool
}

type placedBlock struct {
	block
	position uint64
}

// readAhead is how many events are worth a seek. A source that was published live has a block for each record.
const readAhead = 64

type heads []*head

func (h heads) Len() int      { return len(h) }
func (h heads) Swap(i, j int) { h[i], h[j] = h[j], h[i] }
func (h heads) Less(i, j int) bool {
	return cmp.Or(cmp.Compare(h[i].time, h[j].time), cmp.Compare(h[i].order, h[j].order)) < 0
}
func (h *heads) Push(x any) { *h = append(*h, x.(*head)) }
func (h *heads) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}

// advance moves to the part's next event, and reports whether there is one.
func (h *head) advance(view store.Reader) bool {
	if h.at++; h.at >= len(h.block) {
		if len(h.ahead) == 0 && !h.ended {
			h.read(view)
		}
		if len(h.ahead) == 0 {
			return false
		}
		h.block, h.position, h.at, h.ahead = h.ahead[0].block, h.ahead[0].position, 0, h.ahead[1:]
	}
	if h.time = max(h.time, h.block[h.at].Time); endsProcess(&h.block[h.at]) {
		h.time = math.MaxInt64 // what the program printed may have no times
	}
	return true
}

func (h *head) read(view store.Reader) {
	if h.loaded != nil {
		if whole, _ := pack(h.loaded.records); len(whole) > 0 {
			h.ahead = []placedBlock{{whole, h.Since}}
		}
		h.ended = true
		return
	}
	events, prefix := 0, h.blockKey(h.key())
	for key, next := range blocks.ScanFrom(view, prefix, prefix+store.Number(h.position+1)) {
		if h.ahead, events = append(h.ahead, placedBlock{next, store.NumberIn(key)}), events+len(next); events >= readAhead {
			return
		}
	}
	h.ended = true
}

// merging is how far a merge has come.
type merging struct {
	dropped map[place]bool
	// after is the position up to which an earlier merge has read.
	after uint64
	// times holds the time of each part's latest event, and last is where the latest of all lies.
	times []contracts.Time
	last  place
	// overtaken is set if an event belongs before one of the earlier merge, which ends this one at its start.
	overtaken bool
}

func (a *Attempt) newMerging(dropped map[place]bool) *merging {
	return &merging{dropped: dropped, times: make([]contracts.Time, len(a.counted)), last: place{strand: -1}}
}

// reach notes the next event, and reports whether it comes in order.
func (m *merging) reach(h *head) bool {
	if before := int(m.last.strand); before >= 0 {
		m.overtaken = cmp.Or(cmp.Compare(h.time, m.times[before]), cmp.Compare(h.order, before)) < 0
	}
	m.times[h.order], m.last = h.time, place{h.position, int32(h.order), int32(h.at)}
	return !m.overtaken
}

// merged yields the stored events that count, in the order of their times.
func (a *Attempt) merged(m *merging) iter.Seq2[*strand, *contracts.Event] {
	return func(yield func(*strand, *contracts.Event) bool) {
		var waiting heads
		for _, s := range a.counted {
			if s.counts != 0 {
				heap.Push(&waiting, &head{strand: s, position: m.after, time: cmp.Or(m.times[s.order], s.Start, math.MaxInt64)})
			}
		}
		for len(waiting) > 0 {
			h := waiting[0]
			if h.block != nil {
				e := &h.block[h.at]
				e.Agent, e.Origin.Kind = cmp.Or(e.Agent, h.agent), e.Kind
				h.locate(e, h.position)
				if !m.reach(h) || h.counts.has(groupOf(e)) && !m.dropped[m.last] && !yield(h.strand, e) {
					return
				}
			}
			if h.advance(a.view) {
				heap.Fix(&waiting, 0)
			} else {
				heap.Pop(&waiting)
			}
		}
	}
}
