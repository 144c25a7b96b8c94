// Package effects derives what a tool call did: the files it changed and the checks it ran.
package effects

import (
	"slices"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/projectors/internal/shell"
)

// Version rises whenever Of may give other events for the same call.
const Version = 7

// An event keeps at most this many bytes of each derived text.
const (
	maxLines   = 4 << 10
	maxCommand = 1 << 10
	maxSummary = 200
)

// Of returns the file-change and check events that follow from a call and its
// result, in the order they happened. The result is nil if the channel does not record results.
func Of(call, result *contracts.Event, custom []contracts.CheckCommand) []contracts.Event {
	var end callResult
	declared := call.Changes
	if result != nil {
		end = callResult{status: result.Status, output: result.Text}
		if len(result.Changes) > 0 {
			declared = result.Changes
		}
	}
	if end.status == contracts.StatusDenied {
		return nil
	}
	var events []contracts.Event
	if !end.status.Failure() {
		for _, change := range declared {
			events = append(events, fileChange(change, false))
		}
	}
	if call.Command == "" || call.Action != contracts.ActionShell {
		return events
	}
	if end.status == contracts.StatusOK && shell.StillRunning(end.output) {
		end.status = ""
	}
	l := newLine(shell.Parse(call.Command), end, custom)
	for i := range l.commands {
		if l.kinds[i] != "" {
			events = append(events, l.checkEvent(i))
		}
		if len(declared) > 0 || !l.tookEffect(i) {
			continue
		}
		for _, change := range append(l.commands[i].Changes(), l.commands[i].ChangesInOutput(end.output)...) {
			// The commands of a block share its redirection.
			if last := len(events) - 1; last < 0 || !slices.Contains(events[last].Changes, change) {
				change.Removed = contracts.Clip(change.Removed, maxLines)
				change.Added = contracts.Clip(change.Added, maxLines)
				events = append(events, fileChange(change, true))
			}
		}
	}
	return events
}

func fileChange(change contracts.Change, inferred bool) contracts.Event {
	return contracts.Event{Kind: contracts.KindFileChange, Changes: []contracts.Change{change}, Heuristic: inferred}
}
