package store

import (
	"bytes"
	"flag"
	"reflect"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"
)

func init() { _ = flag.Set("rapid.seed", "1") }

type part struct {
	Count *int64
	Tags  []string
}

// record has a field of each kind that can be stored.
type record struct {
	Flag   bool
	Int    int
	Small  int32
	Byte   uint8
	Large  uint64
	Ratio  float64
	Text   string
	Data   []byte
	Part   part
	Maybe  *part
	Parts  []part
	Holes  []*bool
	ByName map[string]part
}

func encode[T any](value T) []byte {
	return codecFor(reflect.TypeFor[T]()).write(nil, reflect.ValueOf(value))
}

func decode[T any](data []byte) (value T, ok bool) {
	d := decoder{data: data}
	codecFor(reflect.TypeFor[T]()).read(&d, reflect.ValueOf(&value).Elem())
	return value, !d.failed
}

func TestValuesComeBackAsTheyWere(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := rapid.Make[record]().Draw(t, "record")
		data := encode(want)
		got, ok := decode[record](data)
		if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); !ok || diff != "" {
			t.Fatalf("decoded: %v\n%s", ok, diff)
		}
		// Otherwise a view that read a value and wrote it back would differ from its replay.
		if again := encode(got); !bytes.Equal(data, again) {
			t.Fatalf("stored as %x, and then as %x", data, again)
		}
		if _, ok := decode[record](data[:rapid.IntRange(0, len(data)-1).Draw(t, "cut")]); ok {
			t.Fatal("a value that was cut short was decoded")
		}
	})
}

func TestZeroIsNotUnknown(t *testing.T) {
	got, _ := decode[record](encode(record{Part: part{Count: new(int64)}, Maybe: &part{}}))
	if got.Part.Count == nil || got.Maybe == nil || got.Maybe.Count != nil {
		t.Errorf("got %+v", got)
	}
}

func TestEmptyIsStoredAsAbsent(t *testing.T) {
	empty := record{Data: []byte{}, Part: part{Tags: []string{}}, ByName: map[string]part{}}
	if got, want := encode(empty), encode(record{}); !bytes.Equal(got, want) {
		t.Errorf("got %x, want %x", got, want)
	}
}

func TestAChangedByteNeverPanics(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		data := encode(rapid.Make[record]().Draw(t, "record"))
		data[rapid.IntRange(0, len(data)-1).Draw(t, "at")] = rapid.Byte().Draw(t, "byte")
		if got, _ := decode[record](data); len(got.Parts)+len(got.Holes) > 2*len(data) {
			t.Fatalf("%d bytes became %d parts and %d holes", len(data), len(got.Parts), len(got.Holes))
		}
	})
}

func TestLayoutTellsStoredFormsApart(t *testing.T) {
	seen := map[string]bool{}
	for _, layout := range []string{
		Table[struct{ A, B int }]('a').Layout(),
		Table[struct{ A, B int }]('b').Layout(),
		Table[struct{ B, A int }]('a').Layout(),
		Table[struct{ A, B *int }]('a').Layout(),
		Table[struct{ A, B []int }]('a').Layout(),
		Table[struct{ A, B string }]('a').Layout(),
		Table[struct{ A, _, B int }]('a').Layout(),
	} {
		if seen[layout] {
			t.Errorf("two tables have the layout %q", layout)
		}
		seen[layout] = true
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(encode(record{Text: "a", Ratio: 0.5, Maybe: &part{Tags: []string{"b"}}, Holes: []*bool{nil, new(true)}, ByName: map[string]part{"c": {}}}))
	f.Fuzz(func(t *testing.T, data []byte) {
		value, ok := decode[record](data)
		if !ok {
			return
		}
		stored := encode(value)
		if again, ok := decode[record](stored); !ok || !bytes.Equal(encode(again), stored) {
			t.Errorf("%+v comes back as %+v", value, again)
		}
	})
}
