package store

import (
	"iter"
	"reflect"
)

// sweepRun is how many values are decoded at a time.
const sweepRun = 256

// run is some neighbouring values of a table.
type run[T any] struct {
	keys    []string
	data    []byte
	values  []T
	decoded chan bool
}

// decode fills in the values, which lie end to end in the data.
func (r *run[T]) decode() {
	c, d := codecFor(reflect.TypeFor[T]()), decoder{data: r.data, text: string(r.data)}
	r.values = make([]T, len(r.keys))
	for i := range r.values {
		c.read(&d, reflect.ValueOf(&r.values[i]).Elem())
	}
	r.decoded <- !d.failed && len(d.data) == 0
}

// Sweep is like Scan, for very many small values: the next are decoded while the caller works.
// A value, or a string of it, that is kept holds on to the memory of its neighbours.
func (t Table[T]) Sweep(from Reader, prefix string) iter.Seq2[string, *T] {
	return func(yield func(string, *T) bool) {
		var ahead *run[T]
		pass := func(next *run[T]) bool {
			due := ahead
			if ahead = next; next != nil {
				next.decoded = make(chan bool, 1)
				go next.decode()
			}
			if due == nil {
				return true
			}
			if !<-due.decoded {
				from.source().fail(errUndecodable)
				return false
			}
			for i, key := range due.keys {
				if !yield(key, &due.values[i]) {
					return false
				}
			}
			return true
		}
		next := &run[T]{}
		for key, data := range t.Raw(from, prefix, prefix) {
			if next.keys, next.data = append(next.keys, key), append(next.data, data...); len(next.keys) == sweepRun {
				if !pass(next) {
					return
				}
				next = &run[T]{keys: make([]string, 0, sweepRun), data: make([]byte, 0, len(next.data)*9/8)}
			}
		}
		_ = pass(next) && pass(nil)
	}
}
