package modeltest

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"

	"github.com/ebo/ebo/contracts/parse/jsonl"
)

// ComputerStep is one answer of a model that has OpenAI's computer tool.
type ComputerStep struct {
	Say     string
	Actions []Action
	// SafetyCheck, if set, is the code of a check that comes with the actions.
	SafetyCheck string
	// Usage is [DefaultUsage] if left out, and Status that of an error to answer with instead.
	Usage  Usage
	Status int
}

// Action is one of the computer tool's, as the API spells it.
type Action = map[string]any

// Click returns a click with the left button.
func Click(x, y int) Action { return Action{"type": "click", "button": "left", "x": x, "y": y} }

// Type returns the typing of a text.
func Type(text string) Action { return Action{"type": "type", "text": text} }

// Press returns the pressing of keys together.
func Press(keys ...string) Action { return Action{"type": "keypress", "keys": keys} }

// GoTo returns the actions that open an address.
func GoTo(address string) []Action {
	return []Action{Press("CTRL", "L"), Type(address), Press("ENTER")}
}

// ServeComputer serves conversations with the computer tool, which name their history by previous_response_id. In each request
// that answer gets, Step counts the earlier answers, and Prompts holds only the conversation's first message.
func ServeComputer(t testing.TB, answer func(*Request) ComputerStep) *Server {
	s := &Server{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		request, serial, err := s.continueConversation(r)
		if err != nil {
			writeError(w, Step{Status: http.StatusBadRequest, ErrorMessage: err.Error()})
			return
		}
		step := answer(request)
		if step.Status != 0 {
			writeError(w, Step{Status: step.Status})
			return
		}
		fmt.Fprint(w, marshal(step.response(request.Model, serial)))
	}))
	t.Cleanup(server.Close)
	s.URL = server.URL
	return s
}

// continueConversation reads a request, and refuses one that does not answer the previous response's call with a screenshot.
func (s *Server) continueConversation(r *http.Request) (request *Request, serial int, err error) {
	data, err := io.ReadAll(r.Body)
	body := jsonl.As[struct {
		Model    string         `json:"model"`
		Previous string         `json:"previous_response_id"`
		Input    []jsonl.Fields `json:"input"`
	}](data)
	if err != nil || len(body.Input) == 0 || !strings.HasSuffix(r.URL.Path, "/responses") {
		return nil, 0, fmt.Errorf("this is no request to the Responses API: %.200s", data)
	}
	request = &Request{
		API: Responses, Model: body.Model, Key: strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "),
		Prompts: []string{body.Input[0]["content"].Text()}, Body: data, Context: r.Context(),
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if body.Previous != "" {
		previous, err := strconv.Atoi(strings.TrimPrefix(body.Previous, "resp_"))
		image := jsonl.As[jsonl.Fields](body.Input[0]["output"])["image_url"].String()
		answersCall := body.Input[0]["call_id"].String() == fmt.Sprint("call_", previous) && strings.HasPrefix(image, "data:image/png;base64,iVBOR")
		if err != nil || !answersCall {
			return nil, 0, fmt.Errorf("no tool output found for the computer call of %s", body.Previous)
		}
		request.Step, request.Prompts = s.requests[previous].Step+1, s.requests[previous].Prompts
	}
	s.requests = append(s.requests, request)
	return request, len(s.requests) - 1, nil
}

func (step ComputerStep) response(model string, serial int) object {
	output := []object{}
	if step.Say != "" {
		output = append(output, object{"type": "message", "role": "assistant", "content": []object{{"type": "output_text", "text": step.Say}}})
	}
	if len(step.Actions) > 0 {
		checks := []object{}
		if step.SafetyCheck != "" {
			checks = append(checks, object{"id": "check_1", "code": step.SafetyCheck, "message": "Please review."})
		}
		output = append(output, object{"type": "computer_call", "call_id": fmt.Sprint("call_", serial), "actions": step.Actions, "pending_safety_checks": checks})
	}
	u := cmp.Or(step.Usage, DefaultUsage)
	return object{"id": fmt.Sprint("resp_", serial), "model": model, "status": "completed", "output": output, "usage": object{
		"input_tokens": u.Input + u.CacheRead + u.CacheWrite, "output_tokens": u.Output,
		"input_tokens_details": object{"cached_tokens": u.CacheRead, "cache_write_tokens": u.CacheWrite},
	}}
}
