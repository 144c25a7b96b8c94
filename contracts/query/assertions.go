package query

import (
	"github.com/ebo/ebo/contracts"
)

// The queries about assertions, judgments and decisions.
const (
	// Assertions gives the assertions of the attempts that pass the filter, each attempt's withdrawn
	// findings last. If the filter names findings, it gives only those.
	Assertions Query[contracts.Filter, *contracts.Assertion] = contracts.QuerySubjects + "assertions"
	// AssessedAs is [Assertions], with a request that can also name an assessment.
	AssessedAs = Query[AssessmentRequest, *contracts.Assertion](Assertions)
	// TailAssertions gives assertions as they are made, and has no end.
	TailAssertions Query[TailRequest, TailRow[*contracts.Assertion]] = contracts.QuerySubjects + "tail-assertions"
	// LookUpAssertions gives a row for each id or prefix, in order.
	LookUpAssertions Query[[]string, contracts.Lookup] = contracts.QuerySubjects + "assertion"
	// Judgments gives all judgments of the attempts that pass the filter.
	Judgments Query[contracts.Filter, contracts.Judgment] = contracts.QuerySubjects + "judgments"
	// Decisions gives all decisions about the attempts that pass the filter.
	Decisions Query[contracts.Filter, contracts.Decision] = contracts.QuerySubjects + "decisions"
)

// AssessmentRequest asks for the assertions with an assessment, or without one for all.
type AssessmentRequest struct {
	contracts.Filter `json:",inline"`
	Assessment       contracts.Assessment `json:"assessment,omitzero"`
}
