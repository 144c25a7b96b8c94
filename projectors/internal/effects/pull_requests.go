package effects

import (
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/projectors/internal/pattern"
	"github.com/ebo/ebo/projectors/internal/shell"
)

var (
	openingTool    = pattern.New(`(?i)create[_-]?(pull|merge)[_-]?request$`)
	openingCommand = pattern.New(`\b(pr|mr|pulls)\s+(create|new)\b`, `\bpull-request\b`)
)

// OpensPullRequest reports whether a call asks for a new pull request.
func OpensPullRequest(call *contracts.Event) bool {
	if call.Action == contracts.ActionMCP {
		return openingTool.In(call.Tool)
	}
	opens := func(c shell.Command) bool { return c.OpensPullRequest() }
	return call.Action == contracts.ActionShell && openingCommand.In(call.Command) && slices.ContainsFunc(shell.Parse(call.Command), opens)
}

// pullRequests returns an event for each of the first n pull requests that the output names.
func (end callResult) pullRequests(n int) (events []contracts.Event) {
	if n == 0 {
		return nil
	}
	// The error for a second pull request of one branch names the first.
	output, _, refused := strings.Cut(end.output, "already exists")
	urls := contracts.ReportedPullRequests(output)
	if len(urls) < n && !refused {
		urls = contracts.ReportedPullRequests(end.reports + "\n" + output)
	}
	for _, url := range slices.Compact(urls) {
		if len(events) < n {
			events = append(events, contracts.Event{Kind: contracts.KindPullRequest, Text: contracts.BareRemote(url), Heuristic: true})
		}
	}
	return events
}
