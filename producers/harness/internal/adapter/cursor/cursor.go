package cursor

import (
	"cmp"
	"path/filepath"
	"slices"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
)

const (
	channelStream     = "stream"
	channelTranscript = "transcript"
)

var harness = &contracts.Harness{
	Name: "cursor", Title: "Cursor", Version: 2,
	Aliases: []string{"cursor-agent", ".cursor"},
	Channels: []contracts.Channel{
		{Name: channelStream, Capabilities: contracts.Supporting(contracts.Capabilities{
			contracts.ShowsTokens: contracts.Partial, contracts.ShowsTimes: contracts.Partial, contracts.ShowsSubagents: contracts.Partial,
			contracts.ShowsRequests: contracts.Unsupported, contracts.ShowsCompactions: contracts.Unsupported,
			contracts.ShowsProviderErrors: contracts.Unsupported, contracts.ShowsInterruptions: contracts.Unsupported,
		})},
		// Only prompts have a time, to the minute. That is enough to date an attempt, but not to measure its duration.
		{Name: channelTranscript, Capabilities: contracts.Capabilities{
			contracts.ShowsPrompts: contracts.Available, contracts.ShowsReplies: contracts.Available,
			contracts.ShowsCalls: contracts.Partial, contracts.ShowsArguments: contracts.Available, contracts.ShowsDiffs: contracts.Partial,
			contracts.ShowsSubagents: contracts.Partial, contracts.ShowsOutcome: contracts.Partial, contracts.ShowsInterruptions: contracts.Partial,
		}},
	},
	Types: []string{
		"thinking/delta", "thinking/completed", "assistant", "user", "tool_call/started", "tool_call/completed",
		"system/init", "result/*", "interaction_query/*", "turn_ended",
	},
	ProjectFiles: []string{".cursor", ".cursorrules", ".cursorignore", ".cursorindexingignore"},
	Folders: func(home string, getenv func(string) string) []string {
		return []string{filepath.Join(cmp.Or(getenv("CURSOR_DATA_DIR"), filepath.Join(home, ".cursor")), "projects")}
	},
}

type adapter struct{}

// New returns the adapter for Cursor.
func New() contracts.Adapter { return adapter{} }

func (adapter) Harness() *contracts.Harness { return harness }

func (adapter) NewNormalizer(path string) contracts.Normalizer {
	return &normalizer{path: parsePath(path)}
}

func (adapter) Recognise(path string, record jsonl.Fields) bool {
	switch record["type"].String() {
	case "system":
		// Claude Code's init record looks the same, but has "tools" before "apiKeySource".
		return record["subtype"].String() == "init" && record.Has("session_id", "apiKeySource", "model") && !record.Has("tools")
	case "tool_call":
		return record.Has("call_id", "tool_call", "session_id")
	case "turn_ended":
		return parsePath(path).slug != ""
	case "":
		if !record.Has("role", "message") || !slices.Contains([]string{"user", "assistant"}, record["role"].String()) {
			return false
		}
		// Other chat logs have these two members too. A long prompt may be cut off.
		message := jsonl.As[jsonl.Fields](record["message"])
		hasExactShape := len(record) == 2 && len(message) == 1 && message["content"].IsArray()
		return parsePath(path).slug != "" || hasExactShape
	default:
		return false
	}
}
