package codex

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/ebo/ebo/contracts"
)

// script holds what can be learned about a code-mode script without running it. A call that is denied or cut off leaves
// no item, so the script is the only record of it.
type script struct {
	tools       []string
	commands    []string
	patches     []string
	polledID    string
	escalations []escalation
}

// scriptKeys lists the arguments whose string values are read.
var scriptKeys = []string{"cmd", "command", "sandbox_permissions", "justification"}

// Both patterns are anchored at the start of the text, so that a match costs only as much as one token.
var (
	toolUse   = regexp.MustCompile(`^tools\.(\w+)\s*\(`)
	sessionID = regexp.MustCompile(`^session_id["']?\s*:\s*(\d+)`)
)

// parseScript finds the tools that a JavaScript source calls, and the string literals that are commands or patches. Tool
// names inside strings and comments are ignored.
func parseScript(source string) (s script) {
	var last string    // the latest name or string; one of scriptKeys keeps the colon after it
	var args arguments // of the object literal that is being read
	var command string
	for rest := source; rest != ""; {
		size := 1
		switch c := rest[0]; {
		case strings.HasPrefix(rest, "//"):
			size = indexAfter(rest, "\n")
		case strings.HasPrefix(rest, "/*"):
			size = indexAfter(rest, "*/")
		case c == '"' || c == '\'' || c == '`':
			var text string
			text, size = readStringLiteral(rest)
			switch {
			case strings.HasPrefix(strings.TrimSpace(text), patchStart):
				s.patches = append(s.patches, text)
			case last == "cmd:" || last == "command:":
				s.commands = append(s.commands, text)
				command = text
			case last == "sandbox_permissions:":
				args.Permissions = text
			case last == "justification:":
				args.Justification = text
			}
			s.notePoll(rest[1:])
			last = text
		case isNameByte(c):
			for size < len(rest) && isNameByte(rest[size]) {
				size++
			}
			last = rest[:size]
			if last == "tools" {
				if use := toolUse.FindStringSubmatch(rest); use != nil {
					s.tools = append(s.tools, use[1])
				}
			}
			s.notePoll(rest)
		case c == ':' && slices.Contains(scriptKeys, last):
			last += ":"
		case c == '}':
			if escalates(args.Permissions) {
				s.escalations = append(s.escalations, escalation{command, args.Justification})
			}
			args, command, last = arguments{}, "", ""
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
			s.polledID = id[1]
		}
	}
}

func isNameByte(c byte) bool {
	return c == '_' || '0' <= c && c <= '9' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
}

// indexAfter returns the index after the first occurrence of end, or the length of text if there is none.
func indexAfter(text, end string) int {
	if i := strings.Index(text, end); i >= 0 {
		return i + len(end)
	}
	return len(text)
}

// readStringLiteral reads the string literal at the start of source, and returns its value and its size in the source.
func readStringLiteral(source string) (text string, size int) {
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

// call describes the script as one call. Commands take precedence over patches, because some rollouts keep items only
// for patches.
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
