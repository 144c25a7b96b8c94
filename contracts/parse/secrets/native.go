package secrets

import (
	"bytes"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// Native returns a copy of native bytes in which each byte of whatever may be a credential is
// an asterisk. Offsets and lengths stay as they were, and JSON stays JSON. Give it whole records.
func (m *Masker) Native(data []byte) []byte {
	masked := bytes.Clone(data)
	for from := 0; from < len(data); {
		from += m.maskJSON(masked[from:], data[from:])
		// What is not JSON is text, up to the next line that starts a record.
		to := len(data)
		if n := bytes.Index(data[from:], []byte("\n{")); n >= 0 {
			to = from + n + 1
		}
		for _, found := range m.suspects(string(data[from:to]), true, MaxDecodings) {
			fill(masked[from+found.Start : from+found.End])
		}
		from = to
	}
	return masked
}

// maskJSON masks the JSON values that data starts with, and returns where the last whole one ends.
func (m *Masker) maskJSON(masked, data []byte) (end int) {
	dec := jsontext.NewDecoder(bytes.NewBuffer(data), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	var name, previous string
	for {
		if kind := dec.PeekKind(); dec.StackDepth() == 0 && kind != '{' && kind != '[' {
			return end
		} else if kind != '"' {
			if _, err := dec.ReadToken(); err != nil {
				return end
			}
			if dec.StackDepth() == 0 {
				end = int(dec.InputOffset())
			}
			continue
		}
		raw, err := dec.ReadValue()
		if err != nil {
			return end
		}
		to := int(dec.InputOffset()) - 1
		text := string(raw[1 : len(raw)-1])
		within, n := dec.StackIndex(dec.StackDepth())
		if within == '{' && n%2 == 1 {
			name = text
			m.maskString(masked[to-len(text):to], text, false)
			continue
		}
		// In a list of variables or of arguments, the name is the string before.
		follows := strings.EqualFold(name, "value") || within == '[' && strings.HasPrefix(previous, "--")
		if !isID(name) && NamesSecret(name, text) || follows && NamesSecret(previous, text) {
			fill(masked[to-len(text) : to])
		} else {
			m.maskString(masked[to-len(text):to], text, !isID(name))
		}
		previous = text
	}
}

// isID tells the fields whose random values tie records together.
func isID(name string) bool {
	return name == "id" || name == "signature" || strings.HasSuffix(name, "_id") || strings.HasSuffix(name, "Id") || strings.HasSuffix(name, "ID")
}

// maskString masks the inside of a JSON string, and never half of an escape.
func (m *Masker) maskString(masked []byte, escaped string, byLooks bool) {
	text, from := unescape(escaped, jsonEscape)
	if from == nil {
		text = escaped
	}
	for _, found := range m.suspects(text, byLooks, MaxDecodings-1) {
		if from != nil {
			found.Start, found.End = int(from[found.Start]), int(from[found.End])
		}
		fill(masked[found.Start:found.End])
	}
}

func (m *Masker) suspects(text string, byLooks bool, decodings int) []Found {
	all := m.findLearnt(text, byLooks)
	if len(text) < 8 {
		return all
	}
	all = slices.Concat(all, ByFormat(text), ByPlace(text))
	if byLooks {
		all = append(all, ByLooks(text)...)
	}
	if decodings == 0 {
		return all
	}
	if plain, from := Unescape(text); from != nil {
		for _, found := range m.suspects(plain, byLooks, decodings-1) {
			all = append(all, Found{int(from[found.Start]), int(from[found.End]), found.Kind})
		}
	}
	for start, end := range encoded.Runs(text, ShortestBase64) {
		if len(m.suspects(FromBase64(text[start:end]), false, decodings-1)) > 0 {
			all = append(all, Found{start, end, KindOpaque})
		}
	}
	return all
}

// fill keeps line breaks, so that lines keep their numbers.
func fill(masked []byte) {
	for i, c := range masked {
		if c != '\n' {
			masked[i] = '*'
		}
	}
}
