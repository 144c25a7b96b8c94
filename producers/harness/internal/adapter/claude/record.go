package claude

import (
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
	"github.com/ebo/ebo/producers/internal/otel"
)

// record holds the fields that are read from a line of any channel. A message has the same shape in a transcript and in
// a stream. The fields around it are in camel case in a transcript, and in snake case in a stream.
type record struct {
	Type    string         `json:"type"`
	Subtype string         `json:"subtype"`
	UUID    string         `json:"uuid"`
	Time    contracts.Time `json:"timestamp"`
	Dir     string         `json:"cwd"`
	Message message        `json:"message"`
	Error   jsonl.Raw      `json:"error"`
	transcriptFields
	streamFields
	otel.Export
}

type transcriptFields struct {
	SessionID      string `json:"sessionId"`
	ParentUUID     string `json:"parentUuid"`
	Version        string `json:"version"`
	Branch         string `json:"gitBranch"`
	IsSidechain    bool   `json:"isSidechain"`
	AgentID        string `json:"agentId"`
	AgentType      string `json:"agentType"`
	RequestID      string `json:"requestId"`
	RequestSession string `json:"requestSessionId"`
	ForkedFrom     struct {
		SessionID string `json:"sessionId"`
	} `json:"forkedFrom"`

	IsMeta           bool          `json:"isMeta"`
	IsCompactSummary bool          `json:"isCompactSummary"`
	IsAPIError       bool          `json:"isApiErrorMessage"`
	Content          jsonl.Raw     `json:"content"`
	Details          resultDetails `json:"toolUseResult"`
	DenialKind       string        `json:"toolDenialKind"`
	CallEnded        string        `json:"toolCallEnded"`

	Attachment struct {
		Type    string    `json:"type"`
		Content jsonl.Raw `json:"content"`
		Prompt  content   `json:"prompt"`
		hook
	} `json:"attachment"`
	StopHooks  []hook `json:"hookInfos"`
	ProgressOf string `json:"parentToolUseID"`
	Progress   struct {
		Type    string  `json:"type"`
		AgentID string  `json:"agentId"`
		Record  *record `json:"message"`
		hook
	} `json:"data"`

	CustomTitle string `json:"customTitle"`
	ModelTitle  string `json:"aiTitle"`
	Leaf        string `json:"leafUuid"`
	PullRequest string `json:"prUrl"`

	SessionCost float64   `json:"totalCostUSD"`
	CostSince   jsonl.Raw `json:"startTime"`
}

type streamFields struct {
	StreamSession string         `json:"session_id"`
	StreamVersion string         `json:"claude_code_version"`
	StreamAgent   string         `json:"agent_id"`
	StreamRequest string         `json:"request_id"`
	StreamDetails resultDetails  `json:"tool_use_result"`
	ParentCall    string         `json:"parent_tool_use_id"`
	WrittenAt     contracts.Time `json:"written_at"`
	Model         string         `json:"model"`
	IsSynthetic   bool           `json:"isSynthetic"`
	ErrorStatus   jsonl.Raw      `json:"error_status"`
	ResultMeta    []struct {
		ID         string `json:"id"`
		DenialKind string `json:"non_execution_kind"`
		CallEnded  string `json:"call_ended"`
	} `json:"tool_result_meta"`

	TaskID   string `json:"task_id"`
	TaskCall string `json:"tool_use_id"`
	Status   string `json:"status"`
	Summary  string `json:"summary"`

	Request struct {
		Subtype string    `json:"subtype"`
		Tool    string    `json:"tool_name"`
		Call    string    `json:"tool_use_id"`
		Input   jsonl.Raw `json:"input"`
	} `json:"request"`
	Event struct {
		Type  string `json:"type"`
		Usage usage  `json:"usage"`
	} `json:"event"`

	IsError        bool                  `json:"is_error"`
	TerminalReason string                `json:"terminal_reason"`
	StopReason     string                `json:"stop_reason"`
	Result         jsonl.Raw             `json:"result"`
	Errors         jsonl.Raw             `json:"errors"`
	Cost           float64               `json:"total_cost_usd"`
	Usage          usage                 `json:"usage"`
	Totals         map[string]modelUsage `json:"modelUsage"`
	TurnTotals     map[string]modelUsage `json:"model_usage_since_last_result"`
}

type message struct {
	ID         string  `json:"id"`
	Model      string  `json:"model"`
	StopReason string  `json:"stop_reason"`
	Content    content `json:"content"`
	Usage      usage   `json:"usage"`
}

type block struct {
	Type    string    `json:"type"`
	Text    jsonl.Raw `json:"text"`
	ID      string    `json:"id"`
	Name    string    `json:"name"`
	Input   jsonl.Raw `json:"input"`
	Call    string    `json:"tool_use_id"`
	IsError bool      `json:"is_error"`
	Content content   `json:"content"`
}

// content is a list of blocks. In JSON it may also be a plain string or a single block.
type content []block

// DecodeFrom implements [jsonl.Decodable].
func (c *content) DecodeFrom(d *jsonl.Decoder) {
	switch d.Peek() {
	case '{':
		*c = content{{}}
		d.Decode(&(*c)[0])
	case '"':
		*c = content{{Type: "text"}}
		d.Decode(&(*c)[0].Text)
	default:
		d.Decode((*[]block)(c))
	}
}

// text joins the text of the blocks by newlines.
func (c content) text() string {
	var parts []string
	for i := range c {
		if text := c[i].Text.String(); text != "" {
			parts = append(parts, text)
		}
	}
	return strings.Join(parts, "\n")
}

// resultDetails is a tool's structured result. Each tool has its own shape. For an error the JSON is a string, and the struct
// stays empty.
type resultDetails struct {
	Type     string    `json:"type"`
	Status   jsonl.Raw `json:"status"`
	Content  jsonl.Raw `json:"content"`
	AgentID  string    `json:"agentId"`
	FilePath string    `json:"filePath"`
	Patch    jsonl.Raw `json:"structuredPatch"`

	// These fields describe a subagent. Usage is the usage of its last request.
	Calls contracts.Count `json:"totalToolUseCount"`
	Usage usage           `json:"usage"`
	Model string          `json:"resolvedModel"`
	Skill string          `json:"commandName"`

	// Only a web search has Query and Seconds, and only a fetch has URL and Code.
	Query   jsonl.Raw `json:"query"`
	Seconds jsonl.Raw `json:"durationSeconds"`
	URL     jsonl.Raw `json:"url"`
	Code    jsonl.Raw `json:"codeText"`

	Stdout      jsonl.Raw       `json:"stdout"`
	Interrupted bool            `json:"interrupted"`
	ExitMeaning string          `json:"returnCodeInterpretation"`
	ShellDiff   jsonl.Raw       `json:"bashEditDiff"`
	Background  string          `json:"backgroundTaskId"`
	ShellID     string          `json:"shellId"`
	Exit        contracts.Count `json:"exitCode"`
	Task        struct {
		ID     string          `json:"task_id"`
		Status string          `json:"status"`
		Exit   contracts.Count `json:"exitCode"`
	} `json:"task"`
}
