package acts

import (
	"io/fs"
	"os"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/ebo/ebo/contracts/parse/shellword"
)

// maxListed bounds the folders and files that the wildcards of one call are tried on.
const maxListed = 5000

// expand returns an act with the words that the shell would expand these to. Wildcards stay in them, and each part that the text
// does not show is replaced by [unknown].
func (w *walker) expand(words []*syntax.Word) (act Act) {
	for _, word := range words {
		word = &syntax.Word{Parts: w.withKnownParts(word.Parts)}
		fields, err := expand.Fields(w.config(), word)
		if err != nil || len(fields) > maxWords/2 {
			fields = []string{unknown}
		}
		act.words = append(act.words, fields...)
		if len(act.words) > maxWords {
			break
		}
		i := slices.IndexFunc(fields, func(field string) bool { return strings.ContainsAny(field, "*?[") })
		if i < 0 {
			continue
		}
		if act.globMatches == nil {
			act.globMatches = map[string][]string{}
		}
		act.globMatches[fields[i]] = append(act.globMatches[fields[i]], w.glob(word)...)
	}
	return act
}

// glob returns what a word's wildcards match, from each folder that the shell may be in.
func (w *walker) glob(word *syntax.Word) (all []string) {
	for _, dir := range w.dirs {
		config := (&state{[]string{dir}, w.variables}).config()
		config.ReadDir2 = w.list
		matches, _ := expand.Fields(config, word) // a folder that cannot be read has none
		all = append(all, matches...)
	}
	return all
}

func (w *walker) list(dir string) ([]fs.DirEntry, error) {
	if w.listed > maxListed {
		return nil, nil
	}
	entries, err := os.ReadDir(dir)
	entries = entries[:min(len(entries), maxListed)]
	w.listed += 1 + len(entries)
	return entries, err
}

func (s *state) config() *expand.Config {
	return &expand.Config{Env: expand.FuncEnviron(func(name string) string {
		value, _ := s.value(name)
		return value
	})}
}

// text returns the value of a word that the shell does not split.
func (w *walker) text(word *syntax.Word) string {
	if word == nil {
		return ""
	}
	text, err := expand.Literal(w.config(), &syntax.Word{Parts: w.withKnownParts(word.Parts)})
	if err != nil {
		return unknown
	}
	return text
}

// inputText returns the script that a shell reads from its input. It is empty for a file, because script files are not opened.
func (w *walker) inputText(r *syntax.Redirect) string {
	switch {
	case r == nil:
		return unknown
	case r.Op == syntax.WordHdoc:
		return w.text(r.Word)
	case r.Op == syntax.RdrIn && isStream(w.text(r.Word)):
		return unknown
	case r.Hdoc == nil:
		return ""
	case r.Word.Lit() == "" || strings.Contains(r.Word.Lit(), `\`):
		return r.Hdoc.Lit() // a quoted delimiter leaves the text as it is
	}
	text, err := expand.Document(w.config(), &syntax.Word{Parts: w.withKnownParts(r.Hdoc.Parts)})
	if err != nil {
		return unknown
	}
	return text
}

// withKnownParts prepares a word for the expand package, which then only splits it and expands braces, tildes and wildcards.
// Unquoted text and unquoted known variables stay. Each other part becomes quoted text, so that expanding it runs nothing.
func (w *walker) withKnownParts(parts []syntax.WordPart) []syntax.WordPart {
	all := make([]syntax.WordPart, len(parts))
	for i, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			all[i] = part
			continue
		case *syntax.ParamExp:
			if _, known := w.value(plainName(part)); known {
				all[i] = &syntax.ParamExp{Param: part.Param}
				continue
			}
		}
		all[i] = &syntax.SglQuoted{Value: shellword.Unquote(parts[i:i+1], w.substitute)}
	}
	return all
}

// substitute returns the value of an expansion, with [unknown] for text that is known only when the shell runs.
func (w *walker) substitute(part syntax.WordPart) string {
	switch part := part.(type) {
	case *syntax.ParamExp:
		if value, known := w.value(plainName(part)); known {
			return value
		}
	case *syntax.CmdSubst:
		return w.commandOutput(part)
	case *syntax.ProcSubst:
		return "/dev/fd/" + unknown
	}
	return unknown
}

// plainName returns the name of a variable that is expanded to its whole value, or nothing.
func plainName(p *syntax.ParamExp) string {
	altered := p.Excl || p.Length || p.Index != nil || p.Slice != nil || p.Repl != nil
	if p.Param == nil || altered || p.Exp != nil && p.Exp.Op != syntax.ErrorUnsetOrNull {
		return ""
	}
	return p.Param.Value
}

// variableName returns the name of the variable that is the whole of a word, or nothing.
func variableName(word *syntax.Word) (name string, quoted bool) {
	parts := word.Parts
	if inner, ok := parts[0].(*syntax.DblQuoted); ok && len(parts) == 1 {
		parts, quoted = inner.Parts, true
	}
	if len(parts) != 1 {
		return "", quoted
	}
	p, ok := parts[0].(*syntax.ParamExp)
	if !ok || p.Param == nil || p.Index != nil || p.Param.Value == "_" || !syntax.ValidName(p.Param.Value) {
		return "", quoted
	}
	return p.Param.Value, quoted
}

// shellSetupVerbs are the subcommands with which tools print variables for eval.
var shellSetupVerbs = strings.Fields("activate env export hook init shellenv")

// commandOutput returns what a substituted command prints, as far as its name shows that.
func (w *walker) commandOutput(c *syntax.CmdSubst) string {
	if len(c.Stmts) != 1 {
		return unknown
	}
	call, ok := c.Stmts[0].Cmd.(*syntax.CallExpr)
	if !ok || len(call.Args) == 0 {
		return unknown
	}
	program, last := call.Args[0].Lit(), call.Args[len(call.Args)-1].Lit()
	dir, certain := w.value("PWD")
	switch {
	case program == "pwd" && certain:
		return dir
	case program == "mktemp":
		return "/tmp/mktemp" // the real path does not matter, as the file is new
	case (program == "which" || program == "command" && len(call.Args) == 3 && call.Args[1].Lit() == "-v") && last != "":
		return unknown + "/" + last
	case program == "ssh-agent", len(call.Args) > 1 && !slices.Contains(readOnlyPrograms, program) && slices.Contains(shellSetupVerbs, call.Args[1].Lit()):
		return "export " + unknown
	}
	return unknown
}
