package secrets

import (
	"strings"

	"github.com/ebo/ebo/contracts/parse/ascii"
)

// assignment is a credential's name in a text, with what follows it.
type assignment struct {
	text      string
	name      string
	nameStart int
	strength  strength
	tie       string
	value     literal
}

func (a assignment) isLiteral() bool {
	v := a.value
	// Outside an assignment, backticks are Markdown's, and most often hold a name or a command.
	markdown := v.quoted && a.text[v.start-1] == '`' && !strings.Contains(a.tie, "=")
	if markdown && (strings.Contains(v.text, " ") || !mixed(v.text) && (a.strength < passwordName || !Distinctive(v.text))) {
		return false
	}
	return v.fits(a.name, a.strength)
}

func (a assignment) isQuoted() bool { return a.value.quoted && a.isLiteral() }

// isArgument leaves out a list of names or of words, as in ["password", "email"].
func (a assignment) isArgument() bool {
	if !a.isQuoted() || namesCode(a.value.text) && digit.Count(a.value.text) < 2 {
		return false
	}
	isKey := lower.Count(a.name) == 0 || strings.ContainsAny(a.name, "_-") || ascii.At(a.text, a.nameStart-1) == '.'
	inList := strings.HasSuffix(strings.TrimSpace(a.tie), ",")
	switch {
	case a.tie == "(" && !hasPrefixFold(a.name, "set") && !hasPrefixFold(a.name, "with") && a.strength < passwordName:
		return mixed(a.value.text)
	case inList:
		return a.looksChosen() || isKey && ascii.At(a.text, a.value.end+1) == ')' && !strings.ContainsAny(a.value.text, "_ ")
	}
	return true
}

func (a assignment) isDefault() bool { return a.strength > weakName && a.isArgument() }

func (a assignment) isElement() bool {
	after := strings.TrimLeft(ascii.Window(a.text, a.value.end, 40), " \t\r\n]>")
	return strings.HasPrefix(after, "</") && a.isLiteral() && !namesCode(a.value.text)
}

func (a assignment) isSaid() bool {
	if strings.EqualFold(a.name, "pass") || !a.isLiteral() {
		return false
	}
	if a.value.quoted && a.strength == passwordName {
		return !namesCode(a.value.text)
	}
	return a.looksChosen()
}

// field is the next name and value of a log's line.
var field = lazy(`^[A-Za-z_]+=[^=]`)

func (a assignment) isBeside() bool {
	v := a.value
	if !a.isLiteral() || strings.EqualFold(a.name, "pass") || a.tie == "|" || !v.quoted && (v.text[0] == '-' || field().MatchString(v.text) || v.isCode(a.text)) {
		return false
	}
	if ascii.At(a.text, a.nameStart-1) == '$' || a.strength == weakName && !signsRequest.has(a.name) && len(v.text) < 16 {
		return false
	}
	spaced := blank.All(a.tie)
	if spaced && a.name[0] == '-' && !strings.HasPrefix(a.name, "--no-") && a.strength > weakName {
		return v.quoted || !isOrdinary(v.text) && !namesCode(v.text)
	}
	// A directive has a line to itself, as in .netrc or redis.conf.
	alone := startsLine(a.text, a.nameStart) && lineEnd(a.text, v.end, 80) <= v.end+1
	if spaced && alone && a.strength == passwordName && upper.Count(a.name) == 0 && !isOrdinary(v.text) && !namesCode(v.text) {
		return true
	}
	return a.looksChosen()
}

// looksChosen tells a password or a key from the next word of a sentence.
func (a assignment) looksChosen() bool {
	word := a.value.text
	if a.value.quoted && strings.Contains(word, " ") || !a.value.quoted && a.value.isCode(a.text) {
		return false
	}
	certain := a.strength == passwordName || a.strength == keyName && strings.ContainsAny(a.name, "_-")
	return mixed(word) || certain && len(word) >= 12 && lower.All(word) && !isOrdinary(word)
}

