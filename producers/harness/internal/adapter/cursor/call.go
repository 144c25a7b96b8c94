package cursor

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
)

func actionOf(tool string) contracts.Action {
	switch tool {
	case "Shell":
		return contracts.ActionShell
	case "Read", "ReadFile":
		return contracts.ActionRead
	case "Edit", "Write", "StrReplace", "ApplyPatch", "EditNotebook", "Delete":
		return contracts.ActionEdit
	case "Grep", "rg", "Glob", "Ls", "LS", "SemSearch", "SemanticSearch":
		return contracts.ActionSearch
	case "WebSearch", "WebFetch":
		return contracts.ActionWeb
	case "Task", "Subagent":
		return contracts.ActionDelegate
	case "UpdateTodos", "ReadTodos", "TodoWrite", "CreatePlan":
		return contracts.ActionPlan
	case "Await", "AwaitShell", "WriteShellStdin":
		return contracts.ActionPoll
	case "Mcp", "CallMcpTool":
		return contracts.ActionMCP
	default:
		return contracts.ActionOther
	}
}

// callEvent returns the event for a call. A stream names arguments in camel case, and a transcript in snake case.
func callEvent(tool string, input jsonl.Raw) contracts.Event {
	args := jsonl.As[jsonl.Fields](input)
	arg := func(names ...string) (value string) {
		for _, name := range names {
			value = cmp.Or(value, args[name].String())
		}
		return value
	}
	e := contracts.Event{Kind: contracts.KindCall, Tool: tool, Action: actionOf(tool), Input: withoutCallID(input, args)}
	switch e.Action {
	case contracts.ActionShell:
		e.Command = arg("command")
	case contracts.ActionMCP:
		e.Tool, e.Server = cmp.Or(arg("toolName", "name"), tool), arg("providerIdentifier", "serverIdentifier", "server")
	case contracts.ActionRead, contracts.ActionSearch, contracts.ActionEdit:
		e.Path = arg("path", "file_path", "target_directory", "targetDirectory", "target_notebook")
	}
	switch {
	case tool == "ApplyPatch":
		e.Changes = contracts.PatchEnvelope(cmp.Or(input.String(), arg("patch")))
	case e.Action != contracts.ActionEdit || e.Path == "":
	case tool == "Delete":
		e.Changes = []contracts.Change{{Path: e.Path, Op: contracts.OpDelete}}
	case tool == "Write":
		e.Changes = []contracts.Change{{Path: e.Path, Op: contracts.OpWrite, Added: arg("contents", "fileText")}}
	default:
		e.Changes = []contracts.Change{contracts.Replacement(e.Path, arg("old_string"), arg("new_string", "streamContent"))}
	}
	return e
}

// withoutCallID removes toolCallId from the arguments, because it differs between calls that are otherwise equal.
func withoutCallID(input jsonl.Raw, args jsonl.Fields) []byte {
	if !args.Has("toolCallId") {
		return input
	}
	var members []string
	for _, name := range slices.Sorted(maps.Keys(args)) {
		if name != "toolCallId" && len(args[name]) > 0 {
			members = append(members, `"`+name+`":`+string(args[name]))
		}
	}
	return []byte("{" + strings.Join(members, ",") + "}")
}

// subagentType returns the type of the subagent that a call starts. In a transcript the type is a string. In a stream
// it is the name of an object's only member, and for a custom type that member holds the real name.
func subagentType(input jsonl.Raw) string {
	args := jsonl.As[jsonl.Fields](input)
	if kinds := jsonl.As[map[string]jsonl.Fields](args["subagentType"]); len(kinds) == 1 {
		for kind, details := range kinds {
			return cmp.Or(details["name"].String(), kind)
		}
	}
	return args["subagent_type"].String()
}
