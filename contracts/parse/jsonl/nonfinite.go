package jsonl

import "bytes"

// nonFinite are the words that Python's json module writes for numbers that JSON lacks.
var nonFinite = [][]byte{[]byte("NaN"), []byte("Infinity"), []byte("-Infinity")}

// Finite returns a copy of some JSON without a value where it has NaN or Infinity, and
// whether it has any. Every other value keeps its offset, so citations hold for both.
func Finite(data []byte) (mended []byte, changed bool) {
	if !bytes.Contains(data, nonFinite[0]) && !bytes.Contains(data, nonFinite[1]) {
		return data, false
	}
	mended, inString := data, false
	for i := 0; i < len(data); i++ {
		switch c := data[i]; {
		case c == '\\':
			i++
		case c == '"':
			inString = !inString
		case !inString && (c == 'N' || c == 'I' || c == '-'):
			for _, word := range nonFinite {
				if !bytes.HasPrefix(data[i:], word) {
					continue
				}
				if !changed {
					mended, changed = bytes.Clone(data), true
				}
				blank(mended, i, i+len(word))
				i += len(word) - 1
				break
			}
		}
	}
	return mended, changed
}

// blank writes null over a word. NaN is too short for that, so it takes the space
// before it, or else becomes an empty string, which is no number either.
func blank(data []byte, from, to int) {
	if from > 0 && data[from-1] == ' ' {
		from--
	}
	value := `null     `
	if to-from < len("null") {
		value = `"" `
	}
	copy(data[from:to], value+" ")
}
