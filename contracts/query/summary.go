package query

import "github.com/ebo/ebo/contracts"

// The queries that explain one attempt, or one event.
const (
	// Summary gives an attempt in outline. The request is its name, as for [Attempt].
	Summary Query[string, *AttemptSummary] = contracts.QuerySubjects + "summary"
	// Event gives one event, with its whole text and what surrounds it. The request is its id, or an unambiguous start of that.
	Event Query[string, *EventDetail] = contracts.QuerySubjects + "event"
)

// AttemptSummary is what an attempt changed, and a line for each of its turns.
type AttemptSummary struct {
	Attempt string `json:"attempt"`
	// Files are the paths that it changed, those that it changed most often first.
	Files        []string `json:"files"`
	Commits      []Commit `json:"commits"`
	PullRequests []string `json:"pullRequests"`
	Turns        []Turn   `json:"turns"`
	// UndividedCost is the part of the estimate that the records give only for several turns together. With it, the turns'
	// costs add up to the attempt's.
	UndividedCost *contracts.Observation `json:"undividedCostUsd,omitzero"`
}

// Commit is one that an agent's call made.
type Commit struct {
	Hash    string `json:"hash"`
	Subject string `json:"subject"`
	// Event is the id of the commit's event.
	Event string `json:"event"`
}

// Turn is the work from one prompt to the next.
type Turn struct {
	Number int `json:"number"`
	// Event is the id of its prompt, or without one of its first event. Prompt is the start of what was asked.
	Event   string         `json:"event"`
	Prompt  string         `json:"prompt"`
	Started contracts.Time `json:"started"`
	// Work says in a few words what the agent did.
	Work string `json:"work"`
	// Reply is the start of the last thing that the main agent said.
	Reply string `json:"reply,omitzero"`
	// Ending is a [contracts.State], or [EndingContinued]. Error is what the harness said of a turn that failed or was stopped.
	Ending string `json:"ending"`
	Error  string `json:"error,omitzero"`
	// Refusals has the first [MaxRefusals] of the calls that were refused. Work counts them all.
	Refusals []Refusal             `json:"refusals,omitempty"`
	Cost     contracts.Observation `json:"estimatedCostUsd"`
}

// EndingContinued is the ending of a turn whose next prompt came before the agent had finished.
const EndingContinued = "continued"

// MaxRefusals is how many refusals a turn lists.
const MaxRefusals = 20

// Refusal is a call that was refused.
type Refusal struct {
	// Event is the id of the call, and Call its tool with the start of its command or path.
	Event string           `json:"event"`
	Call  string           `json:"call"`
	By    contracts.Denier `json:"by,omitzero"`
	// Reason is the start of what the person said.
	Reason string `json:"reason,omitzero"`
}

// EventDetail is an event in its context.
type EventDetail struct {
	// Event has its texts whole, up to 1 MiB each, unless it says that they are truncated.
	contracts.Event `json:",inline"`
	// InTurn is the turn that it belongs to.
	InTurn Turn `json:"inTurn"`
	// CallEvent is the call that it follows from. ResultEvent is the last result of a call.
	CallEvent   *contracts.Event `json:"callEvent,omitzero"`
	ResultEvent *contracts.Event `json:"resultEvent,omitzero"`
	// Before and After are the nearest messages, calls, results and endings of the same agent.
	Before []*contracts.Event `json:"before"`
	After  []*contracts.Event `json:"after"`
}
