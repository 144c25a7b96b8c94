package jsonl

import (
	"bytes"
	"strings"
)

// padding holds the bytes that may precede a record: white space, and a byte order mark.
const padding = " \t\r\n\xEF\xBB\xBF"

// trimStart drops padding byte by byte, as a chunk may end inside a byte order mark.
func trimStart(data []byte) []byte {
	for len(data) > 0 && strings.IndexByte(padding, data[0]) >= 0 {
		data = data[1:]
	}
	return data
}

// scanner finds the end of an object or array by counting brackets. It validates nothing else, and can stop and resume
// at any byte.
type scanner struct {
	Depth    int
	InString bool
	Escaped  bool
	// Invalid is set once the text cannot be a record. From then on, only a newline ends it.
	Invalid bool
}

// findEnd returns the index after the closing bracket, or -1 if data has none.
func (s *scanner) findEnd(data []byte) int {
	for i := 0; i < len(data); i++ {
		switch c := data[i]; {
		case s.InString:
			i += s.skipString(data[i:]) - 1
		case c == '{' || c == '[':
			s.Depth++
		case s.Depth == 0:
			s.Invalid = true
			return -1
		case c == '"':
			s.InString = true
		case c == '}' || c == ']':
			s.Depth--
			if s.Depth == 0 {
				return i + 1
			}
		}
	}
	return -1
}

// skipString advances past the next quote, or else to the end of data, and returns the number of bytes that it
// consumed.
func (s *scanner) skipString(data []byte) int {
	text, _, quoted := bytes.Cut(data, []byte{'"'})
	backslashes := len(text) - len(bytes.TrimRight(text, `\`))
	// Backslashes escape each other in pairs. If text has nothing else, their run began in the previous chunk.
	carriedOver := s.Escaped && backslashes == len(text)
	s.Escaped = (backslashes%2 == 1) != carriedOver
	if !quoted {
		return len(data)
	}
	s.InString = s.Escaped // an escaped quote does not end the string
	s.Escaped = false
	return len(text) + 1
}

// hasWhitespace reports whether JSON has white space outside its strings.
func hasWhitespace(data []byte) bool {
	var s scanner
	for i := 0; i < len(data); i++ {
		switch c := data[i]; {
		case s.InString:
			i += s.skipString(data[i:]) - 1
		case c <= ' ':
			return true
		default:
			s.InString = c == '"'
		}
	}
	return false
}
