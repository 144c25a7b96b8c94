// Package acts breaks a tool call down into the commands that it would run and the files that it names, as far as its text shows
// them. It matches these acts against a rule's patterns.
//
// Matching comes in two strengths. A rule that allows needs a certain match, and a rule that blocks needs only a possible one.
package acts

import (
	"errors"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

const (
	// unknown stands, within a word, for text that is known only when the shell runs.
	unknown = "\x00"

	maxActs = 1000
	// maxWords bounds the words of one command after brace expansion, and maxAllWords those of a whole call.
	maxWords    = 1000
	maxAllWords = 20_000
)

// Act is one simple command, or one file that is named. A call with neither is one empty act.
type Act struct {
	// Opaque says that the command cannot be parsed, and so could be any command.
	Opaque bool

	words []string
	// setsVariables says that variables are set for the command, which can change what it runs, as PATH does.
	setsVariables bool
	// invocations are the programs that the words may start.
	invocations []invocation

	path string
	// readOnly says that the path is only read.
	readOnly bool

	// dirs are the working directories that the act may have.
	dirs []string
	// globMatches holds, for each word with wildcards, the files that it matches.
	globMatches map[string][]string
}

// Of returns the acts of a call that is made in a folder. There is always at least one. It reads the argument command, as a shell
// line or a list of words, and the arguments file_path, notebook_path and path.
func Of(arguments []byte, dir string) ([]Act, error) {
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
	w := newWalker(dir)
	switch command := named.Command.(type) {
	case nil:
	case string:
		w.script(command)
	case []any:
		var words []string
		for _, item := range command {
			word, ok := item.(string)
			if !ok {
				word = unknown
			}
			words = append(words, word)
		}
		w.command(Act{words: words}, nil)
	default:
		w.opaque()
	}
	for _, value := range []any{named.File, named.Notebook, named.Path} {
		if file, _ := value.(string); file != "" {
			w.acts = append(w.acts, Act{path: file, dirs: []string{dir}})
		}
	}
	if len(w.acts) == 0 || len(w.acts) > maxActs {
		return []Act{{Opaque: len(w.acts) > 0}}, nil
	}
	return w.acts, nil
}
