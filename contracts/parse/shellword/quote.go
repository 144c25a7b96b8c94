// Package shellword quotes, unquotes and splits the words of a shell command, and lists the programs
// that wrap another command. It runs nothing, and reads no file or variable.
//
// A change here can change stored views: docs/extending.md says which versions to raise.
package shellword

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Quote joins words into a command line that bash splits into the same words again.
// No argument can hold a NUL byte, so each one is replaced by U+FFFD.
func Quote(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i], _ = syntax.Quote(strings.ReplaceAll(word, "\x00", "\uFFFD"), syntax.LangBash) // for bash, only a NUL is an error
	}
	return strings.Join(quoted, " ")
}
