// Package pattern matches text against fixed regular expressions and word lists. A keyword prefilter makes it cheap to reject the
// text that does not match, which is nearly all text.
package pattern

import (
	"iter"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"sync"
	"unicode"
)

// Pattern is a regular expression that is compiled on first use, and is run
// only on text that holds the keywords which every match needs.
type Pattern struct {
	load func() *matcher
}

// New returns a pattern that matches where any of the expressions does. They
// are constants of the program: an invalid one panics on first use.
func New(expressions ...string) Pattern {
	return Pattern{load: sync.OnceValue(func() *matcher {
		c := &matcher{branches: make([]branch, len(expressions))}
		for i, expression := range expressions {
			tree, err := syntax.Parse(expression, syntax.Perl)
			if err != nil {
				panic(err)
			}
			b := branch{required: requiredKeywords(tree), compiled: sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })}
			b.keywordsOnly = onlyKeywords(tree, b.required)
			if len(b.required) == 0 {
				b.requiredInLower = requiredKeywords(toLower(tree))
			}
			c.branches[i] = b
		}
		c.index = newIndex(c.branches)
		return c
	})}
}

type matcher struct {
	branches []branch
	index    index
}

type branch struct {
	// required holds lists of keywords. Every match has one keyword of each list.
	required [][]keyword
	// requiredInLower holds such lists for an expression that ignores case. They apply to ASCII text in lower case.
	requiredInLower [][]keyword
	compiled        func() *regexp.Regexp
	// keywordsOnly says that the keywords are the whole expression, so that it need not be run.
	keywordsOnly bool
}

// candidates yields the branches that pass the prefilter for a text. The caller may change the text between two of them.
func (p Pattern) candidates(text *string) iter.Seq[*branch] {
	return func(yield func(*branch) bool) {
		c, scanned := p.load(), *text
		found := c.index.branchesIn(scanned)
		for i := 0; found != 0 && i < len(c.branches); i++ {
			b := &c.branches[i]
			if found&bit(i) == 0 || !b.passesPrefilter(*text) {
				continue
			}
			if !yield(b) {
				return
			}
			if scanned != *text {
				scanned, found = *text, c.index.branchesIn(*text)
			}
		}
	}
}

func (b *branch) passesPrefilter(text string) bool {
	required := b.required
	// Beyond ASCII, more letters match than have the same lower case.
	if len(b.requiredInLower) > 0 && !strings.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxASCII }) {
		required, text = b.requiredInLower, strings.ToLower(text)
	}
	for _, list := range required {
		if !anyIn(list, text) {
			return false
		}
	}
	return true
}

// In reports whether the pattern matches in text.
func (p Pattern) In(text string) bool {
	for b := range p.candidates(&text) {
		if b.keywordsOnly || b.compiled().MatchString(text) {
			return true
		}
	}
	return false
}

// Before returns the text up to the earliest match, or all of it.
func (p Pattern) Before(text string) string {
	end := len(text)
	for b := range p.candidates(&text) {
		if b.keywordsOnly {
			for _, k := range b.required[0] {
				if at := k.index(text); at >= 0 {
					end = min(end, at)
				}
			}
		} else if match := b.compiled().FindStringIndex(text); match != nil {
			end = min(end, match[0])
		}
	}
	return text[:end]
}

// Find returns the first match of the first expression that has one, and its groups.
func (p Pattern) Find(text string) []string {
	for b := range p.candidates(&text) {
		if match := b.compiled().FindStringSubmatch(text); match != nil {
			return match
		}
	}
	return nil
}

// All returns every match of each expression, with its groups.
func (p Pattern) All(text string) (matches [][]string) {
	for b := range p.candidates(&text) {
		matches = append(matches, b.compiled().FindAllStringSubmatch(text, -1)...)
	}
	return matches
}

// AllInLines is like All, for expressions that match within one line. It runs them only on the lines that pass the prefilter.
func (p Pattern) AllInLines(text string) (matches [][]string) {
	for b := range p.candidates(&text) {
		for line := range strings.Lines(text) {
			if b.passesPrefilter(line) {
				matches = append(matches, b.compiled().FindAllStringSubmatch(line, -1)...)
			}
		}
	}
	return matches
}

// Replace applies each expression in turn, as [regexp.Regexp.ReplaceAllString] does.
func (p Pattern) Replace(text, with string) string {
	for b := range p.candidates(&text) {
		text = b.compiled().ReplaceAllString(text, with)
	}
	return text
}

// Set is a set of words.
type Set map[string]bool

// Words returns the set of the words in a list that white space separates.
func Words(list string) Set {
	set := Set{}
	for word := range strings.FieldsSeq(list) {
		set[word] = true
	}
	return set
}

// Any reports whether one of the words is in the set.
func (s Set) Any(words []string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return s[word] })
}
