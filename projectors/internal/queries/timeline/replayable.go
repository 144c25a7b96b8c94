package timeline

import (
	"iter"
	"reflect"
	"slices"

	"github.com/ebo/ebo/contracts"
)

// maxHeld is how many bytes of events one answer holds, which is some 30,000 events.
const maxHeld = 32 << 20

// replayable yields what read does. If the events fit in room, it reads them only once.
func replayable(read func() iter.Seq[*contracts.Event], room int) iter.Seq[*contracts.Event] {
	var held iter.Seq[*contracts.Event]
	return func(yield func(*contracts.Event) bool) {
		if held != nil {
			held(yield)
			return
		}
		var copies []*contracts.Event
		for e := range read() {
			if room -= sizeOf(e); room >= 0 {
				copies = append(copies, new(*e))
			} else {
				copies = nil
			}
			if !yield(e) {
				return
			}
		}
		if room >= 0 {
			held = slices.Values(copies)
		}
	}
}

var eventSize = int(reflect.TypeFor[contracts.Event]().Size())

func sizeOf(e *contracts.Event) int {
	size := eventSize + len(e.Text) + len(e.Command) + len(e.Uncut) + len(e.Path)
	for _, c := range e.Changes {
		size += len(c.Path) + len(c.Removed) + len(c.Added)
	}
	return size
}
