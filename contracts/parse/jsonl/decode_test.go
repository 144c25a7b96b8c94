package jsonl

import (
	"errors"
	"slices"
	"testing"
)

func TestDecodeGoesOnAfterAMismatch(t *testing.T) {
	var got struct {
		Message struct{ Role string } `json:"message"`
		Type    string                `json:"type"`
		Body    Raw                   `json:"body"`
	}
	record := []byte(`{"message":"dry","type":"a","type":"half \ud83d","body":[{"text":"x"},"y",{"image":1}]}`)
	if err := Decode(record, &got); err != nil {
		t.Fatal(err)
	}
	if got.Type != "half \ufffd" || got.Body.Text() != "x\ny" {
		t.Errorf("got %+v", got)
	}
	if offset, ok := OffsetIn(record, As[[]Raw](got.Body)[1]); !ok || string(record[offset:offset+3]) != `"y"` {
		t.Errorf("a Raw does not share its record's memory: offset %d, %v", offset, ok)
	}
	if err := Decode([]byte(`{"message":"dry",`), &got); !errors.Is(err, ErrSyntax) {
		t.Errorf("a mismatch hid a syntax error: %v", err)
	}
}

func TestSniff(t *testing.T) {
	for head, want := range map[string][]string{
		"\ufeff{\"type\":\"a\"}\nnoise\n{\"type\":\"b\",\"cut\":\"of": {"a", "b"},
		"{\"type\":\"torn\",\"x\n{\"type\":\"b\"}\n":                  {"torn", "b"},
		"{\r\n \"type\": \"doc\",\r\n \"steps\": [":                   {"doc"},
		`[{"type":"a"},{"type":"b"}]`:                                 {"a", "b"},
		"# Notes\n":                                                   nil,
	} {
		var got []string
		for fields := range Sniff([]byte(head)) {
			got = append(got, fields["type"].String())
		}
		if !slices.Equal(got, want) {
			t.Errorf("%q: got %q, want %q", head, got, want)
		}
	}
}
