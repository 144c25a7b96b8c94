// Package acts takes a tool call apart into what it would do, as far as its text tells, and
// matches those acts against a rule's patterns.
package acts

import (
	"errors"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

const (
	// hole stands in a word for what only running the shell would tell.
	hole = "\x00"

	maxActs = 1000
	// maxWords bounds one command, once its braces are expanded, and maxAllWords all of a call.
	maxWords    = 1000
	maxAllWords = 20_000
)

// Act is one simple command, or one file that is named. A call with neither is one empty act.
type Act struct {
	// Opaque is a command that cannot be read, and so could be any.
	Opaque bool

	words []string
	// assigns says that variables are set for the command, which can make it another.
	assigns bool
	// runs are the commands that the words may start.
	runs []run

	path string
	// input says that the path is only read.
	input bool

	// dirs are the folders in which it may happen.
	dirs []string
	// matches has the files that the wildcards of a word stand for.
	matches map[string][]string
}

// Of returns the acts of a call that is made in a folder, at least one. It reads the arguments
// command, as a line of shell or a list of words, and file_path, notebook_path and path.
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
				word = hole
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
