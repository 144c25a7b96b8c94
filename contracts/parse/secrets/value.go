package secrets

import (
	"cmp"
	"strings"

	"github.com/ebo/ebo/contracts/parse/ascii"
)

// bare holds the bytes of a value that has no quotes around it.
var bare = ascii.SetOf(ascii.Alphanumerics + "_-.+/=~!@#$%^*?:()[]{}")

// value is the word or string that follows a name.
type value struct {
	// text holds at most maxJudged bytes. It is empty for a string with spaces,
	// which is a label or a message far more often than a credential.
	text   string
	start  int
	quoted bool
	after  byte // the byte that follows text
}

func valueAt(text string, i int) value {
	escaped := ascii.At(text, i) == '\\' && quote[ascii.At(text, i+1)] // a string inside JSON
	if escaped {
		i++
	}
	v := value{start: i, quoted: quote[ascii.At(text, i)]}
	if v.quoted {
		v.start++
	}
	end := v.end(text[:min(v.start+maxJudged, len(text))])
	v.text, v.after = text[v.start:end], ascii.At(text, end)
	if strings.HasPrefix(text[end:], "</") {
		v.after = 0 // a closing tag, and no argument of a type
	}
	if v.quoted && blank[v.after] {
		v.text = ""
	}
	return v
}

// end returns where the value ends.
func (v value) end(text string) int {
	i := v.start
	if v.quoted {
		mark, escaped := text[i-1], ascii.At(text, i-2) == '\\'
		for ; i < len(text) && text[i] != mark && text[i] > ' ' && (text[i] != '\\' || !escaped); i++ {
			if text[i] == '\\' && i+1 < len(text) {
				i++
			}
		}
		return i
	}
	// An ampersand is part of a password, unless it starts a parameter or a command.
	for i = bare.End(text, i); ascii.At(text, i) == '&' && bare[ascii.At(text, i+1)] && ascii.At(text, dotted.End(text, i+1)) != '='; {
		i = bare.End(text, i+1)
	}
	return v.start + len(strings.TrimRight(text[v.start:i], ".:)]}"))
}

// code tells an expression from a literal.
func (v value) code() bool {
	if v.quoted {
		return strings.Contains(v.text, `\d`) || strings.Contains(v.text, `\x`) || strings.Contains(v.text, "(?") || strings.Contains(v.text, "0-9")
	}
	name := v.text[:dotted.End(v.text, 0)]
	if lower.Count(name) == 0 && strings.Count(name, "_") >= 2 {
		return true // a constant
	}
	if c := ascii.At(v.text, len(name)); c == '(' || c == '[' || c == '{' || c == '?' || strings.Contains(v.text, "::") || v.after == '<' && oddness(name) < 2 {
		return oddness(name) < max(4, len(name)/3)
	}
	return strings.Contains(name, ".") && letter[name[0]] && oddness(name) < max(3, len(name)/6)
}

// variable tells a bare word that reads like the name of a variable.
func (v value) variable() bool {
	if v.quoted || !identifier.All(v.text) || digit[v.text[0]] || oddness(v.text) >= max(3, len(v.text)/4) {
		return false
	}
	return v.after == ',' || v.after == ';' || v.after == ')' || strings.Contains(v.text, "_")
}

// span returns the place of the whole value. A provider's format tells more
// than the name does, so its kind is preferred.
func (v value) span(text, kind string) span {
	return span{v.start, v.end(text), cmp.Or(formatAt(text, v.start), kind)}
}
