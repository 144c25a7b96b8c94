package study

import (
	"cmp"
	"strconv"

	"github.com/ebo/ebo/contracts"
)

// The labels that a launched attempt has beside study, task, condition and trial.
const (
	LabelRevision     = "revision"
	LabelTaskRevision = "task_revision"
	LabelRetryOf      = "retry_of"
	LabelVersion      = "harness_version"
	// LabelOtherRevisions lists, with commas between, the further revisions in which an attempt counts.
	LabelOtherRevisions = "other_revisions"
)

// Frozen is a study whose inputs are all in the log.
type Frozen struct {
	Study `json:",inline"`
	Time  contracts.Time `json:"time"`
	// Folder is the folder of its study file. It is no part of the revision.
	Folder string `json:"folder"`
}

// Attempt is what a runner says of one attempt. It is appended whole when the run is
// claimed, when the harness is launched, and at the end.
type Attempt struct {
	Run          `json:",inline"`
	TaskRevision string `json:"taskRevision,omitzero"`
	// Skipped says why the run is not tried. The rest is then that of the interrupted attempt before, if any.
	Skipped string `json:"skipped,omitzero"`

	// KeptFrom is the revision under which the attempt ran, if that is another one. Such a fact says only that the attempt
	// counts for this run too, and how it ended.
	KeptFrom string `json:"keptFrom,omitzero"`

	// Binding is that of all the attempt's sources, and gives its id.
	Binding contracts.Binding `json:"binding,omitzero"`
	// Number counts the run's attempts from 1, and RetryOf is the id of the one before.
	Number  int            `json:"number,omitzero"`
	RetryOf string         `json:"retryOf,omitzero"`
	Runner  string         `json:"runner,omitzero"`
	Model   string         `json:"model,omitzero"`
	Started contracts.Time `json:"started,omitzero"`

	// LaneLabels are those of a lab's lane. Lane is what was seen of one that has used a web app.
	LaneLabels map[string]string `json:"laneLabels,omitempty"`
	Lane       *LaneEvidence     `json:"lane,omitzero"`

	// Launch is nil as long as the harness has not been started.
	Launch *Launch `json:"launch,omitzero"`
	// End is nil as long as the runner holds the run.
	End *End `json:"end,omitzero"`
	// Diff is nil if the final workspace was not compared with the first.
	Diff *Diff `json:"diff,omitzero"`
	// Verdict is nil for an observational task, and for an attempt whose runner was lost.
	Verdict *Verdict `json:"verdict,omitzero"`
	// EarlierVerdicts are those that a [Verification] has replaced, oldest first and without their assertions. A view adds them.
	EarlierVerdicts []Verdict `json:"earlierVerdicts,omitempty"`
	// Final is nil if the final workspace says nothing about the agent, or if the runner was too old to store it.
	Final *FinalWorkspace `json:"finalWorkspace,omitzero"`
}

// KeptFor returns the fact with which an ended attempt counts for the same run of another revision.
func (a *Attempt) KeptFor(revision string) Attempt {
	kept := Attempt{
		Run: a.Run, KeptFrom: cmp.Or(a.KeptFrom, a.Revision), Binding: a.Binding, Number: a.Number, RetryOf: a.RetryOf,
		End: &End{How: a.End.How, Time: a.End.Time},
	}
	kept.Revision = revision
	return kept
}

// FinalWorkspace says how to make an attempt's final workspace again, from the frozen one.
type FinalWorkspace struct {
	// Setup and Agent are the digests of the blobs with what each changed. They are empty where nothing changed.
	Setup string `json:"setup,omitzero"`
	Agent string `json:"agent,omitzero"`
	// RepeatSetup is set if what the setup changed is not stored, so that it has to run again.
	RepeatSetup bool `json:"repeatSetup,omitzero"`
	// Variables names the variables whose values were taken out of the files.
	Variables []string `json:"variables,omitempty"`
	// Missing says why it is not stored.
	Missing string `json:"missing,omitzero"`
}

