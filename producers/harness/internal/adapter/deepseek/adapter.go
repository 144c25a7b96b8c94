package deepseek

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
	"github.com/ebo/ebo/producers/harness/internal/homedir"
)

const (
	channelSession = "session"
	channelRPC     = "rpc"
)

var capabilities = contracts.Supporting(nil)

var eventTypes = []string{
	"assistant/chunk", "assistant/message", "assistant/attempt", "user/message", "steering/message",
	"system/message", "developer/message", "tool/call", "tool/result",
	"tool/code-dispatch-start", "tool/code-dispatch", "tool/ptc-dispatch-start", "tool/ptc-dispatch",
	"turn/start", "turn/end", "step/start", "step/end", "model/selection", "image/offload",
	"request/header", "request/context", "llm/retry", "llm/retry-started", "web/deepseek-search-llm-request",
	"compaction/start", "compaction/summary", "compaction/end", "compaction/prune",
	"compact/start", "compact/summary", "compact/end", "compact/prune",
	"approval/asked", "approval/decided", "approval/policy", "permission/preset", "sandbox/mode", "plan/mode",
	"session/title", "session/title-llm-request", "session/end-seed", "session-log-deepseek/delivery-accepted",
	"subagent/descriptor", "subagent/catalog", "subagent/model-selection-policy",
	"agent/inbox/spliced", "agent-preset/selected", "command/run", "command/done", "hook/invoked", "hook/result",
	"goal/change", "schedule/change", "todo/write", "deliverables/presented", "workspace/changes",
	"feedback/record", "feedback/message-put", "feedback/message-delete",
	"team/member", "team/task", "team/message/queued", "team/message/delivered",
	"tool-workflow/run-start", "tool-workflow/run-end", "tool-workflow/agent-start", "tool-workflow/agent-end",
}

var harness = contracts.Harness{
	Name: "deepseek", Title: "DeepSeek Harness", Version: 3,
	Aliases: []string{"deepseek", ".dsh"},
	Channels: []contracts.Channel{
		{Name: channelSession, Capabilities: capabilities},
		{Name: channelRPC, Capabilities: capabilities},
	},
	Types: slices.Concat(eventTypes, []string{
		"session", "text-chunks", "reasoning-chunks", "tool-call-chunks",
		"block/text", "block/reasoning", "block/tool-call",
		"rpc/result", "rpc/error", "session.status", "subagent.started", "subagent.finished",
	}),
	Folders: func(home string, getenv func(string) string) []string {
		root := cmp.Or(strings.TrimSpace(getenv("DSH_HOME")), "~/.dsh")
		return []string{filepath.Join(homedir.Expand(home, root), "sessions")}
	},
}

type adapter struct{}

// New returns the adapter for DeepSeek's harness.
func New() contracts.Adapter { return adapter{} }

func (adapter) Harness() *contracts.Harness { return &harness }

func (adapter) Recognise(_ string, record jsonl.Fields) bool {
	if record["method"].String() == "session.event" {
		// Other servers have a method of this name.
		params := jsonl.As[jsonl.Fields](record["params"])
		return isEvent(jsonl.As[jsonl.Fields](params["event"]))
	}
	if record["type"].String() == "session" {
		return record.Has("id", "createdAt") && !record["createdAt"].IsString() &&
			(string(record["version"]) == "0" || record.Has("delegationDepth") || record.Has("isSeeded"))
	}
	return isEvent(record)
}

func isEvent(record jsonl.Fields) bool {
	return record.Has("seq", "time", "data") && slices.Contains(eventTypes, record["type"].String())
}

// logPath matches where dsh keeps a log, and captures the folder that is named after its session.
var logPath = regexp.MustCompile(`(?:^|/)(?:--[^/]*|_no-cwd)/([^/]+)/session(?:\.v\d+)?\.jsonl[^/]*$`)

func (adapter) NewNormalizer(name string) contracts.Normalizer {
	// The folder's name is the session id if the header is lost.
	if match := logPath.FindStringSubmatch(name); match != nil {
		return &normalizer{ID: match[1]}
	}
	return &normalizer{}
}
