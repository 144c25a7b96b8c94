package study

import (
	"cmp"
	"iter"

	"github.com/ebo/ebo/contracts"
)

// Result is what a runner recorded of an attempt, with what the views derived from it.
type Result struct {
	// ID is empty, and so is all that is derived, for a run that was skipped before it was tried.
	ID            string `json:"id,omitzero"`
	Attempt       `json:",inline"`
	State         contracts.State         `json:"state,omitzero"`
	Cause         contracts.Cause         `json:"cause,omitzero"`
	Qualification contracts.Qualification `json:"qualification,omitzero"`
	Verified      *bool                   `json:"verified"`
	// Recorded is the outcome by the harness's records alone, and Said is their reason if it did not complete.
	Recorded Outcome `json:"recorded,omitzero"`
	Said     string  `json:"said,omitzero"`
	// Latest is false for an attempt whose run was tried again.
	Latest bool `json:"latest"`
	// Outdated is set if the attempt could be verified, and the revision's own verifier has not done so.
	Outdated bool `json:"outdatedVerdict,omitzero"`
	// Seconds runs from the claim to the end, or to the runner's latest heartbeat.
	Seconds float64               `json:"seconds"`
	Cost    contracts.Observation `json:"estimatedCostUsd"`
	// Unpriced names the models that Cost leaves out for want of a price.
	Unpriced []string `json:"unpricedModels,omitempty"`
}

// Succeeded reports whether the attempt completed and, if its task has a verifier, passed.
func (r *Result) Succeeded() bool {
	return r.State == contracts.StateCompleted && (r.Verdict == nil || r.Verdict.Status == Passed || r.Verdict.Status == Scored)
}

// FailureReason says why the attempt did not complete, or returns "". It may quote the harness.
func (r *Result) FailureReason() string {
	if r.End == nil || r.State == contracts.StateCompleted {
		return ""
	}
	_, cutOff := r.End.Settle(r.Recorded)
	endedByItself := cutOff == "" && (r.End.How == Exited || r.End.How == Crashed)
	switch {
	case r.Said != "" && endedByItself:
		return r.Said
	case r.Said != "" && cutOff != "":
		return cutOff + "; its last error: " + r.Said
	}
	return cmp.Or(cutOff, r.End.Reason)
}

// Verifiable reports whether the attempt has ended with a workspace that says something about its agent. An erased attempt
// has lost the records that give its state, so its verdict counts too.
func (r *Result) Verifiable() bool {
	verified := r.Verdict != nil && r.Verdict.Status != NotRun
	return r.End.Finished() && (verified || r.Final != nil || r.End.Verifiable(Outcome{r.State, r.Cause}))
}

// SetOutdated sets Outdated, given the revision that the attempt's task has in the study.
func (r *Result) SetOutdated(taskRevision string) {
	otherTask := r.TaskRevision != "" && r.TaskRevision != taskRevision
	interrupted := r.Final != nil && r.Verdict != nil && r.Verdict.Status == NotRun
	r.Outdated = r.Verifiable() && (otherTask || interrupted)
}

// WhyNotRestorable says why the log does not have the attempt's final workspace, or returns "".
func (a *Attempt) WhyNotRestorable() string {
	if a.Final == nil {
		return "an earlier version of ebo stored only a diff of its workspace, which may be partial"
	}
	return a.Final.Missing
}

// Summary is the totals of one revision of a study.
type Summary struct {
	Study    string `json:"study"`
	Revision string `json:"revision"`
	// Current marks the revision that was run last.
	Current bool           `json:"current"`
	Frozen  contracts.Time `json:"frozen"`
	// Derived marks a revision that was imported from a bundle. It has no workspaces, and cannot be run.
	Derived bool `json:"derived,omitzero"`
	// LabFailure says why a lab has not passed. That can be so although each lane has, as in a shared world without its evidence.
	LabFailure string `json:"labFailure,omitzero"`
	Tally      `json:",inline"`
}

// Status is the current state of one revision of a study.
type Status struct {
	Summary    `json:",inline"`
	Definition Study `json:"definition"`
	// Folder is the folder of its study file.
	Folder string `json:"folder"`
	// Cells is the matrix, task by task.
	Cells  []Cell `json:"cells"`
	Ledger Ledger `json:"ledger"`
	// Lab is nil unless the study is a lab.
	Lab *LabStatus `json:"lab,omitzero"`
	// Runners are those at work on it.
	Runners []Runner `json:"runners"`
	// Others lists the study's other revisions that have attempts which do not count here.
	Others []string `json:"otherRevisions"`
}

