// Package acts takes a tool call apart into what it would do, as far as its text tells, and
// matches those acts against a rule's patterns.
package acts

import (
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"mvdan.cc/sh/v3/syntax"
)

const (
	// hole stands in a word for what only running the shell would tell.
	hole = "\x00"

	maxScript  = 1 << 20
	maxNesting = 4
	// maxOpenings bounds how deeply the parser could recurse.
	maxOpenings = 20_000
	maxActs     = 1000
)

// Act is one simple command, or one file that is named. A call with neither is one empty act.
type Act struct {
	Words []string
	// Assigns says that variables are set for the command, which can make it another.
	Assigns bool
	Path    string
	// Opaque is a command that cannot be read, and so could be any.
	Opaque bool
}

// Of returns the acts of a call, at least one. It reads the arguments command, as a line of
// shell or a list of words, and file_path, notebook_path and path.
func Of(arguments []byte) ([]Act, error) {
	// Go's own decoder ignores case, so a tool may well read Command as command.
	var named struct {
		Command  any `json:"command,case:ignore"`
		File     any `json:"file_path,case:ignore"`
		Notebook any `json:"notebook_path,case:ignore"`
		Path     any `json:"path,case:ignore"`
	}
	if jsontext.Value(arguments).Kind() == '{' && json.Unmarshal(arguments, &named, jsontext.AllowInvalidUTF8(true)) != nil {
		return nil, errors.New("the arguments are not JSON, or name a field twice")
	}
	var w walker
	switch command := named.Command.(type) {
	case nil:
	case string:
		w.script(command, 0)
	case []any:
		var words []string
		for _, item := range command {
			word, ok := item.(string)
			if !ok {
				word = hole
			}
			words = append(words, word)
		}
		w.command(Act{Words: words}, 0)
	default:
		w.acts = append(w.acts, Act{Opaque: true})
	}
	for _, value := range []any{named.File, named.Notebook, named.Path} {
		if file, _ := value.(string); file != "" {
			w.acts = append(w.acts, Act{Path: file})
		}
	}
	if len(w.acts) == 0 || len(w.acts) > maxActs {
		return []Act{{Opaque: len(w.acts) > 0}}, nil
	}
	return w.acts, nil
}

type walker struct{ acts []Act }

func (w *walker) script(text string, nesting int) {
	if nesting > maxNesting || len(text) > maxScript || strings.Count(text, "(")+strings.Count(text, "{") > maxOpenings {
		w.acts = append(w.acts, Act{Opaque: true})
		return
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(text), "")
	if err != nil {
		w.acts = append(w.acts, Act{Opaque: true})
		return
	}
	syntax.Walk(file, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.CallExpr:
			act := Act{Assigns: len(node.Assigns) > 0}
			for _, word := range node.Args {
				act.Words = append(act.Words, literal(word.Parts, false))
			}
			w.command(act, nesting)
		case *syntax.DeclClause:
			w.acts = append(w.acts, Act{Words: []string{node.Variant.Value}})
		case *syntax.Redirect:
			w.redirect(node)
		}
		return len(w.acts) <= maxActs
	})
}

func (w *walker) redirect(r *syntax.Redirect) {
	target := literal(r.Word.Parts, false)
	switch {
	case r.Op == syntax.Hdoc || r.Op == syntax.DashHdoc || r.Op == syntax.WordHdoc:
	case (r.Op == syntax.DplIn || r.Op == syntax.DplOut) && strings.Trim(target, "0123456789-") == "":
	case slices.Contains([]string{"/dev/null", "/dev/stdout", "/dev/stderr"}, target):
	default:
		w.acts = append(w.acts, Act{Path: target})
	}
}

// wrappers run a command that is among their arguments, and runners do so after one of their verbs.
// A policy must allow for all that a line may run, so unlike the projectors' reader this one knows no options.
var (
	wrappers = strings.Fields(`builtin bunx busybox caffeinate command corepack cross-env doas dotenv env exec find flock gtimeout ionice
		nice nohup npx pnpx setsid stdbuf sudo time timeout unbuffer uvx watch watchexec xargs xcrun xvfb-run`)
	runners = strings.Fields("asdf bun bundle composer conda direnv mamba micromamba mise npm opam pipenv pipx pnpm poetry pyenv rbenv rustup uv yarn")
	verbs   = strings.Fields("dlx exec run x")
)

// starts returns the places in the words at which a command may begin.
func (a Act) starts() int {
	if len(a.Words) == 0 {
		return 0
	}
	program, isVerb := path.Base(a.Words[0]), func(word string) bool { return slices.Contains(verbs, word) }
	if slices.Contains(wrappers, program) || slices.Contains(runners, program) && slices.ContainsFunc(a.Words, isVerb) {
		return len(a.Words)
	}
	return 1
}

// command adds an act, and those of a script that it hands to a shell.
func (w *walker) command(act Act, nesting int) {
	// A program that is wholly unknown may also be several words.
	if len(act.Words) > maxActs || len(act.Words) == 1 && act.Words[0] == hole {
		act = Act{Opaque: true}
	}
	w.acts = append(w.acts, act)
	for i := range act.starts() {
		rest := act.Words[i+1:]
		operand := slices.IndexFunc(rest, func(word string) bool { return !strings.HasPrefix(word, "-") })
		switch path.Base(act.Words[i]) {
		case "eval":
			w.script(strings.ReplaceAll(strings.Join(rest, " "), hole, "${_}"), nesting+1)
		case "sh", "bash", "dash", "ksh", "zsh":
			if c := slices.IndexFunc(rest, func(word string) bool { return hasFlag(word, 'c') }); c >= 0 {
				for _, text := range rest[c+1:] {
					if !strings.HasPrefix(text, "-") {
						w.script(strings.ReplaceAll(text, hole, "${_}"), nesting+1)
						break
					}
				}
			} else if operand < 0 && !slices.Contains(rest, "--version") && act.Words[0] != "command" {
				w.acts = append(w.acts, Act{Opaque: true}) // the script comes through its input
			}
		}
	}
}

// literal returns a word without its quoting, and with a hole for each expansion.
func literal(parts []syntax.WordPart, quoted bool) string {
	var text strings.Builder
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			unescape(&text, part.Value, quoted)
		case *syntax.DblQuoted:
			text.WriteString(literal(part.Parts, true))
		case *syntax.SglQuoted:
			if part.Dollar && strings.Contains(part.Value, `\`) {
				text.WriteString(hole)
			} else {
				text.WriteString(part.Value)
			}
		default:
			text.WriteString(hole)
		}
	}
	return text.String()
}

func unescape(to *strings.Builder, text string, quoted bool) {
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\' && i+1 < len(text) && (!quoted || strings.IndexByte("$`\"\\", text[i+1]) >= 0):
			i++
			to.WriteByte(text[i])
		case !quoted && strings.IndexByte("*?[{", c) >= 0 && !slices.Contains([]string{"[", "{}"}, text):
			to.WriteString(hole)
		default:
			to.WriteByte(c)
		}
	}
}
