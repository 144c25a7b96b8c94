package secrets

import (
	"strings"

	"github.com/ebo/ebo/contracts/parse/ascii"
)

// maxJudged is how much of a value is read to decide on it. The bound keeps the
// scan linear where many anchors share one long word.
const maxJudged = 128

var (
	// hints ask the reader to put a value in, or say that one was taken out.
	hints = wordsOf(`your here changeme change replace insert placeholder redacted removed hidden masked todo
		enter paste`)
	// stock words make up the passwords of tests, tutorials and local containers.
	stock = wordsOf(`password passwd pass pwd pw secret token key api test testing example sample dummy fake mock demo
		my the a some new old wrong bad invalid valid incorrect correct secure strong weak short long plain hashed
		user username admin root guest default dev development local db database app
		postgres postgresql mysql redis mongo minio rabbitmq hello world client server top
		foo bar baz abc abcd abcdef def xyz qwerty
		none null nil true false string required optional x oauth basic`)
	// notSecret start references to secrets, digests, and keys meant to be published.
	notSecret = wordsOf(`sha1- sha256- sha384- sha512- sha1: sha256: sha512: md5: h1: pbkdf2 scrypt: arn: urn: vault: env: file:
		ssm: secret: enc[ enc( pk_ pk. pk- phc_ sb_publishable_ ssh- age1 ./ ../ ~/`)
	fileTypes = wordsOf("pem key crt json txt yaml yml env toml p12 pfx jks js ts py go rb md html png")
)

// pieces calls yield for each run of digits and each word of text, where a
// capital starts a new word, until it returns false.
func pieces(text string, yield func(start, end int) bool) {
	for i := 0; i < len(text); {
		end := digit.End(text, i)
		if end == i {
			if end = upper.End(text, i); end-i <= 1 {
				end = lower.End(text, end)
			} else if lower[ascii.At(text, end)] {
				end-- // the last capital belongs to the next word
			}
		}
		if end > i && !yield(i, end) {
			return
		}
		i = max(end, i+1)
	}
}

// oddness counts what names seldom have and random text has at about every
// third byte: digits amid letters, lone letters, and unpronounceable runs.
func oddness(text string) (n int) {
	pieces(text, func(start, end int) bool {
		piece := text[start:end]
		switch {
		case digit[piece[0]]:
			if letter[ascii.At(text, start-1)] || letter[ascii.At(text, end)] {
				n++
			}
		case len(piece) == 1 || len(piece) <= 4 && vowel.Count(piece) == 0:
			n++
		default:
			consonants := 0
			for i := range len(piece) {
				if consonants++; vowel[piece[i]] {
					consonants = 0
				} else if consonants > 4 {
					n++
				}
			}
		}
		return true
	})
	return n
}

// random tells the output of a generator from words and names.
func random(value string) bool { return len(value) >= 16 && oddness(value) >= max(4, len(value)/10) }

// generated is random, but also accepts one long run of letters and digits,
// such as a hexadecimal key that happens to switch between them seldom.
func generated(value string) bool {
	for i := 0; i < len(value); i++ {
		run := value[i:alnum.End(value, i)]
		if n := digit.Count(run); len(run) >= 16 && n >= 5 && n < len(run) && (hex.All(run) || oddness(run) >= 2) {
			return true
		}
		i += len(run)
	}
	return random(value)
}

// filler tells a value that is mostly one mark, as in xxxx or 0000.
func filler(value string) bool {
	var seen ascii.Set
	distinct := 0
	for i := range len(value) {
		if c := value[i]; !seen[c] {
			seen[c] = true
			distinct++
		}
	}
	crosses := strings.Count(value, "xxxx") + strings.Count(value, "XXXX")
	return distinct < 5 || crosses*4 >= len(value)/2
}

func hasHint(value string) (found bool) {
	pieces(value, func(start, end int) bool {
		found = hints.has(value[start:end])
		return !found
	})
	return found
}

// stockPhrase tells a value of nothing but stock words and a counting number,
// such as testpass123.
func stockPhrase(value string) bool {
	if len(value) > 48 {
		return false
	}
	for i := 0; i < len(value); {
		n := stock.prefix(value[i:])
		if n == 0 && letter[value[i]] {
			return false
		}
		i += max(n, 1)
	}
	return digit.Count(value) <= 4 || strings.Contains(value, "1234")
}

// standIn tells a value that is not itself a credential: a placeholder, a
// template, a path, an address, a digest or a UUID.
func standIn(value string) bool {
	if filler(value) || notSecret.prefix(value) > 0 || uuid(value) || reference(value) || path(value) {
		return true
	}
	for _, mark := range []string{"...", "…", "***", "://", "[secret:"} {
		if strings.Contains(value, mark) {
			return true
		}
	}
	return hasHint(value) && !random(value)
}

func reference(value string) bool {
	if strings.IndexByte("$<{[(%@*&!#:-", value[0]) >= 0 && !looseSymbol(value) {
		return true
	}
	for _, opening := range []string{"${", "$(", "{{", "#{", "%(", "<%"} {
		if strings.Contains(value, opening) {
			return true
		}
	}
	_, inner, _ := strings.Cut(value, "{")
	inner, _, closed := strings.Cut(inner, "}")
	return closed && dotted.All(inner)
}

// looseSymbol tells whether the symbol that starts a value is just one of its
// random characters. After a dollar sign that cannot be told from a password hash.
func looseSymbol(value string) bool {
	return strings.IndexByte("$<{[", value[0]) < 0 && len(value) >= 10 && oddness(value) >= len(value)/3
}

func path(value string) bool {
	if dot := strings.LastIndexByte(value, '.'); dot > 0 && fileTypes.has(value[dot+1:]) {
		return true
	}
	if ascii.At(value, 1) == ':' && (ascii.At(value, 2) == '\\' || ascii.At(value, 2) == '/') {
		return true
	}
	// Base64 has slashes too, but not after a plain word.
	first, _, ok := strings.Cut(strings.TrimPrefix(value, "/"), "/")
	return ok && len(first) >= 3 && lower.All(first) || value[0] == '/' && oddness(value) < len(value)/4
}

func uuid(value string) bool {
	return len(value) == 36 && hex.Count(value) == 32 && value[8] == '-' && value[13] == '-' && value[18] == '-' && value[23] == '-'
}

// isKey tells whether value can be a key or a token.
func isKey(value string) bool { return len(value) >= 16 && generated(value) && !standIn(value) }

// isPassword tells whether value can be a password, which a person may have
// chosen. Mere words count only where the syntax says that they are literal.
func isPassword(value string, literal bool) bool {
	if len(value) < 7 || letter.Count(value) < 2 || stockPhrase(value) || standIn(value) {
		return false
	}
	if digit.Count(value) > 0 || random(value) {
		return true
	}
	for _, word := range []string{"pass", "Pass", "PASS", "secret", "Secret", "SECRET"} {
		if strings.Contains(value, word) {
			return false // a description, such as db_password
		}
	}
	return literal && len(value) >= 12 && lower.Count(value) > 0 && !strings.ContainsAny(value, "._")
}
