package events

import (
	"cmp"
	"container/heap"
	"iter"
	"math"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/store"
)

// partIterator points to the next event of one part. A part's first block is not read before the
// merge reaches the part's start time, so memory grows only with the number of parts that overlap in time.
type partIterator struct {
	*openPart
	// time is the latest time so far. It never decreases, so a part keeps its own order. Parts without times come last.
	time contracts.Time
	// block is nil before the first advance. It is stored at position, and index is the event's index in it.
	block    block
	position uint64
	index    int
	// buffered holds the following blocks that have been read already, and exhausted is set if no more follow those.
	buffered  []positionedBlock
	exhausted bool
}

type positionedBlock struct {
	block
	position uint64
}

// readAhead is how many events one seek reads at least. A source that was published live has a block for each record.
const readAhead = 64

// iteratorHeap implements [heap.Interface], with the iterator of the earliest event on top.
type iteratorHeap []*partIterator

func (h iteratorHeap) Len() int      { return len(h) }
func (h iteratorHeap) Swap(i, j int) { h[i], h[j] = h[j], h[i] }
func (h iteratorHeap) Less(i, j int) bool {
	return cmp.Or(cmp.Compare(h[i].time, h[j].time), cmp.Compare(h[i].order, h[j].order)) < 0
}
func (h *iteratorHeap) Push(x any) { *h = append(*h, x.(*partIterator)) }
func (h *iteratorHeap) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}

// advance moves to the part's next event, and reports whether there is one.
func (c *partIterator) advance(view store.Reader) bool {
	c.index++
	if c.index >= len(c.block) {
		if len(c.buffered) == 0 && !c.exhausted {
			c.fillBuffer(view)
		}
		if len(c.buffered) == 0 {
			return false
		}
		c.block, c.position = c.buffered[0].block, c.buffered[0].position
		c.index = 0
		c.buffered = c.buffered[1:]
	}
	e := &c.block[c.index]
	c.time = max(c.time, e.Time)
	if e.Kind == contracts.KindProcess && e.State != contracts.StateRunning {
		// A program's exit must follow all that the program printed, which may have no times.
		c.time = math.MaxInt64
	}
	return true
}

func (c *partIterator) fillBuffer(view store.Reader) {
	if c.inMemory != nil {
		if events, _ := packRecords(c.inMemory.records); len(events) > 0 {
			c.buffered = []positionedBlock{{events, c.FirstPosition}}
		}
		c.exhausted = true
		return
	}
	prefix := c.blockKey(c.key())
	eventCount := 0
	for key, next := range blocks.ScanFrom(view, prefix, prefix+store.Number(c.position+1)) {
		c.buffered = append(c.buffered, positionedBlock{next, store.NumberIn(key)})
		eventCount += len(next)
		if eventCount >= readAhead {
			return
		}
	}
	c.exhausted = true
}

// mergeState is the progress of a merge. A live reader keeps it, to resume the merge when more events arrive.
type mergeState struct {
	// dropped holds the events that the merge skips.
	dropped map[eventRef]bool
	// readUpTo is the position up to which the blocks have been merged before.
	readUpTo uint64
	// times holds the time of each part's latest event, and last is the latest event of all.
	times []contracts.Time
	last  eventRef
	// mustRestart is set if a resumed merge finds a new event that belongs before the last old one. The merge then yields nothing.
	mustRestart bool
}

func (a *Attempt) newMergeState(dropped map[eventRef]bool) *mergeState {
	return &mergeState{dropped: dropped, times: make([]contracts.Time, len(a.counted)), last: eventRef{part: -1}}
}

// moveTo makes the iterator's event the last one, and sets mustRestart if that event is out of order.
func (m *mergeState) moveTo(c *partIterator) {
	if previous := int(m.last.part); previous >= 0 {
		m.mustRestart = cmp.Or(cmp.Compare(c.time, m.times[previous]), cmp.Compare(c.order, previous)) < 0
	}
	m.times[c.order] = c.time
	m.last = eventRef{position: c.position, part: int32(c.order), index: int32(c.index)}
}

// merge yields the stored events that count, each with its part, in the order of their times.
func (a *Attempt) merge(m *mergeState) iter.Seq2[*openPart, *contracts.Event] {
	return func(yield func(*openPart, *contracts.Event) bool) {
		var iterators iteratorHeap
		for _, p := range a.counted {
			if p.countedGroups != 0 {
				heap.Push(&iterators, &partIterator{openPart: p, position: m.readUpTo, time: cmp.Or(m.times[p.order], p.StartTime, math.MaxInt64)})
			}
		}
		for len(iterators) > 0 {
			c := iterators[0]
			if c.block != nil {
				e := &c.block[c.index]
				e.Agent = cmp.Or(e.Agent, c.agent)
				e.Origin.Kind = e.Kind
				c.restoreLocation(e, c.position)
				m.moveTo(c)
				if m.mustRestart {
					return
				}
				counts := c.countedGroups.has(groupOf(e)) && !m.dropped[m.last]
				if counts && !yield(c.openPart, e) {
					return
				}
			}
			if c.advance(a.view) {
				heap.Fix(&iterators, 0)
			} else {
				heap.Pop(&iterators)
			}
		}
	}
}
