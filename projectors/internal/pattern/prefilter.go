package pattern

import (
	"regexp/syntax"
	"slices"
	"strings"
	"unicode/utf8"
)

// A template is one way in which an expression can match: literal text with these markers in it.
// No expression can contain their bytes, which are not valid UTF-8.
const (
	gap       = "\xf8" // anything
	boundary  = "\xf9"
	lineStart = "\xfa"
	lineEnd   = "\xfb"
)

// These limits bound the number of templates of an expression, and the size of a character class that is expanded.
const (
	maxTemplates = 48
	maxClass     = 4
)

// requiredKeywords returns lists of keywords such that every match has one keyword of each list. The most selective list is first.
func requiredKeywords(tree *syntax.Regexp) (lists [][]keyword) {
	parts, run := sequence(tree), []string{""}
	for _, part := range parts {
		next := templates(part)
		if joined := concatenate(run, next); joined != nil && !slices.Equal(next, []string{gap}) {
			run = joined
		} else {
			lists = append(lists, bestKeywords(run))
			run = next
		}
	}
	lists = slices.DeleteFunc(append(lists, bestKeywords(run)), func(list []keyword) bool { return list == nil })
	slices.SortStableFunc(lists, func(a, b []keyword) int { return minSelectivity(b) - minSelectivity(a) })
	return lists
}

// toLower returns an expression that matches the lower case of any ASCII text that the given one matches.
func toLower(tree *syntax.Regexp) *syntax.Regexp {
	lower := *tree
	lower.Sub = nil
	for _, part := range tree.Sub {
		lower.Sub = append(lower.Sub, toLower(part))
	}
	switch tree.Op {
	case syntax.OpLiteral:
		lower.Rune = []rune(strings.ToLower(string(tree.Rune)))
		lower.Flags &^= syntax.FoldCase
	case syntax.OpCharClass:
		lower.Op = syntax.OpAnyChar
	}
	return &lower
}

// onlyKeywords reports whether an expression matches exactly where one of its keywords does.
func onlyKeywords(tree *syntax.Regexp, required [][]keyword) bool {
	if len(required) != 1 {
		return false
	}
	all := templates(tree)
	marked := func(template string) bool {
		return !utf8.ValidString(strings.TrimSuffix(strings.TrimPrefix(template, boundary), boundary))
	}
	return !slices.ContainsFunc(all, marked) && slices.Equal(required[0], bestKeywords(all))
}

// sequence returns the parts that an expression matches one after the other.
func sequence(tree *syntax.Regexp) (parts []*syntax.Regexp) {
	if tree.Op != syntax.OpConcat && tree.Op != syntax.OpCapture {
		return []*syntax.Regexp{tree}
	}
	for _, part := range tree.Sub {
		parts = append(parts, sequence(part)...)
	}
	return parts
}

// templates returns templates such that every match of the expression fits one of them.
func templates(tree *syntax.Regexp) (all []string) {
	switch tree.Op {
	case syntax.OpLiteral:
		if tree.Flags&syntax.FoldCase == 0 && !slices.Contains(tree.Rune, utf8.RuneError) {
			return []string{string(tree.Rune)}
		}
	case syntax.OpCharClass:
		return classMembers(tree.Rune)
	case syntax.OpEmptyMatch:
		return []string{""}
	case syntax.OpWordBoundary:
		return []string{boundary}
	case syntax.OpBeginText, syntax.OpBeginLine:
		return []string{lineStart}
	case syntax.OpEndText, syntax.OpEndLine:
		return []string{lineEnd}
	case syntax.OpQuest:
		all = templates(tree.Sub[0])
		if !strings.Contains(strings.Join(all, ""), gap) {
			return append(all, "")
		}
	case syntax.OpPlus:
		return concatenate(templates(tree.Sub[0]), []string{gap})
	case syntax.OpAlternate:
		for _, choice := range tree.Sub {
			all = append(all, templates(choice)...)
		}
		return all
	case syntax.OpCapture, syntax.OpConcat:
		all = []string{""}
		for _, part := range tree.Sub {
			joined := concatenate(all, templates(part))
			if joined == nil {
				joined = concatenate(all, []string{gap})
			}
			all = joined
		}
		return all
	}
	return []string{gap}
}

func classMembers(ranges []rune) (all []string) {
	for pair := range slices.Chunk(ranges, 2) {
		for r := pair[0]; r <= pair[1]; r++ {
			all = append(all, string(r))
			if len(all) > maxClass || r == utf8.RuneError {
				return []string{gap}
			}
		}
	}
	if all == nil {
		return []string{gap}
	}
	return all
}

// concatenate returns each template followed by each of the next ones, or nil if that would give too many.
func concatenate(alternatives, next []string) (joined []string) {
	if len(alternatives)*len(next) > max(maxTemplates, len(alternatives), len(next)) {
		return nil
	}
	for _, template := range alternatives {
		for _, rest := range next {
			joined = append(joined, strings.ReplaceAll(template+rest, gap+gap, gap))
		}
	}
	return joined
}

// bestKeywords returns the most selective keyword of each template, or nil if a template has no literal text.
func bestKeywords(alternatives []string) (list []keyword) {
	for _, template := range alternatives {
		var best keyword
		for piece := range strings.SplitSeq(template, gap) {
			if k := newKeyword(piece); k.selectivity() > best.selectivity() {
				best = k
			}
		}
		if best.text == "" {
			return nil
		}
		if !slices.Contains(list, best) {
			list = append(list, best)
		}
	}
	return list
}

// selectivity estimates how rare a keyword is.
func (k keyword) selectivity() int {
	if k.text == "" {
		return 0
	}
	return 2*len(k.text) + int(min(k.before, 1)+min(k.after, 1))
}

func minSelectivity(list []keyword) int {
	return slices.MinFunc(list, func(a, b keyword) int { return a.selectivity() - b.selectivity() }).selectivity()
}
