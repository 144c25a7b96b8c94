package secrets

import (
	"cmp"
	"strings"

	"github.com/ebo/ebo/contracts/parse/ascii"
)

// unquotedChars holds the bytes of a value that has no quotes around it.
var unquotedChars = ascii.SetOf(ascii.Alphanumerics + "_-.+/=~!@#$%^*?:()[]{}")

// value is the word or string that follows a name.
type value struct {
	// text holds at most maxInspected bytes. It is empty for a string with spaces,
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
	end := v.end(text[:min(v.start+maxInspected, len(text))])
	v.text = text[v.start:end]
	v.after = ascii.At(text, end)
	if strings.HasPrefix(text[end:], "</") {
		v.after = 0 // This is a closing tag, and not a type's argument.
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
	i = unquotedChars.End(text, i)
	for ascii.At(text, i) == '&' && unquotedChars[ascii.At(text, i+1)] && ascii.At(text, dotted.End(text, i+1)) != '=' {
		i = unquotedChars.End(text, i+1)
	}
	return v.start + len(strings.TrimRight(text[v.start:i], ".:)]}"))
}

// isCode reports whether the value is an expression or a pattern, and not a literal.
func (v value) isCode() bool {
	if v.quoted {
		return strings.Contains(v.text, `\d`) || strings.Contains(v.text, `\x`) || strings.Contains(v.text, "(?") || strings.Contains(v.text, "0-9")
	}
	name := v.text[:dotted.End(v.text, 0)]
	if lower.Count(name) == 0 && strings.Count(name, "_") >= 2 {
		return true // a constant
	}
	c := ascii.At(v.text, len(name))
	hasOperator := c == '(' || c == '[' || c == '{' || c == '?' || strings.Contains(v.text, "::")
	if hasOperator || v.after == '<' && randomness(name) < 2 {
		return randomness(name) < max(4, len(name)/3)
	}
	return strings.Contains(name, ".") && letter[name[0]] && randomness(name) < max(3, len(name)/6)
}

// isVariable reports whether the value is an unquoted word that reads like the name of a variable.
func (v value) isVariable() bool {
	if v.quoted || !identifier.All(v.text) || digit[v.text[0]] || randomness(v.text) >= max(3, len(v.text)/4) {
		return false
	}
	return v.after == ',' || v.after == ';' || v.after == ')' || strings.Contains(v.text, "_")
}

// span returns where the whole value lies. If the value has a provider's format,
// that kind replaces the given one, as it says more.
func (v value) span(text, kind string) span {
	return span{v.start, v.end(text), cmp.Or(formatAt(text, v.start), kind)}
}
