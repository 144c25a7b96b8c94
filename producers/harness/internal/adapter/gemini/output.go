package gemini

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
)

// stream is what is remembered of the output of --output-format stream-json.
type stream struct {
	// Reply holds the pieces of a reply that have come so far, and RepliedAt the time of the last.
	Reply     string         `json:",omitzero"`
	RepliedAt contracts.Time `json:",omitzero"`
	// Open holds the calls that have no result yet.
	Open []openCall `json:",omitzero"`
	// Problem is the run's latest message that explains an early end.
	Problem string `json:",omitzero"`
}

type openCall struct {
	ID     string
	Action contracts.Action
}

// maxReply keeps the state small, also if every byte needs an escape in JSON.
const maxReply = 8 << 10

func (s *stream) read(r *record, out *contracts.Output) {
	out.Type("stream/" + r.Type)
	if !harness.Understands("stream/" + r.Type) {
		return
	}
	if r.Type == "message" && r.Role == "assistant" {
		s.Reply, s.RepliedAt = contracts.ClipMiddle(s.Reply+r.Content.String(), maxReply), r.Time
		return
	}
	if r.Type == "init" {
		*s = stream{}
	}
	out.Session(contracts.Session{ID: r.OutputSession, Channel: channelStream, Model: r.Model})
	if reply := strings.TrimSpace(s.Reply); reply != "" {
		out.Emit(contracts.Event{Kind: contracts.KindReply, Text: reply, Time: s.RepliedAt})
	}
	s.Reply, s.RepliedAt = "", 0
	for _, e := range s.events(r) {
		e.Time = r.Time
		out.Emit(e)
	}
}

func (s *stream) events(r *record) []contracts.Event {
	switch r.Type {
	case "init":
		return []contracts.Event{{Kind: contracts.KindStart}}
	case "message":
		return []contracts.Event{{Kind: contracts.KindPrompt, Text: strings.TrimSpace(r.Content.String())}}
	case "tool_use":
		call := callEvent(r.Call, r.Tool, "", r.Parameters)
		s.Open = append(s.Open[max(len(s.Open)+1-maxWaitingCalls, 0):], openCall{contracts.Clip(r.Call, maxID), call.Action})
		return []contracts.Event{call}
	case "tool_result":
		action := s.close(r.Call)
		result := streamResult(r, action)
		if action == contracts.ActionDelegate && result.Status == contracts.StatusOK {
			return []contracts.Event{{Kind: contracts.KindSpawn, Call: r.Call}, result}
		}
		return []contracts.Event{result}
	case "error":
		if r.Severity == "error" || outcomeOf(r.Notice).State != "" {
			s.Problem = contracts.Clip(r.Notice, 512)
		}
		return []contracts.Event{{Kind: contracts.KindNotice, Name: r.Severity, Text: r.Notice}}
	}
	if r.Status == "error" && r.Error == nil {
		r.Error = &failure{Message: s.Problem}
	}
	outcome := runOutcome(r.Error, s.Problem)
	events := r.Stats.totals()
	if outcome.Cause == contracts.CauseInfrastructure {
		events = append(events, contracts.Event{Kind: contracts.KindProviderError, Text: outcome.Text})
	}
	return append(events, outcome)
}

// close returns the action of a call that has ended.
func (s *stream) close(id string) contracts.Action {
	i := slices.IndexFunc(s.Open, func(call openCall) bool { return call.ID == id })
	if i < 0 {
		return ""
	}
	action := s.Open[i].Action
	s.Open = slices.Delete(s.Open, i, i+1)
	return action
}

func streamResult(r *record, action contracts.Action) contracts.Event {
	e := contracts.Event{Kind: contracts.KindResult, Call: r.Call, Status: contracts.StatusOK, Text: r.Output}
	var code contracts.Count
	if digits, ok := strings.CutPrefix(r.Output, "Command exited with code: "); ok {
		_ = code.UnmarshalJSON([]byte(digits)) // anything but a number is unknown
	}
	switch {
	case r.Error != nil || r.Status == "error":
		e.Text = cmp.Or(cmp.Or(r.Error, &failure{}).Message, r.Output)
		e.Status, e.DeniedBy = failureOf(e.Text)
	case action == contracts.ActionShell && code.Known:
		e.Status, e.Exit, e.Text = contracts.StatusFailed, code, ""
	case action == contracts.ActionShell:
		// A command that fails is a success here too, and its code shows only if it printed nothing.
		e.Status = ""
	}
	return e
}

// readJSONOutput reads the one object that --output-format json prints at the end.
func readJSONOutput(r *record, out *contracts.Output) {
	out.Type("json")
	out.Session(contracts.Session{ID: r.OutputSession, Channel: channelJSON})
	if text := strings.TrimSpace(r.Response); text != "" {
		out.Emit(contracts.Event{Kind: contracts.KindReply, Text: text})
	}
	for _, total := range r.Stats.totals() {
		out.Emit(total)
	}
	out.Emit(runOutcome(r.Error, r.Warnings...))
}

// runOutcome returns how a run ended. One that the harness has stopped has no error, only a warning.
func runOutcome(err *failure, warnings ...string) contracts.Event {
	if err != nil {
		return err.outcome()
	}
	for _, warning := range warnings {
		if outcome := outcomeOf(warning); outcome.State != "" {
			return outcome
		}
	}
	return contracts.Event{Kind: contracts.KindOutcome, State: contracts.StateCompleted}
}

// totals returns a total for each model. They include subagents, and the requests that a session file lacks.
func (s *stats) totals() (events []contracts.Event) {
	if s == nil {
		return nil
	}
	models := s.Models
	if len(models) == 0 {
		models = map[string]modelStats{"": s.modelStats}
	}
	for _, model := range slices.Sorted(maps.Keys(models)) {
		if usage := models[model].usage(); usage != (contracts.Usage{}) {
			events = append(events, contracts.Event{Kind: contracts.KindTotal, Model: model, Usage: usage, Cumulative: true})
		}
	}
	return events
}
