package secrets

import (
	"regexp"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts/parse/ascii"
)

// strength is how plainly a name says that its value is a credential.
type strength int

const (
	notNamed strength = iota
	// weakName, such as "key" or "salt", counts only with a value that looks like no word.
	weakName
	// keyName, such as "api_key", counts with any literal that is long enough for a key.
	keyName
	// passwordName counts with any literal.
	passwordName
)

// nameAnchors are parts of all the words that strengthOf knows.
var nameAnchors = strings.Fields("pass pw psk pin cvv cvc secret token key cred auth sig salt sessionid cookie bearer basic kennwort senha contrase")

var (
	passwordEndings = wordsOf("password passwd passphrase passcode passwort passe kennwort senha contrasena contraseña pword pwd")
	// owners make "pass" and "pw" a password when they are joined to it, as in dbpass.
	owners = slices.Concat(accounts, wordsOf("require key bind sql login master wifi vpn account app sudo keystore truststore deststore srcstore"))
	// otherPasses are what a pass is in a compiler or a test.
	otherPasses = wordsOf("first second third last next single multi render compiler analysis test tests all must should will did to is not on by high low expect expected")
	weakWords   = wordsOf("auth authorization sig signature salt sessionid cookie bearer basic cred creds keys tokens secrets passwords")
	// qualifiers may follow the word that counts.
	qualifiers = wordsOf(`value val base prod production staging live dev test local b data str string text plain plaintext raw hex
		default new old confirm confirmation primary secondary`)
	// attributes end the name of something about a credential.
	attributes = wordsOf(`file path dir url uri endpoint name names id ids type kind length len size count limit min max policy field input label
		error err message msg header prefix ttl expiry expires expiration timeout env var ref arn stdin fd regex pattern mode method provider
		enabled required usage version format algorithm hint prompt at`)
)