// isAssigned tells a literal from a variable, a type, or the start of a sentence.
func (a assignment) isAssigned() bool {
	v := a.value
	switch {
	case !a.isLiteral():
		return false
	case a.isVerdict(), a.name == "NOPASSWD":
		return false
	case v.quoted:
		return true
	case v.text[0] == ':' || strings.Contains(a.tie, "==") || strings.Contains(a.tie, "!="):
		return false
	case a.tie == "=" && lower.Count(a.name) == 0:
		return true // a variable of the environment
	case v.isCode(a.text):
		return a.isProperty() && !namesCode(v.text) && !strings.ContainsAny(v.text, "([")
	case a.tie == ":" && !strings.HasSuffix(a.text[:a.nameStart], "{") && a.strength < passwordName:
		return mixed(v.text) // a scope or a tag, as in secret:read
	case mixed(v.text):
		return true
	}
	return a.isPlainWord()
}

// isVerdict tells "--- PASS: TestX" and "the tests pass: all of them" from a field that is named pass.
func (a assignment) isVerdict() bool {
	if !strings.EqualFold(a.name, "pass") || strings.Contains(a.tie, "=") {
		return false
	}
	before := strings.TrimRight(a.text[:a.nameStart], " ")
	word := before[letter.Start(before, len(before), maxName):]
	if owners.has(word) {
		return false
	}
	inSentence := word != "" && len(before) < a.nameStart
	return inSentence && !mixed(a.value.text) || upper[a.name[0]] && (!mixed(a.value.text) || hasPrefixFold(a.value.text, "test") || !strings.ContainsAny(a.value.text, "!@#$%^&*"))
}

// isProperty tells a line such as name=value.
func (a assignment) isProperty() bool { return a.tie == "=" && a.fillsLine() }

func (a assignment) fillsLine() bool {
	return startsLine(a.text, dotted.Start(a.text, a.nameStart, maxName)) && lineEnd(a.text, a.value.end, 80) == a.value.end
}

// isPlainWord judges a bare value of letters alone.
func (a assignment) isPlainWord() bool {
	word := a.value.text
	setting := a.isProperty() || a.strength == passwordName && a.fillsLine() && !functionWords.has(word)
	if namesCode(word) && !a.isProperty() || isOrdinary(word) && !setting && a.tie != "=" {
		return false
	}
	after := ascii.At(a.text, a.value.end)
	inCode := a.tie != "=" && (after == ',' || after == ';' || after == ')' || ascii.At(a.text, a.value.end+1) == '{')
	oneWord := lower.All(word) || digit.All(word) || strings.Contains(word, "-")
	if inCode && (!oneWord || len(word) < 8) {
		return false
	}
	if a.strength < passwordName && !oneWord && !a.isProperty() {
		return false
	}
	rest := a.text[a.value.end:lineEnd(a.text, a.value.end, 120)]
	return a.tie == "=" || after != ' ' || len(word) >= 12 || !letter[ascii.At(rest, 1)] || a.isPhrase()
}

// isPhrase tells a password of several words that runs to the end of its line.
func (a assignment) isPhrase() bool {
	if a.value.quoted || a.strength < passwordName || !startsLine(a.text, dotted.Start(a.text, a.nameStart, maxName)) {
		return false
	}
	phrase := a.text[a.value.start:lineEnd(a.text, a.value.start, 120)]
	return phraseChars.All(phrase) && strings.Count(phrase, " ") < 8 && !isProse(phrase) && !strings.Contains(phrase, " -")
}

var phraseChars = ascii.SetOf(ascii.Alphanumerics + " !-")

// end returns where the whole value ends.
func (a assignment) end() int {
	if a.isPhrase() && (a.tie != "=" || lower.Count(a.name) > 0) {
		return lineEnd(a.text, a.value.start, 120)
	}
	return a.value.wholeEnd(a.text)
}
