package atif

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
	"github.com/ebo/ebo/producers/harness/internal/toolcall"
)

type call struct {
	ID        string    `json:"tool_call_id"`
	Tool      string    `json:"function_name"`
	Arguments jsonl.Raw `json:"arguments"`
}

type result struct {
	Call      string    `json:"source_call_id"`
	Content   jsonl.Raw `json:"content"`
	Subagents []struct {
		ID      string `json:"trajectory_id"`
		Session string `json:"session_id"`
		Path    string `json:"trajectory_path"`
	} `json:"subagent_trajectory_ref"`
	Extra struct {
		IsError jsonl.Raw `json:"tool_result_is_error"`
	} `json:"extra"`
}

func (r *reader) emitCalls(s *step, message string) {
	calls := s.Calls
	if len(calls) == 0 {
		calls = commandsInMessage(message)
	}
	for i := range calls {
		c := &calls[i]
		c.ID = cmp.Or(c.ID, "call-"+strconv.Itoa(i+1))
		r.emit(toolcall.Event(c.ID, c.Tool, c.Arguments))
	}
	hasResult := map[string]bool{}
	var unnamed []result
	for _, result := range s.Observation.Results {
		if result.Call == "" {
			unnamed = append(unnamed, result)
			continue
		}
		hasResult[result.Call] = true
		r.emit(result.event(result.Call))
	}
	r.pairResults(slices.DeleteFunc(calls, func(c call) bool { return hasResult[c.ID] }), unnamed)
}

// pairResults matches the results that name no call with the calls that have no result.
func (r *reader) pairResults(calls []call, results []result) {
	for i, c := range calls {
		switch {
		case len(results) == len(calls):
			r.emit(results[i].event(c.ID))
		case len(results) > 0:
			// One terminal screen is the result of a batch of commands, and it does not say how each of them ended.
			e := contracts.Event{Kind: contracts.KindResult, Call: c.ID}
			if i == len(calls)-1 {
				e.Text = results[len(results)-1].Content.Text()
			}
			r.emit(e)
		case c.Tool == "finish":
			r.emit(contracts.Event{Kind: contracts.KindResult, Call: c.ID})
			r.emitReply(jsonl.As[step](c.Arguments).Message.Text())
		}
	}
}

// commandsInMessage returns the commands in a response that Terminus saved verbatim, as the model's JSON.
func commandsInMessage(message string) (calls []call) {
	if !strings.HasPrefix(message, "{") {
		return nil
	}
	type response struct {
		Commands []jsonl.Raw `json:"commands"`
	}
	type input struct {
		Keys jsonl.Raw `json:"keystrokes"`
	}
	for _, command := range jsonl.As[response](jsonl.Raw(message)).Commands {
		if jsonl.As[input](command).Keys.IsString() {
			calls = append(calls, call{Tool: "bash_command", Arguments: command})
		}
	}
	return calls
}

// wrappedOutput is the JSON that some agents wrap around a tool's output.
type wrappedOutput struct {
	Output  *string         `json:"output"`
	Exit    contracts.Count `json:"exit_code"`
	Status  string          `json:"status"`
	Success jsonl.Raw       `json:"success"`
	Error   string          `json:"error"`
}

// event converts the result. ATIF has no status field, so the event has a status only if the agent marked the result in
// a way of its own.
func (res *result) event(call string) contracts.Event {
	e := contracts.Event{Kind: contracts.KindResult, Call: call, Text: res.Content.Text()}
	var wrapped wrappedOutput
	if strings.HasPrefix(e.Text, "{") {
		wrapped = jsonl.As[wrappedOutput](jsonl.Raw(e.Text))
	}
	if wrapped.Output != nil && wrapped.Exit.Known {
		e.Text, e.Exit = cmp.Or(*wrapped.Output, wrapped.Error), wrapped.Exit
	} else if output, code, ok := cutExitNote(e.Text); ok {
		e.Text, e.Exit = output, contracts.Known(code)
	}
	e.Status = toolcall.StatusOf(e.Exit)
	marked := string(res.Extra.IsError)
	switch {
	case wrapped.Error != "" && (wrapped.Status == "error" || string(wrapped.Success) == "false"):
		e.Status, e.Text = contracts.StatusFailed, wrapped.Error
	case marked == "true":
		e.Status = contracts.StatusFailed
	case marked == "false":
		e.Status = cmp.Or(e.Status, contracts.StatusOK)
	}
	return e
}

// cutExitNote splits off the line that OpenClaw adds to a failed command's output.
func cutExitNote(text string) (output string, code int64, ok bool) {
	start := strings.LastIndexByte(text, '\n') + 1
	number, ok := strings.CutPrefix(text[start:], "(Command exited with code ")
	code, err := strconv.ParseInt(strings.TrimSuffix(number, ")"), 10, 64)
	return strings.TrimRight(text[:start], "\n"), code, ok && err == nil
}
