package summary

import (
	"cmp"
	"slices"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/projectors/events"
	"github.com/ebo/ebo/projectors/observations"
)

// builder makes an attempt's summary in one pass over its events.
type builder struct {
	attempt *events.Attempt
	excerpt func(string) string
	summary query.AttemptSummary
	// answered says for each of the summary's turns whether a model replied or made a call in it.
	answered []bool
	// changes counts the changes of each file.
	changes map[string]int
	// recordsEndings is set if the main agent has any outcome.
	recordsEndings bool
	current        *turn
}

func newBuilder(a *events.Attempt, excerpt func(string) string) *builder {
	return &builder{attempt: a, excerpt: excerpt, summary: query.AttemptSummary{Attempt: a.Row.ID}, changes: map[string]int{}, current: &turn{}}
}

func (b *builder) add(e *contracts.Event) {
	if e.Turn != b.current.Number {
		b.endTurn()
		b.current = newTurn(e, b.attempt.Dir, b.excerpt)
	}
	b.current.add(e)
	s := &b.summary
	switch e.Kind {
	case contracts.KindFileChange:
		path := observations.ChangedFile(e, b.attempt.Dir)
		if path != "" && b.changes[path] == 0 {
			s.Files = append(s.Files, path)
		}
		b.changes[path]++
	case contracts.KindCommit:
		s.Commits = append(s.Commits, query.Commit{Hash: e.Name, Subject: b.excerpt(e.Text), Event: e.ID})
	case contracts.KindPullRequest:
		if e.Text != "" && !slices.Contains(s.PullRequests, e.Text) {
			s.PullRequests = append(s.PullRequests, e.Text)
		}
	case contracts.KindOutcome:
		b.recordsEndings = b.recordsEndings || e.Agent == ""
	}
}

func (b *builder) endTurn() {
	if b.current.Number == 0 {
		return
	}
	b.summary.Turns = append(b.summary.Turns, b.current.finish(b.attempt.Capabilities))
	b.answered = append(b.answered, b.current.answered)
}

// finish must be called after the last event, which completes the attempt's row.
func (b *builder) finish(costs *observations.TurnCosts) *query.AttemptSummary {
	b.endTurn()
	s := &b.summary
	for i := range s.Turns {
		t := &s.Turns[i]
		t.Cost = costs.Of(t.Number, b.answered[i])
		switch {
		case i == len(s.Turns)-1:
			// The attempt's state also knows how the harness's process ended.
			t.Ending = string(cmp.Or(b.attempt.Row.State, contracts.StateUnknown))
		case t.Ending == "" && b.recordsEndings:
			t.Ending = query.EndingContinued
		case t.Ending == "":
			t.Ending = string(contracts.StateUnknown)
		}
	}
	if costs.Undivided.Value != nil {
		s.UndividedCost = &costs.Undivided
	}
	slices.SortStableFunc(s.Files, func(x, y string) int { return b.changes[y] - b.changes[x] })
	return s
}
