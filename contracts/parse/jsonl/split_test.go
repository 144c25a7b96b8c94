package jsonl

import (
	"bytes"
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func init() { _ = flag.Set("rapid.seed", "1") }

type collector struct {
	source []byte
	found  []string
}

func (c *collector) Record(value []byte, at Place) error {
	if err := Decode(value, new(struct{})); err != nil {
		return err
	}
	if stored, _ := Finite(c.source[at.Offset:]); !bytes.HasPrefix(stored, value) {
		return fmt.Errorf("%q is not at offset %d", value, at.Offset)
	}
	c.found = append(c.found, fmt.Sprintf("%d %s", at.Line, value))
	return nil
}

func (c *collector) Malformed(_ []byte, at Place, cause string) {
	c.found = append(c.found, fmt.Sprintf("%d %s", at.Line, cause))
}

func (c *collector) Reread(from, to int64) ([]byte, error) {
	return bytes.Clone(c.source[from:to]), nil
}

func split(t rapid.TB, s Splitter, source string, next func() int) []string {
	c := &collector{source: []byte(source)}
	for rest := c.source; len(rest) > 0; {
		n := min(next(), len(rest))
		if err := s.Feed(rest[:n], false, c); err != nil {
			t.Fatal(err)
		}
		rest = rest[n:]
	}
	if s.Torn() {
		return append(c.found, "torn")
	}
	return c.found
}

func TestSplit(t *testing.T) {
	for _, tc := range []struct {
		name, source string
		splitter     Splitter
		want         []string
	}{
		{name: "saved by an editor", source: "\ufeff{\"a\":1}\r\n\r\n {\"b\":2} \r\n", want: []string{`1 {"a":1}`, `3 {"b":2}`}},
		{name: "whole without a newline", source: `{"a":"}\""}`, want: []string{`1 {"a":"}\""}`}},
		{name: "torn", source: "{}\n{\"a\":", want: []string{`1 {}`, "torn"}},
		{name: "lost newline", source: "{\"a\":1}{\"b\":2}x\n{}", want: []string{`1 {"a":1}`, `1 {"b":2}`, "1 not JSON", "2 {}"}},
		{name: "torn then appended", source: "{\"a\":\"to{\"b\":\"}\"}\n{}\n", want: []string{"1 not JSON", "2 {}"}},
		{name: "log line", source: "[1] Done\n\x00\x00\n{}", want: []string{"1 not JSON", "2 not JSON", "3 {}"}},
		{
			name: "from Python", source: `{"a": NaN, "b": [NaN, -Infinity], "c":Infinity, "d": "\" NaN"}` + "\n{NaN}\n",
			want: []string{`1 {"a":null, "b": ["" ,null      ], "c":null    , "d": "\" NaN"}`, "2 not JSON"},
		},
		{
			name: "too large", splitter: Splitter{Limit: 10}, source: "{}\n{\"a\":\"0123456789\"}\n{}\n",
			want: []string{"1 {}", "2 too large (over 0 MiB)", "3 {}"},
		},
		{
			name: "a document after messages", splitter: Splitter{Document: true}, source: "Loaded.\nExporting: a{\n}\n",
			want: []string{"1 not JSON", "2 not JSON", "2 {\n}"},
		},
		{
			name: "documents", splitter: Splitter{Document: true}, source: "[\n{}\n]\n{\n}oops\n{x}{\n",
			want: []string{"1 [\n{}\n]", "4 {\n}", "5 not JSON", "6 not JSON", "torn"},
		},
	} {
		for _, size := range []int{1, 2, 7, 1000} {
			if got := split(t, tc.splitter, tc.source, func() int { return size }); !slices.Equal(got, tc.want) {
				t.Errorf("%s, in chunks of %d: got %q, want %q", tc.name, size, got, tc.want)
			}
		}
	}
}

func TestChunkingChangesNothing(t *testing.T) {
	pieces := []string{`{"a":1}`, `{"s":"}{\""}`, `{"n":[{}]}`, "\n", "\r\n", " ", "\ufeff", `{`, `}`, `[`, `]`, `"`, `\`, "x", "1"}
	rapid.Check(t, func(t *rapid.T) {
		source := strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 30).Draw(t, "source"), "")
		s := Splitter{Document: rapid.Bool().Draw(t, "document")}
		want := split(t, s, source, func() int { return len(source) })
		got := split(t, s, source, func() int { return rapid.IntRange(1, 9).Draw(t, "size") })
		if !slices.Equal(got, want) {
			t.Fatalf("in chunks %q, whole %q", got, want)
		}
	})
}

func TestFinalChunkEndsARecord(t *testing.T) {
	var s Splitter
	c := &collector{source: []byte(`{"a":{}`)}
	for _, message := range []string{`{"a":`, `{}`} {
		if err := s.Feed([]byte(message), true, c); err != nil {
			t.Fatal(err)
		}
	}
	if want := []string{"1 not JSON", "2 {}"}; !slices.Equal(c.found, want) {
		t.Errorf("got %q, want %q", c.found, want)
	}
}

func TestADocumentMayFollowAFewMessages(t *testing.T) {
	const object = "{\n  \"a\": 1\n}\n"
	for head, want := range map[string]bool{
		"Loaded.\n" + object: true, "Exporting: a" + object: true, "Loaded.\r\n{\r\n  \"a\": 1": true,
		"An example:\n```json\n" + object: false, strings.Repeat("Text.\n", 6) + object: false,
		"Error: " + object + `{"a":1}`: false, "Loaded.\n" + `{"a":1}`: false,
	} {
		found := slices.ContainsFunc(slices.Collect(Sniff([]byte(head))), func(f Fields) bool { return f.Has("a") })
		if IsDocument([]byte(head)) != want || want && !found {
			t.Errorf("%q: want a document: %t; its field was found: %t", head, want, found)
		}
	}
}
