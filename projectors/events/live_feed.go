package events

import (
	"cmp"
	"iter"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/projectors/internal/worker"
	"github.com/ebo/ebo/store"
)

// Feed returns the feed of events as they arrive.
func (ev *Events) Feed() worker.Feed[*contracts.Event] {
	return worker.Feed[*contracts.Event]{
		View: Name, Find: ev.Find, OnlyIfHeard: contracts.EventSubjects + "*.*.*", NewMask: newFeedMask,
		Subject: func(e *contracts.Event) string { return contracts.EventSubject(e.Harness, e.Attempt, e.Family) },
		Stamp:   func(e *contracts.Event) (uint64, contracts.Time) { return e.Position, e.Time },
		Follower: func(request query.TailRequest) worker.Follower[*contracts.Event] {
			if request.Resume.Held == nil {
				request.Resume.Held = map[string]uint64{}
			}
			readers := new(readerCache)
			return func(views worker.Views, after uint64) iter.Seq[*contracts.Event] {
				return ev.newEvents(views, after, request, readers)
			}
		},
	}
}

// newEvents yields the requested events whose records were first stored after a position. It updates the request's bookmark.
func (ev *Events) newEvents(views worker.Views, after uint64, request query.TailRequest, readers *readerCache) iter.Seq[*contracts.Event] {
	return func(yield func(*contracts.Event) bool) {
		bookmark := request.Resume
		for id := range store.Changed(views[Name], after) {
			a := ev.Open(views, id)
			if a == nil || !request.Covers(id, a.Row.Harness) {
				continue
			}
			// A bundle's folder is unqualified from the arrival of its manifest until that
			// of its last file. The bookmark holds the attempt's position back for that time.
			sentUpTo, heldBack := bookmark.Held[id]
			if !heldBack {
				sentUpTo = after
			}
			if a.Row.Qualification == contracts.Unqualified {
				bookmark.Held[id] = sentUpTo
				continue
			}
			delete(bookmark.Held, id)
			copyPositions := a.copyPositions()
			outranked := loadOutranked(bookmark, id)
			outranked.addSince(a, sentUpTo)
			for e := range readers.events(a, ev.Prices(views), sentUpTo, views[Name].Checkpoint.Position) {
				if position, copied := copyPositions[e.Origin.Record]; copied {
					e.Position = min(e.Position, position)
				}
				if e.Position <= sentUpTo || outranked.takeMatch(e) {
					continue
				}
				requested := request.Family == "" || e.Family == request.Family
				if requested && !yield(e) {
					return
				}
			}
			outranked.save(bookmark, id)
		}
	}
}

// copyPositions returns, by hash, the first position of each record in the attempt's copies.
// A tail may have sent a record from a part that has since turned out to be a copy.
func (a *Attempt) copyPositions() map[uint64]uint64 {
	positions := map[uint64]uint64{}
	note := func(hash, position uint64) {
		positions[hash] = min(position, cmp.Or(positions[hash], position))
	}
	for _, p := range a.parts {
		switch {
		case p.replacedBy == nil || p.combined:
			// The part is no copy.
		case p.Retained != nil:
			for _, r := range p.records(a.view) {
				if len(r.events) > 0 {
					note(r.hash, r.events[0].Position)
				}
			}
		default:
			for key, index := range p.indexes(a.view, 0) {
				for _, hash := range index.RecordHashes {
					note(hash, store.NumberIn(key))
				}
			}
		}
	}
	return positions
}
