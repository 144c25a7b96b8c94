package evidence

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/ascii"
	"github.com/ebo/ebo/producers/harness"
)

const hidden = "[hidden]"

// names are some ways to give an attempt away. Looking for a stem first is a hundred
// times faster than one pattern for all.
type names struct {
	stems []string
	// inWords lets a stem count inside a longer word.
	inWords bool
	// rest must match what follows the stem, and is hidden with it. If nil, the word must end there.
	rest *regexp.Regexp
}

func followedBy(needed string) *regexp.Regexp {
	return regexp.MustCompile(`^(?:` + needed + `)(?:[.-]?\d+o?|[ -](?:opus|sonnet|haiku|fable)(?: \d+)?\b|` +
		`[ -]code\b|-(?:codex|mini|nano|pro|max|flash|chat|coder|latest)\b)*`)
}

// wellKnown holds the names of models, their makers and the harnesses. They are hidden in every
// attempt, since hiding only an attempt's own would leave the others to point at it. Those
// that are also ordinary words count only with a version, or as a folder.
var wellKnown = sync.OnceValue(func() []names {
	anywhere := names{strings.Fields("claude anthropic openai chatgpt deepseek gemini qwen"), true, followedBy("")}
	withVersion := names{strings.Fields("gpt opus sonnet haiku fable llama mistral kimi grok glm composer"), false, followedBy(`[ -]?k?\d|-oss`)}
	whole := names{stems: strings.Fields("o1-mini o3-mini o4-mini")}
	for _, alias := range harness.Aliases() {
		switch {
		case strings.HasPrefix(alias, "."):
			whole.stems = append(whole.stems, alias)
		case !slices.Contains(anywhere.stems, alias):
			anywhere.stems = append(anywhere.stems, alias)
		}
	}
	return []names{anywhere, withVersion, whole}
})

// shortestName is the length below which a name of an attempt's own is too many other things.
const shortestName = 3

// blinder returns the function that takes telling names out of an attempt's text.
func blinder(row *contracts.Attempt) func(string) string {
	own := []string{row.Harness, row.Session}
	for _, name := range []*string{row.Model, row.Condition} {
		if name != nil {
			own = append(own, *name, (*name)[strings.LastIndexByte(*name, '/')+1:])
		}
	}
	for i := range own {
		own[i] = ascii.Fold(own[i])
	}
	all := append(slices.Clip(wellKnown()), names{stems: slices.DeleteFunc(own, func(name string) bool { return len(name) < shortestName })})
	return func(text string) string {
		var spans [][2]int
		folded := ascii.Fold(text)
		for _, n := range all {
			spans = n.find(folded, spans)
		}
		return hide(text, spans)
	}
}

// find appends the places of the names in a text.
func (n names) find(text string, spans [][2]int) [][2]int {
	inWord := func(at int) bool {
		return at >= 0 && at < len(text) && ('a' <= text[at] && text[at] <= 'z' || '0' <= text[at] && text[at] <= '9')
	}
	for _, stem := range n.stems {
		for end := 0; ; {
			at := strings.Index(text[end:], stem)
			if at < 0 {
				break
			}
			start := end + at
			end = start + len(stem)
			switch {
			case !n.inWords && inWord(start-1):
			case n.rest == nil:
				if !inWord(end) {
					spans = append(spans, [2]int{start, end})
				}
			default:
				if rest := n.rest.FindStringIndex(text[end:min(end+64, len(text))]); rest != nil {
					spans = append(spans, [2]int{start, end + rest[1]})
				}
			}
		}
	}
	return spans
}

func hide(text string, spans [][2]int) string {
	if len(spans) == 0 {
		return text
	}
	slices.SortFunc(spans, func(x, y [2]int) int { return cmp.Compare(x[0], y[0]) })
	var out strings.Builder
	done := 0
	for _, span := range spans {
		if span[0] >= done {
			out.WriteString(text[done:span[0]] + hidden)
		}
		done = max(done, span[1])
	}
	return out.String() + text[done:]
}
