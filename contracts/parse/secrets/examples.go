package secrets

import (
	"net/url"
	"strings"

	"github.com/ebo/ebo/contracts/parse/ascii"
)

var (
	// longExampleWords are too long for a generator to have written by chance.
	longExampleWords = wordsOf("example placeholder notreal deadbeef hunter2")
	// shortExampleWords count only where they are not part of a longer word.
	shortExampleWords = wordsOf("fake dummy sample mock bogus")
)

// sampleSubject is how the claims of the token in every introduction to JWT start: {"sub":"1234567890".
const sampleSubject = ".eyJzdWIiOiIxMjM0NTY3ODkw"

// isMadeUp reports whether a person wrote a value to look like a credential.
func isMadeUp(value string) (found bool) {
	if strings.HasPrefix(value, dashes) {
		return false // a private key is long enough to hold any short word
	}
	if strings.Contains(value, sampleSubject) || isSequential(value) || isCommonPhrase(undoLookalikes(value)) {
		return true
	}
	folded := strings.ToLower(value)
	for _, word := range longExampleWords {
		if strings.Contains(folded, word) {
			return true
		}
	}
	forEachWord(value, func(start, end int) bool {
		found = shortExampleWords.has(value[start:end]) && !letter[ascii.At(value, start-1)] && !letter[ascii.At(value, end)]
		return !found
	})
	return found
}

var lookalikes = strings.NewReplacer("0", "o", "3", "e", "4", "a", "@", "a", "$", "s")

// undoLookalikes replaces the escapes and lookalike characters in a word such as p%40ssw0rd1 with letters.
func undoLookalikes(value string) string {
	if unescaped, err := url.PathUnescape(value); err == nil {
		value = unescaped
	}
	stem := strings.TrimRight(value, ascii.Digits+"!")
	return lookalikes.Replace(stem) + value[len(stem):]
}

// isSequential reports whether a value mostly runs through the alphabet or the digits, as abcdef123456 and a1b2c3d4e5f6 do.
func isSequential(value string) bool {
	steps := 0
	for i := range len(value) {
		c := value[i] | 0x20
		isSuccessor := c == (ascii.At(value, i-1)|0x20)+1 || c == (ascii.At(value, i-2)|0x20)+1
		if alnum[value[i]] && isSuccessor {
			steps++
		}
	}
	return steps >= 8 && steps*2 >= len(value)
}
