package pi

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
	"github.com/ebo/ebo/producers/harness/internal/homedir"
)

const (
	channelSession = "session"
	channelJSON    = "json"
)

var capabilities = contracts.Supporting(contracts.Capabilities{
	contracts.ShowsSubagents: contracts.Unsupported,
	contracts.ShowsDenials:   contracts.Partial,
})

var (
	// entryTypes lists the record types of a session file, and eventTypes those of JSON mode.
	entryTypes = []string{
		"message", "model_change", "thinking_level_change", "compaction", "branch_summary", "context_edit", "usage",
		"custom", "custom_message", "label", "session_info",
	}
	eventTypes = []string{
		"agent_start", "agent_end", "agent_settled", "turn_start", "turn_end",
		"message_start", "message_update", "message_end", "entry_appended",
		"tool_execution_start", "tool_execution_update", "tool_execution_end",
		"compaction_start", "compaction_end", "auto_compaction_start", "auto_compaction_end",
		"auto_retry_start", "auto_retry_end", "queue_update", "session_info_changed", "thinking_level_changed",
		"summarization_retry_scheduled", "summarization_retry_attempt_start", "summarization_retry_finished",
	}
	nestedTypes = []string{
		"message/user", "message/assistant", "message/toolResult", "message/system", "message/bashExecution",
		"message/custom", "message/hookMessage", "message/branchSummary", "message/compactionSummary",
		"block/text", "block/thinking", "block/toolCall",
	}
)

var harness = contracts.Harness{
	Name: "pi", Title: "Pi", Version: 3,
	Aliases: []string{"pi-coding-agent", ".pi"},
	Channels: []contracts.Channel{
		{Name: channelSession, Capabilities: capabilities},
		{Name: channelJSON, Capabilities: capabilities},
	},
	Types:   slices.Concat([]string{"session"}, entryTypes, eventTypes, nestedTypes),
	Folders: folders, ProjectFiles: []string{".pi"},
}

type adapter struct{}

// New returns the adapter for Pi.
func New() contracts.Adapter { return adapter{} }

func (adapter) Harness() *contracts.Harness { return &harness }

// Recognise accepts a header. For a file that has lost its header, it also accepts the records that only Pi writes.
func (adapter) Recognise(_ string, record jsonl.Fields) bool {
	switch record["type"].String() {
	case "session":
		return record.Has("id", "cwd") && record["timestamp"].IsString() && !record.Has("createdAt")
	case "model_change":
		return record.Has("timestamp", "provider", "modelId")
	case "thinking_level_change":
		return record.Has("timestamp", "thinkingLevel")
	case "message", "message_end":
		m := jsonl.As[jsonl.Fields](record["message"])
		isResponse := m.Has("role", "api", "provider", "stopReason")
		isToolResult := m["role"].String() == "toolResult" && m.Has("toolCallId")
		return isResponse || isToolResult
	}
	return false
}

func (adapter) NewNormalizer(path string) contracts.Normalizer {
	return &normalizer{IDFromName: sessionInName(path)}
}

// sessionInName returns the id in the name of a session file, <time>_<id>.jsonl. The path may be a parent session's
// path from a header, so it may have the separators of any system.
func sessionInName(path string) string {
	name := path[strings.LastIndexAny(path, `/\`)+1:]
	_, name, hasTime := strings.Cut(name, "Z_")
	id, _, hasExtension := strings.Cut(name, ".jsonl")
	if !hasTime || !hasExtension {
		return ""
	}
	return id
}

// folders returns the default folder even if PI_CODING_AGENT_SESSION_DIR is set, because earlier sessions stay where
// they were.
func folders(home string, getenv func(string) string) []string {
	dirs := []string{filepath.Join(cmp.Or(getenv("PI_CODING_AGENT_DIR"), "~/.pi/agent"), "sessions")}
	if dir := getenv("PI_CODING_AGENT_SESSION_DIR"); dir != "" {
		dirs = append(dirs, dir)
	}
	for i, dir := range dirs {
		dirs[i] = homedir.Expand(home, dir)
	}
	return dirs
}
