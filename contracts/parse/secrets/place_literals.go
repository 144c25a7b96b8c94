package secrets

import (
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts/parse/ascii"
)

// maxLiteral is how much of a literal is read to decide on it.
const maxLiteral = 256

// literal is a string without its quotes, or a bare word. Unlike a [value], it may have any character.
type literal struct {
	text       string
	start, end int
	quoted     bool
}

var (
	wordChars = ascii.AllBut(" \t\r\n\"'`<\x00")
	// nextField ends a value in a query, a connection string or a list.
	nextField = lazy(`[;&,][\w.-]+[=:]|;[\w ]+=|&&|\|\||\*\*|\]\(|\\[|nrt"']`)
)

func literalAt(text string, i int) literal {
	return readLiteral(ascii.Window(text, 0, i+maxLiteral), i)
}

// wholeEnd returns where the literal ends, however long it is.
func (l literal) wholeEnd(text string) int {
	if len(l.text) < maxLiteral/2 {
		return l.end
	}
	if l.quoted {
		return stringEnd(text, l.start, text[l.start-1])
	}
	return readLiteral(text, l.start).end
}

var stringPrefix = lazy(`^(?:[bru@$NE]|\[\]byte\(|""|'')["']`)

func readLiteral(text string, i int) literal {
	if quote[ascii.At(text, i+1)] || ascii.At(text, i) == '[' {
		i += max(len(stringPrefix().FindString(text[i:]))-1, 0)
	}
	l := literal{start: i, quoted: quote[ascii.At(text, i)]}
	if l.quoted {
		l.start++
		l.end = stringEnd(text, l.start, text[i])
		l.text = text[l.start:l.end]
		return l
	}
	word := text[i:wordChars.End(text, i)]
	if strings.ContainsAny(word, `;&,|\*]`) {
		if cut := nextField().FindStringIndex(word); cut != nil {
			word = word[:cut[0]]
		}
	}
	l.text = strings.TrimRight(word, `.,;:)]}>\`)
	l.end = i + len(l.text)
	return l
}

// stringEnd returns the place of the quote that closes a string, or else the end of its line.
func stringEnd(text string, i int, mark byte) int {
	for ; i < len(text) && text[i] != mark && text[i] != '\n'; i++ {
		if text[i] == '\\' && i+1 < len(text) {
			i++
		}
	}
	return i
}

var (
	// signsRequest lists the weak names that seldom have other values.
	signsRequest = wordsOf("auth bearer basic sig")
	// keywordValues are the types, states and constants that stand where a value would.
	keywordValues = wordsOf(`true false yes none null nil undefined string str int bool boolean number any text bytes object void unknown required optional
		hidden redacted masked unset empty missing set not include omit same-origin inherit write read await new async function func self this`)
	// template matches a reference to a value, and what stands for one that was taken out.
	template = lazy(`^(?:\$[A-Z_]\w*|\$[a-z_]+|\$\d|\$env:\w+|%\w+%|%[sqvd]|<.*>|\{[\w.\[\]'"]*\}?|\[[A-Za-z :_-]+\]?|[xX*•.#_-]+|\(.*|--[a-z-]+|(?:id|name)-[0-9a-f]{12})$|^\$[\w>.-]+[\[({]|^\$\w+->|\$[{(]|\{\{|#\{|%\(|<%|\*\*\*|\.\.\.|…|^\W+$`)
	constant = lazy(`^[A-Z]+(?:_[A-Z]+\d?)+$`)
	hasUUID  = lazy(`[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}`)
	// address matches a path or a URL.
	address = lazy(`^(?:~|\.{1,2}|\$\w+)/|^/[a-z.]+(?:/|$)|^/[A-Z][a-z]+/|^[A-Z]:[\\/]|^[\w+.-]+://|^[\w./-]+/[\w*-]+\.[a-z]{1,5}$|^[\w./-]+\.(?:pem|key|crt|json|txt|ya?ml|env|toml|p12|pfx|jks|[jt]sx?|py|go|rs|rb|md|html|png|sh)(?::\d+)*$`)
)

// isPlaceholder tells what no one has as a password.
func isPlaceholder(value string) bool {
	return len(value) < 3 || keywordValues.has(value) || template().MatchString(value) || hasPrefixFold(value, "your") && !mixed(value)
}

// fits reports whether the literal can be the credential that a name promises.
func (l literal) fits(name string, s strength) bool {
	value := l.text
	if s == notNamed || isPlaceholder(value) || address().MatchString(value) || strings.EqualFold(value, name) {
		return false
	}
	// A quote may also end the string that the name is in.
	if l.quoted && (strings.IndexByte(" ,;)]}\\", value[0]) >= 0 || value[0] == value[len(value)-1] && (value[0] == '+' || value[0] == '.')) {
		return false
	}
	if constant().MatchString(value) {
		return false // the name of a variable
	}
	spaced := strings.Contains(value, " ")
	if digit.All(value) {
		short := strings.HasSuffix(ascii.Fold(name), "pin") || hasPrefixFold(name, "cv")
		return short && len(value) <= 8 || s == passwordName && len(value) >= 4 || s == keyName && len(value) >= 10
	}
	switch s {
	case weakName:
		abbreviatedHash := len(value) <= 12 && hex.All(value)
		return mixed(value) && !spaced && !abbreviatedHash && !hasUUID().MatchString(value) && (oddness(value) >= 2 || generated(value) || signsRequest.has(name))
	case keyName:
		return (len(value) >= 8 || len(value) >= 6 && mixed(value)) && (!spaced || !isProse(value) && strings.Contains(ascii.Fold(name), "secret"))
	}
	return !spaced || !isProse(value)
}

// isCode tells an expression from a bare password.
func (l literal) isCode(text string) bool {
	word := strings.TrimLeft(l.text, "&*!")
	name := word[:expression.End(word, 0)]
	if name == "" {
		return word == "" || strings.IndexByte("[{(", word[0]) >= 0
	}
	if oddness(name) >= max(3, len(name)/5) {
		return false
	}
	rest := ascii.Window(text, l.end-len(word)+len(name), 2)
	return strings.Contains(name, ".") && !digit[name[len(name)-1]] && len(name) == len(word) || slices.Contains([]string{"::", "?.", "!.", "!(", "->"}, rest) ||
		rest != "" && rest != "</" && strings.IndexByte("([{<", rest[0]) >= 0
}

var (
	expression = ascii.SetOf(ascii.Alphanumerics + "_.")
	// codeWords are in the names of variables and types that hold a credential.
	codeWords = wordsOf(`password passwd passphrase pass pwd pw secret secrets token tokens key keys credential credentials creds auth hash hashed
		str string field input type value val config cfg option options opts data args arg param params env default result text name user username email`)
	// functionWords are in sentences, and seldom in a passphrase.
	functionWords = wordsOf(`the an is are was be been must should can cannot will to of for in on at by with from and or not no if it this that your you
		please enter required invalid incorrect wrong missing failed password passwords secret token key`)
	wordEndings = strings.Fields("ed ing ly tion tions sion ment ments ble ive ity ness ance ence ent ant ous ful less ical ally ory ary ure ures ate ates ite ize ism ship ics ies ents ings")
)

// namesCode tells a name such as hashedPassword or user_input.
func namesCode(value string) (found bool) {
	if !dotted.All(value) {
		return false
	}
	pieces(value, func(start, end int) bool {
		found = codeWords.has(value[start:end])
		return !found
	})
	return found && !random(value)
}

func isProse(value string) bool {
	return slices.ContainsFunc(strings.Fields(value), func(word string) bool { return functionWords.has(strings.Trim(word, ".,:!?")) })
}

// isOrdinary tells a word that looks like English, or that tutorials use.
func isOrdinary(word string) bool {
	if !letter.All(word) {
		return false
	}
	return functionWords.has(word) || keywordValues.has(word) || attributes.has(word) ||
		len(word) <= 16 && slices.ContainsFunc(wordEndings, func(ending string) bool { return strings.HasSuffix(word, ending) })
}

var (
	symbol = ascii.SetOf("!@#$%^&*+?~")
	// term matches words with a version or a number, such as sha256, oauth2-proxy and new_value1.
	term = lazy(`^(?:[a-z]+\d{0,3}(?:[_./-]v?(?:[a-z]+\d{0,3}|\d{1,3}))+|(?i:sha|md|base|utf|aes|rsa|ed|hs|rs|es|x|oauth|argon|pbkdf|u?int|float|pkcs|http|ipv|v)-?[\d.]+[a-z]{0,2}|(?:[A-Z]?[a-z]{2,}|[A-Z]?\d{1,3})*(?:[A-Z][a-z]{2,}){2,}|[\d.,:TZ+-]+[a-zA-Z%]{0,5})$`)
)

// mixed tells a word with letters, and also digits or symbols, from a technical term.
func mixed(value string) bool {
	if len(value) < 6 || letter.Count(value) == 0 || digit.Count(value)+symbol.Count(value[1:]) == 0 {
		return random(value)
	}
	return !isULID(value) && (!term().MatchString(value) || random(value))
}

// chosenWords matches how people join words into a password, and not how programs name a variable.
var chosenWords = lazy(`^(?:[a-z]+|(?:[A-Z][a-z]+)+|[A-Za-z]+(?:[ .-][A-Za-z]+){2,})\d*[!?.#$]*$`)

// Distinctive reports whether a credential is unlike any word that other texts need, so that it can be removed wherever it stands.
func Distinctive(value string) bool {
	if len(value) < 6 || isPlaceholder(value) || stockPhrase(value) && digit.Count(value) == 0 {
		return false
	}
	if mixed(value) {
		return true
	}
	return len(value) >= 8 && chosenWords().MatchString(value) && !isOrdinary(value) && !namesCode(value) && !hasHint(value) && !isProse(value)
}
