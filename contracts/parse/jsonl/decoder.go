package jsonl

import (
	"encoding"
	"errors"
	"reflect"
	"sync"

	"github.com/go-json-experiment/json"
	jsonv1 "github.com/go-json-experiment/json/v1"
)

// Decoder walks the structs, lists and maps of a record, steps over what no field takes, and leaves all other types
// to the JSON library. The library alone gives the same values, as FuzzDecodeAgreesWithTheLibrary checks, but it looks at
// each byte of a string that nobody reads.
type Decoder struct{ cursor }

// Decodable is a type that chooses what to decode a value into. Unlike with a [json.Unmarshaler], its bytes are read once.
type Decodable interface {
	// DecodeFrom must call [Decoder.Decode] once.
	DecodeFrom(d *Decoder)
}

// Peek returns the first byte of the next value.
func (d *Decoder) Peek() byte { return d.peek() }

// Decode reads the next value into what into points to.
func (d *Decoder) Decode(into any) {
	v := reflect.ValueOf(into).Elem()
	readerFor(v.Type())(d, v)
}

// A reader decodes the next value into v, which is addressable.
type reader func(d *Decoder, v reflect.Value)

var readers sync.Map // of reflect.Type to reader

func readerFor(t reflect.Type) reader {
	if read, ok := readers.Load(t); ok {
		return read.(reader)
	}
	read := newReader(t)
	readers.Store(t, read)
	return read
}

// elementReader puts off the making of a reader, because a type may contain itself.
func elementReader(t reflect.Type) func() reader {
	return sync.OnceValue(func() reader { return readerFor(t.Elem()) })
}

func implements[Interface any](t reflect.Type) bool {
	return reflect.PointerTo(t).Implements(reflect.TypeFor[Interface]())
}

func newReader(t reflect.Type) reader {
	switch kind := t.Kind(); {
	case t == reflect.TypeFor[Raw]():
		return readRaw
	case implements[Decodable](t):
		return func(d *Decoder, v reflect.Value) { v.Addr().Interface().(Decodable).DecodeFrom(d) }
	case implements[json.UnmarshalerFrom](t), implements[encoding.TextUnmarshaler](t):
		return readWithLibrary
	case implements[json.Unmarshaler](t):
		return readUnmarshaler
	case kind == reflect.String:
		return expecting('"', func(d *Decoder, v reflect.Value) { v.SetString(d.skip().String()) })
	case kind == reflect.Bool:
		return readBool
	case kind == reflect.Pointer:
		return pointerReader(t)
	case kind == reflect.Slice && t.Elem().Kind() != reflect.Uint8:
		return expecting('[', sliceReader(t))
	case kind == reflect.Map && t.Key() == reflect.TypeFor[string]():
		return expecting('{', mapReader(t))
	case kind == reflect.Struct:
		fields := new(structFields)
		if fields.add(t, nil) {
			return expecting('{', fields.read)
		}
	}
	return readWithLibrary
}

// expecting reads the values that start with a certain byte. Null makes v zero, and any other value is ignored.
func expecting(first byte, read reader) reader {
	return func(d *Decoder, v reflect.Value) {
		if d.peek() == first {
			read(d, v)
		} else if d.skip().isNull() {
			v.SetZero()
		}
	}
}

func readRaw(d *Decoder, v reflect.Value) {
	value := d.skip()
	if value.isNull() {
		value = nil
	}
	v.SetBytes(value)
}

func readBool(d *Decoder, v reflect.Value) {
	switch string(d.skip()) {
	case "true":
		v.SetBool(true)
	case "false", "null":
		v.SetBool(false)
	}
}

func readUnmarshaler(d *Decoder, v reflect.Value) {
	if value := d.skip(); value != nil {
		_ = v.Addr().Interface().(json.Unmarshaler).UnmarshalJSON(value) // an error is a mismatch
	}
}

var ignoringMismatches = json.JoinOptions(lenient, jsonv1.ReportErrorsWithLegacySemantics(true))

func readWithLibrary(d *Decoder, v reflect.Value) {
	value := d.skip()
	err := json.Unmarshal(value, v.Addr().Interface(), lenient)
	// Only the slower mode continues after a mismatch. It reports the same mismatch again, so its error is ignored.
	if _, mismatch := errors.AsType[*json.SemanticError](err); mismatch {
		_ = json.Unmarshal(value, v.Addr().Interface(), ignoringMismatches)
	}
}

func pointerReader(t reflect.Type) reader {
	element := elementReader(t)
	return func(d *Decoder, v reflect.Value) {
		if d.peek() == 'n' {
			d.skip()
			v.SetZero()
			return
		}
		if v.IsNil() {
			v.Set(reflect.New(t.Elem()))
		}
		element()(d, v.Elem())
	}
}

func sliceReader(t reflect.Type) reader {
	element, empty := elementReader(t), reflect.MakeSlice(t, 0, 0)
	return func(d *Decoder, v reflect.Value) {
		v.Set(empty)
		read := element()
		for more := d.enter(']'); more; more = d.next(']') {
			last := v.Len()
			v.Grow(1)
			v.SetLen(last + 1)
			read(d, v.Index(last))
		}
	}
}

func mapReader(t reflect.Type) reader {
	element := elementReader(t)
	return func(d *Decoder, v reflect.Value) {
		if v.IsNil() {
			v.Set(reflect.MakeMap(t))
		}
		read, value := element(), reflect.New(t.Elem()).Elem()
		for more := d.enter('}'); more; more = d.next('}') {
			key := reflect.ValueOf(d.name().String())
			value.SetZero()
			if earlier := v.MapIndex(key); earlier.IsValid() {
				value.Set(earlier)
			}
			read(d, value)
			v.SetMapIndex(key, value)
		}
	}
}
