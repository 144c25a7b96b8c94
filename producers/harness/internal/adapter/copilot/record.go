package copilot

import (
	"cmp"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
)

// record is one event.
type record struct {
	Type      string         `json:"type"`
	ID        string         `json:"id"`
	Parent    string         `json:"parentId"`
	Time      contracts.Time `json:"timestamp"`
	AgentID   string         `json:"agentId"`
	Ephemeral bool           `json:"ephemeral"`
	Data      data           `json:"data"`

	// The result that ends the output has these in place of data.
	SessionID string          `json:"sessionId"`
	Exit      contracts.Count `json:"exitCode"`
}

// agent returns the subagent that acted. Older versions know it only by the call that started it.
func (r *record) agent() string { return cmp.Or(r.AgentID, r.Data.ParentCall) }

// data has the fields that are read, of all types of event.
type data struct {
	ParentCall string `json:"parentToolCallId"`

	// Of a session. A change of its place has the fields of Context at the top.
	SessionID     string `json:"sessionId"`
	Version       string `json:"copilotVersion"`
	Context       place  `json:"context"`
	Branch        string `json:"branch"`
	Title         string `json:"title"`
	SelectedModel string `json:"selectedModel"`
	NewModel      string `json:"newModel"`
	ChosenModel   string `json:"chosenModel"`
	NewMode       string `json:"newMode"`

	// Of a message.
	Content        string        `json:"content"`
	Transformed    string        `json:"transformedContent"`
	Source         string        `json:"source"`
	IsContinuation bool          `json:"isAutopilotContinuation"`
	Requests       []toolRequest `json:"toolRequests"`
	Chunk          int           `json:"chunkIndex"`
	Reasoning      jsonl.Raw     `json:"reasoningText"`
	Opaque         jsonl.Raw     `json:"reasoningOpaque"`
	Name           string        `json:"name"`

	// Of usage. A message has the model, the request's id and the output's tokens.
	request
	Usage        request                 `json:"usage"`
	Compaction   *request                `json:"compactionTokensUsed"`
	ModelMetrics map[string]modelMetrics `json:"modelMetrics"`

	// Of a call.
	Call       string    `json:"toolCallId"`
	Tool       string    `json:"toolName"`
	Arguments  jsonl.Raw `json:"arguments"`
	Server     string    `json:"mcpServerName"`
	Success    *bool     `json:"success"`
	ByUser     bool      `json:"isUserRequested"`
	Result     result    `json:"result"`
	Shell      exit      `json:"shellExecution"`
	ToolUsage  jsonl.Raw `json:"toolUsage"`
	Permission struct {
		Call      string `json:"toolCallId"`
		Command   string `json:"fullCommandText"`
		Intention string `json:"intention"`
	} `json:"permissionRequest"`
	ResolvedByHook bool `json:"resolvedByHook"`
	// Error is an object in a call's result, and a text elsewhere.
	Error jsonl.Raw `json:"error"`

	// Of a subagent.
	AgentName string   `json:"agentName"`
	ToolCalls *float64 `json:"totalToolCalls"`
	Cancelled bool     `json:"cancelled"`

	// Of notices, errors and endings.
	Kind         notification    `json:"kind"`
	Message      string          `json:"message"`
	InfoType     string          `json:"infoType"`
	WarningType  string          `json:"warningType"`
	ErrorType    string          `json:"errorType"`
	ErrorMessage string          `json:"errorMessage"`
	StatusCode   contracts.Count `json:"statusCode"`
	Reason       string          `json:"reason"`
	Summary      string          `json:"summary"`
	Outcome      string          `json:"outcome"`
	ShutdownType string          `json:"shutdownType"`
	ErrorReason  string          `json:"errorReason"`
}

// place is where a session works.
type place struct {
	Dir        string `json:"cwd"`
	Branch     string `json:"branch"`
	Repository string `json:"repository"`
	Host       string `json:"repositoryHost"`
	HostType   string `json:"hostType"`
}

// remote returns the repository's URL. That of another host than GitHub does not follow from the repository's name.
func (p *place) remote() string {
	if p.Repository == "" || p.HostType != "github" {
		return ""
	}
	return "https://" + cmp.Or(p.Host, "github.com") + "/" + p.Repository
}

type toolRequest struct {
	Call      string    `json:"toolCallId"`
	Tool      string    `json:"name"`
	Arguments jsonl.Raw `json:"arguments"`
	Server    string    `json:"mcpServerName"`
}

// result is what a call returned, or with Kind how a request for permission was answered.
type result struct {
	Content  string `json:"content"`
	Contents []exit `json:"contents"`
	Kind     string `json:"kind"`
}

type exit struct {
	Code contracts.Count `json:"exitCode"`
}

type failure struct {
	Message string `json:"message"`
	Code    string `json:"code"`
}

// notification says what the harness tells the model of.
type notification struct {
	Type  string          `json:"type"`
	Shell string          `json:"shellId"`
	Exit  contracts.Count `json:"exitCode"`
}

// request is one request to a model.
type request struct {
	tokens
	Model        string `json:"model"`
	RequestID    string `json:"apiCallId"`
	Purpose      string `json:"interactionType"`
	FinishReason string `json:"finishReason"`
	Accounting   struct {
		ID string `json:"usageId"`
	} `json:"accounting"`
}

type modelMetrics struct {
	Requests struct {
		Count contracts.Count `json:"count"`
	} `json:"requests"`
	Usage tokens `json:"usage"`
}

// tokens counts as Copilot does: the input includes both caches, and the output includes reasoning.
type tokens struct {
	Input      contracts.Count `json:"inputTokens"`
	CacheRead  contracts.Count `json:"cacheReadTokens"`
	CacheWrite contracts.Count `json:"cacheWriteTokens"`
	Output     contracts.Count `json:"outputTokens"`
}

// usage makes the buckets disjoint. Copilot writes zeros where a provider gave no counts, and leaves out an unused cache.
func (t tokens) usage() contracts.Usage {
	if t.Input.N <= 0 {
		return contracts.Usage{Output: contracts.Count{N: max(t.Output.N, 0), Known: t.Output.N > 0}}
	}
	read, written := contracts.Known(t.CacheRead.N), contracts.Known(t.CacheWrite.N)
	return contracts.Usage{Input: t.Input.Minus(read).Minus(written), CacheRead: read, CacheWrite: written, Output: t.Output}
}
