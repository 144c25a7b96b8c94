package events

import (
	"slices"
	"sync"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/projectors/internal/worker"
	"github.com/ebo/ebo/store"
)

// maxRelayed is how many stored events, at about a kilobyte each, may wait in the relay.
const maxRelayed = 8000

// relay passes an attempt's events from one projector to the next, which would read the same a
// moment later. It only saves work: what is not in it, or has changed since, is read from the view.
type relay struct {
	mu      sync.Mutex
	waiting map[string]relayed
	size    int
}

type relayed struct {
	events []*contracts.Event
	size   int
	from   store.Moment
}

// OpenAndRelay is like Open, and keeps the attempt's events for [Events.OpenRelayed] once they have been read.
func (ev *Events) OpenAndRelay(views worker.Views, id string) *Attempt {
	a := ev.Open(views, id)
	if a == nil {
		return nil
	}
	read, r := a.events, relayed{from: views[Name].Moment()}
	for _, s := range a.counted {
		r.size += s.Events
	}
	if a.Derived != nil || !ev.relay.hasRoom(r.size) {
		return a
	}
	a.events = func(yield func(*contracts.Event) bool) {
		r.events = make([]*contracts.Event, 0, r.size)
		for e := range read {
			if r.events = append(r.events, e); !yield(e) {
				return
			}
		}
		if a.view.Err() == nil {
			ev.relay.swap(id, r)
		}
	}
	return a
}

// OpenRelayed is like Open, except that reading the events may leave the attempt's row incomplete.
func (ev *Events) OpenRelayed(views worker.Views, id string) *Attempt {
	a, r := ev.Open(views, id), ev.relay.swap(id, relayed{})
	if a != nil && r.events != nil && views[Name].Unchanged(id, r.from) {
		a.events = slices.Values(r.events)
	}
	return a
}

func (r *relay) hasRoom(size int) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.size+size <= maxRelayed
}

// swap puts in what waits for an attempt, which may be nothing, and returns what did.
func (r *relay) swap(id string, next relayed) relayed {
	r.mu.Lock()
	defer r.mu.Unlock()
	before := r.waiting[id]
	if delete(r.waiting, id); next.events != nil {
		r.waiting[id] = next
	}
	r.size += next.size - before.size
	return before
}
