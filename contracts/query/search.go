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
	// Limit is the most hits to give, unless it is zero.
	Limit int `json:"limit,omitzero"`
}

// SearchHit is an event that holds the text. It has up to 1 MiB of its message or command, and the usual part of an output.
type SearchHit struct {
	contracts.Event `json:",inline"`
	// Excerpt is a match with the text around it. It may come from a part of the record that the event does not keep.
	Excerpt string `json:"excerpt"`
	// Match is where the match starts and ends in the excerpt, in bytes of UTF-8.
	Match Span `json:"match"`
}
