package secrets

import (
	"strings"

	"github.com/ebo/ebo/contracts/parse/ascii"
)

// maxInspected is how many bytes of a value are read to classify it. The bound keeps
// the scan linear where many anchors share one long word.
const maxInspected = 128

var (
	// placeholderWords ask the reader to put a value in, or say that one was taken out.
	placeholderWords = wordsOf(`your here changeme change replace insert placeholder redacted removed hidden masked todo
		enter paste`)
	// commonWords make up the passwords of tests, tutorials and local containers.
	commonWords = wordsOf(`password passwd pass pwd pw secret token key api test testing example sample dummy fake mock demo
		my the a some new old wrong bad invalid valid incorrect correct secure strong weak short long plain hashed
		user username admin root guest default dev development local db database app
		postgres postgresql mysql redis mongo minio rabbitmq hello world client server top
		foo bar baz abc abcd abcdef def xyz qwerty
		none null nil true false string required optional x oauth basic`)
	// nonSecretPrefixes start references to secrets, digests, and keys that are meant to be published.
	nonSecretPrefixes = wordsOf(`sha1- sha256- sha384- sha512- sha1: sha256: sha512: md5: h1: pbkdf2 scrypt: arn: urn: vault: env: file:
		ssm: secret: enc[ enc( pk_ pk. pk- phc_ sb_publishable_ ssh- age1 ./ ../ ~/`)
	fileTypes = wordsOf("pem key crt json txt yaml yml env toml p12 pfx jks js ts py go rb md html png")
)

// forEachWord calls yield for each run of digits and each word of text, until yield returns false. A capital starts a new word.
func forEachWord(text string, yield func(start, end int) bool) {
	for i := 0; i < len(text); {
		end := digit.End(text, i)
		if end == i {
			end = upper.End(text, i)
			if end-i <= 1 {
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

// randomness counts the features that names seldom have, and that random text has at about every third
// byte: digits between letters, single letters, and runs that cannot be pronounced.
func randomness(text string) (n int) {
	forEachWord(text, func(start, end int) bool {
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
				consonants++
				if vowel[piece[i]] {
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

// looksRandom reports whether a value looks like the output of a random generator, and not like words or names.
func looksRandom(value string) bool {
	return len(value) >= 16 && randomness(value) >= max(4, len(value)/10)
}

// looksGenerated is like looksRandom, but also accepts one long run of letters and digits, such
// as a hexadecimal key that happens to switch between them seldom.
func looksGenerated(value string) bool {
	for i := 0; i < len(value); i++ {
		run := value[i:alnum.End(value, i)]
		digits := digit.Count(run)
		longAndMixed := len(run) >= 16 && digits >= 5 && digits < len(run)
		if longAndMixed && (hex.All(run) || randomness(run) >= 2) {
			return true
		}
		i += len(run)
	}
	return looksRandom(value)
}

// isFiller reports whether a value mostly repeats one character, as xxxx and 0000 do.
func isFiller(value string) bool {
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

func hasPlaceholderWord(value string) (found bool) {
	forEachWord(value, func(start, end int) bool {
		found = placeholderWords.has(value[start:end])
		return !found
	})
	return found
}

// isCommonPhrase reports whether a value has only common words and a simple number, as testpass123 does.
func isCommonPhrase(value string) bool {
	if len(value) > 48 {
		return false
	}
	for i := 0; i < len(value); {
		n := commonWords.longestPrefix(value[i:])
		if n == 0 && letter[value[i]] {
			return false
		}
		i += max(n, 1)
	}
	return digit.Count(value) <= 4 || strings.Contains(value, "1234")
}

// isNonSecret reports whether a value is a placeholder, a template, a path, an address, a digest or a UUID.
func isNonSecret(value string) bool {
	if isFiller(value) || nonSecretPrefixes.longestPrefix(value) > 0 || isUUID(value) || isReference(value) || isPath(value) {
		return true
	}
	for _, mark := range []string{"...", "…", "***", "://", "[secret:"} {
		if strings.Contains(value, mark) {
			return true
		}
	}
	return hasPlaceholderWord(value) && !looksRandom(value)
}

func isReference(value string) bool {
	if strings.IndexByte("$<{[(%@*&!#:-", value[0]) >= 0 && !startsWithRandomSymbol(value) {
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

// startsWithRandomSymbol reports whether the symbol that starts a value is just one of its random
// characters. A dollar sign never is, as such a value cannot be told from a password hash.
func startsWithRandomSymbol(value string) bool {
	return strings.IndexByte("$<{[", value[0]) < 0 && len(value) >= 10 && randomness(value) >= len(value)/3
}

func isPath(value string) bool {
	if dot := strings.LastIndexByte(value, '.'); dot > 0 && fileTypes.has(value[dot+1:]) {
		return true
	}
	if ascii.At(value, 1) == ':' && (ascii.At(value, 2) == '\\' || ascii.At(value, 2) == '/') {
		return true
	}
	// Base64 has slashes too, but not after a plain word.
	first, _, ok := strings.Cut(strings.TrimPrefix(value, "/"), "/")
	return ok && len(first) >= 3 && lower.All(first) || value[0] == '/' && randomness(value) < len(value)/4
}

func isUUID(value string) bool {
	return len(value) == 36 && hex.Count(value) == 32 && value[8] == '-' && value[13] == '-' && value[18] == '-' && value[23] == '-'
}

// isKey reports whether a value can be a key or a token.
func isKey(value string) bool {
	return len(value) >= 16 && looksGenerated(value) && !isNonSecret(value)
}

// isPassword reports whether a value can be a password, which a person may have chosen. A value of
// plain words counts only if the syntax around it shows it to be a literal.
func isPassword(value string, literal bool) bool {
	if len(value) < 7 || letter.Count(value) < 2 || isCommonPhrase(value) || isNonSecret(value) {
		return false
	}
	if digit.Count(value) > 0 || looksRandom(value) {
		return true
	}
	for _, word := range []string{"pass", "Pass", "PASS", "secret", "Secret", "SECRET"} {
		if strings.Contains(value, word) {
			return false // a description, such as db_password
		}
	}
	return literal && len(value) >= 12 && lower.Count(value) > 0 && !strings.ContainsAny(value, "._")
}
