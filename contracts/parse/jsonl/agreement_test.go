package jsonl

import (
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// everything has a field for each way of decoding.
type everything struct {
	embedded
	Text   string                `json:"s"`
	Flag   bool                  `json:"b,omitzero"`
	Raw    Raw                   `json:"r"`
	Next   *everything           `json:"p"`
	List   []everything          `json:"l"`
	Map    map[string]everything `json:"m"`
	Number float64               `json:"n"`
	Own    ownJSON               `json:"o"`
	Time   time.Time             `json:"t"`
	Hidden string                `json:"-"`
	Folded string                `json:"a_k,case:ignore"`
	Other  struct {
		Raw    Raw    `json:"r"`
		Number int    `json:"n,string"`
		Text   string `json:"s"`
	} `json:"f"`
}

type embedded struct{ E []string }

type ownJSON string

func (o *ownJSON) UnmarshalJSON(data []byte) error {
	*o = ownJSON(data)
	return nil
}

func FuzzDecodeAgreesWithTheLibrary(f *testing.F) {
	for _, seed := range []string{
		`{"s":"a\n\u00e9\ud800 ` + "\xff" + `","b":true,"r":[1, {"x":null}],"n":-1.5e+3,"o":{ },"E":["a",null,3],"-":"x","Hidden":"x"}`,
		` { "p" : {"p":{"s":"deep"}} , "l" : [ {"b":false} , 7 , null ] , "m" : {"k":{"s":"a"},"k":{"b":true},"\u006b2":1} } `,
		`{"s":1,"b":"true","r":null,"p":3,"l":{},"m":[],"n":"1","o":null,"t":"2026-01-02T03:04:05Z","f":{"s":1,"r":"x","n":"2"},"A-K":"folded"}`,
		`{"s":"a","s":null,"l":[{"s":"a"}],"l":[],"p":{},"p":null,"m":{},"\u0062":true,"S":"case"}`,
		`{"x":"sixteen bytes ok\"\\\/\b\f\r\t and #!]` + "\x7f\xa2\xdc" + ` more"}`, `null`, `[]`, `"a"`, `0`,
		``, `{`, `{"s"}`, `{"s":}`, `{"s":"a",}`, `{,}`, `[1,]`, `[1 2]`, `{} {}`, "{}\x00", `{s:1}`, `{"x":[}`, `{"x":tru}`, `{"p":nul}`,
		`[01]`, `[-]`, `[1.]`, `[1e]`, `[1e+-1]`, `[+1]`, `[.5]`, `[NaN]`, `"\x"`, `"\u12g4"`, `"\u12`, `"\`, "\"a long line with a\ttab\"", "\"\x1f\"",
		strings.Repeat("[", maxDepth) + strings.Repeat("]", maxDepth), strings.Repeat("[", maxDepth+1) + strings.Repeat("]", maxDepth+1),
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		var got, want everything
		err := Decode(data, &got)
		if valid := jsontext.Value(data).IsValid(lenient); valid != (err == nil) {
			t.Fatalf("the library finds it valid: %v, but the error is %v", valid, err)
		}
		_ = json.Unmarshal(data, &want, ignoringMismatches)
		if err == nil && !reflect.DeepEqual(got, want) {
			t.Errorf("got  %+v\nwant %+v", got, want)
		}
	})
}
