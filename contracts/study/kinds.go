package study

import (
	"fmt"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/fact"
)

// The kinds of fact that studies add. Of each kind and key, the latest fact applies.
var (
	// FactStudy has the study's id as its key.
	FactStudy = fact.Declare("study",
		fact.Erasure[Frozen]{Owners: labTasks, Without: withoutLabInputs, Blobs: Frozen.Blobs}, fact.PushedLatestHolds, fact.NotExported)
	// FactRun holds the latest attempt of a run, under the run's key. All of a run's
	// facts share a subject, so only one writer can claim the run or end its attempt.
	FactRun = fact.Declare("run",
		fact.Erasure[Attempt]{Owners: attemptOf, Without: withoutText, Task: Attempt.TaskID, Blobs: finalBlobs}, fact.PushedLatestHolds, fact.NotExported)
	// FactVerification has the attempt's id as its key.
	FactVerification = fact.Declare("verification",
		fact.Erasure[Verification]{Owners: fact.OwnedByKey[Verification]().Owners, Without: verificationWithoutText}, fact.Pushed, fact.NotExported)
	// FactRunner has the runner's id as its key. Each one is a heartbeat.
	FactRunner = fact.Declare("runner", fact.Unowned[Runner](), fact.PushedLatestHolds, fact.NotExported)
)

// TaskID names the run's task in this revision of its study.
func (r Run) TaskID() string { return contracts.DeriveID("task", r.Study, r.Revision, r.Task) }

// TaskID names one of the study's tasks in this revision.
func (s *Study) TaskID(task string) string {
	return Run{Study: s.ID, Revision: s.Revision, Task: task}.TaskID()
}

// Blobs lists the blobs that a study needs. Each belongs to every task that needs it.
func (s Frozen) Blobs() (blobs []fact.Blob) {
	for _, task := range s.Tasks {
		add := func(digest, part, kind, id string) {
			if digest != "" {
				description := fmt.Sprintf("the %s of the %s %s in the study %s", part, kind, id, s.Name())
				blobs = append(blobs, fact.Blob{Digest: digest, Owner: s.TaskID(task.ID), Description: description})
			}
		}
		add(task.Prompt, "prompt", "task", task.ID)
		add(task.Workspace, "workspace", "task", task.ID)
		if task.Verifier != nil && task.Verifier.Command == "" {
			add(task.Verifier.Digest, "verifier", "task", task.ID)
		}
		for _, c := range s.Conditions {
			add(c.Prompt, "prompt", "condition", c.ID)
			for _, file := range c.Files {
				add(file.Digest, "file "+file.Path, "condition", c.ID)
			}
		}
	}
	return blobs
}

// labTasks returns the task of a lab, whose definition holds what a study keeps in blobs.
func labTasks(_ string, s Frozen) (ids []string) {
	for _, task := range s.Tasks {
		if s.Lab != nil {
			ids = append(ids, s.TaskID(task.ID))
		}
	}
	return ids
}

func withoutLabInputs(s Frozen, _ func(string) bool) *Frozen {
	s.Lab.ForgetInputs()
	return &s
}

// ForgetInputs takes out what the participants were told and what the steps typed. The lab may be nil.
func (l *Lab) ForgetInputs() {
	if l == nil {
		return
	}
	for i := range l.Lanes {
		l.Lanes[i].Prompt = ""
	}
	for i := range l.Steps {
		l.Steps[i].Value = ""
	}
}

func finalBlobs(a Attempt) (blobs []fact.Blob) {
	if a.Final == nil {
		return nil
	}
	add := func(digest, part string) {
		if digest != "" {
			blobs = append(blobs, fact.Blob{Digest: digest, Owner: a.ID(), Description: part + " of the attempt " + a.ID()})
		}
	}
	add(a.Final.Setup, "the setup's files")
	add(a.Final.Agent, "the final workspace")
	return blobs
}

func attemptOf(_ string, a Attempt) []string {
	if a.ID() == "" {
		return nil
	}
	return []string{a.ID()}
}

const erasedReason = "an operator has erased its records"

// withoutText keeps how an attempt ended, without what it quotes of the harness and the verifier.
// Otherwise its run would be tried once more, and an erasure would change a study's result.
func withoutText(a Attempt, _ func(string) bool) *Attempt {
	if a.End == nil {
		return nil
	}
	a.End.Reason = erasedReason
	if a.Lane != nil {
		a.Lane = &LaneEvidence{Ending: a.Lane.Ending, Reached: a.Lane.Reached, From: a.Lane.From, To: a.Lane.To, World: a.Lane.World, Checkpoints: a.Lane.Checkpoints}
	}
	if a.Launch != nil {
		a.Launch = &Launch{SHA256: a.Launch.SHA256, Version: a.Launch.Version}
	}
	if a.Diff != nil {
		a.Diff.Source = ""
	}
	if a.Final != nil {
		a.Final = &FinalWorkspace{Missing: erasedReason}
	}
	a.Verdict = a.Verdict.withoutText()
	return &a
}

func verificationWithoutText(v Verification, _ func(string) bool) *Verification {
	v.Verdict = v.Verdict.withoutText()
	return &v
}

func (v *Verdict) withoutText() *Verdict {
	if v == nil {
		return nil
	}
	rest := &Verdict{Status: v.Status, Digest: v.Digest, Score: v.Score, Checked: v.Checked}
	if v.Reason != "" {
		rest.Reason = erasedReason
	}
	return rest
}
