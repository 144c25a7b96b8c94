package gemini

import (
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
)

// record has the fields of every channel's records.
type record struct {
	metadata
	message
	outputRecord
	Set      *metadata `json:"$set"`
	Patch    jsonl.Raw `json:"$patch"`
	RewindTo string    `json:"$rewindTo"`
}

// metadata is a session's header, an update of it, or a whole session in the older form.
type metadata struct {
	SessionID   string         `json:"sessionId"`
	ProjectHash string         `json:"projectHash"`
	Started     contracts.Time `json:"startTime"`
	Kind        string         `json:"kind"`
	Summary     string         `json:"summary"`
	Messages    []jsonl.Raw    `json:"messages"`
}

type message struct {
	ID   string         `json:"id"`
	Time contracts.Time `json:"timestamp"`
	Type string         `json:"type"`
	// Content is a string, a part, or a list of either. Display is what the user typed, if that differs.
	Content  jsonl.Raw   `json:"content"`
	Display  jsonl.Raw   `json:"displayContent"`
	Model    string      `json:"model"`
	Thoughts []jsonl.Raw `json:"thoughts"`
	Tokens   *tokens     `json:"tokens"`
	Calls    []toolCall  `json:"toolCalls"`
}

type tokens struct {
	Input    contracts.Count `json:"input"` // includes Cached
	Cached   contracts.Count `json:"cached"`
	Tool     contracts.Count `json:"tool"` // the input from tools that the provider ran
	Output   contracts.Count `json:"output"`
	Thoughts contracts.Count `json:"thoughts"`
}

// usage is unknown if all counts are zero, which is what Gemini CLI writes for those that a provider leaves out.
func (t *tokens) usage() contracts.Usage {
	if t == nil || t.Input.N+t.Output.N+t.Thoughts.N == 0 {
		return contracts.Usage{}
	}
	return contracts.Usage{Input: t.Input.Minus(t.Cached).Plus(t.Tool), CacheRead: t.Cached, Output: t.Output.Plus(t.Thoughts)}
}

type toolCall struct {
	ID          string    `json:"id"`
	Name        string    `json:"name"`
	DisplayName string    `json:"displayName"`
	Args        jsonl.Raw `json:"args"`
	Status      string    `json:"status"`
	// Time is when the call reached its status.
	Time    contracts.Time `json:"timestamp"`
	Result  jsonl.Raw      `json:"result"`
	Display jsonl.Raw      `json:"resultDisplay"`
	AgentID string         `json:"agentId"`
}

// part is a piece of a message in Gemini's API.
type part struct {
	Text     string            `json:"text"`
	Thought  bool              `json:"thought"`
	Response *functionResponse `json:"functionResponse"`
}

type functionResponse struct {
	ID   string `json:"id"`
	Body struct {
		Output jsonl.Raw `json:"output"`
		Error  jsonl.Raw `json:"error"`
	} `json:"response"`
}

func partsOf(content jsonl.Raw) []part {
	list := []jsonl.Raw{content}
	if content.IsArray() {
		list = jsonl.As[[]jsonl.Raw](content)
	}
	parts := make([]part, len(list))
	for i, one := range list {
		if one.IsObject() {
			parts[i] = jsonl.As[part](one)
		} else {
			parts[i].Text = one.String()
		}
	}
	return parts
}

// textOf joins the parts' texts, without the model's thoughts.
func textOf(parts []part) string {
	var text strings.Builder
	for _, p := range parts {
		if !p.Thought {
			text.WriteString(p.Text)
		}
	}
	return text.String()
}

// outputRecord has the fields that only the stream and the JSON output have.
type outputRecord struct {
	OutputSession string    `json:"session_id"`
	Role          string    `json:"role"`
	Tool          string    `json:"tool_name"`
	Call          string    `json:"tool_id"`
	Parameters    jsonl.Raw `json:"parameters"`
	Status        string    `json:"status"`
	Output        string    `json:"output"`
	Severity      string    `json:"severity"`
	Notice        string    `json:"message"`
	Response      string    `json:"response"`
	Warnings      []string  `json:"warnings"`
	Error         *failure  `json:"error"`
	Stats         *stats    `json:"stats"`
}

type failure struct {
	Type    string          `json:"type"`
	Message string          `json:"message"`
	Code    contracts.Count `json:"code"`
}

// stats holds the totals of one run. The streams of older versions do not divide them among models.
type stats struct {
	modelStats
	Models map[string]modelStats `json:"models"`
}

type modelStats struct {
	// The stream has these three. Its output count leaves out thoughts, and so is not read.
	Prompt contracts.Count `json:"input_tokens"`
	Cached contracts.Count `json:"cached"`
	Total  contracts.Count `json:"total_tokens"`
	// The JSON output has this.
	Tokens *struct {
		Prompt   contracts.Count `json:"prompt"`
		Cached   contracts.Count `json:"cached"`
		Tool     contracts.Count `json:"tool"`
		Output   contracts.Count `json:"candidates"`
		Thoughts contracts.Count `json:"thoughts"`
	} `json:"tokens"`
}

func (s modelStats) usage() contracts.Usage {
	counts := tokens{Input: s.Prompt, Cached: s.Cached, Output: s.Total.Minus(s.Prompt)}
	if t := s.Tokens; t != nil {
		counts = tokens{Input: t.Prompt, Cached: t.Cached, Tool: t.Tool, Output: t.Output, Thoughts: t.Thoughts}
	}
	return counts.usage()
}
