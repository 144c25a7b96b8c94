package deepseek

import (
	"slices"

	"github.com/cespare/xxhash/v2"
)

// maxCacheEntries is far more than the number of calls, jobs or subagents that a harness runs at once.
const maxCacheEntries = 256

// lruCache is a small cache that evicts its least recently used entry, so that work that never finishes cannot make a
// normalizer's state grow.
type lruCache[T any] []cacheEntry[T]

type cacheEntry[T any] struct {
	Key   uint64
	Value T
}

// keyOf returns the cache key for an id in a session. Ids recur between the sessions of one stream.
func keyOf(session, id string) uint64 { return xxhash.Sum64String(session + "\x00" + id) }

func (r *lruCache[T]) put(key uint64, value T) {
	r.take(key)
	*r = append((*r)[max(len(*r)+1-maxCacheEntries, 0):], cacheEntry[T]{key, value})
}

func (r *lruCache[T]) take(key uint64) (value T, ok bool) {
	i := slices.IndexFunc(*r, func(entry cacheEntry[T]) bool { return entry.Key == key })
	if i < 0 {
		return value, false
	}
	value = (*r)[i].Value
	*r = slices.Delete(*r, i, i+1)
	return value, true
}

// get returns the key's value, or the zero value, and marks the entry as recently used.
func (r *lruCache[T]) get(key uint64) T {
	value, ok := r.take(key)
	if ok {
		r.put(key, value)
	}
	return value
}
