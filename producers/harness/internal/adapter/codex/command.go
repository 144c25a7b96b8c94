package codex

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/ebo/ebo/contracts/parse/jsonl"
)

// commandOf returns a command as the agent wrote it, without the shell that
// Codex put around it. It comes as a list of arguments, or as one quoted line.
func commandOf(raw jsonl.Raw) string {
	if !raw.IsArray() {
		line := raw.String()
		if script, ok := wrapped(words(line)); ok {
			return script
		}
		return line
	}
	argv := jsonl.As[[]string](raw)
	if script, ok := wrapped(argv); ok {
		return script
	}
	for i, word := range argv {
		if quoted, err := syntax.Quote(word, syntax.LangBash); err == nil {
			argv[i] = quoted
		}
	}
	return strings.Join(argv, " ")
}

func lastArgument(raw jsonl.Raw) string {
	if argv := jsonl.As[[]string](raw); len(argv) > 0 {
		return argv[len(argv)-1]
	}
	return ""
}

var (
	shells      = []string{"bash", "zsh", "sh", "dash", "pwsh", "powershell", "cmd"}
	scriptFlags = []string{"-lc", "-c", "-command", "/c"}
)

// wrapped returns the script of a command such as bash -lc SCRIPT.
func wrapped(argv []string) (script string, ok bool) {
	n := len(argv)
	if n < 3 || slices.ContainsFunc(argv[1:n-2], func(word string) bool { return !strings.HasPrefix(word, "-") }) {
		return "", false
	}
	program := strings.ToLower(argv[0][strings.LastIndexAny(argv[0], `/\`)+1:])
	return argv[n-1], slices.Contains(shells, strings.TrimSuffix(program, ".exe")) && slices.Contains(scriptFlags, strings.ToLower(argv[n-2]))
}

// words undoes the quoting with which Codex joins arguments. A shell's own
// splitting would also expand variables and braces.
func words(line string) (argv []string) {
	var (
		word  []byte
		quote byte
	)
	for i := 0; i < len(line); i++ {
		switch c := line[i]; {
		case quote != 0 && c == quote:
			quote = 0
		case c == '\\' && i+1 < len(line) && (quote == 0 || quote == '"' && strings.IndexByte("\"\\$`", line[i+1]) >= 0):
			i++
			word = append(word, line[i])
		case quote == 0 && (c == '\'' || c == '"'):
			quote = c
		case quote == 0 && c == ' ':
			argv, word = append(argv, string(word)), word[:0]
		default:
			word = append(word, c)
		}
	}
	if quote != 0 {
		return nil
	}
	return append(argv, string(word))
}
