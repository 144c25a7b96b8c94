package query

import "github.com/ebo/ebo/contracts"

// Search streams the events that hold a text, attempt by attempt.
const Search Query[SearchRequest, *SearchHit] = contracts.QuerySubjects + "search"

// SearchRequest asks for a text in the attempts that pass a filter.
type SearchRequest struct {
	contracts.Filter `json:",inline"`
	// Text is found in any letter case. With Regex it is a regular expression.
	Text  string `json:"text"`
	Regex bool   `json:"regex,omitzero"`
	// NewestFirst reverses the order of the attempts.
	NewestFirst bool `json:"newestFirst,omitzero"`
}

// SearchHit is an event that holds the text.
type SearchHit struct {
	contracts.Event `json:",inline"`
	// Excerpt is the first match with the text around it. It may come from a part of the record that the event does not keep.
	Excerpt string `json:"excerpt"`
}
