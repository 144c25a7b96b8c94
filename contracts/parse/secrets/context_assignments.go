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
	separator string
	value     literal
}

func (a assignment) isLiteral() bool {
	v := a.value
	// Outside an assignment, backticks are Markdown's, and most often hold a name or a command.
	markdown := v.quoted && a.text[v.start-1] == '`' && !strings.Contains(a.separator, "=")
	if markdown {
		ordinary := !hasMixedChars(v.text) && (a.strength < passwordName || !IsDistinctive(v.text))
		if ordinary || strings.Contains(v.text, " ") {
			return false
		}
	}
	return v.canBeSecret(a.name, a.strength)
}

func (a assignment) isQuoted() bool { return a.value.quoted && a.isLiteral() }

// isArgument reports whether the value is a credential that is passed to a call. It
// rejects a list of names or words, such as ["password", "email"].
func (a assignment) isArgument() bool {
	if !a.isQuoted() || isCodeName(a.value.text) && digit.Count(a.value.text) < 2 {
		return false
	}
	isKey := lower.Count(a.name) == 0 || strings.ContainsAny(a.name, "_-") || ascii.At(a.text, a.nameStart-1) == '.'
	inList := strings.HasSuffix(strings.TrimSpace(a.separator), ",")
	switch {
	case a.separator == "(" && !hasPrefixFold(a.name, "set") && !hasPrefixFold(a.name, "with") && a.strength < passwordName:
		return hasMixedChars(a.value.text)
	case inList:
		return a.looksLikeSecret() || isKey && ascii.At(a.text, a.value.end+1) == ')' && !strings.ContainsAny(a.value.text, "_ ")
	}
	return true
}

func (a assignment) isDefault() bool { return a.strength > weakName && a.isArgument() }

func (a assignment) isElement() bool {
	after := strings.TrimLeft(ascii.Window(a.text, a.value.end, 40), " \t\r\n]>")
	return strings.HasPrefix(after, "</") && a.isLiteral() && !isCodeName(a.value.text)
}

func (a assignment) isInSentence() bool {
	if strings.EqualFold(a.name, "pass") || !a.isLiteral() {
		return false
	}
	if a.value.quoted && a.strength == passwordName {
		return !isCodeName(a.value.text)
	}
	return a.looksLikeSecret()
}

// logField matches the next name=value pair of a log line.
var logField = lazy(`^[A-Za-z_]+=[^=]`)

func (a assignment) isAdjacent() bool {
	v := a.value
	if !a.isLiteral() || strings.EqualFold(a.name, "pass") || a.separator == "|" {
		return false
	}
	if !v.quoted && (v.text[0] == '-' || logField().MatchString(v.text) || v.isCode(a.text)) {
		return false
	}
	if ascii.At(a.text, a.nameStart-1) == '$' || a.strength == weakName && !requestAuthNames.has(a.name) && len(v.text) < 16 {
		return false
	}
	spaced := blank.All(a.separator)
	if spaced && a.name[0] == '-' && !strings.HasPrefix(a.name, "--no-") && a.strength > weakName {
		return v.quoted || !isOrdinaryWord(v.text) && !isCodeName(v.text)
	}
	// A directive has a line to itself, as in .netrc or redis.conf.
	alone := startsLine(a.text, a.nameStart) && lineEnd(a.text, v.end, 80) <= v.end+1
	if spaced && alone && a.strength == passwordName && upper.Count(a.name) == 0 && !isOrdinaryWord(v.text) && !isCodeName(v.text) {
		return true
	}
	return a.looksLikeSecret()
}

// looksLikeSecret reports whether the value is a password or a key, and not the next word of a sentence.
func (a assignment) looksLikeSecret() bool {
	word := a.value.text
	if a.value.quoted && strings.Contains(word, " ") || !a.value.quoted && a.value.isCode(a.text) {
		return false
	}
	certain := a.strength == passwordName || a.strength == keyName && strings.ContainsAny(a.name, "_-")
	return hasMixedChars(word) || certain && len(word) >= 12 && lower.All(word) && !isOrdinaryWord(word)
}

// isAssigned reports whether the value is a literal, and not a variable, a type, or the start of a sentence.
func (a assignment) isAssigned() bool {
	v := a.value
	switch {
	case !a.isLiteral():
		return false
	case a.isTestResult(), a.name == "NOPASSWD":
		return false
	case v.quoted:
		return true
	case v.text[0] == ':' || strings.Contains(a.separator, "==") || strings.Contains(a.separator, "!="):
		return false
	case a.separator == "=" && lower.Count(a.name) == 0:
		return true // a variable of the environment
	case v.isCode(a.text):
		return a.isProperty() && !isCodeName(v.text) && !strings.ContainsAny(v.text, "([")
	case a.separator == ":" && !strings.HasSuffix(a.text[:a.nameStart], "{") && a.strength < passwordName:
		return hasMixedChars(v.text) // a scope or a tag, as in secret:read
	case hasMixedChars(v.text):
		return true
	}
	return a.isPlainWord()
}

// isTestResult reports whether "pass" is a test's result, as in "--- PASS: TestX" or
// "the tests pass: all of them", and not a field's name.
func (a assignment) isTestResult() bool {
	if !strings.EqualFold(a.name, "pass") || strings.Contains(a.separator, "=") {
		return false
	}
	before := strings.TrimRight(a.text[:a.nameStart], " ")
	word := before[letter.Start(before, len(before), maxName):]
	if passwordPrefixes.has(word) {
		return false
	}
	inSentence := word != "" && len(before) < a.nameStart
	value := a.value.text
	if inSentence && !hasMixedChars(value) {
		return true
	}
	return upper[a.name[0]] && (!hasMixedChars(value) || hasPrefixFold(value, "test") || !strings.ContainsAny(value, "!@#$%^&*"))
}

// isProperty reports whether the assignment is a whole line of the form name=value.
func (a assignment) isProperty() bool { return a.separator == "=" && a.fillsLine() }

func (a assignment) fillsLine() bool {
	return startsLine(a.text, dotted.Start(a.text, a.nameStart, maxName)) && lineEnd(a.text, a.value.end, 80) == a.value.end
}

// isPlainWord reports whether an unquoted value of letters alone is a credential.
func (a assignment) isPlainWord() bool {
	word := a.value.text
	setting := a.isProperty() || a.strength == passwordName && a.fillsLine() && !functionWords.has(word)
	if isCodeName(word) && !a.isProperty() || isOrdinaryWord(word) && !setting && a.separator != "=" {
		return false
	}
	after := ascii.At(a.text, a.value.end)
	inCode := a.separator != "=" && (after == ',' || after == ';' || after == ')' || ascii.At(a.text, a.value.end+1) == '{')
	oneWord := lower.All(word) || digit.All(word) || strings.Contains(word, "-")
	if inCode && (!oneWord || len(word) < 8) {
		return false
	}
	if a.strength < passwordName && !oneWord && !a.isProperty() {
		return false
	}
	rest := a.text[a.value.end:lineEnd(a.text, a.value.end, 120)]
	return a.separator == "=" || after != ' ' || len(word) >= 12 || !letter[ascii.At(rest, 1)] || a.isPhrase()
}

// isPhrase reports whether the value is a password of several words that runs to the end of its line.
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
	if a.isPhrase() && (a.separator != "=" || lower.Count(a.name) > 0) {
		return lineEnd(a.text, a.value.start, 120)
	}
	return a.value.fullEnd(a.text)
}
