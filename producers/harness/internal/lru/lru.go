// Package lru has a small cache for what a normalizer remembers of work under way. It evicts its least recently used
// entry, so that work that never finishes cannot make the normalizer's state grow.
package lru

import "slices"

// maxEntries is far more than the number of calls, jobs or subagents that a harness runs at once.
const maxEntries = 256

// Cache maps the hashes of ids to values. It can be saved as JSON, and its zero value is empty.
type Cache[T any] []entry[T]

type entry[T any] struct {
	Key   uint64
	Value T
}

// Put sets a key's value.
func (c *Cache[T]) Put(key uint64, value T) {
	c.Take(key)
	*c = append((*c)[max(len(*c)+1-maxEntries, 0):], entry[T]{key, value})
}

// Take removes a key, and returns its value.
func (c *Cache[T]) Take(key uint64) (value T, ok bool) {
	i := slices.IndexFunc(*c, func(e entry[T]) bool { return e.Key == key })
	if i < 0 {
		return value, false
	}
	value = (*c)[i].Value
	*c = slices.Delete(*c, i, i+1)
	return value, true
}

// Get returns a key's value, or the zero value, and marks the entry as recently used.
func (c *Cache[T]) Get(key uint64) T {
	value, ok := c.Take(key)
	if ok {
		c.Put(key, value)
	}
	return value
}
