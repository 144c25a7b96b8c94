package opencode

import (
	"cmp"

	"github.com/ebo/ebo/contracts"
)

// readMessageV2 reads a message of version 2, which holds its own parts.
func (r *reader) readMessageV2(m *message) {
	e := contracts.Event{Time: m.Time.Created, Key: m.ID}
	switch m.Type {
	case "user":
		e.Kind, e.Text = contracts.KindPrompt, m.Text
		r.emit(e)
	case "synthetic", "system", "skill":
		e.Kind, e.Name, e.Text = contracts.KindInjection, m.Type, m.Text
		r.emit(e)
	case "shell":
		e.Kind, e.Name, e.Text = contracts.KindInjection, userCommand, m.Command
		r.emit(e)
	case "assistant":
		r.readAssistantV2(m)
	case "compaction":
		if m.Tokens.reported() {
			r.emitResponse(m.Tokens)
			r.emitCost(m.ID, m.Cost)
		}
		if m.Status != "running" && m.Status != "failed" {
			e.Kind, e.Text, e.SideRequest = contracts.KindCompaction, m.Summary.String(), !m.Tokens.reported()
			r.emit(e)
		}
	case "idle":
		r.readIdle(m)
	}
}

func (r *reader) readAssistantV2(m *message) {
	switch {
	case m.Tokens.reported() || m.Finish != "" && !m.Error.occurred():
		r.emitResponse(m.Tokens)
	case len(m.Content) > 0:
		r.emitUnfinishedResponse()
	}
	r.emitCost(m.ID, m.Cost)
	numbers := partNumbers{}
	for i := range m.Content {
		p := &m.Content[i]
		p.CallID = p.ID
		numbers.name(p, m.ID)
		if p.Type == "text" {
			p.Time.Start = m.Time.Created
		}
		if p.Type == "text" && i == len(m.Content)-1 {
			p.Time.End = m.Time.Completed
		}
		r.readPart(p)
	}
	if m.Error.occurred() {
		r.emitFailure(m.ID, m.Error, m.Time.ended())
	} else {
		r.emitEnd(m.Finish)
	}
}

// readIdle reads the end of a turn, which the last response has often told already.
func (r *reader) readIdle(m *message) {
	key := r.Assistant.ID
	if r.Assistant.Created < r.User.Created {
		key = m.ID
	}
	e := contracts.Event{Kind: contracts.KindOutcome, Text: m.Error.text(), Time: m.Time.Created, Key: cmp.Or(key, m.ID)}
	switch m.Outcome {
	case "succeeded":
		e.State = contracts.StateCompleted
	case "interrupted":
		e.State = contracts.StateInterrupted
	case "failed":
		e.State, e.Cause = contracts.StateFailed, contracts.CauseInfrastructure
	default:
		return
	}
	r.emit(e)
}
