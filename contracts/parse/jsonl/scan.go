package jsonl

import (
	"bytes"
	"strings"
)

// padding is what may come before a record: white space, and a byte order mark.
const padding = " \t\r\n\xEF\xBB\xBF"

// trimStart drops padding byte by byte, as a chunk may end inside a byte order mark.
func trimStart(data []byte) []byte {
	for len(data) > 0 && strings.IndexByte(padding, data[0]) >= 0 {
		data = data[1:]
	}
	return data
}

// scanner finds where an object or array ends by counting brackets. It checks
// nothing else, and can stop and go on at any byte.
type scanner struct {
	Depth    int
	InString bool
	Escaped  bool
	// Broken is set once the text cannot be a record, so only a newline ends it.
	Broken bool
}

// end returns the index after the closing bracket, or -1 if data has none.
func (s *scanner) end(data []byte) int {
	for i := 0; i < len(data); i++ {
		switch c := data[i]; {
		case s.InString:
			i += s.skipString(data[i:]) - 1
		case c == '{' || c == '[':
			s.Depth++
		case s.Depth == 0:
			s.Broken = true
			return -1
		case c == '"':
			s.InString = true
		case c == '}' || c == ']':
			if s.Depth--; s.Depth == 0 {
				return i + 1
			}
		}
	}
	return -1
}

// skipString reads on to the next quote, or else to the end of data, and returns how far that is.
func (s *scanner) skipString(data []byte) int {
	text, _, quoted := bytes.Cut(data, []byte{'"'})
	plain := len(bytes.TrimRight(text, `\`))
	// Backslashes escape each other in pairs.
	s.Escaped = ((len(text)-plain)%2 == 1) != (s.Escaped && plain == 0)
	if !quoted {
		return len(data)
	}
	s.InString, s.Escaped = s.Escaped, false
	return len(text) + 1
}

// spaced reports whether JSON has white space outside its strings.
func spaced(data []byte) bool {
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
