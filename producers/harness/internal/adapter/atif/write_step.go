package atif

import (
	"cmp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/ebo/ebo/contracts"
)

type writtenStep struct {
	ID          int            `json:"step_id"`
	Time        contracts.Time `json:"timestamp,omitzero"`
	Source      string         `json:"source"`
	Model       string         `json:"model_name,omitzero"`
	Message     string         `json:"message"`
	Calls       []writtenCall  `json:"tool_calls,omitempty"`
	Observation struct {
		Results []*writtenResult `json:"results"`
	} `json:"observation,omitzero"`
	Metrics  extra `json:"metrics,omitempty"`
	Requests int   `json:"llm_call_count,omitzero"`
	Extra    extra `json:"extra,omitempty"`

	answered bool
}

type writtenCall struct {
	ID        string `json:"tool_call_id"`
	Tool      string `json:"function_name"`
	Arguments extra  `json:"arguments"`
	Extra     extra  `json:"extra"`
}

type writtenResult struct {
	Call      string  `json:"source_call_id"`
	Content   string  `json:"content"`
	Subagents []extra `json:"subagent_trajectory_ref,omitempty"`
	Extra     extra   `json:"extra,omitempty"`
}

func citing(e *contracts.Event) extra {
	if e.Truncated {
		return extra{"event": e.ID, "truncated": true}
	}
	return extra{"event": e.ID}
}

func (s *writtenStep) say(e *contracts.Event) {
	if s.Message != "" {
		s.Message += "\n\n"
	}
	if s.Message += e.Text; e.Truncated {
		s.Extra["truncated"], s.Extra["event"] = true, e.ID
	}
}

func (s *writtenStep) respond(e *contracts.Event) {
	s.Model, s.Requests, s.Metrics = e.Model, 1, extra{}
	// Here the prompt's tokens take in the cached ones.
	for field, n := range map[string]contracts.Count{"prompt_tokens": e.Usage.Context(), "completion_tokens": e.Usage.Output, "cached_tokens": e.Usage.CacheRead} {
		if n.Known {
			s.Metrics[field] = n.N
		}
	}
	if e.Usage.NotFinal {
		delete(s.Metrics, "completion_tokens") // the format has no lower bounds
	}
	if e.Usage.CacheWrite.Known {
		s.Metrics["extra"] = extra{"cache_creation_input_tokens": e.Usage.CacheWrite.N}
	}
}

// placed is a call, and the step that holds it.
type placed struct {
	step *writtenStep
	id   string
}

func (s *writtenStep) call(e *contracts.Event) placed {
	id := e.Call
	if id == "" || slices.ContainsFunc(s.Calls, func(c writtenCall) bool { return c.ID == id }) {
		id = e.ID
	}
	s.Calls = append(s.Calls, writtenCall{id, cmp.Or(e.Tool, "unnamed"), arguments(e), citing(e)})
	return placed{s, id}
}

// result returns the call's result, which the format keeps in the call's own step.
func (c placed) result() *writtenResult {
	results := &c.step.Observation.Results
	if i := slices.IndexFunc(*results, func(r *writtenResult) bool { return r.Call == c.id }); i >= 0 {
		return (*results)[i]
	}
	*results = append(*results, &writtenResult{Call: c.id})
	return (*results)[len(*results)-1]
}

func (c placed) answer(e *contracts.Event) {
	r := c.result()
	if c.step.answered, r.Content, r.Extra = true, cmp.Or(e.Text, r.Content), citing(e); e.Status != "" {
		r.Extra["tool_result_is_error"] = e.Status.Failure()
	}
	if e.Exit.Known {
		r.Extra["exit_code"] = e.Exit.N
	}
}

// arguments returns what an event keeps of a call's arguments, under their commonest names.
func arguments(e *contracts.Event) extra {
	args := extra{}
	switch {
	case e.Command != "":
		return extra{"command": e.Command}
	case len(e.Changes) == 1 && e.Changes[0].Op == contracts.OpUpdate:
		return extra{"path": e.Changes[0].Path, "old_string": e.Changes[0].Removed, "new_string": e.Changes[0].Added}
	case len(e.Changes) == 1 && e.Changes[0].Op == contracts.OpWrite:
		return extra{"path": e.Changes[0].Path, "content": e.Changes[0].Added}
	case len(e.Changes) > 0:
		return extra{"patch": envelopeOf(e.Changes)}
	case json.Unmarshal([]byte(e.Text), &args) == nil && args != nil:
	case e.Text != "":
		args = extra{"input": e.Text}
	default:
		args = extra{}
	}
	if len(args) == 0 && e.Path != "" {
		return extra{"path": e.Path}
	}
	return args
}

// envelopeOf is the inverse of [contracts.PatchEnvelope].
func envelopeOf(changes []contracts.Change) string {
	lines := []string{"*** Begin Patch"}
	for _, c := range changes {
		verb := map[contracts.Op]string{contracts.OpUpdate: "Update", contracts.OpDelete: "Delete"}[c.Op]
		lines = append(lines, "*** "+cmp.Or(verb, "Add")+" File: "+c.Path)
		for i, text := range []string{c.Removed, c.Added} {
			for line := range strings.Lines(text) {
				lines = append(lines, "-+"[i:i+1]+strings.TrimSuffix(line, "\n"))
			}
		}
	}
	return strings.Join(append(lines, "*** End Patch"), "\n")
}
