package sweagent

import (
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
	"github.com/ebo/ebo/contracts/parse/shellword"
)

type step struct {
	Action      string    `json:"action"`
	Observation jsonl.Raw `json:"observation"`
	Response    jsonl.Raw `json:"response"`
	Thought     jsonl.Raw `json:"thought"`
	State       jsonl.Raw `json:"state"`
}

type shellState struct {
	OpenFile string `json:"open_file"`
	Dir      string `json:"working_dir"`
}

// tools maps SWE-agent's own tools, which are shell commands, to their actions. Any other command is a call of bash.
var tools = map[string]contracts.Action{
	"create": contracts.ActionEdit, "edit": contracts.ActionEdit, "insert": contracts.ActionEdit, "str_replace_editor": contracts.ActionEdit,
	"open": contracts.ActionRead, "goto": contracts.ActionRead, "scroll_up": contracts.ActionRead, "scroll_down": contracts.ActionRead,
	"filemap": contracts.ActionRead, "view_image": contracts.ActionRead,
	"find_file": contracts.ActionSearch, "search_dir": contracts.ActionSearch, "search_file": contracts.ActionSearch,
	"submit": contracts.ActionOther, "exit_forfeit": contracts.ActionOther,
}

// editFailurePrefixes lists how an editor's output starts if the editor changed nothing.
var editFailurePrefixes = []string{
	"Your proposed edit has introduced new syntax error", "Your edit was not applied", "No file open", "Usage: ", "usage: ",
	"No replacement was performed", "No edit history", "Error: File ", "Warning: File ", "File already exists", "The path ", "The parent directory ",
	"Parameter `", "Invalid `", "Ran into ",
}

func (s *step) read(number int, model string, out *contracts.Output) {
	id := strconv.Itoa(number)
	thought := s.Thought.String()
	action := strings.TrimSpace(s.Action)
	if strings.HasPrefix(thought, "Exit due to ") || strings.HasPrefix(thought, "Exiting due to ") {
		// SWE-agent wrote this step itself.
		out.Emit(contracts.Event{Kind: contracts.KindNotice, NativeID: id, Name: "exit", Text: thought})
		return
	}
	out.Emit(contracts.Event{Kind: contracts.KindResponse, NativeID: id, Model: model})
	thought = strings.TrimSpace(thought)
	if thought != "" {
		out.Emit(contracts.Event{Kind: contracts.KindReply, NativeID: id, Text: thought})
	}
	if action == "" {
		return
	}
	call := decodeObject[shellState](s.State).callEvent(action)
	call.NativeID, call.Call = id, id
	out.Emit(call)
	result := contracts.Event{Kind: contracts.KindResult, NativeID: id, Call: id, Text: strings.ReplaceAll(s.Observation.String(), "\r\n", "\n")}
	output := strings.TrimSpace(result.Text)
	hasPrefix := func(prefix string) bool { return strings.HasPrefix(output, prefix) }
	if call.Action == contracts.ActionEdit && slices.ContainsFunc(editFailurePrefixes, hasPrefix) {
		result.Status = contracts.StatusFailed
	}
	out.Emit(result)
}

var lineRange = regexp.MustCompile(`^edit\s+\d+:\d+`)

func (s shellState) callEvent(action string) contracts.Event {
	tool := action[:strings.IndexAny(action+" ", " \t\r\n")]
	e := contracts.Event{Kind: contracts.KindCall, Tool: tool, Action: tools[tool], Input: []byte(action)}
	if e.Action == "" {
		return contracts.Event{Kind: contracts.KindCall, Tool: "bash", Action: contracts.ActionShell, Command: action}
	}
	// An action that does not split was not run as written, and shows only its complete arguments.
	words, _ := shellword.Split(action)
	word := func(i int) string {
		if i < len(words) {
			return words[i]
		}
		return ""
	}
	if s.OpenFile != "n/a" && (e.Action == contracts.ActionEdit || e.Action == contracts.ActionRead) {
		e.Path = s.OpenFile
	}
	var change contracts.Change
	switch {
	case tool == "open" || tool == "filemap" || tool == "view_image":
		e.Path = s.resolve(word(1))
	case tool == "create":
		e.Path = s.resolve(word(1))
		change.Op = contracts.OpAdd
	case tool == "str_replace_editor":
		e.Path = s.resolve(word(2))
		if word(1) == "view" {
			e.Action = contracts.ActionRead
		}
		change = editorChange(word(1), words)
	case lineRange.MatchString(action):
		// The action does not contain the lines that the edit replaces.
		_, body, _ := strings.Cut(action, "\n")
		body, _, _ = strings.Cut(body, "end_of_edit")
		change = contracts.Replacement("", "", body)
	case tool == "edit" && len(words) > 2:
		change = contracts.Replacement("", word(1), word(2))
	default:
		change = contracts.Replacement("", "", word(1))
	}
	change.Path = e.Path
	if e.Action == contracts.ActionEdit && e.Path != "" {
		e.Changes = []contracts.Change{change}
	}
	return e
}

// resolve makes a path absolute, like the path of the open file.
func (s shellState) resolve(file string) string {
	if file == "" || path.IsAbs(file) {
		return file
	}
	return path.Join(s.Dir, file)
}

func editorChange(command string, words []string) contracts.Change {
	option := func(name string) string {
		if i := slices.Index(words, name); i >= 0 && i+1 < len(words) {
			return words[i+1]
		}
		return ""
	}
	if command == "create" {
		return contracts.Change{Op: contracts.OpAdd, Added: option("--file_text")}
	}
	return contracts.Replacement("", option("--old_str"), option("--new_str"))
}
