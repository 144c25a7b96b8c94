// Package fields knows the sharing class of every string that a bundle can carry. A field that is
// added to one of those types stays out of sanitized bundles until it is listed here.
package fields

import (
	"cmp"
	"reflect"
	"sync"
)

// Rewrite replaces each non-empty string in the value that pointer points to. It names each field as package.Type.Field.
func Rewrite(pointer any, replace func(class Class, field, text string) string) {
	rewrite(reflect.ValueOf(pointer), &field{}, replace)
}

// field is a struct's field, which may hold strings.
type field struct {
	index           int
	name            string
	class, keyClass Class
}

var fieldCache sync.Map // of reflect.Type to []field

// jsonFields lists the fields of a struct that appear in its JSON.
func jsonFields(t reflect.Type) (all []field) {
	if known, ok := fieldCache.Load(t); ok {
		return known.([]field)
	}
	for i := range t.NumField() {
		if f := t.Field(i); f.IsExported() && f.Tag.Get("json") != "-" {
			name := t.String() + "." + f.Name
			all = append(all, field{i, name, classes[name], cmp.Or(classes[name+"[]"], Own)})
		}
	}
	fieldCache.Store(t, all)
	return all
}

func rewrite(v reflect.Value, of *field, replace func(Class, string, string) string) {
	switch v.Kind() {
	case reflect.String:
		if v.Len() > 0 {
			v.SetString(replace(of.class, of.name, v.String()))
		}
	case reflect.Pointer:
		if !v.IsNil() {
			rewrite(v.Elem(), of, replace)
		}
	case reflect.Slice, reflect.Array:
		for i := range v.Len() {
			rewrite(v.Index(i), of, replace)
		}
	case reflect.Struct:
		fields := jsonFields(v.Type())
		for i := range fields {
			rewrite(v.Field(fields[i].index), &fields[i], replace)
		}
	case reflect.Map:
		if v.Len() == 0 {
			return
		}
		next := reflect.MakeMapWithSize(v.Type(), v.Len())
		for entry := v.MapRange(); entry.Next(); {
			key, value := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
			key.SetIterKey(entry)
			value.SetIterValue(entry)
			rewrite(key, &field{name: of.name, class: of.keyClass}, replace)
			rewrite(value, of, replace)
			next.SetMapIndex(key, value)
		}
		v.Set(next)
	case reflect.Interface:
		v.SetZero() // The value inside an interface has no class.
	}
}
