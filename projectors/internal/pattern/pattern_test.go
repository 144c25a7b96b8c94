package pattern

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
)

func pick(r *rand.Rand, from ...string) string { return from[r.IntN(len(from))] }

func expression(r *rand.Rand, depth int) string {
	var parts strings.Builder
	for range 1 + r.IntN(3) {
		if depth > 0 && r.IntN(3) == 0 {
			parts.WriteString("(" + expression(r, depth-1) + "|" + expression(r, depth-1) + ")" + pick(r, "", "", "?", "*", "+", "{0,2}", "{2}"))
		} else {
			parts.WriteString(pick(r, "ab", "abc", "ca", " ", "b c", "é", `\b`, `\B`, "^", "$", "(?m:^)", "(?m:$)", "[ab]", `\w+`, ".", "(?i:ab)", "(?i:cs)", "[A-C]", `\n`, `\x{fffd}`))
		}
	}
	return parts.String()
}

// The prefilter must never change an answer.
func TestAgreesWithRegexp(t *testing.T) {
	r, matched := rand.New(rand.NewPCG(1, 2)), 0
	for range 1000 {
		a, b := expression(r, 2), expression(r, 2)
		p, first, second, either := New(a, b), regexp.MustCompile(a), regexp.MustCompile(b), regexp.MustCompile(a+"|"+b)
		for range 30 {
			text := ""
			for range r.IntN(7) {
				text += pick(r, "ab", "abc", "ca", " ", "b c", "é", "AB", "Cſ", "\n", "c", "\xf9")
			}
			before := text
			if match := either.FindStringIndex(text); match != nil {
				before = text[:match[0]]
				matched++
			}
			replaced := second.ReplaceAllString(first.ReplaceAllString(text, "abc"), "abc")
			if p.In(text) != either.MatchString(text) || p.Before(text) != before || p.Replace(text, "abc") != replaced {
				t.Fatalf("%#q and %#q differ from regexp on %q", a, b, text)
			}
		}
	}
	if matched < 5000 || matched > 25_000 {
		t.Errorf("%d of 30,000 texts match, which leaves one answer hardly tried", matched)
	}
}

func TestPrefilterSkipsExpressions(t *testing.T) {
	p := New(`\b(if|how|assum\w+)\b`, `^ok \d`, `\btests?( \w+){0,3} pass(es|ed)?$`, `(?i)\bfatal\b`)
	for text, want := range map[string]int{
		"verify what it shows": 0, "not ok 1": 0, "tests pass it on": 0, "the contest passed": 0,
		"assuming so": 1, "FATAL: no": 1, "ok 1, if tests pass": 3,
	} {
		got := 0
		for range p.candidates(&text) {
			got++
		}
		if got != want {
			t.Errorf("%q: %d expressions would run, want %d", text, got, want)
		}
	}
}
