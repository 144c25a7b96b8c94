package store

import (
	"sync/atomic"

	"github.com/cespare/xxhash/v2"
)

// keyFilter is a Bloom filter of the prefixes of all keys that were set in a view. While a view is being built,
// most look-ups are of absent keys, and Pebble would check each of its files for them. Only a view that
// began empty in this process has a keyFilter. Past a million ids it lets most keys through.
type keyFilter [1 << 16]atomic.Uint64

func (w *keyFilter) bitsOf(key []byte) (*atomic.Uint64, uint64) {
	h := xxhash.Sum64(key[:min(len(key), prefixLength)])
	return &w[uint16(h)], 1<<(h>>16&63) | 1<<(h>>22&63) | 1<<(h>>28&63)
}

func (w *keyFilter) add(key []byte) {
	if w != nil {
		word, bits := w.bitsOf(key)
		word.Or(bits)
	}
}

// lacks reports whether the key, and any other with the same prefix, is certainly absent.
func (w *keyFilter) lacks(key []byte) bool {
	if w == nil {
		return false
	}
	word, bits := w.bitsOf(key)
	return word.Load()&bits != bits
}
