package jsonl

import (
	"bytes"
	"reflect"
	"slices"
	"strings"
)

// maxName is the length of the longest name that [structFields] takes.
const maxName = 48

// structFields finds a struct's fields by their names in JSON.
type structFields struct {
	// byLength holds the fields by the length of their names. Few share one, so this is faster than a map.
	byLength [maxName + 1][]*field
	// caseless are the fields with the option case:ignore.
	caseless []*field
}

type field struct {
	name string
	// bareName has no dashes or underscores.
	bareName string
	index    []int
	read     reader
}

var withoutDelimiters = strings.NewReplacer("_", "", "-", "")

// add adds the fields of a struct that lies at an index. It reports false for a struct that needs the library's rules:
// one with a name twice or a very long one, an embedded pointer, or an option such as string or inline.
func (s *structFields) add(t reflect.Type, at []int) bool {
	for declared := range t.Fields() {
		tag := declared.Tag.Get("json")
		name, option, _ := strings.Cut(tag, ",")
		index := slices.Concat(at, declared.Index)
		switch {
		case tag == "-" || !declared.IsExported() && !declared.Anonymous:
			continue
		case declared.Anonymous:
			if tag != "" || declared.Type.Kind() != reflect.Struct || !s.add(declared.Type, index) {
				return false
			}
			continue
		case name == "":
			name = declared.Name
		}
		if name[0] == '\'' || len(name) > maxName || s.named([]byte(name)) != nil {
			return false
		}
		f := &field{name, withoutDelimiters.Replace(name), index, readerFor(declared.Type)}
		s.byLength[len(name)] = append(s.byLength[len(name)], f)
		switch option {
		case "", "omitzero", "omitempty":
		case "case:ignore":
			s.caseless = append(s.caseless, f)
		default:
			return false
		}
	}
	return true
}

func (s *structFields) named(name []byte) *field {
	if len(name) > maxName {
		return nil
	}
	for _, f := range s.byLength[len(name)] {
		if f.name[0] == name[0] && f.name == string(name) {
			return f
		}
	}
	return nil
}

// find returns the field for a member's quoted name, or nil.
func (s *structFields) find(name Raw) *field {
	f := s.named(name[1 : len(name)-1])
	if f == nil && bytes.IndexByte(name, '\\') >= 0 {
		f = s.named([]byte(name.String()))
	}
	if f != nil || s.caseless == nil {
		return f
	}
	bareName := withoutDelimiters.Replace(name.String())
	for _, f := range s.caseless {
		if strings.EqualFold(f.bareName, bareName) {
			return f
		}
	}
	return nil
}

func (s *structFields) read(d *Decoder, v reflect.Value) {
	for more := d.enter('}'); more; more = d.next('}') {
		if f := s.find(d.name()); f != nil {
			f.read(d, v.FieldByIndex(f.index))
		} else {
			d.skip()
		}
	}
}
