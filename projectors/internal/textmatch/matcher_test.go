package textmatch

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/go-json-experiment/json"

	"github.com/ebo/ebo/contracts"
)

// encodings returns a text as it is, as JSON, as JSON inside JSON, and with every escape that an encoder may choose.
func encodings(t *testing.T, text string) [][]byte {
	t.Helper()
	once, err := json.Marshal(text)
	twice, errTwice := json.Marshal(string(once))
	if err := errors.Join(err, errTwice); err != nil {
		t.Fatal(err)
	}
	var escaped []byte
	for _, unit := range utf16.Encode([]rune(string(once))) {
		if unit > '~' || strings.ContainsRune("<>&'", rune(unit)) {
			escaped = fmt.Appendf(escaped, `\u%04x`, unit)
		} else {
			escaped = append(escaped, byte(unit))
		}
	}
	return [][]byte{[]byte(text), once, twice, escaped}
}

// find returns what a query matches in a text, and checks that the prefilter passes every encoding of a text that matches.
func find(t *testing.T, query string, regex bool, text string) string {
	t.Helper()
	m, err := Compile(query, regex)
	if err != nil {
		t.Fatal(err)
	}
	match, found := m.Find(text)
	for _, data := range encodings(t, text) {
		if found && !m.MayMatchIn(data) {
			t.Errorf("the prefilter of %q rejects %s", query, data)
		}
	}
	return text[match.Start:match.End]
}

func TestAPhraseIsFoundAsAScreenShowsIt(t *testing.T) {
	for _, c := range []struct{ query, text, want string }{
		{"DISK FULL", "error: disk full.", "disk full"},
		{"größe über", "Die GRÖßE ÜBER allem", "GRÖßE ÜBER"},
		{"ошибка сети", "Ошибка\nсети", "Ошибка\nсети"},
		{"接続できません", "サーバーに接続できません。", "接続できません"},
		{"=> 🎉", "ok => 🎉", "=> 🎉"},
		{`C:\new\table`, `in C:\new\table.txt`, `C:\new\table`},
		{`say "a<b" twice`, `say "a<b" twice`, `say "a<b" twice`},
		{"the cache is stale", "So the **cache** is `stale`.", "the **cache** is `stale"},
		{"two Readers race", "two `Reader`s *race*", "two `Reader`s *race"},
		{"Cause: a race", "**Cause**: a _race_", "Cause**: a _race"},
		{"see the guide for more", "see [the guide](https://example.com/guide) for more", "see [the guide](https://example.com/guide) for more"},
		{"done. Next steps test it ship it", "done.\n\n## Next steps\n1. test it\n> - ship it", "done.\n\n## Next steps\n1. test it\n> - ship it"},
		{"⏺ Two things:\n  • speed\n  - size", "Two things:\n* speed\n* size", "Two things:\n* speed\n* size"},
		{"Run: make all", "Run:\n```sh\nmake all\n```", "Run:\n```sh\nmake all"},
		{"│ name │ age │\n├──┼──┤\n│ Ann │", "| name | age |\n|---|:-:|\n| Ann |", "name | age |\n|---|:-:|\n| Ann"},
		{"open inter\n  nal/store.go now", "open internal/store.go now", "open internal/store.go now"},
		{"FAIL: parser", "\x1b[31mFAIL\x1b[0m: \x1b[1;32mparser", "FAIL\x1b[0m: \x1b[1;32mparser"},
		{`first "step" then`, `{"plan":"first\n\"step\"\tthen"}`, `first\n\"step\"\tthen`},
		{"foobar", "foo_bar foo*bar foo bar foo[bar]", ""},
		{"foo bar", "foobar foo-bar foo, bar foo|bar", ""},
		{"*args", "def f(args)", ""},
		{"__init__", "init", ""},
		{" go ", "a good ago", ""},
		{"key= next", "key=******** next", ""},
	} {
		if got := find(t, c.query, false, c.text); got != c.want {
			t.Errorf("%q in %q matches %q, want %q", c.query, c.text, got, c.want)
		}
	}
}

func TestAnExpressionMatchesInAnyCaseAndAtEachLine(t *testing.T) {
	for _, c := range []struct{ query, text, want string }{
		{`timed out after \d+s`, "ok\nTimed out after 30s\n", "Timed out after 30s"},
		{`^fail(ed|ure)$`, "no failure\nFAILED\nend", "FAILED"},
		{`(?-i)Fail`, "fail FAIL", ""},
		{`\Aend`, "start\nend", ""},
		{`start\s+end`, "start\nend", "start\nend"},
		{`(?s)start.end`, "start\nend", "start\nend"},
		{`start.end`, "start\nend", ""},
		{`(refused){0,2}port|\d{5}`, "on 65000", "65000"},
		{`(never)?again(st)*`, "again", "again"},
	} {
		if got := find(t, c.query, true, c.text); got != c.want {
			t.Errorf("%q in %q matches %q, want %q", c.query, c.text, got, c.want)
		}
	}
}

func TestThePrefilterPassesWhateverMatches(t *testing.T) {
	pieces := strings.Split("a,b,n,t,u,m,Z,é,Ж,語,🎉,0,1,12. ,3) ,u0041, , ,\n,\t,\\,\",<,*,**,`,```,```go\n,_,[,](x1),#,- ,|,\x1b[31m", ",")
	random := rand.New(rand.NewPCG(1, 2))
	found := 0
	for range 20_000 {
		var text, query string
		for range 1 + random.IntN(24) {
			piece := pieces[random.IntN(len(pieces))]
			text += piece
			if query == "" || random.IntN(8) > 0 {
				query += piece
			}
		}
		if find(t, query, false, text) != "" {
			found++
		}
	}
	if found < 5000 {
		t.Errorf("only %d phrases match", found)
	}
}

func TestThePrefilterRejectsOtherWords(t *testing.T) {
	for query, regex := range map[string]bool{"the build is broken": false, "сеть": false, `panic|fatal`: true, `build.*\d+ failed`: true} {
		if m, _ := Compile(query, regex); m.MayMatch(strconv.Quote("the build is not broken\nand the сетка is up")) {
			t.Errorf("%q passes", query)
		}
	}
}

func TestABadQueryIsWrongUsage(t *testing.T) {
	for _, query := range []string{"", "a(", `(?<=a)b`, strings.Repeat("a", maxQuery+1)} {
		_, err := Compile(query, true)
		if _, ok := errors.AsType[contracts.UsageError](err); !ok {
			t.Errorf("%.20q gives %v", query, err)
		}
	}
}

func TestAnExcerptIsBoundedAndLocatesItsMatch(t *testing.T) {
	padding := strings.Repeat("語", 1000)
	excerpt, at := Excerpt(padding+"needle"+padding, Span{len(padding), len(padding) + len("needle")})
	if want := "…" + padding[:78] + "needle" + padding[:156] + "…"; excerpt != want || excerpt[at.Start:at.End] != "needle" {
		t.Errorf("got %q, with the match at %v", excerpt, at)
	}
}
