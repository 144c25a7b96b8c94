package study

import (
	"fmt"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/fact"
)

// The kinds of fact that studies add. Of each kind and key, the latest fact applies.
var (
	// FactStudy has the study's id as its key.
	FactStudy = fact.Declare("study", fact.Erasure[Frozen]{Owners: fact.Unowned[Frozen]().Owners, Blobs: inputs}, fact.PushedLatestHolds, fact.NotExported)
	// FactRun holds the latest attempt of a run, under the run's key. All of a run's
	// facts share a subject, so only one writer can claim the run or end its attempt.
	FactRun = fact.Declare("run", fact.Erasure[Attempt]{Owners: attemptOf, Without: withoutText, Task: Attempt.TaskID}, fact.PushedLatestHolds, fact.NotExported)
	// FactRunner has the runner's id as its key. Each one is a heartbeat.
	FactRunner = fact.Declare("runner", fact.Unowned[Runner](), fact.PushedLatestHolds, fact.NotExported)
)

// TaskID names the run's task in this revision of its study.
func (r Run) TaskID() string { return contracts.DeriveID("task", r.Study, r.Revision, r.Task) }

// TaskID names one of the study's tasks in this revision.
func (s *Study) TaskID(task string) string {
	return Run{Study: s.ID, Revision: s.Revision, Task: task}.TaskID()
}

func inputs(s Frozen) (blobs []fact.Blob) {
	for _, task := range s.Tasks {
		add := func(part, digest string) {
			description := fmt.Sprintf("the %s of the task %s in the study %s", part, task.ID, s.Name())
			blobs = append(blobs, fact.Blob{Digest: digest, Owner: s.TaskID(task.ID), Description: description})
		}
		add("prompt", task.Prompt)
		add("workspace", task.Workspace)
		if task.Verifier != nil && task.Verifier.Command == "" {
			add("verifier", task.Verifier.Digest)
		}
	}
	return blobs
}

func attemptOf(_ string, a Attempt) []string {
	if a.ID() == "" {
		return nil
	}
	return []string{a.ID()}
}

// withoutText keeps how an attempt ended, without what it quotes of the harness and the verifier.
// Otherwise its run would be tried once more, and an erasure would change a study's result.
func withoutText(a Attempt, _ func(string) bool) *Attempt {
	const reason = "an operator has erased its records"
	if a.End == nil {
		return nil
	}
	a.End.Reason = reason
	if a.Launch != nil {
		a.Launch = &Launch{SHA256: a.Launch.SHA256, Version: a.Launch.Version}
	}
	if a.Diff != nil {
		a.Diff.Source = ""
	}
	if v := a.Verdict; v != nil {
		a.Verdict = &Verdict{Status: v.Status, Digest: v.Digest, Score: v.Score, Checked: v.Checked}
		if v.Reason != "" {
			a.Verdict.Reason = reason
		}
	}
	return &a
}
