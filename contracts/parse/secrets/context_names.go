package secrets

import (
	"regexp"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts/parse/ascii"
)

// strength is how strongly a name suggests that its value is a credential.
type strength int

const (
	notNamed strength = iota
	// weakName, such as "key" or "salt", counts only with a value that does not look like a word.
	weakName
	// keyName, such as "api_key", counts with any literal that is long enough for a key.
	keyName
	// passwordName counts with any literal.
	passwordName
)

// nameAnchors are a prefilter: every word that strengthOf knows contains one of them.
var nameAnchors = strings.Fields("pass pw psk pin cvv cvc secret token key cred auth sig salt sessionid cookie bearer basic kennwort senha contrase")

var (
	passwordEndings = wordsOf("password passwd passphrase passcode passwort passe kennwort senha contrasena contraseña pword pwd")
	// passwordPrefixes make "pass" and "pw" mean a password when they are joined to it, as in dbpass.
	passwordPrefixes = slices.Concat(accountWords, wordsOf("require key bind sql login master wifi vpn account app sudo keystore truststore deststore srcstore"))
	// nonPasswordWords come before "pass" when it is a compiler's pass or a test's result.
	nonPasswordWords = wordsOf(`first second third last next single multi render compiler analysis test tests all
		must should will did to is not on by high low expect expected`)
	weakWords = wordsOf("auth authorization sig signature salt sessionid cookie bearer basic cred creds keys tokens secrets passwords")
	// qualifiers may follow the deciding word of a name, as in API_KEY_PROD.
	qualifiers = wordsOf(`value val base prod production staging live dev test local b data str string text plain plaintext raw hex
		default new old confirm confirmation primary secondary`)
	// attributes end a name that describes a credential and does not hold one, as in PASSWORD_FILE.
	attributes = wordsOf(`file path dir url uri endpoint name names id ids type kind length len size count limit min max policy field input label
		error err message msg header prefix ttl expiry expires expiration timeout env var ref arn stdin fd regex pattern mode method provider
		enabled required usage version format algorithm hint prompt at`)
)

func strengthOf(name string) strength {
	var parts []string
	forEachWord(name, func(start, end int) bool {
		if letter[name[start]] {
			parts = append(parts, ascii.Fold(name[start:end]))
		}
		return true
	})
	if strings.HasSuffix(ascii.Fold(name), "contraseña") {
		return passwordName
	}
	for len(parts) > 1 && qualifiers.has(parts[len(parts)-1]) {
		parts = parts[:len(parts)-1]
	}
	if len(parts) == 0 || attributes.has(parts[len(parts)-1]) {
		return notNamed
	}
	upperCase := lower.Count(name) == 0
	best := notNamed
	for i, word := range parts {
		before := ""
		if i > 0 {
			before = parts[i-1]
		}
		found := strengthOfWord(before, word, upperCase)
		if i < len(parts)-1 && !upperCase {
			found = min(found, weakName)
		}
		best = max(best, found)
	}
	return best
}

func strengthOfWord(before, word string, upperCase bool) strength {
	if slices.ContainsFunc(passwordEndings, func(ending string) bool { return strings.HasSuffix(word, ending) }) {
		return passwordName
	}
	for _, ending := range []string{"pass", "pw", "secret", "token", "key", "auth"} {
		stem, ok := strings.CutSuffix(word, ending)
		if ok && (passwordPrefixes.has(stem) || secretKeyWords.has(stem)) {
			before, word = stem, ending
		}
	}
	switch word {
	case "pass":
		if !nonPasswordWords.has(before) {
			return passwordName
		}
	case "pw", "psk", "cvv", "cvc":
		return passwordName
	case "pin":
		if before == "" || before == "card" || before == "sim" || passwordPrefixes.has(before) {
			return keyName
		}
	case "secret", "credential", "credentials":
		return keyName
	case "token":
		if nonSecretTokenWords.has(before) && before != "client" {
			return notNamed
		}
		return keyName
	case "key":
		if secretKeyWords.has(before) || upperCase && before != "" && !nonSecretKeyWords.has(before) {
			return keyName
		}
		if !nonSecretKeyWords.has(before) {
			return weakName
		}
	case "auth":
		if before == "master" {
			return passwordName
		}
		if upperCase && before != "" {
			return keyName
		}
	}
	if weakWords.has(word) {
		return weakName
	}
	return notNamed
}

// NamesSecret reports whether a name, such as that of a field or a label, says that its value is a credential.
func NamesSecret(name, value string) bool {
	if len(name) > 2*maxName {
		return false
	}
	return literal{text: value, quoted: true}.canBeSecret(name, strengthOf(name))
}

// maxName bounds a name on either side of its anchor.
const maxName = 48

