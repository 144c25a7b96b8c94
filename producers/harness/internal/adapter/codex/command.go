package codex

import (
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts/parse/jsonl"
	"github.com/ebo/ebo/contracts/parse/shellword"
)

// commandOf returns a command as the agent wrote it, without the shell that
// Codex put around it. It comes as a list of arguments, or as one quoted line.
func commandOf(raw jsonl.Raw) string {
	if !raw.IsArray() {
		line := raw.String()
		argv, complete := shellword.Split(line)
		if script, ok := wrapped(argv); ok && complete {
			return script
		}
		return line
	}
	argv := jsonl.As[[]string](raw)
	if script, ok := wrapped(argv); ok {
		return script
	}
	return shellword.Quote(argv...)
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
