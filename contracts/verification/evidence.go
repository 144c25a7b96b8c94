package verification

import "slices"

// Status is what became of a check or an outcome.
type Status string

// The statuses.
const (
	Passed Status = "passed"
	Failed Status = "failed"
	NotRun Status = "not-run"
)

// Verification is the result of running a contract's checks.
type Verification struct {
	Checks         []CheckResult   `json:"checks"`
	Outcomes       []OutcomeResult `json:"outcomes"`
	DurationMs     int64           `json:"durationMs"`
	BudgetExceeded bool            `json:"budgetExceeded"`
}

// CheckResult is the result of one check.
type CheckResult struct {
	ID     string `json:"id"`
	Status Status `json:"status"`
	// Failures say why it did not pass.
	Failures []string `json:"failures,omitempty"`
	// ExitCode is null unless the command ended by itself.
	ExitCode   *int  `json:"exitCode"`
	DurationMs int64 `json:"durationMs"`
	// Structured says that the last line of output was well-formed evidence, whether or not it reported a pass.
	Structured bool `json:"structured"`
	// Excerpt is the end of what a failed check wrote, with credentials masked.
	Excerpt string `json:"excerpt,omitzero"`
	// Files are the check's outputs that are not empty, and the artifacts that its evidence names.
	Files []File `json:"files"`
}

// File is a piece of evidence. The log has it as a blob.
type File struct {
	// Kind is stdout, stderr or artifact. Only an artifact has a Path, a Type and a Viewport, which come from the evidence.
	Kind     string `json:"kind"`
	Path     string `json:"path,omitzero"`
	Type     string `json:"type,omitzero"`
	Viewport string `json:"viewport,omitzero"`
	SHA256   string `json:"sha256"`
	Bytes    int64  `json:"bytes"`
}

// The kinds of file.
const (
	Stdout   = "stdout"
	Stderr   = "stderr"
	Artifact = "artifact"
)

// OutcomeResult says whether all checks of an outcome passed.
type OutcomeResult struct {
	ID     string `json:"id"`
	Status Status `json:"status"`
}

func (v *Verification) statusOf(check string) Status {
	if i := slices.IndexFunc(v.Checks, func(r CheckResult) bool { return r.ID == check }); i >= 0 {
		return v.Checks[i].Status
	}
	return NotRun
}

// Conclude sets the outcomes from the checks.
func (v *Verification) Conclude(c *Contract) {
	v.Outcomes = nil
	for _, o := range c.Task.Outcomes {
		result := OutcomeResult{o.ID, Passed}
		for _, id := range o.Checks {
			if status := v.statusOf(id); status != Passed && result.Status != Failed {
				result.Status = status
			}
		}
		v.Outcomes = append(v.Outcomes, result)
	}
}

// Lacking lists the checks that had to pass and did not: the required ones, and any that an outcome depends on.
func (v *Verification) Lacking(c *Contract) (ids []string) {
	for _, check := range c.Checks {
		if v.statusOf(check.ID) != Passed && (!check.Optional() || len(c.OutcomesOf(check.ID)) > 0) {
			ids = append(ids, check.ID)
		}
	}
	return ids
}

// PassedChecks counts the checks that passed.
func (v *Verification) PassedChecks() (n int) {
	for _, r := range v.Checks {
		if r.Status == Passed {
			n++
		}
	}
	return n
}