// A separatorRule matches one kind of syntax between a name and its value.
type separatorRule struct {
	// starts holds the bytes that the pattern may start with.
	starts  string
	pattern func() *regexp.Regexp
	// accept reports whether the value that follows the pattern is a credential.
	accept func(a assignment) bool
}

// nameClosing matches what may close a name: a quote, a bracket, or Markdown's emphasis.
const (
	nameClosing       = "\\\\?[\"'`]?\\]?\\)?\\**"
	nameClosingStarts = "\\\"'`])*"
)

var separatorRules = []separatorRule{
	// An assignment or a comparison, also with a type, or with the value on the next line.
	{nameClosingStarts + " \t:=?.+|!<\xef", lazy(`^` + nameClosing + `[ \t]*(?:\??:[ \t]*[\w&.\[\]<>|' ]{1,24} =|string =|` +
		`[:?.+|]{0,3}=[>=]{0,2}|!==?|<-|：|:[ \t]*[|>][-+]?\r?\n|:-?)(?:\*\* )?[ \t]*`), assignment.isAssigned},
	{nameClosingStarts + " :=", lazy(`^` + nameClosing + ` ?[:=][ \t]*[(\[]?\r?\n[ \t]+`), assignment.isQuoted},
	// A name and a value that are fields of their own.
	{nameClosingStarts + " \t\r\n,<", lazy(`^` + nameClosing + `(?:[\s,\d→+]*["']?(?i:value|parametervalue)["']?[ \t]*[:=][ \t]*|` +
		`</\w+>\s*<(?:string|value)>)`), assignment.isLiteral},
	{`">`, lazy(`^"?>\s*(?:<!\[CDATA\[)?`), assignment.isElement},
	// An argument of a call, and what a test types into a form.
	{nameClosingStarts + "(", lazy(`^(?:\\?["'` + "`" + `]\]?["']?,[ \t]*|\(|[^\s]{0,8}\)\.(?:fill|type|send_?[kK]eys)\()`), assignment.isArgument},
	// A default in code.
	{nameClosingStarts + " .,:|}", lazy(`^(?:` + nameClosing + `[)}]?[ \t]*(?:\|\||\?\?|\?:|\| ?default[ (]|` +
		`\.unwrap_or\w*\((?:\|_?\| ?)?|\.(?:orElse|getOrElse|default)\()|` +
		`["']?\} //|["'][\])] (?:or|\{)|["'] in [\w.]+ else|\.\w+ or|` +
		`(?:["'][^{}\n]{0,60}(?:\{[^{}]{0,160}?)?|:[ \w]{1,20}= [\w.]+\(|: [\w.()]{1,60}\.|:\s+(?:\w+:.*\s+){0,3})` +
		`(?:\b|env-?)(?i:default(?:_?value)?|fallback|unset)["']?[ \t]*[=:(])\s*`), assignment.isDefault},
	// A sentence.
	{nameClosingStarts + " ", lazy(`^` + nameClosing + `(?: (?:for|of|on|to)(?: \S+){1,4}?)?(?: (?:is|was|to)(?: now| set to)?:?|:) +`), assignment.isInSentence},
	// An option, a directive, or a row of a table.
	{nameClosingStarts + " \t|,", lazy(`^` + nameClosing + `(?:[ \t]*\||,|[ \t])[ \t]*`), assignment.isAdjacent},
}

// findNamed finds the values that are given to a credential's name.
func (s *search) findNamed() {
	for _, anchor := range nameAnchors {
		done := 0
		for i := range s.FoldedIndexes(anchor) {
			if i >= done {
				done = s.readName(i)
			}
		}
	}
}

var nameChars = ascii.SetOf(ascii.Alphanumerics + "_-ñ")

// readName looks for a value after the name that text[i] is in, and returns the index up to which it has read.
func (s *search) readName(i int) int {
	text := s.text
	start := nameChars.Start(text, i, maxName)
	end := nameChars.End(ascii.Window(text, 0, i+maxName), i)
	if ascii.At(text, start-1) == '\\' && start < i {
		start++ // the letter of an escape
	}
	a := assignment{text: text, name: text[start:end], nameStart: start}
	a.strength = strengthOf(a.name)
	before := ascii.At(text, start-1)
	if a.strength == weakName && (before == ' ' || before == '.') {
		// The name has several words, as "API key" does.
		a.strength = strengthOf(text[letter.Start(text, start-1, maxName):end])
	}
	if a.strength == notNamed {
		return end
	}
	rest := ascii.Window(text, end, 240)
	for _, t := range separatorRules {
		if strings.IndexByte(t.starts, ascii.At(rest, 0)) < 0 {
			continue
		}
		a.separator = t.pattern().FindString(rest)
		if a.separator == "" {
			continue
		}
		a.value = literalAt(text, end+len(a.separator))
		if t.accept(a) {
			to := a.end()
			s.add(a.value.start, to)
			return to
		}
	}
	return end
}
