package store

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/bits"
	"reflect"
	"slices"
	"strings"
	"sync"
)

// A value is stored as its exported fields that are not zero, each after its
// number. Events have many fields and use few, and are read several times for
// each time that they are written: this is several times faster than JSON, and
// unlike gob it costs nothing to start on a small value. Equal values give equal
// bytes. There is no schema evolution: a view's version includes each [Table.Layout].
type codec struct {
	write  func([]byte, reflect.Value) []byte
	read   func(*decoder, reflect.Value)
	layout string
}

var codecs sync.Map // of reflect.Type to *codec

func codecFor(t reflect.Type) *codec {
	if c, ok := codecs.Load(t); ok {
		return c.(*codec)
	}
	c := compile(t)
	codecs.Store(t, c)
	return c
}

var errUndecodable = errors.New("a value cannot be decoded")

type decoder struct {
	data   []byte
	failed bool
	// text, if set, ends with the same bytes as data, and strings are cut from it.
	text string
}

func (d *decoder) uint() (n uint64) {
	if len(d.data) > 0 && d.data[0] < 0x80 {
		n, d.data = uint64(d.data[0]), d.data[1:]
		return n
	}
	n, size := binary.Uvarint(d.data)
	if size <= 0 {
		d.data, d.failed = nil, true
		return 0
	}
	d.data = d.data[size:]
	return n
}

// length reads a count of things that each take at least a byte.
func (d *decoder) length() int {
	n := d.uint()
	if n > uint64(len(d.data)) {
		d.data, d.failed = nil, true
		return 0
	}
	return int(n)
}

func (d *decoder) bytes() (data []byte) {
	n := d.length()
	data, d.data = d.data[:n], d.data[n:]
	return data
}

func (d *decoder) string() string {
	data := d.bytes()
	if d.text == "" {
		return string(data)
	}
	end := len(d.text) - len(d.data)
	return d.text[end-len(data) : end]
}

func number(layout string, get func(reflect.Value) uint64, set func(reflect.Value, uint64)) *codec {
	return &codec{
		write:  func(b []byte, v reflect.Value) []byte { return binary.AppendUvarint(b, get(v)) },
		read:   func(d *decoder, v reflect.Value) { set(v, d.uint()) },
		layout: layout,
	}
}

func compile(t reflect.Type) *codec {
	switch t.Kind() {
	case reflect.Bool:
		return number("bool", func(v reflect.Value) uint64 {
			if v.Bool() {
				return 1
			}
			return 0
		}, func(v reflect.Value, n uint64) { v.SetBool(n != 0) })
	case reflect.Int, reflect.Int32, reflect.Int64:
		return number("int", func(v reflect.Value) uint64 { return uint64(v.Int()) }, func(v reflect.Value, n uint64) { v.SetInt(int64(n)) })
	case reflect.Uint8, reflect.Uint32, reflect.Uint64:
		return number("uint", reflect.Value.Uint, reflect.Value.SetUint)
	case reflect.Float64:
		// With its bytes reversed, a round number is a short one.
		return number("real", func(v reflect.Value) uint64 { return bits.ReverseBytes64(math.Float64bits(v.Float())) },
			func(v reflect.Value, n uint64) { v.SetFloat(floatOf(n)) })
	case reflect.String:
		return &codec{
			write: func(b []byte, v reflect.Value) []byte {
				return append(binary.AppendUvarint(b, uint64(v.Len())), v.String()...)
			},
			read:   func(d *decoder, v reflect.Value) { v.SetString(d.string()) },
			layout: "string",
		}
	case reflect.Pointer:
		return pointerCodec(t)
	case reflect.Slice:
		return sliceCodec(t)
	case reflect.Map:
		return mapCodec(t)
	case reflect.Struct:
		return structCodec(t)
	default:
		panic(fmt.Sprintf("a %v cannot be stored", t))
	}
}

