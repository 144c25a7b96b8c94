package textmatch

import (
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
)

// compileRegex ignores letter case, and lets ^ and $ match at each line, unless the expression's own flags say otherwise.
func compileRegex(query string) (*Matcher, error) {
	tree, err := syntax.Parse(query, syntax.Perl&^syntax.OneLine|syntax.FoldCase)
	if err != nil {
		return nil, err
	}
	expression, err := regexp.Compile("(?im)" + query)
	if err != nil {
		return nil, err
	}
	m := &Matcher{prefilter: requiredProbes(tree)}
	m.find = func(text string) (Span, bool) {
		at := expression.FindStringIndex(text)
		if at == nil {
			return Span{}, false
		}
		return Span{at[0], at[1]}, true
	}
	if len(m.prefilter) > 0 && !spansLines(tree) {
		m.find = byLine(m.prefilter, m.find)
	}
	return m, nil
}

// byLine calls find only for the lines that pass the prefilter, which is many times quicker than an expression.
func byLine(f prefilter, find func(string) (Span, bool)) func(string) (Span, bool) {
	return func(text string) (Span, bool) {
		start := 0
		for line := range strings.SplitSeq(text, "\n") {
			if f.passes(line) {
				if at, found := find(line); found {
					return Span{start + at.Start, start + at.End}, true
				}
			}
			start += len(line) + 1
		}
		return Span{}, false
	}
}

// spansLines reports whether a match may hold a newline, or depend on where the whole text starts or ends.
func spansLines(tree *syntax.Regexp) bool {
	switch tree.Op {
	case syntax.OpAnyChar, syntax.OpBeginText, syntax.OpEndText:
		return true
	case syntax.OpLiteral:
		return slices.Contains(tree.Rune, '\n')
	case syntax.OpCharClass:
		for pair := range slices.Chunk(tree.Rune, 2) {
			if pair[0] <= '\n' && '\n' <= pair[1] {
				return true
			}
		}
	}
	return slices.ContainsFunc(tree.Sub, spansLines)
}

// maxAlternatives is how many probes a list may have, as each takes a pass over the text.
const maxAlternatives = 32

// requiredProbes returns a prefilter of the literals that every match has. The list with the longest literals is first.
func requiredProbes(tree *syntax.Regexp) (f prefilter) {
	switch tree.Op {
	case syntax.OpLiteral:
		if p := newProbe(string(tree.Rune)); p != nil {
			return prefilter{{p}}
		}
	case syntax.OpRepeat:
		if tree.Min > 0 {
			return requiredProbes(tree.Sub[0])
		}
	case syntax.OpCapture, syntax.OpPlus, syntax.OpConcat:
		for _, part := range tree.Sub {
			f = append(f, requiredProbes(part)...)
		}
		slices.SortStableFunc(f, func(x, y []*probe) int { return shortest(y) - shortest(x) })
	case syntax.OpAlternate:
		var probes []*probe
		for _, choice := range tree.Sub {
			required := requiredProbes(choice)
			if len(required) == 0 || len(probes) >= maxAlternatives {
				return nil
			}
			probes = append(probes, required[0]...)
		}
		return prefilter{probes}
	}
	return f
}

func shortest(probes []*probe) int {
	return len(slices.MinFunc(probes, func(x, y *probe) int { return len(x.rest) - len(y.rest) }).rest)
}
