package shellword

import (
	"slices"
	"strings"
	"testing"

	"mvdan.cc/sh/v3/syntax"
)

// parseWords returns the unquoted words of a line, with <expanded> for each part that a shell would expand.
func parseWords(t *testing.T, line string) (words []string) {
	t.Helper()
	for word, err := range syntax.NewParser().WordsSeq(strings.NewReader(line)) {
		if err != nil {
			t.Fatalf("%q: %v", line, err)
		}
		words = append(words, Unquote(word.Parts, func(syntax.WordPart) string { return "<expanded>" }))
	}
	return words
}

func TestUnquote(t *testing.T) {
	for word, want := range map[string]string{
		`g"i"t`:             "git",
		`pu\sh\ it`:         "push it",
		`'a\n$b'`:           `a\n$b`,
		`"a\n\"\$\\"`:       `a\n"$\`,
		`$'pu\x73h\t\'%s'`:  "push\t'%s",
		`$'a\0b'c`:          "ac",
		`"$a/$(b)"/{c,d}/*`: "<expanded>/<expanded>/{c,d}/*",
		`""`:                "",
	} {
		if got := parseWords(t, word); !slices.Equal(got, []string{want}) {
			t.Errorf("%s: got %q, want %q", word, got, want)
		}
	}
}

func TestQuotedWordsParseBack(t *testing.T) {
	words := []string{"", "a b", "it's", `"$HOME"`, "*.go", "~", "a\nb\x01", `C:\dir`, "A=1", "#", "é", "\xff"}
	if got := parseWords(t, Quote(words...)); !slices.Equal(got, words) {
		t.Errorf("got %q, want %q", got, words)
	}
	if got, want := Quote("go", "test", "./...", "a b", "\x00"), `go test ./... 'a b' $'\ufffd'`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestSplit(t *testing.T) {
	for _, c := range []struct {
		line string
		want []string
		ok   bool
	}{
		{" a\tb \n c ", []string{"a", "b", "c"}, true},
		{`edit '' "a\"\b" c\ d`, []string{"edit", "", `a"\b`, "c d"}, true},
		{`'it'\''s' 'a\'`, []string{"it's", `a\`}, true},
		{"a \\\n b\\\nc", []string{"a", "bc"}, true},
		{"find f(x) #1 $y |", []string{"find", "f(x)", "#1", "$y", "|"}, true},
		{"open a 'b", []string{"open", "a"}, false},
		{`open a\`, []string{"open"}, false},
	} {
		if got, ok := Split(c.line); !slices.Equal(got, c.want) || ok != c.ok {
			t.Errorf("%q: got %q and %v, want %q and %v", c.line, got, ok, c.want, c.ok)
		}
	}
}
