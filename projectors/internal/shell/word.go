package shell

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/ebo/ebo/contracts/parse/shellword"
)

// maxValue bounds the length of a variable's value, because each assignment can double it.
const maxValue = 512

// cEscapes decodes the common escapes of printf, of echo -e and of the strings in a script.
var cEscapes = strings.NewReplacer(`\n`, "\n", `\t`, "\t", `\\`, `\`, `\'`, `'`)

// word returns a word's text, and walks the commands that are substituted in it.
func (w *walker) word(word *syntax.Word, at enclosing) string {
	if word == nil {
		return ""
	}
	text := shellword.Unquote(word.Parts, func(part syntax.WordPart) string { return w.substitute(part, at) })
	return strings.ToValidUTF8(text, "\uFFFD") // $'…' can hold any byte
}

// hereDocument returns the text of a here-document, with its backslashes as they are.
func (w *walker) hereDocument(document *syntax.Word, at enclosing) string {
	if document == nil {
		return ""
	}
	texts := make([]string, len(document.Parts))
	for i, part := range document.Parts {
		if literal, ok := part.(*syntax.Lit); ok {
			texts[i] = literal.Value
		} else {
			texts[i] = w.substitute(part, at)
		}
	}
	return strings.Join(texts, "")
}

// substitute returns the value of an expansion if the line shows it, or else a text that starts with $.
func (w *walker) substitute(part syntax.WordPart, at enclosing) string {
	switch p := part.(type) {
	case *syntax.ParamExp:
		if p.Param == nil {
			break
		}
		wholeValue := p.Exp == nil && p.Repl == nil && p.Slice == nil && !p.Length
		if value, ok := w.variables[p.Param.Value]; ok && wholeValue {
			return value
		}
		if p.Param.Value == "HOME" {
			return "~"
		}
		return "$" + p.Param.Value
	case *syntax.CmdSubst:
		outer := w.shellState
		w.list(p.Stmts, enclosing{failureHidden: true, conditional: at.conditional, remote: at.remote, nesting: at.nesting})
		w.shellState = outer
	}
	return "$_"
}

func (w *walker) assign(assignments []*syntax.Assign, at enclosing) {
	for _, a := range assignments {
		if a.Name != nil && a.Value != nil {
			w.set(a.Name.Value, w.word(a.Value, at))
		}
	}
}

func (w *walker) set(name, value string) {
	if w.variables == nil {
		w.variables = map[string]string{}
	}
	if len(value) > maxValue {
		value = "$" + name
	}
	w.variables[name] = value
}

// printedText returns the command's standard output if the line itself shows it, and otherwise "".
func (c *Command) printedText() string {
	switch {
	case c.Name == "echo" && hasOption(c.Args[1:min(2, len(c.Args))], "e"), c.Name == "printf":
		return cEscapes.Replace(strings.Join(afterOptions(c.Args[1:], nil), " "))
	case c.Name == "echo":
		return strings.Join(afterOptions(c.Args[1:], nil), " ")
	case c.Name == "tee", c.Name == "cat" && len(c.Args) == 1:
		return c.input
	}
	return ""
}

// appendAlternatives appends the words that a word's first pair of braces stands for, as in src/{a,b}.
func appendAlternatives(words []string, word string) []string {
	before, rest, _ := strings.Cut(word, "{")
	list, after, closed := strings.Cut(rest, "}")
	if !closed || !strings.Contains(list, ",") || len(word) > maxValue {
		return append(words, word)
	}
	for choice := range strings.SplitSeq(list, ",") {
		words = append(words, before+choice+after)
	}
	return words
}
