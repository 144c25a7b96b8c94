package shellword

import (
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// Unquote returns the text of a parsed word, without its quotes and escapes. It calls substitute for the text
// of each part that a shell would expand, such as a variable or a command substitution. Braces and wildcards stay.
func Unquote(parts []syntax.WordPart, substitute func(syntax.WordPart) string) string {
	return unquote(parts, Unescape, substitute)
}

func unquote(parts []syntax.WordPart, unescape func(string) string, substitute func(syntax.WordPart) string) (text string) {
	texts := make([]string, 0, 4)
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			text = unescape(part.Value)
		case *syntax.SglQuoted:
			text = singleQuoted(part)
		case *syntax.DblQuoted:
			text = unquote(part.Parts, unescapeInDoubleQuotes, substitute)
		default:
			text = substitute(part)
		}
		texts = append(texts, text)
	}
	return strings.Join(texts, "")
}

func singleQuoted(part *syntax.SglQuoted) string {
	if !part.Dollar {
		return part.Value
	}
	// The escapes of $'…' are those of C. Without arguments, Format decodes only these, and cannot fail.
	text, _, _ := expand.Format(&expand.Config{}, part.Value, nil)
	text, _, _ = strings.Cut(text, "\x00")
	return text
}

// Unescape removes each backslash and keeps the character after it, as a shell does outside quotes.
func Unescape(text string) string {
	return removeBackslashes(text, func(byte) bool { return true })
}

func unescapeInDoubleQuotes(text string) string {
	return removeBackslashes(text, escapableInDoubleQuotes)
}

func escapableInDoubleQuotes(c byte) bool { return strings.IndexByte("\"\\$`", c) >= 0 }

func removeBackslashes(text string, escapable func(byte) bool) string {
	if !strings.Contains(text, `\`) {
		return text
	}
	var plain strings.Builder
	for i := 0; i < len(text); i++ {
		if text[i] == '\\' && i+1 < len(text) && escapable(text[i+1]) {
			i++
		}
		plain.WriteByte(text[i])
	}
	return plain.String()
}

// Split splits a line into unquoted words. It is for lines that are quoted like a shell's but are not
// shell scripts: it knows only white space, quotes and backslashes, so that $, #, | and brackets are plain text.
// If the line ends inside quotes or with a backslash, Split returns the words before the last one, and false.
func Split(line string) (words []string, ok bool) {
	var (
		word   []byte
		inWord bool
		quote  byte // the quotation mark that is open, or 0
	)
	for i := 0; i < len(line); i++ {
		c := line[i]
		escapes := c == '\\' && quote != '\''
		switch {
		case escapes && i+1 == len(line):
			return words, false
		case escapes && line[i+1] == '\n': // the line continues
			i++
			continue
		case escapes && (quote == 0 || escapableInDoubleQuotes(line[i+1])):
			i++
			word = append(word, line[i])
		case quote != 0 && c == quote:
			quote = 0
		case quote == 0 && (c == '\'' || c == '"'):
			quote = c
		case quote == 0 && (c == ' ' || c == '\t' || c == '\n'):
			if inWord {
				words = append(words, string(word))
			}
			word, inWord = word[:0], false
			continue
		default:
			word = append(word, c)
		}
		inWord = true
	}
	if inWord && quote == 0 {
		words = append(words, string(word))
	}
	return words, quote == 0
}
