package insights

import (
	"path"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/projectors/internal/insights/diagnosis"
	"github.com/ebo/ebo/projectors/internal/pattern"
)

// How says in what way a call that worked differs from the one that failed.
type How string

// The ways.
const (
	OtherCommand   How = "other-command"
	Quoted         How = "quoted"
	OtherFile      How = "other-file"
	ReadFirst      How = "read-first"
	ReadAgain      How = "read-again"
	WithPermission How = "with-permission"
)

// Change is equal for mends that do the same thing.
type Change struct {
	How How
	// Removed and Added are the words that differ.
	Removed, Added string
}

// Mend is a call that worked, soon after a similar one had failed.
type Mend struct {
	Change
	// Failed and Worked are the two commands, or the two paths.
	Failed, Worked string
}

// mendOf returns the way in which a call that worked mends a failure, or the zero value if it does not.
func mendOf(f *failure, next *call) Mend {
	switch {
	case f.class == diagnosis.MissingFile && next.Path != "":
		if isSimilarFile(f.Name, next.Path) {
			return Mend{Change{OtherFile, f.Name, next.Path}, f.Name, next.Path}
		}
	case f.call.Action == contracts.ActionEdit && next.Action == contracts.ActionRead && next.Path == f.call.Path:
		if isAmbiguous.In(f.line) {
			return Mend{} // the agent knew the file, so an earlier read would not have helped
		}
		if f.call.wasRead {
			return Mend{Change: Change{How: ReadAgain}}
		}
		return Mend{Change: Change{How: ReadFirst}}
	case f.call.Command != "" && next.Command == f.call.Command && next.request != nil:
		return Mend{Change: Change{How: WithPermission}}
	case f.call.Command != "" && next.Command != "":
		return commandMend(f.call.Command, next.Command, f.Name)
	}
	return Mend{}
}

// isAmbiguous matches the error of an edit whose text is in the file more than once.
var isAmbiguous = pattern.New(`(?i)\b(?:[2-9]|[1-9]\d+|multiple|several) (?:matches|occurrences)\b`, `(?i)\bbut found [1-9]`, `(?i)\b(?:unique|ambiguous)`)

// isSimilarFile reports whether two paths differ only in their folder, or only in the end of their name.
func isSimilarFile(sought, found string) bool {
	soughtDir, soughtName := path.Split(sought)
	foundDir, foundName := path.Split(found)
	if soughtDir != foundDir {
		return soughtName == foundName
	}
	return soughtName != foundName && path.Ext(foundName) != "" && startAlike(soughtName, foundName)
}

// startAlike reports whether two words have the first half of the longer one in common.
func startAlike(a, b string) bool {
	half := (max(len(a), len(b)) + 1) / 2
	return min(len(a), len(b)) >= half && a[:half] == b[:half]
}

// Bounds on the commands that are compared.
const (
	maxCommands     = 12
	maxCommandBytes = 200
	maxChangedWords = 3
)

// commandMend finds the simple command of a failed line that a later line has with a few words changed. name is what the error
// is about: if one of the commands has it, the others are not looked at.
func commandMend(failedLine, workedLine, name string) (best Mend) {
	failed, worked := splitCommands(failedLine), splitCommands(workedLine)
	hasName := func(words []string) bool { return name != "" && strings.Contains(strings.Join(words, " "), name) }
	isNamed := slices.ContainsFunc(failed, hasName)
	mostKept := 0
	for _, before := range failed {
		if isNamed && !hasName(before) || containsCommand(worked, before) {
			continue
		}
		for _, after := range worked {
			mend, kept := compareCommands(before, after, name)
			if kept > mostKept && !containsCommand(failed, after) {
				best, mostKept = mend, kept
			}
		}
	}
	return best
}

func containsCommand(commands [][]string, words []string) bool {
	return slices.ContainsFunc(commands, func(other []string) bool { return slices.Equal(other, words) })
}

// compareCommands returns the mend that turns one command into another. kept counts the words that they share, and is zero if the
// second is no variant of the first.
func compareCommands(before, after []string, name string) (mend Mend, kept int) {
	removed := slices.DeleteFunc(slices.Clone(before), func(word string) bool { return slices.Contains(after, word) })
	added := slices.DeleteFunc(slices.Clone(after), func(word string) bool { return slices.Contains(before, word) })
	change := Change{OtherCommand, strings.Join(removed, " "), strings.Join(added, " ")}
	kept = len(before) - len(removed)
	quoted := slices.IndexFunc(added, func(word string) bool { return unquoter.Replace(word) == name })
	switch {
	case quoted >= 0 && slices.Contains(removed, name):
		return Mend{Change{How: Quoted}, name, added[quoted]}, kept + 1
	case before[0] == name && change.Removed == name && len(added) == 1 && added[0] == after[0] && kept > 0:
		return Mend{change, name, change.Added}, kept // another program, whatever its arguments
	case len(removed)+len(added) == 0 || max(len(removed), len(added)) > maxChangedWords || kept < len(removed):
		return Mend{}, 0
	case len(removed) > 0 && len(added) > 0 && !slices.Contains(removed, name) && !startAlike(change.Removed, change.Added):
		return Mend{}, 0 // another task, and not another way to do this one
	}
	return Mend{change, strings.Join(before, " "), strings.Join(after, " ")}, kept
}

var unquoter = strings.NewReplacer(`"`, "", `'`, "", `\`, "")

// splitCommands splits a line into commands, and those into words that keep their quotes, which a shell's parser would remove.
// It leaves out redirections, and commands that are too long to quote as advice.
func splitCommands(line string) (commands [][]string) {
	var (
		words []string
		start int
		quote byte
	)
	line = strings.ReplaceAll(line[:min(len(line), maxCommands*maxCommandBytes)], "\\\n", " ") + "\n"
	for i := 0; i < len(line) && len(commands) < maxCommands; i++ {
		c := line[i]
		endsCommand := c == '\n' || c == ';' || c == '|' || c == '&' && (i == 0 || line[i-1] != '>')
		switch {
		case c == '\\' && quote != '\'':
			i++
		case quote != 0 && c == quote:
			quote = 0
		case quote != 0:
		case c == '\'' || c == '"':
			quote = c
		case c == ' ' || c == '\t' || endsCommand:
			word := line[start:i]
			start = i + 1
			if word != "" && !strings.HasPrefix(strings.TrimLeft(word, "12"), ">") {
				words = append(words, strings.Clone(word))
			}
			if !endsCommand {
				continue
			}
			if len(words) > 0 && len(strings.Join(words, " ")) <= maxCommandBytes {
				commands = append(commands, words)
			}
			words = nil
		}
	}
	return commands
}
