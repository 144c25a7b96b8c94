package cursor

import (
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
)

// record holds the fields that are read from a line of either channel.
type record struct {
	Type    string `json:"type"`
	Subtype string `json:"subtype"`
	Role    string `json:"role"`
	Message struct {
		Content jsonl.Raw `json:"content"`
	} `json:"message"`

	Status string    `json:"status"`
	Error  jsonl.Raw `json:"error"`

	Session   string         `json:"session_id"`
	Dir       string         `json:"cwd"`
	Model     string         `json:"model"`
	Time      contracts.Time `json:"timestamp_ms"`
	ModelCall string         `json:"model_call_id"`
	Call      string         `json:"call_id"`
	Tool      jsonl.Fields   `json:"tool_call"`
	Request   string         `json:"request_id"`
	IsError   bool           `json:"is_error"`
	Result    jsonl.Raw      `json:"result"`
	Usage     struct {
		Input      contracts.Count `json:"inputTokens"`
		CacheRead  contracts.Count `json:"cacheReadTokens"`
		CacheWrite contracts.Count `json:"cacheWriteTokens"`
		Output     contracts.Count `json:"outputTokens"`
	} `json:"usage"`
}

type normalizer struct {
	path pathInfo

	Model string `json:",omitzero"`
	// Running lists a stream's calls that have started and not completed.
	Running []string `json:",omitzero"`
}

func (n *normalizer) Normalize(value []byte, out *contracts.Output) error {
	var r record
	if err := jsonl.Decode(value, &r); err != nil {
		return err
	}
	if r.Type == "turn_ended" || r.Type == "" && r.Role != "" {
		n.readTranscriptRecord(&r, out)
		return nil
	}
	out.Type(strings.TrimSuffix(r.Type+"/"+r.Subtype, "/"))
	n.readStreamRecord(&r, out)
	return nil
}