func strengthOf(name string) strength {
	var parts []string
	pieces(name, func(start, end int) bool {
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
	shouted := lower.Count(name) == 0
	best := notNamed
	for i, word := range parts {
		before := ""
		if i > 0 {
			before = parts[i-1]
		}
		found := strengthOfWord(before, word, shouted)
		if i < len(parts)-1 && !shouted {
			found = min(found, weakName)
		}
		best = max(best, found)
	}
	return best
}

func strengthOfWord(before, word string, shouted bool) strength {
	if slices.ContainsFunc(passwordEndings, func(ending string) bool { return strings.HasSuffix(word, ending) }) {
		return passwordName
	}
	for _, ending := range []string{"pass", "pw", "secret", "token", "key", "auth"} {
		stem, ok := strings.CutSuffix(word, ending)
		if ok && (owners.has(stem) || keyUses.has(stem)) {
			before, word = stem, ending
		}
	}
	switch word {
	case "pass":
		if !otherPasses.has(before) {
			return passwordName
		}
	case "pw", "psk", "cvv", "cvc":
		return passwordName
	case "pin":
		if before == "" || before == "card" || before == "sim" || owners.has(before) {
			return keyName
		}
	case "secret", "credential", "credentials":
		return keyName
	case "token":
		if otherTokens.has(before) && before != "client" {
			return notNamed
		}
		return keyName
	case "key":
		if keyUses.has(before) || shouted && before != "" && !otherKeys.has(before) {
			return keyName
		}
		if !otherKeys.has(before) {
			return weakName
		}
	case "auth":
		if before == "master" {
			return passwordName
		}
		if shouted && before != "" {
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
	return literal{text: value, quoted: true}.fits(name, strengthOf(name))
}

// maxName bounds a name on either side of its anchor.
const maxName = 48

// A tie is the syntax between a name and its value.
type tie struct {
	// starts holds the bytes that the pattern may start with.
	starts  string
	pattern func() *regexp.Regexp
	// accept judges the value that follows the pattern.
	accept func(a assignment) bool
}

// closing is what ends a name: a quote, a bracket, or Markdown's emphasis.
const (
	closing       = "\\\\?[\"'`]?\\]?\\)?\\**"
	closingStarts = "\\\"'`])*"
)

var ties = []tie{
	// An assignment or a comparison, also with a type, or with the value on the next line.
	{closingStarts + " \t:=?.+|!<\xef", lazy(`^` + closing + `[ \t]*(?:\??:[ \t]*[\w&.\[\]<>|' ]{1,24} =|string =|[:?.+|]{0,3}=[>=]{0,2}|!==?|<-|：|:[ \t]*[|>][-+]?\r?\n|:-?)(?:\*\* )?[ \t]*`), assignment.isAssigned},
	{closingStarts + " :=", lazy(`^` + closing + ` ?[:=][ \t]*[(\[]?\r?\n[ \t]+`), assignment.isQuoted},
	// A name and a value that are fields of their own.
	{closingStarts + " \t\r\n,<", lazy(`^` + closing + `(?:[\s,\d→+]*["']?(?i:value|parametervalue)["']?[ \t]*[:=][ \t]*|</\w+>\s*<(?:string|value)>)`), assignment.isLiteral},
	{`">`, lazy(`^"?>\s*(?:<!\[CDATA\[)?`), assignment.isElement},
	// An argument of a call, and what a test types into a form.
	{closingStarts + "(", lazy(`^(?:\\?["'` + "`" + `]\]?["']?,[ \t]*|\(|[^\s]{0,8}\)\.(?:fill|type|send_?[kK]eys)\()`), assignment.isArgument},
	// A default in code.
	{closingStarts + " .,:|}", lazy(`^(?:` + closing + `[)}]?[ \t]*(?:\|\||\?\?|\?:|\| ?default[ (]|\.unwrap_or\w*\((?:\|_?\| ?)?|\.(?:orElse|getOrElse|default)\()|["']?\} //|["'][\])] (?:or|\{)|["'] in [\w.]+ else|\.\w+ or|(?:["'][^{}\n]{0,60}(?:\{[^{}]{0,160}?)?|:[ \w]{1,20}= [\w.]+\(|: [\w.()]{1,60}\.|:\s+(?:\w+:.*\s+){0,3})(?:\b|env-?)(?i:default(?:_?value)?|fallback|unset)["']?[ \t]*[=:(])\s*`), assignment.isDefault},
	// A sentence.
	{closingStarts + " ", lazy(`^` + closing + `(?: (?:for|of|on|to)(?: \S+){1,4}?)?(?: (?:is|was|to)(?: now| set to)?:?|:) +`), assignment.isSaid},
	// An option, a directive, or a row of a table.
	{closingStarts + " \t|,", lazy(`^` + closing + `(?:[ \t]*\||,|[ \t])[ \t]*`), assignment.isBeside},
}

// findNamed finds the values that are given to a credential's name.
func (s *search) findNamed() {
	for _, anchor := range nameAnchors {
		done := 0
		for i := range ascii.Places(s.folded, anchor) {
			if i >= done {
				done = s.readName(i)
			}
		}
	}
}

var nameChars = ascii.SetOf(ascii.Alphanumerics + "_-ñ")

// readName looks for a value after the name that text[i] is in, and returns how far it has dealt with the text.
func (s *search) readName(i int) int {
	text := s.text
	start, end := nameChars.Start(text, i, maxName), nameChars.End(ascii.Window(text, 0, i+maxName), i)
	if ascii.At(text, start-1) == '\\' && start < i {
		start++ // the letter of an escape
	}
	a := assignment{text: text, name: text[start:end], nameStart: start}
	a.strength = strengthOf(a.name)
	if c := ascii.At(text, start-1); a.strength == weakName && (c == ' ' || c == '.') {
		// The name has several words, as "API key" does.
		a.strength = strengthOf(text[letter.Start(text, start-1, maxName):end])
	}
	if a.strength == notNamed {
		return end
	}
	rest := ascii.Window(text, end, 240)
	for _, t := range ties {
		if strings.IndexByte(t.starts, ascii.At(rest, 0)) < 0 {
			continue
		}
		a.tie = t.pattern().FindString(rest)
		if a.tie == "" {
			continue
		}
		a.value = literalAt(text, end+len(a.tie))
		if t.accept(a) {
			to := a.end()
			s.add(a.value.start, to)
			return to
		}
	}
	return end
}
