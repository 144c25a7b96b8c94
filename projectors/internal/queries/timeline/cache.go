package timeline

import (
	"iter"
	"reflect"
	"slices"

	"github.com/ebo/ebo/contracts"
)

// maxCachedBytes is how many bytes of events one answer keeps in memory, which is about 30,000 events.
const maxCachedBytes = 32 << 20

// cacheEvents returns an iterator that yields what read does, and can be used more than once. If the events fit in room bytes,
// it calls read only once.
func cacheEvents(read func() iter.Seq[*contracts.Event], room int) iter.Seq[*contracts.Event] {
	var cached iter.Seq[*contracts.Event]
	return func(yield func(*contracts.Event) bool) {
		if cached != nil {
			cached(yield)
			return
		}
		var copies []*contracts.Event
		for e := range read() {
			room -= sizeOf(e)
			if room >= 0 {
				copies = append(copies, new(*e))
			} else {
				copies = nil
			}
			if !yield(e) {
				return
			}
		}
		if room >= 0 {
			cached = slices.Values(copies)
		}
	}
}

var eventSize = int(reflect.TypeFor[contracts.Event]().Size())

func sizeOf(e *contracts.Event) int {
	size := eventSize + len(e.Text) + len(e.Command) + len(e.Path)
	for _, c := range e.Changes {
		size += len(c.Path) + len(c.Removed) + len(c.Added)
	}
	return size
}
