package contracts

import "strings"

// AssertionJudge is the Kind of an assertion that a judge proposed.
const AssertionJudge = "judge"

// The further assessments that judges give. To abstain is to propose nothing.
const (
	Mixed            Assessment = "mixed"
	ContextDependent Assessment = "context-dependent"
	Abstain          Assessment = "abstain"
)

// Assessments lists those that an assertion may have.
func Assessments() []Assessment { return []Assessment{Constructive, Adverse, Mixed, ContextDependent} }

// Categories lists every category.
func Categories() []Category {
	return []Category{
		CategoryObjective, CategoryEvidence, CategoryTools, CategoryRecovery,
		CategoryContext, CategoryVerification, CategoryPermission, CategoryWaste,
	}
}

// Rubric asks a judge about one dimension of an attempt's behaviour.
type Rubric struct {
	ID        string   `json:"id"`
	Version   string   `json:"version"`
	Category  Category `json:"category,omitzero"`
	Dimension string   `json:"dimension,omitzero"`
	// Question says in a line what the instructions ask.
	Question     string `json:"question,omitzero"`
	Instructions string `json:"instructions"`
}

// Text is what the rubric says to a judge, and to those who review the judge.
func (r Rubric) Text() string { return strings.TrimSpace(r.Question + "\n\n" + r.Instructions) }

// Evaluator is all that decides a judge's reply, other than the evidence.
type Evaluator struct {
	// ID is the backend, the model or program, and a digest of the other fields and
	// of the prompt, which holds the rubric's text. A harness's version is left out,
	// or each of its frequent updates would have everything judged again.
	ID      string `json:"id"`
	Backend string `json:"backend"`
	Model   string `json:"model,omitzero"`
	Effort  string `json:"effort,omitzero"`
	// Endpoint is the base URL, without credentials, if it is not the provider's own.
	Endpoint string `json:"endpoint,omitzero"`
	// Program is the name of the program that was run, and Build its version or SHA-256.
	Program         string `json:"program,omitzero"`
	Build           string `json:"build,omitzero"`
	MaxOutputTokens int    `json:"maxOutputTokens,omitzero"`
	MaxPackageBytes int    `json:"maxPackageBytes"`
	// NoSchema says that the provider was not asked to hold the reply to its shape.
	NoSchema bool `json:"noSchema,omitzero"`
}

// Outcome is what came of asking a judge.
type Outcome string

// The outcomes. Only the first yields an assertion.
const (
	OutcomeProposed  Outcome = "proposed"
	OutcomeAbstained Outcome = "abstained"
	OutcomeFailed    Outcome = "failed"
)

// Judgment is one request to a judge, and what came back.
type Judgment struct {
	// ID is also that of its assertion.
	ID        string    `json:"id"`
	Attempt   string    `json:"attempt"`
	Time      Time      `json:"time"`
	Rubric    Rubric    `json:"rubric"`
	Evaluator Evaluator `json:"evaluator"`
	// Request is the SHA-256 of the evaluator's id and the evidence package.
	Request string  `json:"request"`
	Outcome Outcome `json:"outcome"`
	// Failure is the kind of a failure, and Problem says more.
	Failure Failure `json:"failure,omitzero"`
	Problem string  `json:"problem,omitzero"`

	Assessment  Assessment `json:"assessment,omitzero"`
	Rationale   string     `json:"rationale,omitzero"`
	Alternative string     `json:"alternative,omitzero"`
	Evidence    []Evidence `json:"evidence,omitempty"`

	// Reply is the judge's text as it came, and AnsweredBy the model that the provider named.
	Reply      string `json:"reply"`
	AnsweredBy string `json:"answeredBy,omitzero"`
	Usage      Usage  `json:"usage"`
	// EstimatedUSD is at list prices, and null where tokens or prices are unknown.
	EstimatedUSD *float64 `json:"estimatedUsd"`
	Seconds      float64  `json:"seconds"`
	// Derived marks a judgment that was imported from a bundle.
	Derived bool `json:"derived,omitzero"`
}

// Author is who makes assertions of one sort: a rule, or a rubric with an evaluator.
// Assertions of different authors are never pooled.
type Author struct {
	Rule          string `json:"rule,omitzero"`
	Rubric        string `json:"rubric,omitzero"`
	RubricVersion string `json:"rubricVersion,omitzero"`
	Evaluator     string `json:"evaluator,omitzero"`
}

// Name is the id of the rule or the rubric.
func (a Author) Name() string { return a.Rule + a.Rubric }

func (a Author) String() string {
	if a.Rule != "" {
		return a.Rule
	}
	return a.Rubric + " " + a.RubricVersion + " by " + a.Evaluator
}

// Author returns who made the judgment.
func (j *Judgment) Author() Author {
	return Author{Rubric: j.Rubric.ID, RubricVersion: j.Rubric.Version, Evaluator: j.Evaluator.ID}
}

// Author returns who made the assertion.
func (a *Assertion) Author() Author { return Author{a.Rule, a.Rubric, a.RubricVersion, a.Evaluator} }
