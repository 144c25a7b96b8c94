package process

import (
	"regexp"
	"strings"
)

// errorLinePattern matches the line of an error, and the next one too if it ends in a colon.
var errorLinePattern = regexp.MustCompile(`(?im)^\s*(\w*error|fatal|panic)\b(.*:\r?\n)?.*$`)

// ErrorLine returns the line of a program's stderr that best says why it failed. The very last one is often a hint or the end of a stack trace.
func ErrorLine(stderr string) string {
	lines := errorLinePattern.FindAllString(stderr, -1)
	if lines == nil {
		lines = strings.Split(strings.TrimSpace(stderr), "\n")
	}
	return strings.Join(strings.Fields(lines[len(lines)-1]), " ")
}
