package store

import (
	"iter"
	"reflect"
)

// chunkRows is how many values are decoded at a time.
const chunkRows = 256

// chunk is some consecutive rows of a table.
type chunk[T any] struct {
	keys   []string
	data   []byte
	values []T
	// decoded receives whether decoding succeeded.
	decoded chan bool
}

// decode fills in the values, which lie end to end in the data.
func (c *chunk[T]) decode() {
	codec := codecFor(reflect.TypeFor[T]())
	d := decoder{data: c.data, text: string(c.data)}
	c.values = make([]T, len(c.keys))
	for i := range c.values {
		codec.read(&d, reflect.ValueOf(&c.values[i]).Elem())
	}
	c.decoded <- !d.failed && len(d.data) == 0
}

// ScanPrefetching is like Scan, for very many small values: it decodes the next chunk while the caller works.
// Keeping a value, or a string of it, keeps its whole chunk in memory.
func (t Table[T]) ScanPrefetching(from Reader, prefix string) iter.Seq2[string, *T] {
	return func(yield func(string, *T) bool) {
		var decoding *chunk[T]
		// advance starts to decode the next chunk, if there is one, and yields the previous one.
		advance := func(next *chunk[T]) bool {
			previous := decoding
			decoding = next
			if next != nil {
				next.decoded = make(chan bool, 1)
				go next.decode()
			}
			if previous == nil {
				return true
			}
			if !<-previous.decoded {
				from.source().fail(errUndecodable)
				return false
			}
			for i, key := range previous.keys {
				if !yield(key, &previous.values[i]) {
					return false
				}
			}
			return true
		}
		next := &chunk[T]{}
		for key, data := range t.Raw(from, prefix, prefix) {
			next.keys = append(next.keys, key)
			next.data = append(next.data, data...)
			if len(next.keys) < chunkRows {
				continue
			}
			if !advance(next) {
				return
			}
			next = &chunk[T]{keys: make([]string, 0, chunkRows), data: make([]byte, 0, len(next.data)*9/8)}
		}
		if advance(next) {
			advance(nil)
		}
	}
}
