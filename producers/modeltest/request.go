package modeltest

import (
	"cmp"
	"context"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/ebo/ebo/contracts/parse/jsonl"
)

// API is the last part of a request's path.
type API string

// The APIs.
const (
	Messages    API = "messages"
	Responses   API = "responses"
	Completions API = "completions"
	// GenerateContent is Gemini's.
	GenerateContent API = "generateContent"
)

// Request is what a harness asked of the model.
type Request struct {
	API   API
	Model string
	// Stream is false if the answer is wanted in one piece.
	Stream bool
	// Key is the credential, from any header that may hold it.
	Key string
	// Step counts the conversation's earlier answers, which all had calls.
	Step int
	// Tools names the tools on offer, and Prompts holds the text of each user message.
	Tools, Prompts []string
	Body           []byte
	// Context ends when the harness closes the connection, so that a step can wait for that.
	Context context.Context
}

// callID matches the ids of the server's tool calls. They hold the step's number, so the server needs no state for a conversation.
var callID = regexp.MustCompile(`call_step(\d+)_`)

func readRequest(r *http.Request) (*Request, error) {
	data, err := io.ReadAll(r.Body)
	if err != nil {
		return nil, err
	}
	type named struct {
		Name string `json:"name"`
	}
	type message struct {
		Role    string    `json:"role"`
		Content jsonl.Raw `json:"content"`
	}
	var body struct {
		Model  string `json:"model"`
		Stream bool   `json:"stream"`
		Tools  []struct {
			named
			Function named `json:"function"`
		} `json:"tools"`
		Messages []message `json:"messages"`
		Input    []message `json:"input"`
	}
	if err := jsonl.Decode(data, &body); err != nil {
		return nil, err
	}
	request := &Request{
		API: apiOf(r), Model: body.Model, Stream: body.Stream, Body: data, Context: r.Context(),
		Key: cmp.Or(r.Header.Get("X-Api-Key"), strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")),
	}
	for _, tool := range body.Tools {
		request.Tools = append(request.Tools, cmp.Or(tool.Name, tool.Function.Name))
	}
	for _, m := range slices.Concat(body.Messages, body.Input) {
		if text := m.Content.Text(); m.Role == "user" && text != "" {
			request.Prompts = append(request.Prompts, text)
		}
	}
	if request.API == GenerateContent {
		request.readGenerateContent(r)
	}
	for _, id := range callID.FindAllSubmatch(data, -1) {
		step, _ := strconv.Atoi(string(id[1]))
		request.Step = max(request.Step, step+1)
	}
	return request, nil
}

// Call is a tool call: a Shell command, in whichever tool the harness has for that,
// or else a Tool by its name.
type Call struct {
	Shell string
	Tool  string
	// Input is marshalled as JSON. A string is the input of a freeform tool.
	Input any
}

// resolveShellCall turns a shell command into a call of the tool that this harness offers for commands.
func (r *Request) resolveShellCall(c Call) Call {
	switch {
	case c.Tool != "":
		return c
	case r.API == GenerateContent:
		return Call{Tool: "run_shell_command", Input: object{"command": c.Shell}}
	case slices.Contains(r.Tools, "Bash"):
		return Call{Tool: "Bash", Input: object{"command": c.Shell}}
	case slices.Contains(r.Tools, "bash"): // dsh requires a description, which Pi ignores
		return Call{Tool: "bash", Input: object{"command": c.Shell, "description": "Run a command"}}
	}
	input := object{"cmd": c.Shell, "yield_time_ms": 30000}
	if slices.Contains(r.Tools, "exec_command") {
		return Call{Tool: "exec_command", Input: input}
	}
	// Codex's newer models reach their tools only through JavaScript.
	return Call{Tool: "exec", Input: "text(await tools.exec_command(" + marshal(input) + "));"}
}
