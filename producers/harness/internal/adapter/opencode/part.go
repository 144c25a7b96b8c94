package opencode

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/ebo/ebo/contracts"
)

// userCommand names the injection of a command that the user ran, which is no tool call.
const userCommand = "user-command"

// userCommandText is the whole of the user's message for such a command.
const userCommandText = "The following tool was executed by the user"

// partNumbers counts a message's parts of each type.
type partNumbers map[string]int

// name gives a message's next part an id that it keeps when version 2 copies the message, which drops the parts' own ids and the steps.
func (n partNumbers) name(p *part, messageID string) {
	n[p.Type]++
	p.ID, p.MessageID = fmt.Sprintf("%s-%s-%d", messageID, p.Type, n[p.Type]), messageID
}

func (r *reader) readPart(p *part) {
	r.out.Type("part/" + p.Type)
	switch p.Type {
	case "text":
		r.readText(p)
	case "reasoning":
		r.emit(contracts.Event{Kind: contracts.KindReasoning, Time: p.Time.began(), Key: p.ID})
	case "tool":
		r.readTool(p)
	case "step-start":
		r.beginStep(p)
		r.emitUnfinishedResponse()
	case "step-finish":
		r.beginStep(p)
		r.emitResponse(p.Tokens)
		if r.channel == channelRun { // elsewhere the message has the cost
			r.emitCost(p.ID, p.Cost)
		}
		r.emitEnd(p.Reason)
	case "retry":
		r.emit(contracts.Event{Kind: contracts.KindProviderError, Model: r.Assistant.Model, Text: p.Error.text(), Time: p.Time.began(), Key: p.ID})
	case "compaction":
		r.User.AutoCompaction = p.Auto
	case "subtask": // a slash command that starts a subagent
		if p.Command != "" {
			p.Prompt = "/" + p.Command
		}
		r.emitPrompt(p, p.Prompt)
	case "file":
		// It is the prompt only if no text follows.
		if p.MessageID == r.User.ID && r.User.Prompt == "" {
			r.emit(contracts.Event{Kind: contracts.KindPrompt, Text: p.Filename, Time: r.User.Created, Key: p.MessageID})
		}
	}
}

// beginStep is for a step whose message has not been read. A run prints none, and one with an error follows its parts.
func (r *reader) beginStep(p *part) {
	r.beginAssistant(p.MessageID)
	if !r.Copying {
		r.Assistant.Created = cmp.Or(r.Assistant.Created, r.written)
	}
}

func (r *reader) readText(p *part) {
	text := p.Text.String()
	// Only a part of an earlier message needs the last test, and the model's texts all have times.
	byUser := p.MessageID == r.User.ID || p.MessageID != r.Assistant.ID && p.Time == times{} && r.channel == channelDatabase
	e := contracts.Event{Text: text, Time: p.Time.ended(), Key: p.ID, Revision: p.revision()}
	if byUser {
		e.Time = r.User.Created
	}
	switch {
	case strings.TrimSpace(text) == "" || p.Ignored:
		return
	case p.Synthetic && text == userCommandText:
		r.User.Shell = true
		return
	case p.Metadata.CompactionContinue && r.channel == channelRun:
		e.Kind, e.Text = contracts.KindCompaction, ""
	case p.Synthetic:
		e.Kind, e.Name = contracts.KindInjection, "synthetic"
	case byUser:
		r.emitPrompt(p, text)
		return
	case p.MessageID == r.Assistant.ID && r.Assistant.Summary:
		e.Kind, e.Key = contracts.KindCompaction, p.MessageID
	default:
		e.Kind = contracts.KindReply
	}
	r.emit(e)
}

// emitPrompt emits a message's first text as its prompt, and any other as an injection, so that it makes one turn.
func (r *reader) emitPrompt(p *part, text string) {
	e := contracts.Event{Kind: contracts.KindPrompt, Text: text, Time: r.User.Created, Key: p.MessageID, Revision: 1 + p.revision()}
	if p.MessageID == r.User.ID {
		r.User.Prompt = cmp.Or(r.User.Prompt, p.ID)
		if p.ID != r.User.Prompt {
			e.Kind, e.Name, e.Key = contracts.KindInjection, "attachment", p.ID
		}
	}
	r.emit(e)
}
