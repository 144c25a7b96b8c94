package secrets

import (
	"bytes"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ebo/ebo/contracts/parse/ascii"
)

// Native returns a copy of native bytes in which every possible credential is overwritten with asterisks. Offsets
// and lengths stay as they were, and JSON stays valid. The data must be whole records.
func (m *Masker) Native(data []byte) []byte {
	masked := bytes.Clone(data)
	for from := 0; from < len(data); {
		from += m.maskJSON(masked[from:], data[from:])
		// Bytes that are not JSON are masked as text, up to the next line that starts a record.
		to := len(data)
		if n := bytes.Index(data[from:], []byte("\n{")); n >= 0 {
			to = from + n + 1
		}
		for _, found := range m.findAll(string(data[from:to]), true, MaxDecodings) {
			overwrite(masked[from+found.Start : from+found.End])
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
		kind := dec.PeekKind()
		if dec.StackDepth() == 0 && kind != '{' && kind != '[' {
			return end
		}
		if kind != '"' {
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
		namedByPrevious := strings.EqualFold(name, "value") || within == '[' && strings.HasPrefix(previous, "--")
		if !isID(name) && NamesSecret(name, text) || namedByPrevious && NamesSecret(previous, text) {
			overwrite(masked[to-len(text) : to])
		} else {
			m.maskString(masked[to-len(text):to], text, !isID(name))
		}
		previous = text
	}
}

// isID reports whether a field holds an id or a signature. Their values look random, but link records to each other.
func isID(name string) bool {
	return name == "id" || name == "signature" || strings.HasSuffix(name, "_id") || strings.HasSuffix(name, "Id") || strings.HasSuffix(name, "ID")
}

// maskString masks the content of a JSON string. It masks an escape either whole or not at all.
func (m *Masker) maskString(masked []byte, escaped string, byAppearance bool) {
	text, offsets := unescape(escaped, jsonEscape)
	if offsets == nil {
		text = escaped
	}
	for _, found := range m.findAll(text, byAppearance, MaxDecodings-1) {
		if offsets != nil {
			found.Start, found.End = int(offsets[found.Start]), int(offsets[found.End])
		}
		overwrite(masked[found.Start:found.End])
	}
}

// findAll finds every possible credential in a text, also under as many layers of encoding as decodings allows.
func (m *Masker) findAll(text string, byAppearance bool, decodings int) []Match {
	all := m.findLearnt(text, byAppearance)
	if len(text) < 8 || IsULID(text) {
		return all
	}
	t := ascii.NewText(text)
	all = slices.Concat(all, ByFormat(t), ByContext(t))
	if byAppearance {
		all = append(all, ByAppearance(text)...)
	}
	if decodings == 0 {
		return all
	}
	if plain, offsets := Unescape(text); offsets != nil {
		for _, found := range m.findAll(plain, byAppearance, decodings-1) {
			all = append(all, Match{int(offsets[found.Start]), int(offsets[found.End]), found.Kind})
		}
	}
	for start, end := range base64Chars.Runs(text, MinBase64Length) {
		if len(m.findAll(FromBase64(text[start:end]), false, decodings-1)) > 0 {
			all = append(all, Match{start, end, KindOpaque})
		}
	}
	return all
}

// overwrite replaces bytes with asterisks. It keeps line breaks, so that lines keep their numbers.
func overwrite(masked []byte) {
	for i, c := range masked {
		if c != '\n' {
			masked[i] = '*'
		}
	}
}
