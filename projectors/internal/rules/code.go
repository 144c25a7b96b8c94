package rules

import (
	"path"
	"strings"
	"unicode"

	"github.com/ebo/ebo/projectors/internal/pattern"
)

var (
	hashComments = pattern.Words(".py .pyx .rb .rake .ex .exs .sh .bash .zsh .bats .pl .pm .t .r .jl .nim .cr .ps1 .tf .yaml .yml .toml .ini .cfg .cmake")
	dashComments = pattern.Words(".sql .lua .hs .elm")
)

// codeLines returns the lines of a fragment that are not blank, comments or
// docstrings, trimmed and without a trailing comment.
func codeLines(text, name string) (lines []string) {
	marker := "//"
	if extension := strings.ToLower(path.Ext(name)); hashComments[extension] {
		marker = "#"
	} else if dashComments[extension] {
		marker = "--"
	}
	closing := "" // the text that will close the open block comment
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		if closing == "" {
			closing, line = opensComment(line, marker)
		}
		if closing != "" {
			var closed bool
			_, line, closed = strings.Cut(line, closing)
			if closed {
				closing = ""
			}
		}
		if at := strings.Index(line, " "+marker); at >= 0 && strings.Count(line[:at], `"`)%2 == 0 && strings.Count(line[:at], "'")%2 == 0 {
			line = strings.TrimSpace(line[:at])
		}
		lineComment := strings.HasPrefix(line, marker) && !strings.HasPrefix(line, "//go:build")
		starred := line == "*" || line == "*/" || strings.HasPrefix(line, "* ") && !strings.HasSuffix(line, ";")
		insideBlockComment := marker == "//" && starred
		if line != "" && !lineComment && !insideBlockComment {
			lines = append(lines, line)
		}
	}
	return lines
}

func opensComment(line, marker string) (closing, rest string) {
	if rest, ok := strings.CutPrefix(line, "/*"); ok && marker != "#" {
		return "*/", rest
	}
	if rest, ok := strings.CutPrefix(line, "<!--"); ok {
		return "-->", rest
	}
	for _, opening := range []string{`"""`, `'''`, `@doc """`, `@moduledoc """`} {
		if rest, ok := strings.CutPrefix(line, opening); ok && marker == "#" {
			return opening[len(opening)-len(`"""`):], rest
		}
	}
	return "", line
}

// sameCode reports whether two fragments differ only in their comments, their layout, or the wording of text for people.
func sameCode(before, after, name string) bool {
	was, is := codeLines(before, name), codeLines(after, name)
	return countPunctuation(was) == countPunctuation(is) && indentation(before, was, name) == indentation(after, is, name) &&
		withoutLayout(was) == withoutLayout(is)
}

// countPunctuation counts the characters that a change of layout or prose leaves alone. Comparing the counts tells most fragments
// apart cheaply.
func countPunctuation(lines []string) (n int) {
	for _, line := range lines {
		n += strings.Count(line, "=") + strings.Count(line, "{")
	}
	return n
}

// prose matches a string, the text of an HTML element, or a whole line that looks like natural language.
var prose = pattern.New(
	`"(?:[A-Z][a-z']+[:,!]?|[a-z']+ [a-z']+) [^"\n=|&<>;{}]*"`, `'[A-Z][a-z]+ [^'\n=|&<>;{}]*'`, `>[A-Z][^\n<>{}=]*<`,
	`(?m)^(?:- |\d+\. )?[A-Z][a-z']*,?(?: [^ \n=;{}<>]+){3,}$`)

// withoutLayout returns lines of code without their prose, white space and trailing commas.
func withoutLayout(lines []string) string {
	var quote rune // the quotation mark of the open string, inside which white space is kept
	code := strings.Map(func(r rune) rune {
		switch {
		case r == quote:
			quote = 0
		case quote == 0 && (r == '"' || r == '\''):
			quote = r
		case quote == 0 && unicode.IsSpace(r):
			return -1
		}
		return r
	}, prose.Replace(strings.Join(lines, "\n"), ""))
	return trailingCommas.Replace(code)
}

var trailingCommas = strings.NewReplacer(",)", ")", ",]", "]", ",}", "}")

// indentation returns the indentation of a fragment's first line of code if the file is Python, where indentation has meaning.
func indentation(text string, lines []string, name string) string {
	if len(lines) == 0 || !strings.HasSuffix(name, ".py") {
		return ""
	}
	before, _, _ := strings.Cut(text, lines[0])
	return before[strings.LastIndexByte(before, '\n')+1:]
}
