package store

import (
	"encoding/binary"
	"iter"
	"reflect"
	"strings"

	"github.com/cockroachdb/pebble/v2"
)

// Table is the keys of a view that start with one letter, and the type of their
// values. Keys are ordered by their bytes, so their parts should have fixed widths.
type Table[T any] byte

// Ascending is the letter for a view's bulkiest table, if its keys are mostly written in order.
// It gets files of its own, which then overlap so little that compactions leave them alone.
const Ascending = '~'

// Number is a part of a key that sorts as n does, unless n is negative.
func Number[N ~int | ~int64 | ~uint64](n N) string {
	return string(binary.BigEndian.AppendUint64(nil, uint64(n)))
}

// NumberIn reads the [Number] that ends a key.
func NumberIn(key string) uint64 { return binary.BigEndian.Uint64([]byte(key[len(key)-8:])) }

func (t Table[T]) key(key string) []byte {
	return append(append(make([]byte, 0, 2+len(key)), byte(t)), key...)
}

// Layout changes whenever the stored form of the table's values does.
func (t Table[T]) Layout() string { return string(rune(t)) + codecFor(reflect.TypeFor[T]()).layout }

func (Table[T]) decode(r *reader, data []byte) (value T, ok bool) {
	d := decoder{data: data}
	codecFor(reflect.TypeFor[T]()).read(&d, reflect.ValueOf(&value).Elem())
	if d.failed {
		r.fail(errUndecodable)
		return *new(T), false
	}
	return value, true
}

// Get returns the value at a key.
func (t Table[T]) Get(from Reader, key string) (value T, found bool) {
	r := from.source()
	stored := t.key(key)
	if r.view.keyFilter.lacks(stored) {
		return value, false
	}
	// Pebble's own Get ignores the filters of the last level, and most keys that are asked for are absent.
	it := r.iterate(stored, append(stored, 0))
	if it.Iterator == nil {
		return value, false
	}
	defer r.finish(it)
	if !it.SeekPrefixGE(stored) {
		return value, false
	}
	data, err := it.ValueAndErr()
	r.fail(err)
	if err != nil {
		return value, false
	}
	return t.decode(r, data)
}

// Set puts a value at a key.
func (t Table[T]) Set(b *Batch, key string, value T) {
	b.buf = codecFor(reflect.TypeFor[T]()).write(b.buf[:0], reflect.ValueOf(&value).Elem())
	stored := t.key(key)
	b.view.keyFilter.add(stored)
	b.fail(b.batch.Set(stored, b.buf, nil))
}

// Delete removes a key.
func (t Table[T]) Delete(b *Batch, key string) { b.fail(b.batch.Delete(t.key(key), nil)) }

// Scan yields the keys that start with prefix, and their values, in order.
func (t Table[T]) Scan(from Reader, prefix string) iter.Seq2[string, T] {
	return t.ScanFrom(from, prefix, prefix)
}

// ScanFrom is like Scan, but skips the keys before start.
func (t Table[T]) ScanFrom(from Reader, prefix, start string) iter.Seq2[string, T] {
	return func(yield func(string, T) bool) {
		for key, data := range t.Raw(from, prefix, start) {
			if value, ok := t.decode(from.source(), data); !ok || !yield(key, value) {
				return
			}
		}
	}
}

// Keys is like Scan, without the values.
func (t Table[T]) Keys(from Reader, prefix string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for key := range t.Raw(from, prefix, prefix) {
			if !yield(key) {
				return
			}
		}
	}
}

// Raw is like ScanFrom, but yields values as they are stored, each valid until
// the next is yielded. A stored value holds its strings byte for byte, so it can be searched.
func (t Table[T]) Raw(from Reader, prefix, start string) iter.Seq2[string, []byte] {
	return func(yield func(string, []byte) bool) {
		r := from.source()
		first := t.key(max(start, prefix))
		withinID := 1+len(prefix) >= prefixLength
		pastEnd := start > prefix && !strings.HasPrefix(start, prefix)
		if pastEnd || withinID && r.view.keyFilter.lacks(first) {
			return
		}
		it := r.iterate(first, successor(t.key(prefix)))
		if it.Iterator == nil {
			return
		}
		defer r.finish(it)
		seek := it.SeekGE
		if withinID {
			seek = it.SeekPrefixGE
		}
		for seek(first); it.Valid(); it.Next() {
			data, err := it.ValueAndErr()
			r.fail(err)
			if err != nil || !yield(string(it.Key()[1:]), data) {
				return
			}
		}
	}
}

// prefixLength is how much of a key the bloom filters hold: a table's letter and a ULID. Most scans
// stay within one id, and so skip the files that lack it.
const prefixLength = 1 + 26

func comparer() *pebble.Comparer {
	c := *pebble.DefaultComparer
	c.Name, c.Split = "ebo.table-and-id", func(key []byte) int { return min(len(key), prefixLength) }
	c.ImmediateSuccessor = nil // right only for whole keys, and needed only for range keys
	return &c
}

// successor returns the first key after all that start with prefix.
func successor(prefix []byte) []byte {
	for prefix[len(prefix)-1] == 0xff {
		prefix = prefix[:len(prefix)-1]
	}
	prefix[len(prefix)-1]++
	return prefix
}
