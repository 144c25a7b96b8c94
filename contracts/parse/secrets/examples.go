package secrets

import (
	"net/url"
	"strings"

	"github.com/ebo/ebo/contracts/parse/ascii"
)

var (
	// confessions are too long for a generator to have written by chance.
	confessions = wordsOf("example placeholder notreal deadbeef hunter2")
	// admissions are shorter, and count only as words of their own.
	admissions = wordsOf("fake dummy sample mock bogus")
)

// sampleSubject is how the claims of the token in every introduction to JWT start: {"sub":"1234567890".
const sampleSubject = ".eyJzdWIiOiIxMjM0NTY3ODkw"

// madeUp tells a value that a person wrote to look like a credential.
func madeUp(value string) (found bool) {
	if strings.HasPrefix(value, dashes) {
		return false // a private key is long enough to hold any short word
	}
	if strings.Contains(value, sampleSubject) || counting(value) || stockPhrase(respelled(value)) {
		return true
	}
	folded := strings.ToLower(value)
	for _, word := range confessions {
		if strings.Contains(folded, word) {
			return true
		}
	}
	pieces(value, func(start, end int) bool {
		found = admissions.has(value[start:end]) && !letter[ascii.At(value, start-1)] && !letter[ascii.At(value, end)]
		return !found
	})
	return found
}

var lookalikes = strings.NewReplacer("0", "o", "3", "e", "4", "a", "@", "a", "$", "s")

// respelled puts letters for the escapes and the lookalikes in a word such as p%40ssw0rd1.
func respelled(value string) string {
	if unescaped, err := url.PathUnescape(value); err == nil {
		value = unescaped
	}
	stem := strings.TrimRight(value, ascii.Digits+"!")
	return lookalikes.Replace(stem) + value[len(stem):]
}

// counting tells a value that mostly runs through the alphabet or the digits,
// as abcdef123456 and a1b2c3d4e5f6 do.
func counting(value string) bool {
	steps := 0
	for i := range len(value) {
		if c := value[i] | 0x20; alnum[value[i]] && (c == (ascii.At(value, i-1)|0x20)+1 || c == (ascii.At(value, i-2)|0x20)+1) {
			steps++
		}
	}
	return steps >= 8 && steps*2 >= len(value)
}
