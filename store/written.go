package store

import (
	"sync/atomic"

	"github.com/cespare/xxhash/v2"
)

// written is a Bloom filter of all keys that were set in a view, as far as they are [filtered]. While a
// view is being built, most keys that are asked for are absent, and Pebble would ask each of its files.
// Only a view that began empty in this process has one. Past a million ids it lets most keys through.
type written [1 << 16]atomic.Uint64

func (w *written) place(key []byte) (*atomic.Uint64, uint64) {
	h := xxhash.Sum64(key[:min(len(key), filtered)])
	return &w[uint16(h)], 1<<(h>>16&63) | 1<<(h>>22&63) | 1<<(h>>28&63)
}

func (w *written) add(key []byte) {
	if w != nil {
		word, bits := w.place(key)
		word.Or(bits)
	}
}

// lacks reports whether the key, and any other with its filtered part, is certainly absent.
func (w *written) lacks(key []byte) bool {
	if w == nil {
		return false
	}
	word, bits := w.place(key)
	return word.Load()&bits != bits
}
