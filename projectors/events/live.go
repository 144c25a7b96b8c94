package events

import (
	"cmp"
	"iter"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/projectors/internal/worker"
	"github.com/ebo/ebo/store"
)

// Feed is the events as they arrive.
func (ev *Events) Feed() worker.Feed[*contracts.Event] {
	return worker.Feed[*contracts.Event]{
		View: Name, Find: ev.Find, OnlyIfHeard: contracts.EventSubjects + "*.*.*", NewMask: newFeedMask,
		Subject: func(e *contracts.Event) string { return contracts.EventSubject(e.Harness, e.Attempt, e.Family) },
		Stamp:   func(e *contracts.Event) (uint64, contracts.Time) { return e.Position, e.Time },
		Follower: func(wanted query.TailRequest) worker.Follower[*contracts.Event] {
			if wanted.Resume.Held == nil {
				wanted.Resume.Held = map[string]uint64{}
			}
			open := new(folds)
			return func(views worker.Views, after uint64) iter.Seq[*contracts.Event] {
				return ev.arrived(views, after, wanted, open)
			}
		},
	}
}

// arrived yields the wanted events whose records were first stored after a position.
func (ev *Events) arrived(views worker.Views, after uint64, wanted query.TailRequest, open *folds) iter.Seq[*contracts.Event] {
	return func(yield func(*contracts.Event) bool) {
		for id := range store.Changed(views[Name], after) {
			a := ev.Open(views, id)
			if a == nil || !wanted.Covers(id, a.Row.Harness) {
				continue
			}
			// A bundle is unqualified from its manifest's arrival until that of its last file.
			from, held := wanted.Resume.Held[id]
			if !held {
				from = after
			}
			if a.Row.Qualification == contracts.Unqualified {
				wanted.Resume.Held[id] = from
				continue
			}
			delete(wanted.Resume.Held, id)
			earlier, given := a.earlierCopies(), outrankedIn(wanted.Resume, id)
			a.outrankedSince(from, given)
			for e := range open.events(a, from, views[Name].Checkpoint.Position) {
				if first, copied := earlier[e.Origin.Record]; copied {
					e.Position = min(e.Position, first)
				}
				if e.Position <= from || given.repeats(e) {
					continue
				}
				if (wanted.Family == "" || e.Family == wanted.Family) && !yield(e) {
					return
				}
			}
			given.remember(wanted.Resume, id)
		}
	}
}

// earlierCopies returns when each record of a copy was stored.
func (a *Attempt) earlierCopies() map[uint64]uint64 {
	first := map[uint64]uint64{}
	note := func(record, position uint64) {
		first[record] = min(position, cmp.Or(first[record], position))
	}
	for _, s := range a.all {
		switch {
		case s.countsIn == nil || s.combined:
		case s.Retained != nil:
			for _, r := range s.records(a.view) {
				if len(r.events) > 0 {
					note(r.hash, r.events[0].Position)
				}
			}
		default:
			for key, index := range s.indexes(a.view, 0) {
				for _, record := range index.Records {
					note(record, store.NumberIn(key))
				}
			}
		}
	}
	return first
}
