package atif

import (
	"cmp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/ebo/ebo/contracts"
)

type outputStep struct {
	ID          int            `json:"step_id"`
	Time        contracts.Time `json:"timestamp,omitzero"`
	Source      string         `json:"source"`
	Model       string         `json:"model_name,omitzero"`
	Message     string         `json:"message"`
	Calls       []outputCall   `json:"tool_calls,omitempty"`
	Observation struct {
		Results []*outputResult `json:"results"`
	} `json:"observation,omitzero"`
	Metrics  object `json:"metrics,omitempty"`
	Requests int    `json:"llm_call_count,omitzero"`
	Extra    object `json:"extra,omitempty"`

	hasResult bool
}

type outputCall struct {
	ID        string `json:"tool_call_id"`
	Tool      string `json:"function_name"`
	Arguments object `json:"arguments"`
	Extra     object `json:"extra"`
}

type outputResult struct {
	Call      string   `json:"source_call_id"`
	Content   string   `json:"content"`
	Subagents []object `json:"subagent_trajectory_ref,omitempty"`
	Extra     object   `json:"extra,omitempty"`
}

func citation(e *contracts.Event) object {
	if e.Truncated {
		return object{"event": e.ID, "truncated": true}
	}
	return object{"event": e.ID}
}

func (s *outputStep) appendText(e *contracts.Event) {
	if s.Message != "" {
		s.Message += "\n\n"
	}
	s.Message += e.Text
	if e.Truncated {
		s.Extra["truncated"], s.Extra["event"] = true, e.ID
	}
}

func (s *outputStep) setResponse(e *contracts.Event) {
	s.Model, s.Requests, s.Metrics = e.Model, 1, object{}
	// In ATIF the prompt count includes the cached tokens.
	counts := map[string]contracts.Count{"prompt_tokens": e.Usage.Context(), "completion_tokens": e.Usage.Output, "cached_tokens": e.Usage.CacheRead}
	for field, n := range counts {
		if n.Known {
			s.Metrics[field] = n.N
		}
	}
	if e.Usage.NotFinal {
		delete(s.Metrics, "completion_tokens") // the format has no lower bounds
	}
	if e.Usage.CacheWrite.Known {
		s.Metrics["extra"] = object{"cache_creation_input_tokens": e.Usage.CacheWrite.N}
	}
}

// callRef identifies a call within its step.
type callRef struct {
	step *outputStep
	id   string
}

func (s *outputStep) addCall(e *contracts.Event) callRef {
	id := e.Call
	if id == "" || slices.ContainsFunc(s.Calls, func(c outputCall) bool { return c.ID == id }) {
		id = e.ID
	}
	s.Calls = append(s.Calls, outputCall{id, cmp.Or(e.Tool, "unnamed"), arguments(e), citation(e)})
	return callRef{s, id}
}

// result returns the call's result, which the format keeps in the call's own step.
func (c callRef) result() *outputResult {
	results := &c.step.Observation.Results
	if i := slices.IndexFunc(*results, func(r *outputResult) bool { return r.Call == c.id }); i >= 0 {
		return (*results)[i]
	}
	*results = append(*results, &outputResult{Call: c.id})
	return (*results)[len(*results)-1]
}

func (c callRef) setResult(e *contracts.Event) {
	r := c.result()
	c.step.hasResult = true
	r.Content = cmp.Or(e.Text, r.Content)
	r.Extra = citation(e)
	if e.Status != "" {
		r.Extra["tool_result_is_error"] = e.Status.Failure()
	}
	if e.Exit.Known {
		r.Extra["exit_code"] = e.Exit.N
	}
}

// arguments rebuilds a call's arguments from what the event keeps of them, and gives them their most common names.
func arguments(e *contracts.Event) object {
	args := object{}
	switch {
	case e.Command != "":
		return object{"command": e.Command}
	case len(e.Changes) == 1 && e.Changes[0].Op == contracts.OpUpdate:
		return object{"path": e.Changes[0].Path, "old_string": e.Changes[0].Removed, "new_string": e.Changes[0].Added}
	case len(e.Changes) == 1 && e.Changes[0].Op == contracts.OpWrite:
		return object{"path": e.Changes[0].Path, "content": e.Changes[0].Added}
	case len(e.Changes) > 0:
		return object{"patch": patchEnvelope(e.Changes)}
	case json.Unmarshal([]byte(e.Text), &args) == nil && args != nil:
	case e.Text != "":
		args = object{"input": e.Text}
	default:
		args = object{}
	}
	if len(args) == 0 && e.Path != "" {
		return object{"path": e.Path}
	}
	return args
}

// patchEnvelope is the inverse of [contracts.PatchEnvelope].
func patchEnvelope(changes []contracts.Change) string {
	lines := []string{"*** Begin Patch"}
	for _, c := range changes {
		verb := map[contracts.Op]string{contracts.OpUpdate: "Update", contracts.OpDelete: "Delete"}[c.Op]
		lines = append(lines, "*** "+cmp.Or(verb, "Add")+" File: "+c.Path)
		for line := range strings.Lines(c.Removed) {
			lines = append(lines, "-"+strings.TrimSuffix(line, "\n"))
		}
		for line := range strings.Lines(c.Added) {
			lines = append(lines, "+"+strings.TrimSuffix(line, "\n"))
		}
	}
	return strings.Join(append(lines, "*** End Patch"), "\n")
}
