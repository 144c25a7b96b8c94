package secrets

import (
	"strings"

	"github.com/ebo/ebo/contracts/parse/ascii"
)

// keywords end the names that credentials are given.
var keywords = []struct {
	word, kind string
	// accept, if set, judges the name by the word before the keyword.
	accept func(n name) bool
}{
	{"password", "password", nil},
	{"passwd", "password", nil},
	{"passphrase", "password", nil},
	{"pwd", "password", name.isWord},
	{"pass", "password", func(n name) bool { return n.isWord() && accounts.has(n.before) }},
	{"secret", "secret", nil},
	{"credential", "secret", nil},
	{"auth", "secret", name.isWord},
	{"authorization", "authorization", nil},
	{"token", "token", func(n name) bool { return !otherTokens.has(n.before) }},
	{"key", "api-key", func(n name) bool {
		return keyUses.has(n.before) || n.shouted && n.isWord() && n.before != "" && !otherKeys.has(n.before)
	}},
}

var (
	accounts = wordsOf("db database mysql pg postgres redis mongo smtp mail email ftp ssh admin root user auth default proxy ldap store")
	keyUses  = wordsOf(`api secret access private auth signing encryption master license app application account service admin
		client session shared subscription role hmac jwt deploy webhook consumer xapi`)
	otherKeys = wordsOf(`public pub publishable anon site gpg pgp host cache storage object s3 idempotency partition sort
		primary foreign row lock routing project query`)
	otherTokens = wordsOf(`page next continuation pagination cursor sync resume csrf xsrf authenticity verification
		cancel cancellation lock lease idempotency client key progress design`)
	// suffixes may follow a keyword, as in SECRET_KEY_BASE.
	suffixes = wordsOf("s _base _value _prod _production _staging _live _dev _b64 _base64 _1 _2 -data")
	types    = wordsOf("string str &str")
)

// name is what stands before a separator, seen from its keyword.
type name struct {
	before  string // the word before the keyword
	glued   bool   // nothing parts the two, as in apikey
	shouted bool   // upper case, as an environment variable is
	flag    bool   // starts with a dash
}

func (n name) isWord() bool { return !n.glued }

func nameAt(text string, start, end int) name {
	floor := max(start-48, 0)
	first := start
	for first > floor && !startsWord(text, first, urlSafe) {
		first--
	}
	n := name{shouted: lower.Count(text[first:end]) == 0, flag: text[first] == '-'}
	to := start
	if c := ascii.At(text, to-1); c == '_' || c == '-' || c == '.' || c == ' ' {
		to--
	} else {
		n.glued = first < start && (upper[c] || !upper[text[start]])
	}
	from := to
	for from > floor && !startsWord(text, from, alnum) {
		if from--; upper[text[from]] && !upper[ascii.At(text, from-1)] {
			break
		}
	}
	n.before = text[from:to]
	if ascii.At(text, start-1) == ' ' && !keyUses.has(n.before) {
		n.before = ""
	}
	return n
}

func nameRules() (rules []rule) {
	for _, k := range keywords {
		rules = append(rules, rule{k.word, "=:\"'`\\>_-* \t\r\n", func(text string, start, end int) span {
			from, how := separator(text, end)
			if how == unrelated {
				return span{}
			}
			if k.kind == "authorization" {
				return matchAuthorization(text, from)
			}
			v := valueAt(text, from)
			if len(v.text) < 7 {
				return span{}
			}
			n := nameAt(text, start, end)
			if k.accept != nil && !k.accept(n) || !assigned(k.kind, n, how, v) {
				return span{}
			}
			return v.span(text, k.kind)
		}})
	}
	return rules
}

// A link is how a name is tied to what follows it.
type link int

const (
	unrelated link = iota
	beside         // only a space or a comma, as in a flag or a call
	given          // a colon, a spaced equals sign, or "is"
	bound          // NAME=value
)

// separator reads from the end of a keyword to the start of the value.
func separator(text string, i int) (int, link) {
	if c := ascii.At(text, i); c == '_' || c == '-' || c|0x20 == 's' {
		i += suffixes.prefix(text[i:])
	}
	if urlSafe[ascii.At(text, i)] {
		return 0, unrelated
	}
	s := ascii.Window(text, i, 80)
	rest := strings.TrimLeft(s, "\\\"'`]*")
	closed := len(rest) < len(s)
	// A list of variables has the value in a field of its own.
	if after, ok := strings.CutPrefix(strings.TrimLeft(rest, " \t\r\n,\""), "value"); ok && !letter[ascii.At(after, 0)] {
		rest = strings.TrimPrefix(after, `"`)
	}
	gap := blank.End(rest, 0)
	rest = rest[gap:]
	how := given
	switch c := ascii.At(rest, 0); {
	case strings.HasPrefix(rest, "==") || strings.HasPrefix(rest, "::"):
		return 0, unrelated
	case strings.HasPrefix(rest, ":=") || strings.HasPrefix(rest, "=>") || strings.HasPrefix(rest, ":-"):
		rest = rest[2:]
	case c == '=' && gap == 0 && !blank[ascii.At(rest, 1)]:
		rest, how = rest[1:], bound
	case c == '=' && gap == 0:
		// NAME= is empty in a shell, and what follows is the next word.
		rest, how = rest[1:], beside
	case c == '=' || c == '>' && gap == 0:
		rest = rest[1:]
	case c == ':':
		rest = strings.TrimLeft(strings.TrimPrefix(rest[1:], "** "), " \t")
		if n := types.prefix(rest); n > 0 && strings.HasPrefix(rest[n:], " =") {
			rest = rest[n+2:]
		}
	case gap > 0 && strings.HasPrefix(rest, "is "):
		rest = rest[3:]
	case c == ',' && closed:
		rest, how = rest[1:], beside
	case gap > 0:
		how = beside
	default:
		return 0, unrelated
	}
	return i + len(s) - len(rest) + blank.End(rest, 0), how
}

// assigned judges a value by the name that it is given, and how.
func assigned(kind string, n name, how link, v value) bool {
	if v.code() {
		return false
	}
	if how == beside && !n.flag {
		// In a sentence, a keyword often stands before a commit's hash or an id.
		return (n.before != "" || kind == "password") && random(v.text) && tokenChars.All(v.text) && isKey(v.text)
	}
	literal := n.flag || n.shouted && (how == bound || v.quoted)
	if kind == "password" || kind == "secret" && literal && digit.Count(v.text) > 0 && oddness(v.text) > 1 {
		return (literal || !v.variable()) && isPassword(v.text, literal && how != beside)
	}
	if kind == "token" && strings.HasPrefix(v.text, "0x") {
		return false // the address of a contract
	}
	return isKey(v.text) && (kind != "token" || v.quoted || literal || !v.variable())
}
