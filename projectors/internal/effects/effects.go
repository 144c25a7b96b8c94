// Package effects derives what a tool call did: the files it changed, the checks it ran, and the commits and pull requests it made.
package effects

import (
	"cmp"
	"slices"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/projectors/internal/shell"
)

// Version rises whenever Of may give other events for the same call.
const Version = 9

// An event keeps at most this many bytes of each derived text.
const (
	maxLines   = 4 << 10
	maxCommand = 1 << 10
	maxSummary = 200
)

// Of returns the file-change, check, commit and pull-request events that follow from a call and its
// result, in the order they happened. The result is nil if the channel does not record results.
func Of(call, result *contracts.Event, custom []contracts.CheckCommand) []contracts.Event {
	var end callResult
	declared := call.Changes
	if result != nil {
		end = callResult{status: result.Status, output: result.Text, reports: Reports(result)}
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
	if call.Action == contracts.ActionMCP && end.status == contracts.StatusOK && OpensPullRequest(call) {
		return append(events, end.pullRequests(1)...)
	}
	if call.Command == "" || call.Action != contracts.ActionShell {
		return events
	}
	if end.status == contracts.StatusOK && shell.StillRunning(end.output) {
		end.status = ""
	}
	l := newLine(shell.Parse(call.Command), end, custom)
	commits, opened := l.commits(), 0
	for i := range l.commands {
		for _, commit := range commits[i] {
			events = append(events, commitEvent(commit, &l.commands[i]))
		}
		if l.commands[i].OpensPullRequest() {
			opened++
		}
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
	return append(events, end.pullRequests(opened)...)
}

// Reports returns a text that has all the lines in which a call's output reports a commit or a pull request.
func Reports(e *contracts.Event) string { return cmp.Or(e.Reports, e.Text) }

func fileChange(change contracts.Change, inferred bool) contracts.Event {
	return contracts.Event{Kind: contracts.KindFileChange, Changes: []contracts.Change{change}, Heuristic: inferred}
}
