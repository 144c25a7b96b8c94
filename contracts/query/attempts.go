package query

import (
	"cmp"

	"github.com/ebo/ebo/contracts"
)

// The queries about the rows of attempts.
const (
	// Attempts gives the rows that pass the filter, oldest first.
	Attempts Query[contracts.Filter, *contracts.Attempt] = contracts.QuerySubjects + "attempts"
	// AttemptList gives some of the rows in a chosen order, as a stream of pages.
	AttemptList Query[AttemptListRequest, *AttemptPage] = contracts.QuerySubjects + "attempt-list"
	// Facets gives the values that there are to filter by, among the attempts that pass a filter.
	Facets Query[contracts.Filter, Facet] = contracts.QuerySubjects + "facets"
	// Attempt gives one attempt.
	Attempt Query[string, AttemptDetail] = contracts.QuerySubjects + "show"
	// Report gives the total, and then each group.
	Report Query[ReportRequest, *Group] = contracts.QuerySubjects + "report"
	// Match gives the attempts that rows of labels are about.
	Match Query[contracts.MatchRequest, contracts.Match] = contracts.QuerySubjects + "match"
)

// AttemptListRequest asks for some of the attempts that pass a filter.
type AttemptListRequest struct {
	contracts.Filter `json:",inline"`
	Having           `json:",inline"`
	// Text must be in an attempt's names or labels, or be found by a search of its events.
	Text string `json:"text,omitzero"`
	// Sort is "started", which is the default, or any key of a filter. What is unknown comes
	// last in both directions, except that an attempt without a time is the oldest.
	Sort       string `json:"sort,omitzero"`
	Descending bool   `json:"descending,omitzero"`
	// Offset rows are skipped, and at most Limit are given, unless that is zero.
	Offset int `json:"offset,omitzero"`
	Limit  int `json:"limit,omitzero"`
	// Totals names the observations to add up over the whole list, unless it is searched.
	Totals []string `json:"totals,omitempty"`
	// Only, unless empty, leaves each row with these observations alone.
	Only []string `json:"only,omitempty"`
}

// Having narrows a list to the attempts behind a number of a report, where a filter cannot. Active, Used, Tool and Failed
// also choose the part of each attempt that the list is sorted by and adds up.
type Having struct {
	// Tool names a tool that the attempt called, and Failed a tool of which a call failed.
	Tool   string `json:"tool,omitzero"`
	Failed string `json:"failed,omitzero"`
	// Lacking is an observation that is unknown, or only a lower bound.
	Lacking string `json:"lacking,omitzero"`
	// Adverse is a judge, as [contracts.Author.String] names one, that assessed it as adverse. Review,
	// unless empty, says whether that is confirmed or proposed.
	Adverse string `json:"adverse,omitzero"`
	Review  string `json:"review,omitzero"`
	// Active is a range of time in which some part of the attempt lies.
	Active [2]contracts.Time `json:"active,omitzero"`
	// Used is a model that any part of the attempt belongs to, or "null" for an unknown one.
	Used string `json:"used,omitzero"`
	// Flagged is a rule that has a finding about it which reviewers have not rejected.
	Flagged       string        `json:"flagged,omitzero"`
	VerifierError bool          `json:"verifierError,omitzero"`
	Attempts      AttemptPolicy `json:"attempts,omitzero"`
}

// OnlyTool returns the tool whose calls alone count, or "".
func (h Having) OnlyTool() string { return cmp.Or(h.Failed, h.Tool) }

// AttemptPage is some rows of a list. Only the first page has the fields from Total on, which are
// about all attempts that pass the filter.
type AttemptPage struct {
	Rows []*contracts.Attempt `json:"rows"`
	// Parts holds, by id, the totals of the chosen part of each row that has other parts too.
	Parts map[string]map[string]contracts.Observation `json:"parts,omitempty"`
	Total int                                         `json:"total,omitzero"`
	// Totals has the observations that were asked for, and FlaggedTurns the turns that the rule which was asked for flagged.
	Totals       *Group `json:"totals,omitzero"`
	FlaggedTurns int    `json:"flaggedTurns,omitzero"`
	// More says that a search stopped once it had enough rows, so that Total is a lower bound.
	More bool `json:"more,omitzero"`
	// Labels are the keys of those that fill no field, and Extra the observations of formats' own.
	Labels []string `json:"labels,omitempty"`
	Extra  []string `json:"extra,omitempty"`
}

// AttemptDetail is an attempt's row, with what its sources can show.
type AttemptDetail struct {
	contracts.Attempt `json:",inline"`
	Capabilities      contracts.Capabilities `json:"capabilities"`
	// Channels lists the forms in which it was recorded.
	Channels []string                   `json:"channels"`
	Tallies  map[string]contracts.Tally `json:"tallies"`
}

// Facet is the commonest values of a field or a label.
type Facet struct {
	Key    string       `json:"key"`
	Values []FacetValue `json:"values"`
}

// FacetValue counts the attempts that have a value.
type FacetValue struct {
	Value    string `json:"value"`
	Attempts int    `json:"attempts"`
}