func pointerCodec(t reflect.Type) *codec {
	elem := codecFor(t.Elem())
	return &codec{
		write: func(b []byte, v reflect.Value) []byte {
			if v.IsNil() {
				return append(b, 0)
			}
			return elem.write(append(b, 1), v.Elem())
		},
		read: func(d *decoder, v reflect.Value) {
			if d.uint() != 0 {
				v.Set(reflect.New(t.Elem()))
				elem.read(d, v.Elem())
			}
		},
		layout: "*" + elem.layout,
	}
}

func sliceCodec(t reflect.Type) *codec {
	if t.Elem().Kind() == reflect.Uint8 {
		return &codec{
			write: func(b []byte, v reflect.Value) []byte {
				return append(binary.AppendUvarint(b, uint64(v.Len())), v.Bytes()...)
			},
			read:   func(d *decoder, v reflect.Value) { v.SetBytes(slices.Clone(d.bytes())) },
			layout: "bytes",
		}
	}
	elem := codecFor(t.Elem())
	c := &codec{
		write: func(b []byte, v reflect.Value) []byte {
			b = binary.AppendUvarint(b, uint64(v.Len()))
			for i := range v.Len() {
				b = elem.write(b, v.Index(i))
			}
			return b
		},
		read: func(d *decoder, v reflect.Value) {
			n := d.length()
			v.Grow(n)
			v.SetLen(n)
			for i := range n {
				elem.read(d, v.Index(i))
			}
		},
		layout: "[]" + elem.layout,
	}
	if t == reflect.TypeFor[[]float64]() {
		c.read = readFloats
	}
	return c
}

// readFloats does without reflection for each element, as these are most of what a scan of all attempts decodes.
func readFloats(d *decoder, v reflect.Value) {
	all := make([]float64, d.length())
	for i := range all {
		all[i] = floatOf(d.uint())
	}
	if len(all) > 0 {
		*v.Addr().Interface().(*[]float64) = all
	}
}

func floatOf(stored uint64) float64 { return math.Float64frombits(bits.ReverseBytes64(stored)) }

// mapCodec takes maps with string keys.
func mapCodec(t reflect.Type) *codec {
	key, elem := codecFor(t.Key()), codecFor(t.Elem())
	return &codec{
		write: func(b []byte, v reflect.Value) []byte {
			keys := v.MapKeys()
			slices.SortFunc(keys, func(a, b reflect.Value) int { return strings.Compare(a.String(), b.String()) })
			b = binary.AppendUvarint(b, uint64(len(keys)))
			for _, k := range keys {
				b = elem.write(key.write(b, k), v.MapIndex(k))
			}
			return b
		},
		read: func(d *decoder, v reflect.Value) {
			n := d.length()
			v.Set(reflect.MakeMapWithSize(t, n))
			k, e := reflect.New(t.Key()).Elem(), reflect.New(t.Elem()).Elem()
			for range n {
				e.SetZero()
				key.read(d, k)
				elem.read(d, e)
				v.SetMapIndex(k, e)
			}
		},
		layout: "map " + elem.layout,
	}
}

func structCodec(t reflect.Type) *codec {
	fields := make([]*codec, t.NumField())
	layout := "{"
	for i := range fields {
		if f := t.Field(i); f.IsExported() {
			fields[i] = codecFor(f.Type)
			layout += fmt.Sprintf("%d %s %s;", i, f.Name, fields[i].layout)
		}
	}
	return &codec{
		write: func(b []byte, v reflect.Value) []byte {
			for i, field := range fields {
				f := v.Field(i)
				if field == nil || f.IsZero() {
					continue
				}
				before := len(b)
				b = binary.AppendUvarint(b, uint64(i+1))
				body := len(b)
				// An empty slice or map, or a struct of such, is zero once read back.
				b = field.write(b, f)
				if b[body] == 0 {
					b = b[:before]
				}
			}
			return append(b, 0)
		},
		read: func(d *decoder, v reflect.Value) {
			for n := d.uint(); n != 0; n = d.uint() {
				if n > uint64(len(fields)) || fields[n-1] == nil {
					d.data, d.failed = nil, true
					return
				}
				fields[n-1].read(d, v.Field(int(n-1)))
			}
		},
		layout: layout + "}",
	}
}
