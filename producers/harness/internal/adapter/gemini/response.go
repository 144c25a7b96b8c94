package gemini

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/ebo/ebo/contracts"
)

// readResponse reads a message of the model. It is written again, whole, when its tokens, its calls or their results arrive.
func (r messageReader) readResponse() {
	m := r.m
	if m.Model == "" && m.Tokens == nil && len(m.Calls) == 0 && !m.Content.IsString() {
		return // The harness wrote it, or copied it from an earlier response.
	}
	r.CopiedAt = 0
	text := strings.TrimSpace(textOf(partsOf(m.Content)))
	// Older versions put a response's calls into a message of their own if a notice came between.
	hasOnlyCalls := len(m.Calls) > 0 && m.Tokens == nil && text == "" && len(m.Thoughts) == 0
	if !hasOnlyCalls {
		usage := m.Tokens.usage()
		r.emit(contracts.Event{Kind: contracts.KindResponse, Model: m.Model, Usage: usage, Revision: usage.Context().N + usage.Output.N})
	}
	if len(m.Thoughts) > 0 {
		r.emit(contracts.Event{Kind: contracts.KindReasoning})
	}
	if text != "" {
		r.emit(contracts.Event{Kind: contracts.KindReply, Text: text})
	}
	switch {
	case len(m.Calls) == 0 && text != "":
		r.endTurn(contracts.Event{State: contracts.StateCompleted})
	case r.Ended:
		r.endTurn(contracts.Event{State: contracts.StateUnknown})
	}
	r.readCalls()
}

type waitingCall struct{ ID, Key string }

const (
	// maxWaitingCalls and maxID, in bytes, keep the state small.
	maxWaitingCalls, maxID = 64, 128
	// maxBatchGap, in microseconds, is more than lies between the records of calls that were asked for together.
	maxBatchGap = 20_000
)

func (r messageReader) readCalls() {
	r.Waiting = nil
	started := r.m.Time
	for i := range r.m.Calls {
		c := &r.m.Calls[i]
		call := callEvent(c.ID, c.Name, c.DisplayName, c.Args)
		call.Key = r.key + "/" + strconv.Itoa(i)
		if !r.HasContext && i > 0 && c.Time > r.m.Calls[i-1].Time+maxBatchGap {
			// Older versions record no response that has only calls, and add those calls to the message before it.
			started, call.SideRequest = r.m.Calls[i-1].Time, true
		}
		call.Time = started
		r.emit(call)
		if slices.Contains([]string{"success", "error", "cancelled"}, c.Status) {
			r.readResult(c, &call)
		} else if len(r.Waiting) < maxWaitingCalls {
			r.Waiting = append(r.Waiting, waitingCall{contracts.Clip(c.ID, maxID), call.Key})
		}
	}
}

func (r messageReader) readResult(c *toolCall, call *contracts.Event) {
	result := c.resultEvent(call)
	result.Key, result.Time, result.Revision = call.Key, c.Time, int64(c.Time)
	r.findDir(call.Path, result.Text)
	ranSubagent := c.AgentID != "" || call.Action == contracts.ActionDelegate && c.Status == "success"
	if ranSubagent {
		name := cmp.Or(argumentsOf(c.Args).Agent, c.Name)
		r.emit(contracts.Event{Kind: contracts.KindSpawn, Call: c.ID, Child: c.AgentID, Name: name, Key: call.Key, Time: call.Time})
	}
	r.emit(result)
	if ranSubagent {
		r.emit(contracts.Event{Kind: contracts.KindReturn, Call: c.ID, Child: c.AgentID, Status: subagentStatus(&result), Key: call.Key, Time: c.Time})
	}
}

// subagentStatus says how a subagent ended. Its call succeeds either way.
func subagentStatus(result *contracts.Event) contracts.Status {
	report, _, _ := strings.Cut(result.Text, "\nResult:")
	_, reason, hasReason := strings.Cut(report, "\nTermination Reason: ")
	if hasReason && reason != "GOAL" || !hasReason && strings.Contains(report, "' failed. Error:") {
		return contracts.StatusFailed
	}
	return result.Status
}

// endWaitingCalls reads the results that were sent to the model. They repeat those in the response's own message, except
// for a call that the harness gave up on.
func (r messageReader) endWaitingCalls(parts []part) {
	for _, p := range parts {
		if p.Response == nil {
			continue
		}
		i := slices.IndexFunc(r.Waiting, func(call waitingCall) bool { return call.ID == p.Response.ID })
		if text := p.Response.Body.Error.String(); i >= 0 && text != "" {
			result := contracts.Event{Kind: contracts.KindResult, Call: p.Response.ID, Key: r.Waiting[i].Key, Text: text}
			result.Status, result.DeniedBy = failureOf(text)
			r.emit(result)
			r.Waiting = slices.Delete(r.Waiting, i, i+1)
		}
	}
}
