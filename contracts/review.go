package contracts

import (
	"slices"
	"strings"
)

// The further values of an assertion's Review. The first three are what a reviewer decides.
const (
	ReviewConfirmed    = "confirmed"
	ReviewRejected     = "rejected"
	ReviewInsufficient = "insufficient-evidence"
	ReviewDisputed     = "disputed"
)

// Decisions lists what a reviewer may decide.
func Decisions() []string { return []string{ReviewConfirmed, ReviewRejected, ReviewInsufficient} }

// Unflagged is the assessment of an attempt in which a rule found nothing, or on which
// a judge abstained. Once sampled it is reviewed like an assertion: to reject it is
// to report a miss.
const Unflagged Assessment = "unflagged"

// UnflaggedID names the claim that an attempt does not show what an author looks for.
func UnflaggedID(attempt string, by Author) string {
	return DeriveID(attempt, string(Unflagged), by.String())
}

// Decision is what one reviewer made of one assertion.
type Decision struct {
	Assertion string `json:"assertion"`
	Attempt   string `json:"attempt"`
	Reviewer  string `json:"reviewer"`
	Decision  string `json:"decision"`
	// Rule and Version are those of the finding that the reviewer saw, if a rule made it.
	Rule    string `json:"rule,omitzero"`
	Version int    `json:"version,omitzero"`
	// Assessment is what the reviewer would have said instead, when rejecting a judge's proposal.
	Assessment Assessment `json:"assessment,omitzero"`
	Note       string     `json:"note,omitzero"`
	// Adjudication marks a decision that settles all those before it.
	Adjudication bool `json:"adjudication,omitzero"`
	Time         Time `json:"time"`
	// Derived marks a decision that was imported from a bundle.
	Derived bool `json:"derived,omitzero"`
}

// By reports whether the decision is a reviewer's, whose name may be in any letter case.
func (d Decision) By(reviewer string) bool { return strings.EqualFold(d.Reviewer, reviewer) }

// Standing holds the decisions on one assertion that no later one supersedes, oldest
// first: each reviewer's latest, and the latest adjudication.
type Standing []Decision

// With returns what stands after a further decision.
func (s Standing) With(next Decision) Standing {
	return append(slices.DeleteFunc(slices.Clone(s), func(d Decision) bool {
		return d.Adjudication == next.Adjudication && (d.Adjudication || d.By(next.Reviewer))
	}), next)
}

// Of returns a reviewer's own decision, or nil. An adjudication is nobody's own.
func (s Standing) Of(reviewer string) *Decision {
	if i := slices.IndexFunc(s, func(d Decision) bool { return !d.Adjudication && d.By(reviewer) }); i >= 0 {
		return &s[i]
	}
	return nil
}

// Unsettled returns the decisions that count: any adjudication, and those made since.
func (s Standing) Unsettled() Standing {
	return s[max(slices.IndexFunc(s, func(d Decision) bool { return d.Adjudication }), 0):]
}

// Review returns the state that the decisions put their assertion in.
func (s Standing) Review() string {
	s = s.Unsettled()
	switch {
	case len(s) == 0:
		return ReviewProposed
	case slices.ContainsFunc(s, func(d Decision) bool { return d.Decision != s[0].Decision }):
		return ReviewDisputed
	}
	return s[0].Decision
}

// Sample is a stratified random draw of cases to review. A case is what one author
// made of one attempt.
type Sample struct {
	// ID is derived from the rest, so the same draw has the same id.
	ID     string `json:"id"`
	Seed   uint64 `json:"seed"`
	Filter Filter `json:"filter"`
	// Strata divide all the cases that could have been drawn.
	Strata []Stratum `json:"strata"`
	// Cases are in random order, so a review that stops early is of a random sample too.
	Cases []Case `json:"cases"`
	// Derived marks a sample that was imported from a bundle. It never replaces one that was drawn in this log.
	Derived bool `json:"derived,omitzero"`
}

// Stratum is the cases that are alike in author, assessment, harness and model.
type Stratum struct {
	Author `json:",inline"`
	// Version is the rule's, when the sample was drawn.
	Version    int        `json:"version,omitzero"`
	Assessment Assessment `json:"assessment"`
	Harness    string     `json:"harness"`
	Model      string     `json:"model"`
	// Pooled marks the stratum of all harnesses and models that are too rare for one of their own.
	Pooled     bool `json:"pooled,omitzero"`
	Population int  `json:"population"`
	Drawn      int  `json:"drawn"`
}

// Case is one drawn case of a sample.
type Case struct {
	Attempt string `json:"attempt"`
	Harness string `json:"harness"`
	// Stratum is an index into the sample's Strata.
	Stratum int `json:"stratum"`
	// Chance is the probability with which it was drawn.
	Chance float64 `json:"chance"`
	// Assertions are those to review: a rule may have flagged several turns.
	Assertions []string `json:"assertions"`
}

// Lookup is the assertion that a name stands for, or else why there is none.
type Lookup struct {
	Assertion *Assertion `json:"assertion,omitzero"`
	Problem   string     `json:"problem,omitzero"`
	// Missing says that the problem is that no assertion has the name.
	Missing bool `json:"missing,omitzero"`
}

// ReviewItem is one assertion of a sample, as it stands.
type ReviewItem struct {
	Assertion *Assertion `json:"assertion"`
	// Question is the rule's definition, or what the rubric asks.
	Question string `json:"question"`
	Sample   string `json:"sample"`
	// Chance is the probability with which it was drawn.
	Chance float64 `json:"chance"`
}