// NewStatus counts a revision's results into its cells and its ledger.
func NewStatus(s *Study, results iter.Seq[*Result]) *Status {
	status := &Status{Summary: Summary{Study: s.ID, Revision: s.Revision}, Definition: *s}
	lines, cells := make([]Line, len(s.Conditions)), map[[2]string]int{}
	for _, task := range s.Tasks {
		for i, condition := range s.Conditions {
			lines[i].Condition = condition.ID
			cells[[2]string{task.ID, condition.ID}] = len(status.Cells)
			status.Cells = append(status.Cells, Cell{Task: task.ID, Condition: condition.ID, Tally: Tally{Runs: s.Trials, Waiting: s.Trials}})
		}
	}
	status.Runs = s.Trials * len(status.Cells)
	status.Waiting = status.Runs
	lanes := map[string]*Result{}
	for r := range results {
		// Any publisher can append a fact about a run that the study does not have.
		if i, known := cells[[2]string{r.Task, r.Condition}]; known && r.Trial >= 1 && r.Trial <= s.Trials {
			status.add(r)
			status.Cells[i].add(r)
			lines[i%len(lines)].add(r)
			if s.Lab != nil && r.Latest {
				lanes[r.Condition] = r
			}
			if r.Skipped != "" {
				status.Cells[i].Skip = r.Skipped
			}
		}
	}
	status.Ledger = newLedger(lines)
	if s.Lab != nil {
		status.Lab = newLabStatus(s.Lab, lanes)
		if passed := status.Lab.Passed; passed != nil && !*passed {
			status.LabFailure = status.Lab.Reason
		}
	}
	return status
}

// Cell is the runs of one task under one condition.
type Cell struct {
	Task      string `json:"task"`
	Condition string `json:"condition"`
	Tally     `json:",inline"`
	// Skip says why runs were skipped.
	Skip string `json:"skipReason,omitzero"`
}

// Tally counts runs, each by its latest attempt.
type Tally struct {
	// Runs is the sum of the next eight.
	Runs        int `json:"runs"`
	Waiting     int `json:"waiting"`
	Running     int `json:"running"`
	Completed   int `json:"completed"`
	Failed      int `json:"failed"`
	Stopped     int `json:"stopped"`
	Interrupted int `json:"interrupted"`
	Skipped     int `json:"skipped"`
	DryRuns     int `json:"dryRuns,omitzero"`
	// Passed is how many of the runs that a verifier Judged have passed.
	Passed         int `json:"passed"`
	Judged         int `json:"judged"`
	VerifierErrors int `json:"verifierErrors"`
	// Kept counts the runs that were tried under another revision, and Outdated those that this one's verifier has not checked.
	Kept     int `json:"kept,omitzero"`
	Outdated int `json:"outdatedVerdicts,omitzero"`
	// ScoreSum is the sum of the scores, which Scored runs have.
	Scored   int     `json:"scored,omitzero"`
	ScoreSum float64 `json:"scoreSum,omitzero"`

	// The rest is over all attempts, also those that were tried again.
	Attempts int                   `json:"attempts"`
	Seconds  float64               `json:"seconds"`
	Cost     contracts.Observation `json:"estimatedCostUsd"`
}

// Ended counts the runs that neither wait nor run.
func (t *Tally) Ended() int { return t.Runs - t.Waiting - t.Running }

// add counts an attempt. If it is its run's latest, the run is no longer waiting.
func (t *Tally) add(r *Result) {
	if r.ID != "" {
		t.Attempts++
		t.Seconds += r.Seconds
	}
	if r.Launch != nil {
		t.Cost = t.Cost.Plus(r.Cost, false)
	}
	if !r.Latest {
		return
	}
	t.Waiting--
	switch {
	case r.Skipped != "":
		t.Skipped++
	case r.End != nil && r.End.How == DryRun:
		t.DryRuns++
	case r.State == contracts.StateRunning:
		t.Running++
	case r.State == contracts.StateCompleted:
		t.Completed++
	case r.State == contracts.StateStopped:
		t.Stopped++
	case r.State == contracts.StateInterrupted:
		t.Interrupted++
	default:
		t.Failed++
	}
	if r.KeptFrom != "" {
		t.Kept++
	}
	if r.Outdated {
		t.Outdated++
	}
	if r.Verdict != nil && r.Verdict.Score != nil {
		t.Scored++
		t.ScoreSum += *r.Verdict.Score
	}
	if r.Verified != nil {
		t.Judged++
		if *r.Verified {
			t.Passed++
		}
	} else if r.Verdict != nil && r.Verdict.Status == VerifierError {
		t.VerifierErrors++
	}
}

// UsageRequest names a revision in full. Now is the time up to which its running attempts count.
type UsageRequest struct {
	Name string         `json:"name"`
	Now  contracts.Time `json:"now"`
}

// Usage is what a revision has used of its caps. Unmeasured spend is not in it.
type Usage struct {
	USD     float64 `json:"usd"`
	Seconds float64 `json:"seconds"`
}

// Presence is a runner that has not left, or still holds runs.
type Presence struct {
	Runner `json:",inline"`
	Holds  []Attempt `json:"holds"`
}

// Prerequisite is something that a task or a condition needs of a runner's machine.
type Prerequisite struct {
	// Of names the task or the condition, and Needs the thing.
	Of    string `json:"of"`
	Needs string `json:"needs"`
	// Found says what was found, unless there is a Problem.
	Found   string `json:"found,omitzero"`
	Problem string `json:"problem,omitzero"`
}
