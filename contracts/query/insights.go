package query

import "github.com/ebo/ebo/contracts"

// Insights gives what keeps happening in the attempts that pass a filter, the weightiest first.
const Insights Query[InsightsRequest, *Insight] = contracts.QuerySubjects + "insights"

// The kinds of insight.
const (
	InsightFailure      = "recurring-failure"
	InsightPermission   = "permission-request"
	InsightRefusal      = "refusal"
	InsightInterruption = "interruption"
	InsightCacheRebuilt = "cache-rebuilt"
	InsightLongContext  = "long-context"
	InsightLargeResult  = "large-result"
)

// ShortInsightID is how many characters of an insight's id are enough to name it.
const ShortInsightID = 8

// InsightsRequest asks for insights.
type InsightsRequest struct {
	contracts.Filter `json:",inline"`
	// ID, or the start of one, asks for that insight alone, with more examples. If no selected attempt has it, the row
	// has no attempts, and its Trend says so.
	ID string `json:"id,omitzero"`
	// Limit, unless zero, is the most rows to give.
	Limit int `json:"limit,omitzero"`
}

// Insight is something that keeps happening, with its evidence.
type Insight struct {
	// ID is the same under every filter, and after a replay.
	ID    string `json:"id"`
	Kind  string `json:"kind"`
	Title string `json:"title"`
	// Definition says what counts as an occurrence, and what the cost is the cost of.
	Definition  string `json:"definition"`
	Attempts    int    `json:"attempts"`
	Occurrences int    `json:"occurrences"`
	// CostUSD is an estimate at list prices, and no saving. It is null where no part of it is known.
	CostUSD *float64 `json:"cost_usd"`
	// CostLacking counts the occurrences whose cost is unknown or a lower bound, which makes CostUSD one.
	CostLacking int `json:"cost_lacking,omitzero"`
	// First and Last are the times of the earliest and the latest occurrence.
	First contracts.Time `json:"first"`
	Last  contracts.Time `json:"last"`
	// Trend says in a sentence whether it still happens.
	Trend string `json:"trend"`
	// Advice is empty where none follows from the evidence.
	Advice string `json:"advice"`
	// Notes say, for example, which other insight this one overlaps.
	Notes []string `json:"notes,omitempty"`
	// Citations are the ids of the examples' events.
	Citations []string         `json:"citations"`
	Examples  []InsightExample `json:"examples"`
	// Check is the command that shows whether it has stopped since a date.
	Check string `json:"check"`
}

// InsightExample is one occurrence of an insight.
type InsightExample struct {
	Attempt  string               `json:"attempt"`
	Time     contracts.Time       `json:"time"`
	Evidence []contracts.Evidence `json:"evidence"`
}
