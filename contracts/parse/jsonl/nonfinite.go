package jsonl

import "bytes"

// nonFiniteWords are the words that Python's json module writes for numbers that JSON lacks.
var nonFiniteWords = [][]byte{[]byte("NaN"), []byte("Infinity"), []byte("-Infinity")}

// Finite returns a copy of some JSON in which NaN and Infinity are replaced by values that are not numbers, and reports
// whether it replaced any. Every other value keeps its offset, so a citation is valid for both versions.
func Finite(data []byte) (fixed []byte, changed bool) {
	if !bytes.Contains(data, nonFiniteWords[0]) && !bytes.Contains(data, nonFiniteWords[1]) {
		return data, false
	}
	fixed = data
	inString := false
	for i := 0; i < len(data); i++ {
		switch c := data[i]; {
		case c == '\\':
			i++
		case c == '"':
			inString = !inString
		case !inString && (c == 'N' || c == 'I' || c == '-'):
			for _, word := range nonFiniteWords {
				if !bytes.HasPrefix(data[i:], word) {
					continue
				}
				if !changed {
					fixed, changed = bytes.Clone(data), true
				}
				overwriteWithNull(fixed, i, i+len(word))
				i += len(word) - 1
				break
			}
		}
	}
	return fixed, changed
}

// overwriteWithNull writes null over data[from:to]. NaN is one byte too short for that, so the space before it is used too. If
// there is no such space, NaN becomes an empty string, which is not a number either.
func overwriteWithNull(data []byte, from, to int) {
	if from > 0 && data[from-1] == ' ' {
		from--
	}
	value := `null     `
	if to-from < len("null") {
		value = `"" `
	}
	copy(data[from:to], value+" ")
}
