package events

import (
	"fmt"
	"iter"
	"slices"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/prices"
)

const (
	// A follower caches the readers of at most maxCachedReaders attempts, which have read at most maxCachedEvents events in all.
	// An event takes about 130 bytes. If the attempts that are still growing have more, the follower falls seconds behind.
	maxCachedReaders = 256
	maxCachedEvents  = 2_000_000
	// maxRetractable is how many of its latest revisable events a reader can retract.
	maxRetractable = 64
)

// readerCache holds the readers of the attempts that changed last, with the most recent at the end.
// Without it, a follower would read a whole attempt again for each line that an agent writes.
type readerCache []*incrementalReader

// incrementalReader reads an attempt as [Attempt.Events] does, and can resume when more events arrive.
type incrementalReader struct {
	attemptID string
	// signature describes all that the reader depends on, besides the events. The reader cannot resume once that has changed.
	signature string
	*sequencer
	*mergeState
	dedup *deduplicator
	costs *costCounter
	// retractable holds the latest events whose only effect on the sequencer was to be counted.
	retractable []retractableEvent
}

type retractableEvent struct {
	eventRef
	originKey uint64
	cost      countedCost
}

// revisableKinds are the kinds that harnesses restate as they go, and that no other event depends on.
var revisableKinds = []contracts.Kind{contracts.KindResponse, contracts.KindUsage, contracts.KindTotal, contracts.KindCost}

func newIncrementalReader(a *Attempt, table *prices.Table) *incrementalReader {
	r := &incrementalReader{attemptID: a.Row.ID, sequencer: a.newSequencer(), dedup: a.newDeduplicator(), costs: newCostCounter(a, table)}
	r.mergeState = a.newMergeState(r.dedup.dropped)
	signature := fmt.Append(nil, a.Row.Harness, r.checks, r.costs.project, r.costs.model)
	for _, p := range a.counted {
		var keySum uint64
		for key := range r.dedup.ownedByOthers[p.sessionID] {
			keySum += key
		}
		signature = fmt.Appendln(signature, p.key(), p.FirstPosition, int64(p.StartTime), p.countedGroups, p.rank, p.agent, keySum)
	}
	r.signature = string(signature)
	return r
}

// events yields a suffix of [Attempt.Events] that includes all events that arrived after a position.
// viewPosition is the position of the view that the attempt was opened in.
func (cache *readerCache) events(a *Attempt, table *prices.Table, after, viewPosition uint64) iter.Seq[*contracts.Event] {
	return func(yield func(*contracts.Event) bool) {
		fresh := newIncrementalReader(a, table)
		r := cache.take(a.Row.ID)
		rearranged := slices.ContainsFunc(a.counted, (*openPart).rearranged)
		canResume := r != nil && !rearranged && r.readUpTo <= after && r.signature == fresh.signature && r.costs.prices == table
		if !canResume {
			r = fresh
		}
		finished := r.resume(a, yield)
		if r.mustRestart {
			r = fresh
			finished = r.resume(a, yield)
		}
		r.readUpTo = viewPosition
		if finished && !rearranged {
			cache.put(r)
		}
	}
}

// resume yields the events that the reader has not read yet, and reports whether it reached their end.
func (r *incrementalReader) resume(a *Attempt, yield func(*contracts.Event) bool) bool {
	for _, replaced := range r.dedup.update(a, r.readUpTo) {
		if !r.retract(replaced) {
			r.mustRestart = true
			return false
		}
	}
	r.attempt = a
	r.yield = func(e *contracts.Event) bool { return yield(r.costs.price(e)) }
	defer func() { r.attempt, r.yield = nil, nil }()
	for p, e := range a.merge(r.mergeState) {
		if !r.add(p, e) {
			return false
		}
		// An outcome can be retracted too, unless it has ended a turn.
		revisableOutcome := e.Kind == contracts.KindOutcome && !r.turnsByOutcome
		if revisableOutcome || slices.Contains(revisableKinds, e.Kind) {
			r.retractable = r.retractable[max(len(r.retractable)-maxRetractable, 0):]
			r.retractable = append(r.retractable, retractableEvent{r.last, originKey(p, e), r.costs.last})
		}
	}
	return !r.mustRestart
}

// retract undoes the counting of an event that a later revision has replaced, and reports whether that was possible.
func (r *incrementalReader) retract(ref eventRef) bool {
	i := slices.IndexFunc(r.retractable, func(e retractableEvent) bool { return e.eventRef == ref })
	if i < 0 || !r.costs.retract(r.retractable[i].cost) {
		return false
	}
	r.eventCount--
	r.occurrences[r.retractable[i].originKey]--
	return true
}

// take removes and returns an attempt's reader, or returns nil.
func (cache *readerCache) take(attemptID string) *incrementalReader {
	i := slices.IndexFunc(*cache, func(r *incrementalReader) bool { return r.attemptID == attemptID })
	if i < 0 {
		return nil
	}
	r := (*cache)[i]
	*cache = slices.Delete(*cache, i, i+1)
	return r
}

// put adds a reader, and evicts the least recent readers that no longer fit.
func (cache *readerCache) put(r *incrementalReader) {
	if r.eventCount > maxCachedEvents {
		return
	}
	*cache = append(*cache, r)
	eventCount := 0
	for i, cached := range slices.Backward(*cache) {
		eventCount += cached.eventCount
		if eventCount > maxCachedEvents || len(*cache)-i > maxCachedReaders {
			*cache = slices.Delete(*cache, 0, i+1)
			return
		}
	}
}
