package scrub

import (
	"strings"

	"github.com/ebo/ebo/contracts/parse/ascii"
)

// enclosures are the marks that models put around their reasoning.
var enclosures = [][2]string{
	{"<think>", "</think>"}, {"<thinking>", "</thinking>"}, {"<thought>", "</thought>"}, {"<reasoning>", "</reasoning>"},
	{"[think]", "[/think]"}, {"<|channel|>analysis<|message|>", "<|end|>"},
}

// findReasoning finds the reasoning that some models put into a reply, and that of a transcript which an agent has read.
func findReasoning(spans []span, text, folded string) []span {
	for _, marks := range enclosures {
		done := 0
		for i := range ascii.Places(folded, marks[0]) {
			if i < done {
				continue
			}
			// Without its end, only a block that opens the text or a line is one.
			if n := strings.Index(folded[i:], marks[1]); n >= 0 {
				done = i + n + len(marks[1])
			} else if i == 0 || text[i-1] == '\n' {
				done = len(text)
			} else {
				break
			}
			spans = append(spans, span{start: i, end: done, kind: Reasoning})
		}
	}
	// Some chat templates put the opening mark into the prompt. A closing one that is only spoken of follows a space or a quote.
	opening, closing := enclosures[0][0], enclosures[0][1]
	if i := strings.Index(folded, closing); i > 0 && strings.IndexByte("\n.!?", text[i-1]) >= 0 && !strings.Contains(folded[:i], opening) {
		spans = append(spans, span{end: i + len(closing), kind: Reasoning})
	}
	for _, field := range []string{`"thinking":`, `"reasoning":`, `"reasoning_content":`} {
		for i := range ascii.Places(text, field) {
			// One word is a setting, such as "enabled".
			if quote := blanks.End(text, i+len(field)); ascii.At(text, quote) == '"' {
				if start, end := valueAt(text, quote); strings.Contains(text[start:end], " ") {
					spans = append(spans, span{start: start, end: end, kind: Reasoning})
				}
			}
		}
	}
	return spans
}
