package contracts

// State says whether and how an attempt ended.
type State string

// The states.
const (
	StateRunning     State = "running"
	StateCompleted   State = "completed"
	StateFailed      State = "failed"
	StateStopped     State = "stopped"
	StateInterrupted State = "interrupted"
	StateUnknown     State = "unknown"
)

// Cause says why an attempt did not complete.
type Cause string

// The causes.
const (
	CauseInfrastructure Cause = "infrastructure"
	CauseTask           Cause = "task"
	CauseBudget         Cause = "budget"
	CausePolicy         Cause = "policy"
)

// Qualification says whether enough of an attempt was captured.
type Qualification string

// The qualifications.
const (
	Qualified         Qualification = "qualified"
	QualifiedWithGaps Qualification = "qualified-with-gaps"
	Incomplete        Qualification = "incomplete"
	Unqualified       Qualification = "unqualified"
)

// Records counts native records by what became of them.
type Records struct {
	Mapped    int `json:"mapped"`
	Unmapped  int `json:"unmapped"`
	Malformed int `json:"malformed"`
}

// Add adds other to r.
func (r *Records) Add(other Records) {
	r.Mapped += other.Mapped
	r.Unmapped += other.Unmapped
	r.Malformed += other.Malformed
}

// Attempt is the row of one top-level session with its subagents. It is the
// same whenever, wherever and in whatever order the same files were imported.
type Attempt struct {
	ID      string  `json:"id"`
	Harness string  `json:"harness"`
	Session string  `json:"session"`
	Model   *string `json:"model"`
	Project *string `json:"project"`
	// Repository is the same for the clones and worktrees of one repository. Version is the harness's.
	Repository *string `json:"repository"`
	Branch     *string `json:"branch"`
	Version    *string `json:"version"`
	// Remote is the URL of the repository that the attempt's own records name, without credentials.
	Remote  string `json:"remote,omitzero"`
	Started Time   `json:"started"`
	Ended   Time   `json:"ended"`
	// Title is the harness's own, or else comes from the first prompt that says something.
	Title string `json:"title,omitzero"`

	Study     *string           `json:"study"`
	Task      *string           `json:"task"`
	Condition *string           `json:"condition"`
	Trial     Count             `json:"trial"`
	Labels    map[string]string `json:"labels"`

	State         State         `json:"state"`
	Cause         Cause         `json:"cause,omitzero"`
	Qualification Qualification `json:"qualification"`
	// Gaps names what keeps the attempt from being qualified.
	Gaps     []string `json:"gaps,omitzero"`
	Verified *bool    `json:"verified"`
	// VerifierError is set if Verified is null because the verifier broke, and not because there is none.
	VerifierError bool        `json:"verifierError,omitzero"`
	Derived       *Provenance `json:"derived,omitzero"`

	Records      Records                `json:"records"`
	Observations map[string]Observation `json:"observations"`
	// Findings is true for a rule that any turn shows, false if none does, and
	// null where the source cannot show it.
	Findings map[string]*bool `json:"findings"`
}

// IsDryRun reports whether the attempt stands for a lab's lane that was checked, and not started.
func (a *Attempt) IsDryRun() bool { return a.State == StateUnknown && a.Labels["mode"] == "dry-run" }
