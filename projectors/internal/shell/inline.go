package shell

import (
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/projectors/internal/pattern"
)

// inlineProgram returns the text of the program that the line itself gives to an interpreter, or "".
func (c *Command) inlineProgram() string {
	if !interpreters[c.Name] {
		return ""
	}
	if text := optionValue(c.Args, "-c", "-e", "--eval"); text != "" {
		return text
	}
	return c.input
}

const (
	literal  = `(?s:""".*?"""|'''.*?''')|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'`
	argument = `(` + literal + `|\w+)`
)

var (
	// writesFiles finds the ways in which Python, Node, Ruby and PHP write a file, and captures the file.
	writesFiles = pattern.New(
		`\bopen\(\s*`+argument+`\s*,\s*(?:mode\s*=\s*)?['"](?:[wa]|r\+)`,
		`(?:Path\(\s*`+argument+`\s*\)|(\w+))\.write_(?:text|bytes)\(`,
		`\b(?:writeFileSync|writeFile|appendFileSync|File\.write|file_put_contents)\(\s*`+argument)
	assignments  = pattern.New(`\b(\w+) ?= ?(?:(?:pathlib\.)?Path\()?(` + literal + `)`)
	replacements = pattern.New(`\.(?:replace|replaceAll|sub|gsub)\(\s*` + argument + `\s*,\s*` + argument + `\s*(?:, ?\d+)?\)`)
)

// inlineProgramChanges returns the files that an inline program writes. If there is only one file, the arguments of the program's
// string replacements are taken as its removed and added lines.
func (c *Command) inlineProgramChanges() (changes []contracts.Change) {
	program := c.inlineProgram()
	if program == "" {
		return nil
	}
	writes := writesFiles.All(program)
	if len(writes) == 0 {
		return nil
	}
	values := findStringVariables(program)
	for _, write := range writes {
		name := values.textOf(strings.Join(write[1:], ""))
		if name != "" && !slices.ContainsFunc(changes, func(c contracts.Change) bool { return c.Path == name }) {
			changes = append(changes, contracts.Change{Path: name, Op: contracts.OpUpdate})
		}
	}
	if len(changes) == 1 {
		var before, now []string
		for _, replacement := range replacements.All(program) {
			before = append(before, values.textOf(replacement[1]))
			now = append(now, values.textOf(replacement[2]))
		}
		changes[0] = contracts.Replacement(changes[0].Path, strings.Join(before, "\n"), strings.Join(now, "\n"))
	}
	return changes
}

// stringVariables holds the string literals that a program's variables are set to.
type stringVariables map[string]string

func findStringVariables(program string) stringVariables {
	values := stringVariables{}
	for _, assignment := range assignments.All(program) {
		values[assignment[1]] = assignment[2]
	}
	return values
}

// textOf returns the text of a literal, or of a variable that holds one.
func (s stringVariables) textOf(argument string) string {
	if value, ok := s[argument]; ok {
		argument = value
	}
	for _, mark := range []string{`"""`, `'''`, `"`, `'`} {
		if len(argument) >= 2*len(mark) && strings.HasPrefix(argument, mark) {
			return strings.ReplaceAll(cEscapes.Replace(argument[len(mark):len(argument)-len(mark)]), `\"`, `"`)
		}
	}
	return ""
}
