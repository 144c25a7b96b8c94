package codex

import (
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts/parse/jsonl"
	"github.com/ebo/ebo/contracts/parse/shellword"
)

// commandOf returns a command as the agent wrote it, without the shell that Codex put around it. The raw value is a
// list of arguments, or one quoted line.
func commandOf(raw jsonl.Raw) string {
	if !raw.IsArray() {
		line := raw.String()
		argv, complete := shellword.Split(line)
		if script, ok := unwrapShell(argv); ok && complete {
			return script
		}
		return line
	}
	argv := jsonl.As[[]string](raw)
	if script, ok := unwrapShell(argv); ok {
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

// unwrapShell returns the script of a command such as bash -lc SCRIPT.
func unwrapShell(argv []string) (script string, ok bool) {
	n := len(argv)
	if n < 3 || slices.ContainsFunc(argv[1:n-2], func(word string) bool { return !strings.HasPrefix(word, "-") }) {
		return "", false
	}
	program := strings.ToLower(argv[0][strings.LastIndexAny(argv[0], `/\`)+1:])
	isShell := slices.Contains(shells, strings.TrimSuffix(program, ".exe"))
	return argv[n-1], isShell && slices.Contains(scriptFlags, strings.ToLower(argv[n-2]))
}
