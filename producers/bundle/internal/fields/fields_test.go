package fields

import (
	"maps"
	"reflect"
	"strings"
	"testing"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/export"
)

// fill gives a value something in every place that can hold a string.
func fill(v reflect.Value) {
	switch v.Kind() {
	case reflect.String:
		v.SetString("x")
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(v.Elem())
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		fill(v.Index(0))
	case reflect.Map:
		key, value := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
		fill(key)
		fill(value)
		v.Set(reflect.MakeMap(v.Type()))
		v.SetMapIndex(key, value)
	case reflect.Struct:
		for _, field := range v.Fields() {
			if field.CanSet() {
				fill(field)
			}
		}
	}
}

func TestEveryStringOfABundleHasAClass(t *testing.T) {
	unused := maps.Clone(classes)
	for _, pointer := range []any{&export.Attempt{}, &export.Event{}, &export.Study{}, &contracts.Sample{}, &contracts.Author{}} {
		fill(reflect.ValueOf(pointer).Elem())
		Rewrite(pointer, func(class Class, field, text string) string {
			delete(unused, field)
			if class == Unlisted {
				t.Errorf("%s has no class, so no sanitized bundle has it; list it in table.go", field)
			}
			return text
		})
	}
	for field := range unused {
		if !strings.HasSuffix(field, "[]") {
			t.Errorf("%s is listed, and is no field of a bundle", field)
		}
	}
}

func TestAFieldThatIsNotListedHasNoClass(t *testing.T) {
	value := struct{ Added map[string][]string }{map[string][]string{"key": {"text"}}}
	Rewrite(&value, func(class Class, _, text string) string { return map[Class]string{Own: text}[class] })
	if got := value.Added["key"]; len(got) != 1 || got[0] != "" {
		t.Error(value)
	}
}
