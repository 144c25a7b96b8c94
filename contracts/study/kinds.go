package study

import "github.com/ebo/ebo/contracts/fact"

// The kinds of fact that studies add. Of each kind and key, the latest holds.
var (
	// FactStudy has the study's id as its key.
	FactStudy = fact.Declare("study", fact.Unowned[Frozen](), fact.PushedLatestHolds, fact.NotExported)
	// FactRun holds the latest attempt of a run, under the run's key. All of a run's
	// facts share a subject, so only one writer can claim the run or end its attempt.
	FactRun = fact.Declare("run", fact.Erasure[Attempt]{Owners: attemptOf}, fact.PushedLatestHolds, fact.NotExported)
	// FactRunner has the runner's id as its key. Each one is a heartbeat.
	FactRunner = fact.Declare("runner", fact.Unowned[Runner](), fact.PushedLatestHolds, fact.NotExported)
)

func attemptOf(_ string, a Attempt) []string { return []string{a.ID()} }
