package gemini

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
)

const (
	channelSession = "session"
	channelStream  = "stream"
	channelJSON    = "json"
)

var harness = contracts.Harness{
	Name: "gemini", Title: "Gemini CLI", Version: 1,
	Aliases: []string{"gemini"},
	Channels: []contracts.Channel{
		{
			// --session-file copies a session's messages into a new one.
			Name: channelSession, CopiesHistory: true, Optional: []contracts.Capability{contracts.ShowsCompactions},
			Capabilities: contracts.Supporting(contracts.Capabilities{contracts.ShowsProviderErrors: contracts.Partial}),
		},
		{
			// Without a terminal, only the output says that a run has failed.
			Name: channelStream, Concludes: true,
			Capabilities: contracts.Supporting(contracts.Capabilities{
				contracts.ShowsOutput: contracts.Partial, contracts.ShowsFailures: contracts.Partial,
				contracts.ShowsSubagents: contracts.Partial, contracts.ShowsProviderErrors: contracts.Partial,
				contracts.ShowsRequests: contracts.Unsupported, contracts.ShowsCompactions: contracts.Unsupported,
			}),
		},
		{
			Name: channelJSON, Concludes: true,
			Capabilities: contracts.Capabilities{
				contracts.ShowsReplies: contracts.Partial, contracts.ShowsTokens: contracts.Available, contracts.ShowsOutcome: contracts.Available,
			},
		},
	},
	Types: []string{
		"header", "$set", "$patch", "$rewindTo", "user", "gemini", "info", "warning", "error",
		"stream/init", "stream/message", "stream/tool_use", "stream/tool_result", "stream/error", "stream/result", "json",
	},
	Folders: folders, Ignores: ignores, ProjectFiles: []string{".gemini", ".geminiignore"},
}

type adapter struct{}

// New returns the adapter for Gemini CLI.
func New() contracts.Adapter { return adapter{} }

func (adapter) Harness() *contracts.Harness { return &harness }

// Recognise accepts the first record of each channel. For a file that has lost it, it also accepts those that only Gemini CLI writes.
func (adapter) Recognise(_ string, record jsonl.Fields) bool {
	switch record["type"].String() {
	case "init":
		return record.Has("timestamp", "session_id", "model")
	case "tool_use":
		return record.Has("timestamp", "tool_name", "tool_id", "parameters")
	case "":
		return record.Has("sessionId", "projectHash") || isJSONOutput(record) ||
			slices.ContainsFunc(jsonl.As[[]jsonl.Fields](record["messages"]), isResponse)
	default:
		return isResponse(record)
	}
}

func isResponse(message jsonl.Fields) bool {
	return message["type"].String() == "gemini" && message.Has("id", "timestamp")
}

func isJSONOutput(record jsonl.Fields) bool {
	hasStats := jsonl.As[jsonl.Fields](record["stats"]).Has("models", "tools", "files")
	hasOnlyError := len(record) == 2 && record.Has("session_id") && jsonl.As[jsonl.Fields](record["error"]).Has("type", "message", "code")
	return hasStats || hasOnlyError
}

func (adapter) NewNormalizer(path string) contracts.Normalizer { return &normalizer{path: path} }

// folders also returns the folder that Gemini CLI uses inside the sandbox of macOS.
func folders(home string, getenv func(string) string) []string {
	home = cmp.Or(getenv("GEMINI_CLI_HOME"), home)
	return []string{filepath.Join(home, ".gemini", "tmp"), filepath.Join(home, ".cache", ".gemini", "tmp")}
}

var (
	credentials = regexp.MustCompile(`^(\.env|(oauth_creds|gemini-credentials|google_accounts|\w+-oauth-tokens)\.json)$`)
	// workingFiles lie beside the projects' folders, or in them beside the chats.
	workingFiles = regexp.MustCompile(`^tmp/(bin/(rg|litert)[^/]*|background-processes|litert-server\.\w+|` +
		`[^/]+/(\.project_root|logs\.json|logs|shell_history|checkpoint-[^/]*\.json|checkpoints|memory|tool-outputs|([^/]+/)?(plans|tasks|tracker)))$`)
)

func ignores(path string) bool {
	const own = "/.gemini/"
	i := strings.LastIndex(path, own)
	if i < 0 {
		return false
	}
	name := path[i+len(own):]
	return credentials.MatchString(name) || workingFiles.MatchString(name)
}
