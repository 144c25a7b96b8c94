package atif

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"iter"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/ebo/ebo/contracts"
)

const (
	outputSchema = schemaPrefix + "7"
	outputNotes  = "Written by ebo from its events. Credentials are masked, reasoning is left out, and long text is cut where " +
		"extra.truncated says so; 'ebo native EVENT' gives the whole record. final_metrics takes in subagents."
)

type object = map[string]any

type outputTrajectory struct {
	Schema  string `json:"schema_version"`
	Session string `json:"session_id"`
	ID      string `json:"trajectory_id"`
	Agent   struct {
		Name    string `json:"name"`
		Version string `json:"version"`
		Model   string `json:"model_name,omitzero"`
	} `json:"agent"`
	Steps     []*outputStep       `json:"steps"`
	Notes     string              `json:"notes,omitzero"`
	Final     object              `json:"final_metrics,omitempty"`
	Extra     object              `json:"extra,omitempty"`
	Subagents []*outputTrajectory `json:"subagent_trajectories,omitempty"`

	// currentStep is the agent step that is being filled.
	currentStep *outputStep
	// calls maps the id of a call's event to the call.
	calls map[string]callRef
	// responseFirst is set if the harness records a response event before the reply and the calls of that response.
	responseFirst bool
	// sawResponse is set once there has been a response event.
	sawResponse bool
}

// Write writes an attempt as one trajectory of ATIF 1.7, with its subagents inside.
func (adapter) Write(out io.Writer, attempt *contracts.Attempt, events iter.Seq2[*contracts.Event, error]) error {
	w := writer{attempt: attempt, agents: map[string]*outputTrajectory{}, spawnResults: map[string]*outputResult{}}
	main := w.trajectory("")
	for e, err := range events {
		if err != nil {
			return err
		}
		w.add(w.trajectory(e.Agent), e)
	}
	for _, t := range w.order[1:] {
		// The format requires a step in each trajectory, and a trajectory for each reference.
		if len(t.Steps) == 0 {
			continue
		}
		main.Subagents = append(main.Subagents, t)
		if w.spawnResults[t.ID] != nil {
			w.spawnResults[t.ID].Subagents = append(w.spawnResults[t.ID].Subagents, object{"trajectory_id": t.ID})
		}
	}
	if len(main.Steps) == 0 && len(main.Subagents) == 0 {
		return fmt.Errorf("the attempt %s has no message or call, so it makes no trajectory; 'ebo show' says what it has", attempt.ID)
	} else if len(main.Steps) == 0 {
		main.addStep("system", &contracts.Event{}).Message = "Only subagents were recorded."
	}
	main.Notes = outputNotes
	main.Final = finalMetrics(attempt, len(main.Steps))
	main.Extra = object{"ebo": object{
		"attempt": attempt.ID, "state": attempt.State, "qualification": attempt.Qualification,
		"verified": attempt.Verified, "labels": attempt.Labels, "findings": attempt.Findings,
	}}
	err := json.MarshalWrite(out, main, json.Deterministic(true), jsontext.AllowInvalidUTF8(true), jsontext.WithIndent("  "))
	_, endErr := io.WriteString(out, "\n")
	return errors.Join(err, endErr)
}

type writer struct {
	attempt *contracts.Attempt
	agents  map[string]*outputTrajectory
	order   []*outputTrajectory
	// spawnResults holds, for each subagent, the result of the call that started it.
	spawnResults map[string]*outputResult
}

func (w *writer) trajectory(agent string) *outputTrajectory {
	t := w.agents[agent]
	if t == nil {
		t = &outputTrajectory{Schema: outputSchema, Session: w.attempt.Session, ID: cmp.Or(agent, w.attempt.ID), calls: map[string]callRef{}}
		// The format requires a version.
		t.Agent.Name, t.Agent.Version = w.attempt.Harness, "unknown"
		if w.attempt.Version != nil {
			t.Agent.Version = *w.attempt.Version
		}
		if agent == "" && w.attempt.Model != nil {
			t.Agent.Model = *w.attempt.Model
		}
		w.agents[agent] = t
		w.order = append(w.order, t)
	}
	return t
}

func (w *writer) add(t *outputTrajectory, e *contracts.Event) {
	switch e.Kind {
	case contracts.KindPrompt:
		t.currentStep = nil
		t.addStep("user", e).appendText(e)
	case contracts.KindInjection:
		t.addStep("system", e).appendText(e)
	case contracts.KindCompaction:
		s := t.addStep("system", e)
		s.Message = "The context was summarised."
		s.Extra["context_management"] = object{"type": "compaction", "boundary": "replace"}
		t.currentStep = nil
	case contracts.KindResponse:
		t.agentStep(e).setResponse(e)
	case contracts.KindReply:
		t.agentStep(e).appendText(e)
	case contracts.KindCall:
		t.calls[e.ID] = t.agentStep(e).addCall(e)
	case contracts.KindResult:
		if call, known := t.calls[e.Parent]; known {
			call.setResult(e)
		}
	case contracts.KindSpawn:
		if call, known := t.calls[e.Parent]; known && w.spawnResults[e.Child] == nil {
			w.spawnResults[e.Child] = call.result()
		}
	}
}

func (t *outputTrajectory) addStep(source string, e *contracts.Event) *outputStep {
	s := &outputStep{ID: len(t.Steps) + 1, Time: e.Time, Source: source, Extra: object{}}
	t.Steps = append(t.Steps, s)
	if e.ID != "" {
		s.Extra["event"] = e.ID
	}
	return s
}

// agentStep returns the step that an event of the agent belongs to. A step is one model response with its reply and its
// calls. Depending on the harness, the response event comes before the reply and the calls, between them, or not at
// all.
func (t *outputTrajectory) agentStep(e *contracts.Event) *outputStep {
	s := t.currentStep
	if e.Kind == contracts.KindResponse && !t.sawResponse {
		t.sawResponse = true
		t.responseFirst = s == nil
	}
	switch {
	case s == nil:
	case e.Kind == contracts.KindResponse && s.Requests == 0 && (!t.responseFirst || !s.hasResult):
		return s
	case e.Kind == contracts.KindReply && !s.hasResult && (t.responseFirst || s.Requests == 0):
		return s
	case e.Kind == contracts.KindCall && (t.responseFirst || !s.hasResult):
		return s
	}
	t.currentStep = t.addStep("agent", e)
	return t.currentStep
}

// finalMetrics returns the attempt's totals, leaving out those that are not exact.
func finalMetrics(attempt *contracts.Attempt, steps int) object {
	final := object{"total_steps": steps}
	exact := func(name string) *float64 {
		if o := attempt.Observations[name]; o.Lacking == 0 {
			return o.Value
		}
		return nil
	}
	for field, name := range map[string]string{
		"total_completion_tokens": contracts.OutputTokens, "total_cached_tokens": contracts.CacheReadTokens, "total_cost_usd": contracts.ReportedCost,
	} {
		if value := exact(name); value != nil {
			final[field] = *value
		}
	}
	if input := exact(contracts.InputTokens); input != nil {
		// A harness that has no bucket for the cache counts those tokens as input.
		final["total_prompt_tokens"] = *input + *cmp.Or(attempt.Observations[contracts.CacheReadTokens].Value, new(0.0)) +
			*cmp.Or(attempt.Observations[contracts.CacheWriteTokens].Value, new(0.0))
	}
	return final
}
