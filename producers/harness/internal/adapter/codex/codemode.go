package codex

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
)

// opened is a code-mode script of which items may still come. The calls that
// count are those that the script makes. The script stands for the first of them
// until an item, whose id has nothing in common with the script's, shows it.
type opened struct {
	// Key lets a later event take the place of the script's own call.
	Key string
	// Exact is set if the script makes one call, with its arguments written out.
	Exact bool `json:",omitzero"`
	// Commands are those written out in the script that no item has shown yet.
	Commands []string `json:",omitzero"`
	// Returned is set once the script has ended.
	Returned bool `json:",omitzero"`
}

func (call *open) beginScript(source string, out sink) contracts.Event {
	s := readScript(source)
	e := s.call(source)
	e.Call = call.ID
	e.Key = cmp.Or(out.keyOf(&e), call.ID) // some providers use an id again
	call.Polls = s.polled
	call.Script = &opened{Key: e.Key, Exact: len(s.tools) == 1 && len(s.commands)+len(s.patches) == 1}
	if e.Action == contracts.ActionShell {
		for _, command := range s.commands[:min(len(s.commands), maxCommands)] {
			call.Script.Commands = append(call.Script.Commands, contracts.Clip(command, maxCommand))
		}
	}
	return e
}

// scriptItem reads the item of a call that a script made.
func (c *calls) scriptItem(it *item, e contracts.Event, out sink) {
	command := contracts.Clip(e.Command, maxCommand)
	call := c.find(func(call *open) bool { return call.Script != nil && slices.Contains(call.Script.Commands, command) })
	exact := call != nil && call.Script.Exact
	if call != nil {
		i := slices.Index(call.Script.Commands, command)
		call.Script.Commands = slices.Delete(call.Script.Commands, i, i+1)
	} else {
		call = c.find(func(call *open) bool {
			return call.Script != nil && !call.Script.Returned && (call.Action == e.Action || call.Action == contracts.ActionOther)
		})
	}
	if call == nil || call.Ended {
		out.emit(e)
	} else {
		call.Ended, e.Call = true, call.ID
		if e.Key, e.Revision = call.Script.Key, 1; !exact {
			out.emit(e)
		}
	}
	out.emit(it.result(e))
	if call != nil && call.Ended && call.Script.Returned && len(call.Script.Commands) == 0 {
		c.forget(call)
	}
}

// endScript gives an error that ended a script to the call that raised it, where
// that is not the one that the script stands for.
func (call *open) endScript(o toolOutput, out sink) {
	s := call.Script
	s.Returned = true
	ofPatch := hasAnyPrefix(o.text, toolPatch, "patch rejected")
	if !o.thrown || !call.Ended && (!ofPatch || call.Action == contracts.ActionEdit) {
		return
	}
	e := namedCall(toolScript)
	if ofPatch {
		e = namedCall(toolPatch)
	} else if len(s.Commands) > 0 && (o.status == contracts.StatusDenied || strings.HasPrefix(o.text, toolShell)) {
		e = namedCall(toolShell)
		e.Command = s.Commands[0]
	}
	if e.Input = []byte(o.text); call.Ended {
		e.Call = call.ID + "/error"
	} else {
		e.Call, e.Key, e.Revision, call.Ended = call.ID, s.Key, 1, true
	}
	out.emit(e)
	out.emit(o.result(e.Call))
}
