package claude

import (
	"path/filepath"
	"slices"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
	"github.com/ebo/ebo/producers/internal/otel"
)

const (
	channelTranscript = "transcript"
	channelStream     = "stream"
)

var harness = &contracts.Harness{
	Name: "claude", Title: "Claude Code", Version: 11,
	Aliases: []string{"claude"},
	Channels: append([]contracts.Channel{
		{Name: channelTranscript, CopiesHistory: true, Capabilities: contracts.Supporting(contracts.Capabilities{
			contracts.ShowsOutcome: contracts.Partial,
		})},
		{Name: channelStream, Capabilities: contracts.Supporting(contracts.Capabilities{
			contracts.ShowsPrompts: contracts.Partial, contracts.ShowsRequests: contracts.Partial,
			contracts.ShowsSubagents: contracts.Partial, contracts.ShowsTimes: contracts.Partial,
		})},
	}, telemetryChannels()...),
	Types:   append(nativeTypes(), telemetryTypes()...),
	Folders: folders, ProjectFiles: []string{".claude"}, Telemetry: telemetryConfig,
}

func folders(home string, getenv func(string) string) []string {
	if dir := getenv("CLAUDE_CONFIG_DIR"); dir != "" {
		return []string{filepath.Join(dir, "projects")}
	}
	// A few 1.0 releases wrote to the second folder.
	return []string{filepath.Join(home, ".claude", "projects"), filepath.Join(home, ".config", "claude", "projects")}
}

type adapter struct{}

// New returns the adapter for Claude Code.
func New() contracts.Adapter { return adapter{} }

func (adapter) Harness() *contracts.Harness { return harness }

func (adapter) NewNormalizer(path string) contracts.Normalizer { return &normalizer{path: path} }

func (adapter) Recognise(path string, record jsonl.Fields) bool {
	// These two fields come first in a record, so they are present even if a long prompt is cut off.
	if record.Has("parentUuid", "isSidechain") {
		return true
	}
	switch kind := record["type"].String(); kind {
	case "":
		return record.Has("agentType") && isSubagentMeta(path) || otel.ExportIn(record).HasItemsFrom(telemetryConfig)
	case "user", "assistant":
		// Other programs use the same id fields, but a different shape of message.
		return len(jsonl.As[jsonl.Fields](record["message"])["content"]) > 0 &&
			(record.Has("parentUuid", "uuid", "sessionId") || record.Has("parent_tool_use_id", "session_id"))
	case "system":
		return record["subtype"].String() == "init" && record.Has("session_id", "tools")
	case "summary":
		return record.Has("summary", "leafUuid")
	case "file-history-snapshot":
		return record.Has("messageId", "snapshot")
	default:
		return record.Has("sessionId") && slices.Contains(bookkeepingTypes, kind)
	}
}
