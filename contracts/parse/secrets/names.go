package secrets

import (
	"strings"

	"github.com/ebo/ebo/contracts/parse/ascii"
)

// keywords are the words that the names of credentials end with.
var keywords = []struct {
	word, kind string
	// accept, if set, decides by the word before the keyword whether a name is a credential's.
	accept func(n name) bool
}{
	{"password", "password", nil},
	{"passwd", "password", nil},
	{"passphrase", "password", nil},
	{"pwd", "password", name.isWord},
	{"pass", "password", func(n name) bool { return n.isWord() && accountWords.has(n.before) }},
	{"secret", "secret", nil},
	{"credential", "secret", nil},
	{"auth", "secret", name.isWord},
	{"authorization", "authorization", nil},
	{"token", "token", func(n name) bool { return !nonSecretTokenWords.has(n.before) }},
	{"key", "api-key", func(n name) bool {
		return secretKeyWords.has(n.before) || n.upperCase && n.isWord() && n.before != "" && !nonSecretKeyWords.has(n.before)
	}},
}

var (
	accountWords   = wordsOf("db database mysql pg postgres redis mongo smtp mail email ftp ssh admin root user auth default proxy ldap store")
	secretKeyWords = wordsOf(`api secret access private auth signing encryption master license app application account service admin
		client session shared subscription role hmac jwt deploy webhook consumer xapi`)
	nonSecretKeyWords = wordsOf(`public pub publishable anon site gpg pgp host cache storage object s3 idempotency partition sort
		primary foreign row lock routing project query`)
	nonSecretTokenWords = wordsOf(`page next continuation pagination cursor sync resume csrf xsrf authenticity verification
		cancel cancellation lock lease idempotency client key progress design`)
	// nameSuffixes may follow a keyword, as in SECRET_KEY_BASE.
	nameSuffixes = wordsOf("s _base _value _prod _production _staging _live _dev _b64 _base64 _1 _2 -data")
	typeNames    = wordsOf("string str &str")
)

// name describes the name that a keyword is part of.
type name struct {
	before    string // the word before the keyword
	joined    bool   // nothing separates that word from the keyword, as in apikey
	upperCase bool   // upper case, as an environment variable is
	flag      bool   // starts with a dash
}

func (n name) isWord() bool { return !n.joined }

func nameAt(text string, start, end int) name {
	floor := max(start-48, 0)
	first := start
	for first > floor && !startsWord(text, first, urlSafe) {
		first--
	}
	n := name{upperCase: lower.Count(text[first:end]) == 0, flag: text[first] == '-'}
	to := start
	if c := ascii.At(text, to-1); c == '_' || c == '-' || c == '.' || c == ' ' {
		to--
	} else {
		n.joined = first < start && (upper[c] || !upper[text[start]])
	}
	from := to
	for from > floor && !startsWord(text, from, alnum) {
		from--
		if upper[text[from]] && !upper[ascii.At(text, from-1)] {
			break
		}
	}
	n.before = text[from:to]
	if ascii.At(text, start-1) == ' ' && !secretKeyWords.has(n.before) {
		n.before = ""
	}
	return n
}

func nameRules() (rules []rule) {
	for _, k := range keywords {
		rules = append(rules, rule{k.word, "=:\"'`\\>_-* \t\r\n", func(text string, start, end int) span {
			from, how := readSeparator(text, end)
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
			if k.accept != nil && !k.accept(n) || !isAssignedSecret(k.kind, n, how, v) {
				return span{}
			}
			return v.span(text, k.kind)
		}})
	}
	return rules
}

// A relation is the syntax between a name and what follows it.
type relation int

const (
	unrelated     relation = iota
	adjacent               // only a space or a comma, as in a flag or a call
	stated                 // a colon, a spaced equals sign, or "is"
	envAssignment          // NAME=value
)

// readSeparator reads from the end of a keyword at text[i], and returns where the value starts.
func readSeparator(text string, i int) (int, relation) {
	if c := ascii.At(text, i); c == '_' || c == '-' || c|0x20 == 's' {
		i += nameSuffixes.longestPrefix(text[i:])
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
	how := stated
	switch c := ascii.At(rest, 0); {
	case strings.HasPrefix(rest, "==") || strings.HasPrefix(rest, "::"):
		return 0, unrelated
	case strings.HasPrefix(rest, ":=") || strings.HasPrefix(rest, "=>") || strings.HasPrefix(rest, ":-"):
		rest = rest[2:]
	case c == '=' && gap == 0 && !blank[ascii.At(rest, 1)]:
		rest = rest[1:]
		how = envAssignment
	case c == '=' && gap == 0:
		// NAME= is empty in a shell, and what follows is the next word.
		rest = rest[1:]
		how = adjacent
	case c == '=' || c == '>' && gap == 0:
		rest = rest[1:]
	case c == ':':
		rest = strings.TrimLeft(strings.TrimPrefix(rest[1:], "** "), " \t")
		if n := typeNames.longestPrefix(rest); n > 0 && strings.HasPrefix(rest[n:], " =") {
			rest = rest[n+2:]
		}
	case gap > 0 && strings.HasPrefix(rest, "is "):
		rest = rest[3:]
	case c == ',' && closed:
		rest = rest[1:]
		how = adjacent
	case gap > 0:
		how = adjacent
	default:
		return 0, unrelated
	}
	return i + len(s) - len(rest) + blank.End(rest, 0), how
}

// isAssignedSecret reports whether a value is a credential, given its name and the syntax between them.
func isAssignedSecret(kind string, n name, how relation, v value) bool {
	if v.isCode() {
		return false
	}
	if how == adjacent && !n.flag {
		// In a sentence, a keyword often stands before a commit's hash or an id.
		return (n.before != "" || kind == "password") && looksRandom(v.text) && tokenChars.All(v.text) && isKey(v.text)
	}
	literal := n.flag || n.upperCase && (how == envAssignment || v.quoted)
	secretLikePassword := kind == "secret" && literal && digit.Count(v.text) > 0 && randomness(v.text) > 1
	if kind == "password" || secretLikePassword {
		return (literal || !v.isVariable()) && isPassword(v.text, literal && how != adjacent)
	}
	if kind == "token" && strings.HasPrefix(v.text, "0x") {
		return false // the address of a smart contract
	}
	return isKey(v.text) && (kind != "token" || v.quoted || literal || !v.isVariable())
}
