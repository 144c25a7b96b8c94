package query

import "github.com/ebo/ebo/contracts"

// Summary gives an attempt in outline. The request is its name, as for [Attempt].
const Summary Query[string, *AttemptSummary] = contracts.QuerySubjects + "summary"

// AttemptSummary is what an attempt changed, and a line for each of its turns.
type AttemptSummary struct {
	Attempt string `json:"attempt"`
	// Files are the paths that it changed.
	Files        []string `json:"files"`
	Commits      []Commit `json:"commits"`
	PullRequests []string `json:"pullRequests"`
	Turns        []Turn   `json:"turns"`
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
	// Event is the id of its first event, and Prompt the start of what was asked.
	Event   string         `json:"event"`
	Prompt  string         `json:"prompt"`
	Started contracts.Time `json:"started"`
	// Work says in a few words what the agent did, and Ending how the turn ended.
	Work   string                `json:"work"`
	Ending string                `json:"ending"`
	Cost   contracts.Observation `json:"estimatedCostUsd"`
}
