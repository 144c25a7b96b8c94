package english

import (
	"iter"
	"strings"
)

// sentences yields a message's own sentences, and leaves out code blocks, quotations and open tasks.
func sentences(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		fenced := false
		for line := range strings.Lines(text) {
			line = strings.TrimSpace(line)
			if strings.HasPrefix(line, "```") {
				fenced = !fenced
				continue
			}
			if fenced || strings.HasPrefix(line, ">") || strings.HasPrefix(line, "- [ ]") {
				continue
			}
			for line != "" {
				end := sentenceEnd(line)
				if !yield(line[:end]) {
					return
				}
				line = strings.TrimSpace(line[end:])
			}
		}
	}
}

func sentenceEnd(line string) int {
	for i := 1; i < len(line); i++ {
		mark := line[i-1]
		if line[i] == ' ' && (mark == '.' && !strings.HasSuffix(line[:i], "..") || mark == '!' || mark == '?') {
			return i
		}
	}
	return len(line)
}

var (
	spelling = strings.NewReplacer(
		"can't", "can not", "can’t", "can not", "cannot", "can not", "won't", "will not", "won’t", "will not",
		"n't", " not", "n’t", " not", "dont ", "do not ", "’", "'", "*", "", "`", "")
	clauseBreaks = strings.NewReplacer("; ", "\n", ", and ", "\n", ", but ", "\n", ", so ", "\n", " but ", "\n", " - ", "\n", "—", "\n", "–", "\n")
)

// normalize puts a sentence in lower case, with its negations spelt out and without list marks or emphasis.
func normalize(sentence string) string {
	return strings.TrimLeft(spelling.Replace(strings.ToLower(sentence)), "#-+•|✅✓✔☑️🎉 \t")
}
