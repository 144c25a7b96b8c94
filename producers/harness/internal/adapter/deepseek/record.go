package deepseek

import (
	"cmp"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
)

// record is a log's header, one of its events, or a message of the JSON-RPC server.
type record struct {
	event

	ID              jsonl.Raw      `json:"id"` // a number in a reply
	Cwd             templateString `json:"cwd"`
	ParentSession   templateString `json:"parentSession"`
	Origin          string         `json:"origin"`
	DelegationDepth int64          `json:"delegationDepth"`
	SeedLength      int64          `json:"seedLength"`
	IsSeeded        bool           `json:"isSeeded"`
	CreatedAt       contracts.Time `json:"createdAt"`
	Version         int            `json:"version"`

	JSONRPC string    `json:"jsonrpc"`
	Error   jsonl.Raw `json:"error"`
	Method  string    `json:"method"`
	Params  struct {
		Session templateString `json:"sessionId"`
		Event   event          `json:"event"`
		Parent  templateString `json:"parentSessionId"`
		Child   templateString `json:"childSessionId"`
	} `json:"params"`
}

// templateString is a string that a published file may have replaced with a {{placeholder}}.
type templateString string

func (g templateString) value() string {
	if strings.HasPrefix(string(g), "{{") {
		return ""
	}
	return string(g)
}

type event struct {
	Type string          `json:"type"`
	Seq  contracts.Count `json:"seq"`
	Time contracts.Time  `json:"time"`
	// SurfaceOp is an object if the event replaces earlier events in the model's context.
	SurfaceOp jsonl.Raw `json:"surfaceOp"`
	Data      eventData `json:"data"`
}

// eventData has the fields of every event that is read. A field whose type differs between events is raw.
type eventData struct {
	// For a user's message the data is the message itself. Early in format 0, that was true of every message.
	message
	Message    *message      `json:"message"`
	Provenance messageSource `json:"provenance"`

	Turn      int64     `json:"turn"`
	Step      int64     `json:"step"`
	Model     string    `json:"model"`
	Usage     *usage    `json:"usage"`
	Summary   jsonl.Raw `json:"summary"`
	Reason    jsonl.Raw `json:"reason"`
	Chunk     chunk     `json:"chunk"`
	Stream    jsonl.Raw `json:"stream"`
	Inherited bool      `json:"inherited"`

	CallID    string    `json:"callId"`
	SubCallID string    `json:"subCallId"`
	Name      string    `json:"name"`
	ToolName  string    `json:"toolName"`
	Arguments jsonl.Raw `json:"arguments"`
	Args      string    `json:"args"`
	Error     jsonl.Raw `json:"error"`
	Meta      jsonl.Raw `json:"meta"`

	Child templateString `json:"childId"`
	Title string         `json:"title"`
	Label string         `json:"label"`

	Point    string `json:"point"`
	Decision string `json:"decision"`
}

type message struct {
	ID         string        `json:"id"`
	Content    jsonl.Raw     `json:"content"`
	Source     messageSource `json:"source"`
	ToolCallID string        `json:"toolCallId"`
	IsError    bool          `json:"isError"`
}

// body returns the event's message, wherever its format has it.
func (d *eventData) body() *message { return cmp.Or(d.Message, &d.message) }

type messageSource struct {
	Kind   string `json:"kind"`
	Plugin string `json:"plugin"`
	Model  string `json:"model"`
	Sender string `json:"senderSessionId"`
}

type block struct {
	Type       string    `json:"type"`
	Text       jsonl.Raw `json:"text"`
	ToolCallID string    `json:"toolCallId"`
	Content    jsonl.Raw `json:"content"`
	IsError    bool      `json:"isError"`
}

// endReason says why a response or a turn ended.
type endReason struct {
	Kind    string  `json:"kind"`
	Failure failure `json:"failure"`
	Error   failure `json:"error"`
	Message string  `json:"message"`
	Reason  struct {
		Kind string `json:"kind"`
	} `json:"reason"`
}

type failure struct {
	Code    string `json:"code"`
	Message string `json:"message"`
}

type usage struct {
	Input      contracts.Count `json:"inputTokens"`
	CacheRead  contracts.Count `json:"cacheReadTokens"`
	CacheWrite contracts.Count `json:"cacheWriteTokens"`
	Output     contracts.Count `json:"outputTokens"`
}

func (u *usage) tokens() contracts.Usage {
	if u == nil {
		return contracts.Usage{}
	}
	return contracts.Usage{Input: u.Input, CacheRead: u.CacheRead, CacheWrite: u.CacheWrite, Output: u.Output}
}
