package config

import (
	"encoding"
	"errors"
	"math"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/ebo/ebo/contracts/parse/spelling"
)

// decode stores a value, or records why it does not fit. The library's own decoder
// stops at the first fault, and rounds 2.5 to fit an integer.
func (r *reader) decode(v *value, into reflect.Value, path string, line int) {
	r.lines[path] = line
	if v.shape == empty {
		return
	}
	for into.Kind() == reflect.Pointer {
		if into.IsNil() {
			into.Set(reflect.New(into.Type().Elem()))
		}
		into = into.Elem()
	}
	switch kind := into.Kind(); {
	case kind == reflect.Interface:
		into.Set(reflect.ValueOf(v.plain()))
	case v.shape == scalar:
		if err := setScalar(into, v.text); err != nil {
			r.fault(line, path, "%v", err)
		}
	case v.shape == list && kind == reflect.Slice:
		into.Set(reflect.MakeSlice(into.Type(), len(v.members), len(v.members)))
		for i, m := range v.members {
			r.decode(m.value, into.Index(i), path+"["+strconv.Itoa(i)+"]", m.line)
		}
	case v.shape == mapping && kind == reflect.Map:
		into.Set(reflect.MakeMap(into.Type()))
		for _, m := range v.members {
			item := reflect.New(into.Type().Elem()).Elem()
			r.decode(m.value, item, join(path, m.key), m.line)
			into.SetMapIndex(reflect.ValueOf(m.key).Convert(into.Type().Key()), item)
		}
	case v.shape == mapping && kind == reflect.Struct:
		r.decodeStruct(v, into, path)
	default:
		r.fault(line, path, "%v", mismatch(into))
	}
}

func (r *reader) decodeStruct(v *value, into reflect.Value, path string) {
	var names []string
	fields := map[string][]int{}
	for _, field := range reflect.VisibleFields(into.Type()) {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); field.IsExported() && name != "" && name != "-" {
			names, fields[name] = append(names, name), field.Index
		}
	}
	for _, m := range v.members {
		if index, known := fields[m.key]; known {
			r.decode(m.value, into.FieldByIndex(index), join(path, m.key), m.line)
		} else {
			r.fault(m.line, join(path, m.key), unknownField+"%s", hint(m.key, names))
		}
	}
}

// hint names the field that was probably meant, or else all of them.
func hint(key string, names []string) string {
	fold := strings.NewReplacer("_", "", "-", "", " ", "")
	typed := strings.ToLower(fold.Replace(key))
	for _, name := range names {
		if spelling.Distance(typed, strings.ToLower(fold.Replace(name))) <= 1 {
			return didYouMean + name + "?"
		}
	}
	return "the fields here are " + strings.Join(names, ", ")
}

func setScalar(into reflect.Value, text string) error {
	switch target := into.Addr().Interface().(type) {
	case Shorthand:
		return target.SetShorthand(text)
	case encoding.TextUnmarshaler:
		return target.UnmarshalText([]byte(text))
	case *time.Duration:
		var err error
		if *target, err = time.ParseDuration(text); err != nil {
			return errors.New("must be a duration, such as 90s or 10m")
		}
		return nil
	}
	number, err := strconv.ParseFloat(text, 64)
	finite := err == nil && !math.IsInf(number, 0) && !math.IsNaN(number)
	// Below 2^53 a float holds every whole number.
	whole := finite && number == math.Trunc(number) && math.Abs(number) < 1<<53
	truth, isTruth := booleans[strings.ToLower(text)]
	switch {
	case into.Kind() == reflect.String:
		into.SetString(text)
	case into.Kind() == reflect.Bool && isTruth:
		into.SetBool(truth)
	case into.CanFloat() && finite:
		into.SetFloat(number)
	case into.CanInt() && whole && !into.OverflowInt(int64(number)):
		into.SetInt(int64(number))
	case into.CanUint() && whole && number >= 0 && !into.OverflowUint(uint64(number)):
		into.SetUint(uint64(number))
	default:
		return mismatch(into)
	}
	return nil
}

var booleans = map[string]bool{"true": true, "yes": true, "on": true, "false": false, "no": false, "off": false}

func mismatch(into reflect.Value) error {
	wanted := "a mapping, such as {name: value}"
	switch kind := into.Kind(); {
	case kind == reflect.String:
		wanted = "text; put it in quotes if it holds a colon or begins with a bracket"
	case kind == reflect.Bool:
		wanted = "true or false"
	case kind == reflect.Slice:
		wanted = "a list, such as [a, b]"
	case into.CanFloat():
		wanted = "a number, such as 1.25"
	case into.CanInt():
		wanted = "a whole number"
	case into.CanUint():
		wanted = "a whole number, not below zero"
	}
	return errors.New("must be " + wanted)
}

// plain returns the value in the types that encoding/json gives to an any.
func (v *value) plain() any {
	switch v.shape {
	case list:
		items := make([]any, len(v.members))
		for i, m := range v.members {
			items[i] = m.value.plain()
		}
		return items
	case mapping:
		fields := make(map[string]any, len(v.members))
		for _, m := range v.members {
			fields[m.key] = m.value.plain()
		}
		return fields
	}
	switch typed := v.typed.(type) {
	case int64:
		return float64(typed)
	case uint64:
		return float64(typed)
	}
	return v.typed
}
