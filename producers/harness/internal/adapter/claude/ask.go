package claude

import (
	"bufio"
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
	"github.com/ebo/ebo/producers/harness/internal/argv"
)

var _ contracts.Asker = adapter{}

// judgeSwitches lists the environment variables that make Claude Code send nothing but the judge's question, and use no model
// but the named one.
var judgeSwitches = []string{
	"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "CLAUDE_CODE_DISABLE_CLAUDE_MDS", "CLAUDE_CODE_DISABLE_AUTO_MEMORY",
	"CLAUDE_CODE_DISABLE_ENVIRONMENT_INFO", "CLAUDE_CODE_DISABLE_CURRENT_DATE",
	// Without these two, "@path" in a transcript would make Claude Code read and send that file, even with no tools.
	"CLAUDE_CODE_DISABLE_ATTACHMENTS", "CLAUDE_CODE_DISABLE_FILE_MENTIONS",
	"CLAUDE_CODE_NO_MODEL_FALLBACK", "CLAUDE_CODE_DISABLE_LEGACY_MODEL_REMAP",
	"CLAUDE_CODE_DISABLE_REFUSAL_FALLBACK", "CLAUDE_CODE_DISABLE_REFUSAL_RETRY",
	// No evidence is sent twice, so writing it to the cache would only add cost.
	"DISABLE_PROMPT_CACHING",
}

func (adapter) Backend() contracts.ProgramBackend {
	return contracts.ProgramBackend{
		Name: "claude-agent-sdk", BaseURL: "ANTHROPIC_BASE_URL", Continuations: 3,
		Logins: []string{"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN"},
	}
}

// Ask talks to the program as the Agent SDK does. It passes no schema, because the program would use a tool to enforce
// it.
func (adapter) Ask(r *contracts.LaunchRequest, q *contracts.Question, answer *contracts.Answer) (*contracts.Launch, error) {
	const instructions = "instructions.txt"
	env := map[string]string{"CLAUDE_CODE_MAX_OUTPUT_TOKENS": strconv.Itoa(q.MaxOutputTokens)}
	for _, name := range judgeSwitches {
		env[name] = "1"
	}
	prompt, err := json.Marshal(map[string]any{"type": "user", "message": map[string]string{"role": "user", "content": q.Evidence}})
	return &contracts.Launch{
		Args: slices.Concat([]string{
			"-p", "--input-format", "stream-json", "--output-format", "stream-json", "--verbose", "--include-partial-messages",
			"--tools=", "--strict-mcp-config", "--setting-sources=", "--disable-slash-commands", "--no-session-persistence",
			"--max-turns", "1", "--system-prompt-file", filepath.Join(r.Home, instructions),
		}, argv.Option("--model", q.Model), argv.Option("--effort", q.Effort)),
		Env:   env,
		Files: []contracts.HomeFile{{Path: instructions, Content: []byte(q.Instructions)}},
		Converse: func(_ context.Context, peer contracts.Peer) error {
			go peer.Stdin.Write(append(prompt, '\n')) //nolint:errcheck // if the process has exited, reading its output fails too
			return readAnswer(peer, answer)
		},
	}, err
}

// readAnswer reads the program's output up to the result. It stops early at a truncated response, because the program would
// pay for further requests to continue it.
func readAnswer(peer contracts.Peer, answer *contracts.Answer) error {
	out := bufio.NewReader(peer.Stdout)
	for answer.Failure == "" {
		line, err := out.ReadBytes('\n')
		if err != nil {
			return err
		}
		r := jsonl.As[struct {
			Type    string `json:"type"`
			Version string `json:"claude_code_version"`
			Event   struct {
				Type    string  `json:"type"`
				Message message `json:"message"`
				Usage   usage   `json:"usage"`
				Delta   struct {
					Text       string `json:"text"`
					StopReason string `json:"stop_reason"`
				} `json:"delta"`
			} `json:"event"`
			IsError    bool      `json:"is_error"`
			Status     int       `json:"api_error_status"`
			StopReason string    `json:"stop_reason"`
			Result     string    `json:"result"`
			Errors     jsonl.Raw `json:"errors"`
			Usage      usage     `json:"usage"`
		}](line)
		answer.Build = cmp.Or(answer.Build, r.Version)
		event := r.Event
		switch cmp.Or(event.Type, r.Type) {
		case "message_start":
			answer.Text, answer.Model, answer.Usage = "", event.Message.Model, event.Message.Usage.tokens()
		case "content_block_delta":
			answer.Text += event.Delta.Text
		case "message_delta":
			answer.Usage.Output = event.Usage.Output
			answer.Stopped(event.Delta.StopReason)
		case "result":
			if total := r.Usage.tokens(); totalTokens(total) > 0 {
				answer.Usage = total
			}
			answer.Stopped(r.StopReason)
			if r.IsError {
				answer.FailWithStatus(r.Status, cmp.Or(r.Result, r.Errors.Text()))
			} else {
				answer.Text = r.Result
			}
			return nil
		}
	}
	return nil
}
