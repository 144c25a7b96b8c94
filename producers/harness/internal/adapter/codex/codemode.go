package codex

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
)

// openScript is a code-mode script whose items may still arrive. The calls that count are the calls that the script makes.
// The script's own call event represents the first of them until an item for it arrives. An item's id is unrelated to
// the script's id.
type openScript struct {
	// Key lets a later event replace the script's own call event.
	Key string
	// SingleLiteralCall is set if the script makes exactly one call, and its arguments are literals.
	SingleLiteralCall bool `json:",omitzero"`
	// Commands holds the script's literal commands that have no item yet.
	Commands []string `json:",omitzero"`
	Finished bool     `json:",omitzero"`
}

func (call *openCall) beginScript(source string, out emitter) (contracts.Event, []escalation) {
	s := parseScript(source)
	e := s.call(source)
	e.Call = call.ID
	e.Key = cmp.Or(out.keyOf(&e), call.ID) // some providers reuse ids
	call.PolledID = s.polledID
	call.Script = &openScript{Key: e.Key, SingleLiteralCall: len(s.tools) == 1 && len(s.commands)+len(s.patches) == 1}
	if e.Action == contracts.ActionShell {
		for _, command := range s.commands[:min(len(s.commands), maxScriptCommands)] {
			call.Script.Commands = append(call.Script.Commands, contracts.Clip(command, maxCommandLength))
		}
	}
	return e, s.escalations
}

// readScriptItem reads the item of a call that a script made.
func (c *callTracker) readScriptItem(it *item, e contracts.Event, out emitter) {
	command := contracts.Clip(e.Command, maxCommandLength)
	call := c.find(func(call *openCall) bool { return call.Script != nil && slices.Contains(call.Script.Commands, command) })
	exact := call != nil && call.Script.SingleLiteralCall
	if call != nil {
		i := slices.Index(call.Script.Commands, command)
		call.Script.Commands = slices.Delete(call.Script.Commands, i, i+1)
	} else {
		call = c.find(func(call *openCall) bool {
			return call.Script != nil && !call.Script.Finished && (call.Action == e.Action || call.Action == contracts.ActionOther)
		})
	}
	if call == nil || call.Ended {
		out.emit(e)
	} else {
		call.Ended = true
		e.Call = call.ID
		e.Key, e.Revision = call.Script.Key, 1
		if !exact {
			out.emit(e)
		}
	}
	out.emit(it.result(e))
	if call != nil && call.Ended && call.Script.Finished && len(call.Script.Commands) == 0 {
		c.remove(call)
	}
}

// endScript marks the script as finished. If an error ended it, and the call that raised the error is not the one that
// the script's event represents, endScript emits that call with the error as its result.
func (call *openCall) endScript(o toolOutput, out emitter) {
	s := call.Script
	s.Finished = true
	fromPatch := hasAnyPrefix(o.text, toolPatch, "patch rejected")
	// The script's event represents the failed call if it has no result yet, unless a patch failed and the event is not an edit.
	representsFailedCall := !call.Ended && (!fromPatch || call.Action == contracts.ActionEdit)
	if !o.threw || representsFailedCall {
		return
	}
	e := namedCall(toolScript)
	if fromPatch {
		e = namedCall(toolPatch)
	} else if len(s.Commands) > 0 && (o.status == contracts.StatusDenied || strings.HasPrefix(o.text, toolShell)) {
		e = namedCall(toolShell)
		e.Command = s.Commands[0]
	}
	e.Input = []byte(o.text)
	if call.Ended {
		e.Call = call.ID + "/error"
	} else {
		e.Call, e.Key, e.Revision = call.ID, s.Key, 1
		call.Ended = true
	}
	out.emit(e)
	out.emit(o.result(e.Call))
}
