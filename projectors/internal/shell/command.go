// Package shell analyzes a command line: the commands in it, the checks that they run, the files that they write and the work that
// they discard. It only parses. It runs nothing, and reads no file or variable of this machine.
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
	// Args are the program and its arguments, without wrappers such as env and npx. An expansion whose value is known only when
	// the line runs is left as a word with a $ in it.
	Args []string
	// Dir is the folder that the line's earlier cd commands changed to, or empty.
	Dir string
	// FailureHidden says that the line can succeed although this command failed or never ran.
	FailureHidden bool
	// Conditional says that the command runs only if an earlier one succeeds, and that the earlier one may well fail.
	Conditional bool
	// Remote says that the command runs in a container or on another machine.
	Remote bool

	words   []string // Args, with the wrappers before them
	input   string   // a here-document, or the known text piped in
	outputs []outputFile
	// piped says that the command is followed by a pipe, which discards its exit code.
	piped bool
	// echoOnSuccess and echoOnFailure are the texts that the line echoes if the command succeeds or fails.
	echoOnSuccess, echoOnFailure string
}

// outputFile is a file that a command's output is redirected to.
type outputFile struct {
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

// resolve turns a path that the command names into one relative to the folder where the line began.
func (c *Command) resolve(name string) string { return joinPath(c.Dir, name) }

func joinPath(dir, name string) string {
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
	if bare := strings.TrimRight(name, "0123456789.-"); versionedPrograms[bare] {
		return bare
	}
	return name
}

var versionedPrograms = pattern.Words("python pypy pip pytest ruby php perl lua gcc g++ clang clang++ node")

// operands returns the words that are neither options nor the values of valueOptions.
func operands(words []string, valueOptions []string) (found []string) {
	for i := 0; i < len(words); i++ {
		switch word := words[i]; {
		case word == "--":
			return append(found, words[i+1:]...)
		case slices.Contains(valueOptions, word):
			i++
		case !strings.HasPrefix(word, "-"):
			found = append(found, word)
		}
	}
	return found
}

// afterOptions returns the words from the first operand on.
func afterOptions(words []string, valueOptions []string) []string {
	for len(words) > 0 && strings.HasPrefix(words[0], "-") {
		if slices.Contains(valueOptions, words[0]) && len(words) > 1 {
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

// optionValue returns the word after the first of the options, or "".
func optionValue(words []string, options ...string) string {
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
