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
	writtenSchema = schemaPrefix + "7"
	writtenNotes  = "Written by ebo from its events. Credentials are masked, reasoning is left out, and long text is cut where " +
		"extra.truncated says so; 'ebo native EVENT' gives the whole record. final_metrics takes in subagents."
)

type extra = map[string]any

type writtenTrajectory struct {
	Schema  string `json:"schema_version"`
	Session string `json:"session_id"`
	ID      string `json:"trajectory_id"`
	Agent   struct {
		Name    string `json:"name"`
		Version string `json:"version"`
		Model   string `json:"model_name,omitzero"`
	} `json:"agent"`
	Steps     []*writtenStep       `json:"steps"`
	Notes     string               `json:"notes,omitzero"`
	Final     extra                `json:"final_metrics,omitempty"`
	Extra     extra                `json:"extra,omitempty"`
	Subagents []*writtenTrajectory `json:"subagent_trajectories,omitempty"`

	// open is the agent's step that is being filled, and calls holds each call's step by its event.
	open  *writtenStep
	calls map[string]placed
	// leads is set if the harness records a response before what it holds, and responded once it has recorded any.
	leads, responded bool
}

// Write writes an attempt as one trajectory of ATIF 1.7, with its subagents inside.
func (adapter) Write(out io.Writer, row *contracts.Attempt, events iter.Seq2[*contracts.Event, error]) error {
	w := writer{row: row, agents: map[string]*writtenTrajectory{}, spawned: map[string]*writtenResult{}}
	main := w.trajectory("")
	for e, err := range events {
		if err != nil {
			return err
		}
		w.add(w.trajectory(e.Agent), e)
	}
	for _, t := range w.order[1:] {
		// A trajectory must have a step, and a reference must lead to one.
		if len(t.Steps) == 0 {
			continue
		}
		if main.Subagents = append(main.Subagents, t); w.spawned[t.ID] != nil {
			w.spawned[t.ID].Subagents = append(w.spawned[t.ID].Subagents, extra{"trajectory_id": t.ID})
		}
	}
	if len(main.Steps) == 0 && len(main.Subagents) == 0 {
		return fmt.Errorf("the attempt %s has no message or call, so it makes no trajectory; 'ebo show' says what it has", row.ID)
	} else if len(main.Steps) == 0 {
		main.step("system", &contracts.Event{}).Message = "Only subagents were recorded."
	}
	main.Notes, main.Final = writtenNotes, finalMetrics(row, len(main.Steps))
	main.Extra = extra{"ebo": extra{
		"attempt": row.ID, "state": row.State, "qualification": row.Qualification, "verified": row.Verified, "labels": row.Labels, "findings": row.Findings,
	}}
	err := json.MarshalWrite(out, main, json.Deterministic(true), jsontext.AllowInvalidUTF8(true), jsontext.WithIndent("  "))
	_, endErr := io.WriteString(out, "\n")
	return errors.Join(err, endErr)
}

type writer struct {
	row    *contracts.Attempt
	agents map[string]*writtenTrajectory
	order  []*writtenTrajectory
	// spawned holds, for each subagent, the result of the call that started it.
	spawned map[string]*writtenResult
}

func (w *writer) trajectory(agent string) *writtenTrajectory {
	t := w.agents[agent]
	if t == nil {
		t = &writtenTrajectory{Schema: writtenSchema, Session: w.row.Session, ID: cmp.Or(agent, w.row.ID), calls: map[string]placed{}}
		// The format requires a version, which events do not have.
		if t.Agent.Name, t.Agent.Version = w.row.Harness, "unknown"; agent == "" && w.row.Model != nil {
			t.Agent.Model = *w.row.Model
		}
		w.agents[agent], w.order = t, append(w.order, t)
	}
	return t
}

func (w *writer) add(t *writtenTrajectory, e *contracts.Event) {
	switch e.Kind {
	case contracts.KindPrompt:
		t.open = nil
		t.step("user", e).say(e)
	case contracts.KindInjection:
		t.step("system", e).say(e)
	case contracts.KindCompaction:
		s := t.step("system", e)
		s.Message, s.Extra["context_management"] = "The context was summarised.", extra{"type": "compaction", "boundary": "replace"}
		t.open = nil
	case contracts.KindResponse:
		t.agentStep(e).respond(e)
	case contracts.KindReply:
		t.agentStep(e).say(e)
	case contracts.KindCall:
		t.calls[e.ID] = t.agentStep(e).call(e)
	case contracts.KindResult:
		if call, known := t.calls[e.Parent]; known {
			call.answer(e)
		}
	case contracts.KindSpawn:
		if call, known := t.calls[e.Parent]; known && w.spawned[e.Child] == nil {
			w.spawned[e.Child] = call.result()
		}
	}
}

func (t *writtenTrajectory) step(source string, e *contracts.Event) *writtenStep {
	s := &writtenStep{ID: len(t.Steps) + 1, Time: e.Time, Source: source, Extra: extra{}}
	if t.Steps = append(t.Steps, s); e.ID != "" {
		s.Extra["event"] = e.ID
	}
	return s
}

// agentStep returns the step that an event of the agent's belongs to: one model response,
// with what it said and called. Harnesses record the response before those, among them, or not at all.
func (t *writtenTrajectory) agentStep(e *contracts.Event) *writtenStep {
	s := t.open
	if e.Kind == contracts.KindResponse && !t.responded {
		t.responded, t.leads = true, s == nil
	}
	switch {
	case s == nil:
	case e.Kind == contracts.KindResponse && s.Requests == 0 && (!t.leads || !s.answered):
		return s
	case e.Kind == contracts.KindReply && !s.answered && (t.leads || s.Requests == 0):
		return s
	case e.Kind == contracts.KindCall && (t.leads || !s.answered):
		return s
	}
	t.open = t.step("agent", e)
	return t.open
}

// finalMetrics has only the totals that are exact.
func finalMetrics(row *contracts.Attempt, steps int) extra {
	final := extra{"total_steps": steps}
	exact := func(name string) *float64 {
		if o := row.Observations[name]; o.Lacking == 0 {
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
		final["total_prompt_tokens"] = *input + *cmp.Or(row.Observations[contracts.CacheReadTokens].Value, new(0.0)) +
			*cmp.Or(row.Observations[contracts.CacheWriteTokens].Value, new(0.0))
	}
	return final
}
