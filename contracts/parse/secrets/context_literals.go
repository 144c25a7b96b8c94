package secrets

import (
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts/parse/ascii"
)

// maxLiteral is how many bytes of a literal are read to classify it.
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

// fullEnd returns where the literal ends, however long it is.
func (l literal) fullEnd(text string) int {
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

// stringEnd returns the index of the quote that closes a string, or else the end of its line.
func stringEnd(text string, i int, mark byte) int {
	for ; i < len(text) && text[i] != mark && text[i] != '\n'; i++ {
		if text[i] == '\\' && i+1 < len(text) {
			i++
		}
	}
	return i
}

var (
	// requestAuthNames are the weak names whose values are nearly always credentials.
	requestAuthNames = wordsOf("auth bearer basic sig")
	// keywordValues are the types, states and constants that stand where a value would.
	keywordValues = wordsOf(`true false yes none null nil undefined string str int bool boolean number any text bytes object void unknown required optional
		hidden redacted masked unset empty missing set not include omit same-origin inherit write read await new async function func self this`)
	// placeholderPattern matches a reference to a value, or a replacement for a value that was taken out.
	placeholderPattern = lazy(`^(?:\$[A-Z_]\w*|\$[a-z_]+|\$\d|\$env:\w+|%\w+%|%[sqvd]|<.*>|\{[\w.\[\]'"]*\}?|\[[A-Za-z :_-]+\]?|` +
		`[xX*•.#_-]+|\(.*|--[a-z-]+|(?:id|name)-[0-9a-f]{12})$|` +
		`^\$[\w>.-]+[\[({]|^\$\w+->|\$[{(]|\{\{|#\{|%\(|<%|\*\*\*|\.\.\.|…|^\W+$`)
	constantName = lazy(`^[A-Z]+(?:_[A-Z]+\d?)+$`)
	uuidPattern  = lazy(`[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}`)
	// pathOrURL matches a path or a URL.
	pathOrURL = lazy(`^(?:~|\.{1,2}|\$\w+)/|^/[a-z.]+(?:/|$)|^/[A-Z][a-z]+/|^[A-Z]:[\\/]|^[\w+.-]+://|^[\w./-]+/[\w*-]+\.[a-z]{1,5}$|` +
		`^[\w./-]+\.(?:pem|key|crt|json|txt|ya?ml|env|toml|p12|pfx|jks|[jt]sx?|py|go|rs|rb|md|html|png|sh)(?::\d+)*$`)
)

// isPlaceholder reports whether a value is too short, a keyword or a placeholder, and so is nobody's password.
func isPlaceholder(value string) bool {
	return len(value) < 3 || keywordValues.has(value) || placeholderPattern().MatchString(value) || hasPrefixFold(value, "your") && !hasMixedChars(value)
}

// canBeSecret reports whether the literal can be a credential, given its name and that name's strength.
func (l literal) canBeSecret(name string, s strength) bool {
	value := l.text
	if s == notNamed || isPlaceholder(value) || pathOrURL().MatchString(value) || strings.EqualFold(value, name) {
		return false
	}
	// A quote may also end the string that the name is in.
	concatenation := value[0] == value[len(value)-1] && (value[0] == '+' || value[0] == '.')
	if l.quoted && (strings.IndexByte(" ,;)]}\\", value[0]) >= 0 || concatenation) {
		return false
	}
	if constantName().MatchString(value) {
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
		if !hasMixedChars(value) || spaced || abbreviatedHash || uuidPattern().MatchString(value) {
			return false
		}
		return randomness(value) >= 2 || looksGenerated(value) || requestAuthNames.has(name)
	case keyName:
		longEnough := len(value) >= 8 || len(value) >= 6 && hasMixedChars(value)
		return longEnough && (!spaced || !isProse(value) && strings.Contains(ascii.Fold(name), "secret"))
	}
	return !spaced || !isProse(value)
}

// isCode reports whether an unquoted literal is an expression, and not a password.
func (l literal) isCode(text string) bool {
	word := strings.TrimLeft(l.text, "&*!")
	name := word[:expressionChars.End(word, 0)]
	if name == "" {
		return word == "" || strings.IndexByte("[{(", word[0]) >= 0
	}
	if randomness(name) >= max(3, len(name)/5) {
		return false
	}
	rest := ascii.Window(text, l.end-len(word)+len(name), 2)
	isSelector := strings.Contains(name, ".") && !digit[name[len(name)-1]] && len(name) == len(word)
	hasOperator := slices.Contains([]string{"::", "?.", "!.", "!(", "->"}, rest)
	hasBracket := rest != "" && rest != "</" && strings.IndexByte("([{<", rest[0]) >= 0
	return isSelector || hasOperator || hasBracket
}

var (
	expressionChars = ascii.SetOf(ascii.Alphanumerics + "_.")
	// codeWords are in the names of variables and types that hold a credential.
	codeWords = wordsOf(`password passwd passphrase pass pwd pw secret secrets token tokens key keys credential credentials creds auth hash hashed
		str string field input type value val config cfg option options opts data args arg param params env default result text name user username email`)
	// functionWords are in sentences, and seldom in a passphrase.
	functionWords = wordsOf(`the an is are was be been must should can cannot will to of for in on at by with from and or not no if it this that your you
		please enter required invalid incorrect wrong missing failed password passwords secret token key`)
	wordEndings = strings.Fields(`ed ing ly tion tions sion ment ments ble ive ity ness ance ence ent ant ous ful less ical ally
		ory ary ure ures ate ates ite ize ism ship ics ies ents ings`)
)

// isCodeName reports whether a value is a name from code, such as hashedPassword or user_input.
func isCodeName(value string) (found bool) {
	if !dotted.All(value) {
		return false
	}
	forEachWord(value, func(start, end int) bool {
		found = codeWords.has(value[start:end])
		return !found
	})
	return found && !looksRandom(value)
}

func isProse(value string) bool {
	return slices.ContainsFunc(strings.Fields(value), func(word string) bool { return functionWords.has(strings.Trim(word, ".,:!?")) })
}

// isOrdinaryWord reports whether a word looks like English, or is one that tutorials use.
func isOrdinaryWord(word string) bool {
	if !letter.All(word) {
		return false
	}
	return functionWords.has(word) || keywordValues.has(word) || attributes.has(word) ||
		len(word) <= 16 && slices.ContainsFunc(wordEndings, func(ending string) bool { return strings.HasSuffix(word, ending) })
}

var (
	symbol = ascii.SetOf("!@#$%^&*+?~")
	// technicalTerm matches words with a version or a number, such as sha256, oauth2-proxy and new_value1.
	technicalTerm = lazy(`^(?:[a-z]+\d{0,3}(?:[_./-]v?(?:[a-z]+\d{0,3}|\d{1,3}))+|` +
		`(?i:sha|md|base|utf|aes|rsa|ed|hs|rs|es|x|oauth|argon|pbkdf|u?int|float|pkcs|http|ipv|v)-?[\d.]+[a-z]{0,2}|` +
		`(?:[A-Z]?[a-z]{2,}|[A-Z]?\d{1,3})*(?:[A-Z][a-z]{2,}){2,}|[\d.,:TZ+-]+[a-zA-Z%]{0,5})$`)
)

// hasMixedChars reports whether a word has letters and also digits or symbols, and is not a technical term.
func hasMixedChars(value string) bool {
	if len(value) < 6 || letter.Count(value) == 0 || digit.Count(value)+symbol.Count(value[1:]) == 0 {
		return looksRandom(value)
	}
	return !IsULID(value) && (!technicalTerm().MatchString(value) || looksRandom(value))
}

// passphrasePattern matches how people join words into a password, and not how programs name a variable.
var passphrasePattern = lazy(`^(?:[a-z]+|(?:[A-Z][a-z]+)+|[A-Za-z]+(?:[ .-][A-Za-z]+){2,})\d*[!?.#$]*$`)

// IsDistinctive reports whether a credential is unlike any ordinary word, so that it can be removed wherever it occurs.
func IsDistinctive(value string) bool {
	if len(value) < 6 || isPlaceholder(value) || isCommonPhrase(value) && digit.Count(value) == 0 {
		return false
	}
	if hasMixedChars(value) {
		return true
	}
	if len(value) < 8 || !passphrasePattern().MatchString(value) {
		return false
	}
	return !isOrdinaryWord(value) && !isCodeName(value) && !hasPlaceholderWord(value) && !isProse(value)
}
