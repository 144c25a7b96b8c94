package codex

import (
	"cmp"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
	"github.com/ebo/ebo/producers/internal/otel"
)

// record is a line of any channel. Fields marked case:ignore are in snake case in rollouts and exec, and in camel case
// from the app server.
type record struct {
	Type string `json:"type"`

	Timestamp contracts.Time  `json:"timestamp"`
	Ordinal   contracts.Count `json:"ordinal"`
	Payload   *payload        `json:"payload"`
	Metadata  struct {
		CompactionOutput bool `json:"compaction_output"`
	} `json:"metadata"`
	RecordType string `json:"record_type"`

	ThreadID string    `json:"thread_id"`
	Item     *item     `json:"item"`
	Usage    tokens    `json:"usage"`
	Message  jsonl.Raw `json:"message"`
	Error    jsonl.Raw `json:"error"`

	ID      jsonl.Raw      `json:"id"`
	Method  string         `json:"method"`
	Params  *params        `json:"params"`
	Result  *params        `json:"result"`
	Emitted contracts.Time `json:"emittedAtMs"`

	otel.Export
}

// payload is the body of a rollout's record. The events that end a call have the same fields as the items that replaced
// them in later versions.
type payload struct {
	item
	thread

	Role        string    `json:"role"`
	Name        string    `json:"name"`
	Namespace   string    `json:"namespace"`
	CallID      string    `json:"call_id"`
	Input       jsonl.Raw `json:"input"`
	Output      jsonl.Raw `json:"output"`
	Passthrough struct {
		Kinds []string `json:"content_item_kinds"`
	} `json:"internal_chat_message_metadata_passthrough"`

	Item       *item     `json:"item"`
	Invocation *item     `json:"invocation"`
	TurnID     string    `json:"turn_id"`
	Reason     string    `json:"reason"`
	ThreadName string    `json:"thread_name"`
	ErrorInfo  jsonl.Raw `json:"codex_error_info"`
	Settings   struct {
		Model string `json:"model"`
		Tier  string `json:"service_tier"`
	} `json:"thread_settings"`

	ResponseID string `json:"response_id"`
	Usage      tokens `json:"usage"`
	Info       struct {
		Total tokens `json:"total_token_usage"`
		Last  tokens `json:"last_token_usage"`
	} `json:"info"`

	HistoryStart int64  `json:"subagent_history_start_ordinal"`
	HistoryMode  string `json:"history_mode"`
	// HistoryBase names the file whose history this file continues.
	HistoryBase jsonl.Raw `json:"history_base"`
	EventID     string    `json:"event_id"`
}

// thread is the description of a session in a rollout's header or from the app server.
type thread struct {
	Dir        string `json:"cwd"`
	CLIVersion string `json:"cli_version,case:ignore"`
	Parent     string `json:"parent_thread_id,case:ignore"`
	ForkOf     string `json:"forked_from_id,case:ignore"`
	// A rollout has Git, and the app server has GitInfo.
	Git struct {
		Branch string `json:"branch"`
		Remote string `json:"repository_url"`
	} `json:"git"`
	GitInfo struct {
		Branch string `json:"branch"`
		Remote string `json:"originUrl"`
	} `json:"gitInfo"`
}

// session describes the thread. Before 0.139, only the thread's source field names a subagent's parent.
func (t thread) session(id string, source jsonl.Raw) contracts.Session {
	s := contracts.Session{ID: id, Parent: t.Parent, Dir: t.Dir, Version: t.CLIVersion}
	s.Branch, s.Remote = cmp.Or(t.Git.Branch, t.GitInfo.Branch), cmp.Or(t.Git.Remote, t.GitInfo.Remote)
	if s.Parent == "" && source.IsObject() {
		s.Parent = jsonl.As[struct {
			Subagent struct {
				Spawn thread `json:"thread_spawn,case:ignore"`
			} `json:"subagent,case:ignore"`
		}](source).Subagent.Spawn.Parent
	}
	if s.Parent == "" {
		s.ForkOf = t.ForkOf
	}
	return s
}

// params is the body of the app server's notification, request or reply.
type params struct {
	ThreadID string `json:"threadId"`
	TurnID   string `json:"turnId"`
	ItemID   string `json:"itemId"`
	Item     *item  `json:"item"`
	Thread   struct {
		thread
		ID      string         `json:"id"`
		Name    string         `json:"name"`
		Model   string         `json:"model"`
		Source  jsonl.Raw      `json:"source"`
		Created contracts.Time `json:"createdAt"`
	} `json:"thread"`
	Turn struct {
		ID        string         `json:"id"`
		Status    string         `json:"status"`
		Error     jsonl.Raw      `json:"error"`
		Completed contracts.Time `json:"completedAt"`
	} `json:"turn"`
	TokenUsage struct {
		Total tokens `json:"total"`
		Last  tokens `json:"last"`
	} `json:"tokenUsage"`
	Started    contracts.Time `json:"startedAtMs"`
	Completed  contracts.Time `json:"completedAtMs"`
	Model      string         `json:"model"`
	Tier       string         `json:"serviceTier"`
	ToModel    string         `json:"toModel"`
	Dir        string         `json:"cwd"`
	ThreadName string         `json:"threadName"`
	Command    jsonl.Raw      `json:"command"`
	Reason     jsonl.Raw      `json:"reason"`
	CodexHome  string         `json:"codexHome"`
	Message    jsonl.Raw      `json:"message"`
	Error      jsonl.Raw      `json:"error"`
}
