package diagnosis

import (
	"cmp"
	"strings"
	"unicode"

	"github.com/ebo/ebo/projectors/internal/pattern"
)

// gap stands for what a template leaves out.
const gap = "…"

// sentenceEnd matches the end of a sentence of three words or more. What follows one is usually a hint, which varies.
var sentenceEnd = pattern.New(`^(\S+ \S+ .*?[a-z)][.!?]) [A-Z]`)

func firstSentence(line string) string {
	if match := sentenceEnd.Find(line); match != nil {
		return match[1]
	}
	return line
}

// templateOf takes the paths, numbers, ids and names out of a line. It also returns the first of them that is no number.
func templateOf(line string) (template, name string) {
	words := strings.Fields(shellPrefix.Replace(line, ""))
	var kept []string
	for i := 0; i < len(words); i++ {
		word := words[i]
		end, isQuoted := quotationEnd(words, i)
		isLast := i == len(words)-1
		followsLabel := i > 1 && (strings.HasSuffix(words[i-1], ":") || words[i-1] == "--")
		if !isQuoted && !isVariable(word) && (!isLast || !followsLabel) {
			kept = append(kept, word)
			continue
		}
		word = strings.Join(words[i:end+1], " ")
		i = end
		core := strings.TrimRight(strings.TrimLeft(word, "(["), ")],.:;?")
		if strings.ContainsFunc(core, unicode.IsLetter) {
			name = cmp.Or(name, strings.Trim(core, quotes))
		}
		masked := strings.Replace(word, core, gap, 1)
		if len(kept) > 0 && kept[len(kept)-1] == gap {
			kept = kept[:len(kept)-1]
		}
		kept = append(kept, masked)
	}
	return strings.Join(kept, " "), name
}

const quotes = "'\"`‘’“”"

// quotationEnd returns the index of the word that ends the quotation which starts at a word.
func quotationEnd(words []string, start int) (end int, isQuoted bool) {
	first := strings.TrimLeft(words[start], "([")
	if strings.IndexAny(first, quotes) != 0 {
		return start, false
	}
	for end = start; end < len(words); end++ {
		word := strings.TrimRight(words[end], ")],.:;?")
		if strings.TrimRight(word, quotes) != word && (end > start || len(word) > 1) {
			return end, true
		}
	}
	return start, false
}

// isVariable reports whether a word is a path, a file's name, a number, an id, an option or a wildcard.
func isVariable(word string) bool {
	word = strings.Trim(word, "()[],:;?")
	word = strings.TrimRight(word, ".")
	isExceptionType := strings.HasSuffix(word, "Error") || strings.HasSuffix(word, "Exception")
	isOption := len(word) > 1 && word[0] == '-' && word != "--"
	return isOption || strings.ContainsAny(word, `/\0123456789*@`) || strings.Contains(word, ".") && !isExceptionType
}

// keyOf returns a template's words, without the labels and the punctuation that programs put around them.
func keyOf(template string) string {
	words := strings.FieldsFunc(strings.ToLower(template), func(r rune) bool { return !unicode.IsLetter(r) })
	for len(words) > 0 && severities[words[0]] {
		words = words[1:]
	}
	const maxWords = 16
	return strings.Join(words[:min(len(words), maxWords)], " ")
}

var severities = pattern.Words("error err fatal")
