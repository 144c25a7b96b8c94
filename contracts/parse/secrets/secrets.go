// Package secrets finds the values of credentials in text.
//
// It knows providers' token formats, private keys, JSON Web Tokens, passwords
// in URLs and on command lines, authorization headers, and values given to
// names such as API_KEY. Placeholders, references to variables and code
// are left alone. [Exposures] picks the hits that may become a finding. Encoded
// credentials, and bare ones with no known prefix, are not found.
//
// A change here changes stored views: docs/extending.md says which versions to raise.
package secrets

import (
	"slices"
	"strings"
)

// Mask replaces each credential's value in text with [secret:kind], and returns
// the kinds that it found, each once. A value that has a credential's shape but
// is evidently made up, like those in a provider's manual, is masked to be safe
// and adds no kind. Mask takes time in proportion to the text.
func Mask(text string) (masked string, kinds []string) {
	var out strings.Builder
	done := 0
	for {
		found := nextMatch(text, done)
		if found.kind == "" {
			break
		}
		if done == 0 {
			out.Grow(len(text))
		}
		out.WriteString(text[done:found.start])
		out.WriteString("[secret:" + found.kind + "]")
		done = found.end
		if !slices.Contains(kinds, found.kind) && !isMadeUp(text[found.start:found.end]) {
			kinds = append(kinds, found.kind)
		}
	}
	if done == 0 {
		return text, nil
	}
	out.WriteString(text[done:])
	return out.String(), kinds
}

// Overwrite is like [Mask], but leaves asterisks, and so adds no word to the text.
func Overwrite(text string) string {
	found := nextMatch(text, 0)
	if found.kind == "" {
		return text
	}
	masked := []byte(text)
	for ; found.kind != ""; found = nextMatch(text, found.end) {
		overwrite(masked[found.start:found.end])
	}
	return string(masked)
}

// span is where a credential's value lies in a text. The zero span means that none was found.
type span struct {
	start, end int
	kind       string
}
