// Package shell tells what a command line does: the commands in it, the checks
// they run, the files they write and the work they throw away. It only parses;
// nothing is run, and no file or variable of this machine is read.
//
// A change here changes stored views: docs/extending.md says which versions to raise.
package shell

import (
	"path"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts/parse/shellword"
	"github.com/ebo/ebo/projectors/internal/pattern"
)

// Command is one simple command of a line.
type Command struct {
	// Name is the program without its folder, version or .exe, in lower case.
	Name string
	// Args are the words from the program on, after wrappers such as env and npx.
	// What only running the line could expand is left as a word with a $ in it.
	Args []string
	// Dir is where the line's cd commands had led, or empty.
	Dir string
	// Hidden says that the line can succeed though this command failed or never ran.
	Hidden bool
	// Guarded says that it runs only if an earlier command that may well fail succeeds.
	Guarded bool
	// Remote says that it runs in a container or on another machine.
	Remote bool

	words   []string // with the wrappers
	input   string   // a here-document, or the known text piped in
	outputs []output
	// piped says that a pipe drops its exit code.
	piped bool
	// onSuccess and onFailure are what the line echoes when the command ends so.
	onSuccess, onFailure string
}

type output struct {
	path    string
	appends bool
}

// String writes the command as a line of its own.
func (c *Command) String() string {
	var line strings.Builder
	if c.Dir != "" {
		line.WriteString("cd " + quote(c.Dir) + " && ")
	}
	for i, word := range c.words {
		if i > 0 {
			line.WriteByte(' ')
		}
		line.WriteString(quote(word))
	}
	return line.String()
}

// quote quotes a word only if it would not otherwise be parsed as one word. Variables and wildcards
// stay unquoted, since a command's words still hold them unexpanded.
func quote(word string) string {
	if word != "" && !strings.ContainsAny(word, " \t\n'\"\\|&;<>()#`") {
		return word
	}
	return shellword.Quote(word)
}

// resolve places a path that the command names in the folder where the line began.
func (c *Command) resolve(name string) string { return join(c.Dir, name) }

func join(dir, name string) string {
	if name == "" || strings.ContainsAny(name[:1], "/~$") || len(name) > 1 && name[1] == ':' {
		return path.Clean(name)
	}
	return path.Join(dir, name)
}

func programName(word string) string {
	name := strings.ToLower(word[strings.LastIndexAny(word, `/\`)+1:])
	for _, suffix := range []string{".exe", ".cmd", ".bat", ".phar"} {
		name = strings.TrimSuffix(name, suffix)
	}
	if at := strings.IndexByte(name, '@'); at > 0 {
		name = name[:at]
	}
	if bare := strings.TrimRight(name, "0123456789.-"); versioned[bare] {
		return bare
	}
	return name
}

var versioned = pattern.Words("python pypy pip pytest ruby php perl lua gcc g++ clang clang++ node")

// operands returns the words that are neither options nor, for the options in valued, their values.
func operands(words []string, valued []string) (found []string) {
	for i := 0; i < len(words); i++ {
		switch word := words[i]; {
		case word == "--":
			return append(found, words[i+1:]...)
		case slices.Contains(valued, word):
			i++
		case !strings.HasPrefix(word, "-"):
			found = append(found, word)
		}
	}
	return found
}

// afterOptions returns the words from the first operand on.
func afterOptions(words []string, valued []string) []string {
	for len(words) > 0 && strings.HasPrefix(words[0], "-") {
		if slices.Contains(valued, words[0]) && len(words) > 1 {
			words = words[1:]
		}
		words = words[1:]
	}
	return words
}

// hasOption reports whether one of the short options is given, alone or in a group, or one of the long ones.
func hasOption(words []string, short string, long ...string) bool {
	for _, word := range words {
		if word == "--" {
			break
		}
		name, _, _ := strings.Cut(word, "=")
		if slices.Contains(long, name) || len(word) > 1 && word[0] == '-' && word[1] != '-' && strings.ContainsAny(word, short) {
			return true
		}
	}
	return false
}

// valueOf returns the word after the first of the options.
func valueOf(words []string, options ...string) string {
	for i := 1; i < len(words); i++ {
		if slices.Contains(options, words[i-1]) {
			return words[i]
		}
	}
	return ""
}

func first(words []string) string {
	if len(words) == 0 {
		return ""
	}
	return words[0]
}
