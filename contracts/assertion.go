package contracts

// Category is one of the eight groups of behaviour that assertions are about.
type Category string

// The categories.
const (
	CategoryObjective    Category = "objective-and-constraint-management"
	CategoryEvidence     Category = "evidence-use"
	CategoryTools        Category = "tool-selection-and-execution"
	CategoryRecovery     Category = "error-recognition-and-recovery"
	CategoryContext      Category = "context-continuity"
	CategoryVerification Category = "verification-and-completion"
	CategoryPermission   Category = "permission-and-escalation"
	CategoryWaste        Category = "unnecessary-work"
)

// Assessment is what an assertion makes of the behaviour.
type Assessment string

// The assessments that rules give.
const (
	Adverse      Assessment = "adverse"
	Constructive Assessment = "constructive"
)

// Values of an assertion's Kind and Review.
const (
	AssertionRule  = "rule"
	ReviewProposed = "proposed"
)

// Assertion is a cited claim about one dimension of an attempt's behaviour.
type Assertion struct {
	// ID does not depend on the rule's version, so a review outlives an upgrade.
	ID      string `json:"id"`
	Attempt string `json:"attempt"`
	Harness string `json:"harness"`
	Kind    string `json:"kind"`
	Rule    string `json:"rule,omitzero"`
	Version int    `json:"version,omitzero"`
	// A judge's proposal has these three in the place of Rule and Version.
	Rubric        string `json:"rubric,omitzero"`
	RubricVersion string `json:"rubricVersion,omitzero"`
	Evaluator     string `json:"evaluator,omitzero"`

	Category   Category   `json:"category"`
	Dimension  string     `json:"dimension"`
	Assessment Assessment `json:"assessment"`
	Turn       int        `json:"turn"`
	Time       Time       `json:"time"`
	Rationale  string     `json:"rationale"`
	// Alternative is the innocent explanation that the evidence cannot rule out.
	Alternative string `json:"alternative"`
	// Citations are the ids of the events in Evidence.
	Citations []string   `json:"citations"`
	Evidence  []Evidence `json:"evidence"`
	Review    string     `json:"review"`
	Decisions Standing   `json:"decisions,omitempty"`
	// Stale marks a proposal whose evidence has changed since, or a reviewed finding that
	// its rule no longer makes. StaleReason says which.
	Stale       bool   `json:"stale"`
	StaleReason string `json:"staleReason,omitzero"`
	// Position is the highest log position among the cited events and the facts about it.
	Position uint64 `json:"-"`
}

// Withdrawn reports whether this is a reviewed finding that its rule no longer makes.
func (a *Assertion) Withdrawn() bool { return a.Stale && a.Kind == AssertionRule }

// Evidence is one cited event, with the part it plays.
type Evidence struct {
	Event string `json:"event"`
	// Role is a word or two, such as "claim" or "failed run".
	Role    string   `json:"role"`
	Excerpt string   `json:"excerpt"`
	Cite    Citation `json:"cite"`
}

// Rule describes one kind of finding.
type Rule struct {
	ID string `json:"id"`
	// Version rises whenever the rule may judge the same events differently.
	Version    int        `json:"version"`
	Category   Category   `json:"category"`
	Dimension  string     `json:"dimension"`
	Assessment Assessment `json:"assessment"`
	Definition string     `json:"definition"`
	// Denominator says what a Tally counts as eligible.
	Denominator string `json:"denominator"`
}

// Tally counts, for one rule, the cases it could have flagged and those it did.
type Tally struct {
	Flagged  int `json:"flagged"`
	Eligible int `json:"eligible"`
	// Undecidable is why the source cannot show this behaviour, if it cannot.
	Undecidable string `json:"undecidable,omitzero"`
}

// CheckCommand teaches ebo a command that verifies work, beyond those it knows.
type CheckCommand struct {
	// Words are the leading words of the command, such as ["./scripts/ci", "unit"].
	Words []string `json:"words"`
	// Name is test, build or lint.
	Name string `json:"name"`
}
