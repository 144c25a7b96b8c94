package shell

import (
	"cmp"
	"strings"

	"github.com/ebo/ebo/contracts"
)

// noteEcho handles "A && echo TEXT" and "A || echo TEXT". The commands of A begin at index start, and the right side at index
// middle. If that is an echo, its text is stored with the last command of A that may fail, as the sign that it ended with the
// status.
func (w *walker) noteEcho(start, middle int, status contracts.Status) {
	if middle >= len(w.commands) || w.commands[middle].Name != "echo" {
		return
	}
	text := strings.TrimSpace(w.commands[middle].printedText())
	for i := middle - 1; i >= start; i-- {
		c := &w.commands[i]
		switch {
		case !c.MayFail():
			continue
		case c.piped:
		case status == contracts.StatusOK:
			c.echoOnSuccess = cmp.Or(c.echoOnSuccess, text)
		case !c.Conditional: // otherwise the failure may be an earlier command's
			c.echoOnFailure = text
		}
		return
	}
}

// EchoedStatus returns the status that a line printed for the command at an index, or "". A line prints a status by echoing the
// exit code, or by echoing a text after && or ||.
func EchoedStatus(commands []Command, at int, output string) (status contracts.Status) {
	c := &commands[at]
	before, echoesCode := exitCodePrefix(commands, at)
	if !echoesCode && c.echoOnSuccess == "" && c.echoOnFailure == "" {
		return ""
	}
	for line := range strings.Lines(output) {
		line = strings.TrimSpace(line)
		code, ok := strings.CutPrefix(line, before)
		code = strings.TrimRight(code, " =-])")
		ok = ok && echoesCode && code != "" && strings.Trim(code, "0123456789") == ""
		switch {
		case line == "":
		case line == c.echoOnSuccess, ok && code == "0":
			status = contracts.StatusOK
		case line == c.echoOnFailure, ok:
			status = contracts.StatusFailed
		}
	}
	return status
}

// exitCodePrefix returns the text that an echo after a command prints before that command's exit code, and whether there is such
// an echo.
func exitCodePrefix(commands []Command, at int) (string, bool) {
	next, variable := at+1, "$?"
	for ; next < len(commands) && commands[next-1].piped; next++ {
		variable = "$PIPESTATUS"
	}
	if next >= len(commands) || commands[next].Name != "echo" {
		return "", false
	}
	before, _, ok := strings.Cut(commands[next].printedText(), variable)
	return strings.TrimLeft(before, "\n "), ok
}
