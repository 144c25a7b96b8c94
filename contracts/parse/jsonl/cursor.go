package jsonl

import (
	"encoding/binary"
	"math/bits"
)

// maxDepth is how deeply arrays and objects may nest. It is the JSON library's limit.
const maxDepth = 10_000

// cursor steps over JSON and checks its syntax. Like [lenient], it allows invalid UTF-8 and repeated names.
// After an error it stands at the end of the data.
type cursor struct {
	data      []byte
	at, depth int
	failed    bool
}

func (c *cursor) fail() { c.at, c.failed = len(c.data), true }

// peek steps over white space, and returns the next byte, or 0 at the end.
func (c *cursor) peek() byte {
	for ; c.at < len(c.data); c.at++ {
		if b := c.data[c.at]; b > ' ' || b != ' ' && b != '\n' && b != '\t' && b != '\r' {
			return b
		}
	}
	return 0
}

// enter steps over the bracket that opens an array or object, and reports whether an element follows.
func (c *cursor) enter(closing byte) bool {
	c.at++
	c.depth++
	if c.depth > maxDepth {
		c.fail()
		return false
	}
	if c.peek() == closing {
		return c.next(closing)
	}
	return true
}

// next steps over the comma or the bracket after an element, and reports whether another element follows.
func (c *cursor) next(closing byte) bool {
	switch c.peek() {
	case ',':
		c.at++
		return true
	case closing:
		c.at++
		c.depth--
	default:
		c.fail()
	}
	return false
}

// name steps over a member's name and its colon, and returns the name with its quotes.
func (c *cursor) name() Raw {
	if c.peek() == '"' {
		start := c.at
		c.skipString()
		name := c.data[start:c.at]
		if c.peek() == ':' {
			c.at++
			return name
		}
	}
	c.fail()
	return Raw(`""`)
}

// skip steps over a value, and returns its bytes. After an error it returns none.
func (c *cursor) skip() Raw {
	first := c.peek()
	start := c.at
	switch first {
	case '"':
		c.skipString()
	case '{':
		for more := c.enter('}'); more; more = c.next('}') {
			c.name()
			c.skip()
		}
	case '[':
		for more := c.enter(']'); more; more = c.next(']') {
			c.skip()
		}
	case 't':
		c.skipWord("true")
	case 'f':
		c.skipWord("false")
	case 'n':
		c.skipWord("null")
	default:
		c.skipNumber()
	}
	if c.failed {
		return nil
	}
	return c.data[start:c.at:c.at]
}

func (c *cursor) skipWord(word string) {
	end := c.at + len(word)
	if end > len(c.data) || string(c.data[c.at:end]) != word {
		c.fail()
		return
	}
	c.at = end
}

func (c *cursor) skipNumber() {
	c.accept('-')
	if !c.accept('0') {
		c.skipDigits()
	}
	if c.accept('.') {
		c.skipDigits()
	}
	if c.accept('e') || c.accept('E') {
		if !c.accept('+') {
			c.accept('-')
		}
		c.skipDigits()
	}
}

// accept steps over the next byte if it is the given one.
func (c *cursor) accept(b byte) bool {
	found := c.at < len(c.data) && c.data[c.at] == b
	if found {
		c.at++
	}
	return found
}

// skipDigits steps over one digit or more.
func (c *cursor) skipDigits() {
	start := c.at
	for c.at < len(c.data) && c.data[c.at]-'0' <= 9 {
		c.at++
	}
	if c.at == start {
		c.fail()
	}
}

// skipString steps over a string. Strings are most of a transcript's bytes.
func (c *cursor) skipString() {
	data := c.data
	for i := nextSpecial(data, c.at+1); i < len(data); i = nextSpecial(data, i+2) {
		if data[i] == '"' {
			c.at = i + 1
			return
		}
		if data[i] != '\\' || !isEscape(data[i+1:]) {
			break
		}
	}
	c.fail()
}

// isEscape reports whether a backslash may precede the text.
func isEscape(text []byte) bool {
	return len(text) > 0 && (unescaped[text[0]] != 0 || isUnicodeEscape(text))
}

func isUnicodeEscape(text []byte) bool {
	if len(text) < len("u0000") || text[0] != 'u' {
		return false
	}
	for _, digit := range text[1:len("u0000")] {
		if digit-'0' > 9 && digit|0x20-'a' > 5 {
			return false
		}
	}
	return true
}

// nextSpecial returns the index of the first quote, backslash or control character from i on, or the length of data.
// It tests eight bytes at once.
func nextSpecial(data []byte, i int) int {
	const ones = 0x0101010101010101
	for ; i+8 <= len(data); i += 8 {
		word := binary.LittleEndian.Uint64(data[i : i+8])
		// Subtracting n from a byte below n sets its top bit, and may set those of later bytes too.
		// Flipping bit 1 makes a quote 0x20, and keeps the control characters below that.
		quoteOrControl := (word ^ ones*2) - ones*0x21
		backslash := (word ^ ones*'\\') - ones
		if found := (quoteOrControl | backslash) &^ word & (ones * 0x80); found != 0 {
			return i + bits.TrailingZeros64(found)/8
		}
	}
	for i < len(data) && data[i] != '"' && data[i] != '\\' && data[i] >= ' ' {
		i++
	}
	return i
}
