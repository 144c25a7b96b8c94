package mcp

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"
)

type item struct{ key, text string }

// pageOf returns the text of one page of the items, and the cursor of the next.
func pageOf(items []item, args arguments) (text, next string, err error) {
	p, err := newPage("tool", &args)
	if err != nil {
		return "", "", err
	}
	for _, it := range items {
		if !p.addRow(it.key, func() { fmt.Fprint(p.printer.Out, it.text) }) {
			break
		}
	}
	if p.next != nil {
		next = p.next.String()
	}
	_, err = p.finish()
	return p.text.String(), next, err
}

func TestPagesHoldEachByteOnceWhileItemsArriveBeforeThem(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var items []item
		var want, got strings.Builder
		for i := range rapid.IntRange(1, 20).Draw(t, "items") {
			piece := rapid.SampledFrom([]string{"x", "語", "a line\n", "🙂"}).Draw(t, "piece")
			items = append(items, item{fmt.Sprint(i), strings.Repeat(piece, rapid.IntRange(1, pageBytes).Draw(t, "length"))})
			want.WriteString(items[i].text)
		}
		args := arguments{Limit: rapid.IntRange(0, 3).Draw(t, "limit")}
		for more := true; more; more = args.Cursor != "" {
			text, next, err := pageOf(items, args)
			if err != nil || text == "" || len(text) > pageBytes || !utf8.ValidString(text) {
				t.Fatalf("a page has %d bytes: %v", len(text), err)
			}
			got.WriteString(text)
			args.Cursor = next
			items = slices.Insert(items, 0, item{fmt.Sprint("new ", len(items)), "new"})
		}
		if got.String() != want.String() {
			t.Fatalf("the pages have %d bytes, and the items %d", got.Len(), want.Len())
		}
	})
}

func TestACursorThatWouldLoseTextIsRefused(t *testing.T) {
	long := strings.Repeat("x", 2*pageBytes)
	_, next, err := pageOf([]item{{"a", long}}, arguments{})
	if err != nil {
		t.Fatal(err)
	}
	for name, now := range map[string]item{"gone": {"b", long}, "edited": {"a", "y" + long}, "shortened": {"a", "x"}} {
		if _, _, err := pageOf([]item{now}, arguments{Cursor: next}); !errors.Is(err, errChanged) {
			t.Errorf("%s: %v", name, err)
		}
	}
	for want, args := range map[string]arguments{"another call": {Text: "other", Cursor: next}, "no cursor": {Cursor: next + "z"}} {
		if _, _, err := pageOf([]item{{"a", long}}, args); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
