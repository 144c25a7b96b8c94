package deepseek

import (
	"slices"

	"github.com/cespare/xxhash/v2"
)

// maxRecent is far more than a harness has calls, jobs or subagents under way at once.
const maxRecent = 256

// recent is a small table that forgets its oldest entry, so that what is never
// finished cannot make a normalizer's state grow.
type recent[T any] []remembered[T]

type remembered[T any] struct {
	Key   uint64
	Value T
}

// keyOf names something in a session, as ids recur between the sessions of one stream.
func keyOf(session, id string) uint64 { return xxhash.Sum64String(session + "\x00" + id) }

func (r *recent[T]) put(key uint64, value T) {
	r.take(key)
	*r = append((*r)[max(len(*r)+1-maxRecent, 0):], remembered[T]{key, value})
}

func (r *recent[T]) take(key uint64) (value T, ok bool) {
	i := slices.IndexFunc(*r, func(entry remembered[T]) bool { return entry.Key == key })
	if i < 0 {
		return value, false
	}
	value = (*r)[i].Value
	*r = slices.Delete(*r, i, i+1)
	return value, true
}

// get makes the entry that it finds the newest.
func (r *recent[T]) get(key uint64) T {
	value, ok := r.take(key)
	if ok {
		r.put(key, value)
	}
	return value
}