// Verification is a further verdict on an attempt that has ended.
type Verification struct {
	// TaskRevision is that of the task whose verifier ran.
	TaskRevision string `json:"taskRevision"`
	// Verdict is nil if the task no longer has a verifier.
	Verdict *Verdict `json:"verdict,omitzero"`
}

// ID is the attempt's id, and empty for a run that was skipped before it had one.
func (a *Attempt) ID() string {
	if a.Binding == (contracts.Binding{}) {
		return ""
	}
	return contracts.SessionID(a.Binding.Harness, a.Binding.Session)
}

// Labels returns the labels of the attempt's row.
func (a *Attempt) Labels() map[string]string {
	labels := map[string]string{
		"study": a.Study, "task": a.Task, "condition": a.Condition, "trial": strconv.Itoa(a.Trial),
		LabelRevision: a.Revision, LabelTaskRevision: a.TaskRevision,
	}
	for name, value := range a.LaneLabels {
		labels[name] = cmp.Or(labels[name], value)
	}
	if a.RetryOf != "" {
		labels[LabelRetryOf] = a.RetryOf
	}
	if a.Launch != nil && a.Launch.Version != nil {
		labels[LabelVersion] = *a.Launch.Version
	}
	return labels
}

// Diff is what an attempt changed in its workspace.
type Diff struct {
	Files int `json:"files"`
	// Source is the id of the source that holds the patch, if there is a change.
	Source string `json:"source,omitzero"`
}

// Launch is the effective configuration of a harness. It has no value of a variable that the study names.
type Launch struct {
	Program string `json:"program"`
	// SHA256 is that of a condition's own executable.
	SHA256 string `json:"sha256,omitzero"`
	// Version is the harness's, and null where it could not be learnt.
	Version *string  `json:"version"`
	Args    []string `json:"args"`
	// Env holds the variables that ebo set, and Passed names those that it passed on.
	Env    map[string]string `json:"env"`
	Passed []string          `json:"passed"`
	// Files are those that ebo put into HOME.
	Files []string `json:"files,omitempty"`
}

// Verdict is what became of an attempt's verifier.
type Verdict struct {
	Status VerdictStatus `json:"status"`
	// Digest is that of the verifier.
	Digest string `json:"digest"`
	// Reason says why there is no result, or how a command failed.
	Reason string `json:"reason,omitzero"`
	// Score is the number that the verifier gave, if any.
	Score *float64 `json:"score,omitzero"`
	// Assertions are the first few hundred of all that were Checked, the failed ones first.
	Assertions []Assertion `json:"assertions,omitempty"`
	Checked    int         `json:"checked"`
}

// Assertion is one thing that a verifier checked. It has either passed or failed.
type Assertion struct {
	ID     string        `json:"id"`
	Status VerdictStatus `json:"status"`
}

// VerdictStatus sums up a verdict.
type VerdictStatus string

// The statuses. Only the first two are results.
const (
	Passed VerdictStatus = "passed"
	Failed VerdictStatus = "failed"
	// Scored says that the verifier gave a score and no assertion.
	Scored        VerdictStatus = "scored"
	VerifierError VerdictStatus = "error"
	NotRun        VerdictStatus = "not-run"
)

// Verified is nil unless there is a verdict with a result.
func (v *Verdict) Verified() *bool {
	if v == nil || v.Status != Passed && v.Status != Failed {
		return nil
	}
	return new(v.Status == Passed)
}

// Score is the name of the observation that holds a verifier's score.
const Score = "score"

// MissedBeats is how many heartbeats a runner may miss before it is taken for dead.
const MissedBeats = 3

// Runner is one process that works on a study.
type Runner struct {
	ID       string `json:"id"`
	Study    string `json:"study"`
	Revision string `json:"revision"`
	Host     string `json:"host"`
	PID      int    `json:"pid"`
	Parallel int    `json:"parallel"`
	// Beat is the time of this heartbeat on the runner's clock, and Seconds the time to the next.
	Beat    contracts.Time `json:"beat"`
	Seconds float64        `json:"seconds"`
	// Gone is set by a runner that leaves, and for one that was found dead.
	Gone bool `json:"gone,omitzero"`
}
