package pi

import (
	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
)

// record is the header, an entry of a session file, or an event of JSON mode.
type record struct {
	Type      string         `json:"type"`
	ID        string         `json:"id"`
	ParentID  string         `json:"parentId"`
	Timestamp contracts.Time `json:"timestamp"`
	Message   message        `json:"message"`

	// These fields belong to the header. The first layout has BranchedFrom instead of ParentSession.
	Cwd           string `json:"cwd"`
	ParentSession string `json:"parentSession"`
	BranchedFrom  string `json:"branchedFrom"`

	Name       string    `json:"name"`
	ModelID    string    `json:"modelId"`
	Model      string    `json:"model"`
	Usage      usage     `json:"usage"`
	Summary    jsonl.Raw `json:"summary"`
	CustomType string    `json:"customType"`
	Content    jsonl.Raw `json:"content"`

	// These fields belong to the events of JSON mode.
	Entry   jsonl.Raw `json:"entry"`
	Result  jsonl.Raw `json:"result"`
	Aborted bool      `json:"aborted"`
}

type message struct {
	Role       string         `json:"role"`
	Content    jsonl.Raw      `json:"content"`
	Timestamp  contracts.Time `json:"timestamp"`
	Usage      usage          `json:"usage"`
	CustomType string         `json:"customType"`
	Command    string         `json:"command"`

	Model        string `json:"model"`
	StopReason   string `json:"stopReason"`
	ErrorMessage string `json:"errorMessage"`

	ToolCallID  string `json:"toolCallId"`
	ToolName    string `json:"toolName"`
	IsError     bool   `json:"isError"`
	NestedCalls struct {
		Calls []nestedCall `json:"calls"`
	} `json:"nestedCalls"`
}

type block struct {
	Type      string    `json:"type"`
	Text      string    `json:"text"`
	ID        string    `json:"id"`
	Name      string    `json:"name"`
	Arguments jsonl.Raw `json:"arguments"`
}

// nestedCall is a call that a tool made to another, as in code mode.
type nestedCall struct {
	ID        string    `json:"id"`
	Name      string    `json:"name"`
	Arguments jsonl.Raw `json:"arguments"`
	Status    string    `json:"status"`
	Error     string    `json:"error"`
}

type usage struct {
	Input          contracts.Count `json:"input"`
	CacheRead      contracts.Count `json:"cacheRead"`
	CacheWrite     contracts.Count `json:"cacheWrite"`
	CacheWriteHour contracts.Count `json:"cacheWrite1h"`
	Output         contracts.Count `json:"output"`
	Cost           struct {
		Total float64 `json:"total"`
	} `json:"cost"`
}

// reported distinguishes a provider's counts from the zeros that Pi starts each response with.
func (u usage) reported() bool {
	return u.Input.N > 0 || u.CacheRead.N > 0 || u.CacheWrite.N > 0 || u.Output.N > 0
}

func (u usage) tokens() contracts.Usage {
	if !u.reported() {
		return contracts.Usage{}
	}
	return contracts.Usage{
		Input: u.Input, CacheRead: u.CacheRead, CacheWrite: u.CacheWrite, Output: u.Output, CacheWriteHour: u.CacheWriteHour.N,
	}
}
