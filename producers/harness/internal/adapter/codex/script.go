package codex

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/ebo/ebo/contracts"
)

// script is what can be told of a code-mode script without running it. A call
// that is refused or cut off leaves no item, so this is all that shows it.
type script struct {
	tools    []string
	commands []string
	patches  []string
	polled   string
}

// Both match at the start of the text, so that the work is that of one token.
var (
	toolUse   = regexp.MustCompile(`^tools\.(\w+)\s*\(`)
	sessionID = regexp.MustCompile(`^session_id["']?\s*:\s*(\d+)`)
)

// readScript finds the tools that JavaScript calls, and the literals that are
// commands or patches. Text inside strings and comments calls nothing.
func readScript(source string) (s script) {
	var last string // the latest name or string, with the colon after it
	for rest := source; rest != ""; {
		size := 1
		switch c := rest[0]; {
		case strings.HasPrefix(rest, "//"):
			size = through(rest, "\n")
		case strings.HasPrefix(rest, "/*"):
			size = through(rest, "*/")
		case c == '"' || c == '\'' || c == '`':
			var text string
			text, size = literal(rest)
			if strings.HasPrefix(strings.TrimSpace(text), patchStart) {
				s.patches = append(s.patches, text)
			} else if last == "cmd:" || last == "command:" {
				s.commands = append(s.commands, text)
			}
			s.notePoll(rest[1:])
			last = text
		case isNameByte(c):
			for size < len(rest) && isNameByte(rest[size]) {
				size++
			}
			if last = rest[:size]; last == "tools" {
				if use := toolUse.FindStringSubmatch(rest); use != nil {
					s.tools = append(s.tools, use[1])
				}
			}
			s.notePoll(rest)
		case c == ':' && (last == "cmd" || last == "command"):
			last += ":"
		case c > ' ':
			last = ""
		}
		rest = rest[size:]
	}
	return s
}

func (s *script) notePoll(rest string) {
	if strings.HasPrefix(rest, "session_id") {
		if id := sessionID.FindStringSubmatch(rest); id != nil {
			s.polled = id[1]
		}
	}
}

func isNameByte(c byte) bool {
	return c == '_' || '0' <= c && c <= '9' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
}

func through(text, end string) int {
	if i := strings.Index(text, end); i >= 0 {
		return i + len(end)
	}
	return len(text)
}

// literal reads the string that source starts with.
func literal(source string) (text string, size int) {
	var value strings.Builder
	quote, rest := source[0], source[1:]
	for rest != "" && rest[0] != quote && (rest[0] != '\n' || quote == '`') {
		if rest[0] == '\\' && len(rest) > 1 {
			if r, _, tail, err := strconv.UnquoteChar(rest, quote); err == nil {
				value.WriteRune(r)
				rest = tail
				continue
			}
			rest = rest[1:] // any other character stands for itself
		}
		value.WriteByte(rest[0])
		rest = rest[1:]
	}
	return value.String(), min(len(source)-len(rest)+1, len(source))
}

// call describes the script as one call. Commands come first, as some rollouts
// keep items for patches alone.
func (s script) call(source string) contracts.Event {
	shell := slices.IndexFunc(s.tools, func(tool string) bool { return actionOf(tool) == contracts.ActionShell })
	e := namedCall(toolScript)
	switch {
	case shell >= 0:
		e = namedCall(s.tools[shell])
		e.Command = strings.Join(s.commands, "\n")
	case slices.Contains(s.tools, toolPatch):
		e = editCall(patchChanges(strings.Join(s.patches, "\n")))
	case len(s.tools) > 0:
		e = namedCall(s.tools[0])
	}
	e.Input = []byte(source)
	return e
}
