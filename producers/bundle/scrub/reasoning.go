package scrub

import (
	"strings"

	"github.com/ebo/ebo/contracts/parse/ascii"
)

// reasoningTags are the opening and closing tags that models put around their reasoning.
var reasoningTags = [][2]string{
	{"<think>", "</think>"}, {"<thinking>", "</thinking>"}, {"<thought>", "</thought>"}, {"<reasoning>", "</reasoning>"},
	{"[think]", "[/think]"}, {"<|channel|>analysis<|message|>", "<|end|>"},
}

// findReasoning finds the reasoning that some models put into a reply, and the reasoning in a transcript that an agent has read.
func findReasoning(spans []span, t *ascii.Text) []span {
	text, folded := t.Plain, t.Folded
	for _, tags := range reasoningTags {
		done := 0
		for i := range t.FoldedIndexes(tags[0]) {
			if i < done {
				continue
			}
			// An opening tag without a closing one counts only at the start of a line.
			if n := strings.Index(folded[i:], tags[1]); n >= 0 {
				done = i + n + len(tags[1])
			} else if i == 0 || text[i-1] == '\n' {
				done = len(text)
			} else {
				break
			}
			spans = append(spans, span{start: i, end: done, kind: Reasoning})
		}
	}
	// Some chat templates put the opening tag into the prompt. A closing tag that is merely mentioned follows a space or a quote.
	opening, closing := reasoningTags[0][0], reasoningTags[0][1]
	i := strings.Index(folded, closing)
	if i > 0 && strings.IndexByte("\n.!?", text[i-1]) >= 0 && !strings.Contains(folded[:i], opening) {
		spans = append(spans, span{end: i + len(closing), kind: Reasoning})
	}
	for _, field := range []string{`"thinking":`, `"reasoning":`, `"reasoning_content":`} {
		for i := range t.Indexes(field) {
			// A value of one word is a setting, such as "enabled".
			if quote := blanks.End(text, i+len(field)); ascii.At(text, quote) == '"' {
				if start, end := valueAt(text, quote); strings.Contains(text[start:end], " ") {
					spans = append(spans, span{start: start, end: end, kind: Reasoning})
				}
			}
		}
	}
	return spans
}
