package jsonl

import (
	"bytes"
	"strings"
	"unicode/utf8"
)

var unescaped = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

// unquoteSimple is the fast path for a JSON string that is valid UTF-8 and has only one-letter escapes, as most tool
// output does. The decoder has already validated the string, so this function can copy everything between two escapes
// at once, whereas the library looks at every byte.
func unquoteSimple(quoted []byte) (string, bool) {
	if len(quoted) < 2 || quoted[len(quoted)-1] != '"' || !utf8.Valid(quoted) {
		return "", false
	}
	rest := quoted[1 : len(quoted)-1]
	if bytes.IndexByte(rest, '\\') < 0 {
		return string(rest), true
	}
	var text strings.Builder
	text.Grow(len(rest))
	for {
		i := bytes.IndexByte(rest, '\\')
		if i < 0 {
			text.Write(rest)
			return text.String(), true
		}
		if i+1 == len(rest) || unescaped[rest[i+1]] == 0 {
			return "", false
		}
		text.Write(rest[:i])
		text.WriteByte(unescaped[rest[i+1]])
		rest = rest[i+2:]
	}
}
