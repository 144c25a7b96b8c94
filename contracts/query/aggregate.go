package query

import (
	"github.com/ebo/ebo/contracts"
)

// Aggregate answers an aggregation request, from one snapshot of the views.
const Aggregate Query[*AggregatePlan, *AggregateResult] = contracts.QuerySubjects + "aggregate"

// AggregateResult is the part of an aggregate document that comes from the views.
type AggregateResult struct {
	Total  *Group   `json:"total"`
	Groups []*Group `json:"groups"`
	// Comparisons has an element for each comparison of the request, in the same order.
	Comparisons []*Comparison `json:"comparisons"`
	// Projectors holds the version of each projector.
	Projectors map[string]string `json:"projectors"`
	Attempts   []LineageAttempt  `json:"attempts"`
}

// LineageAttempt is an attempt that a document took into account.
type LineageAttempt struct {
	ID      string `json:"id"`
	Session string `json:"session"`
	// Sources are the digests of its native bytes. Row is that of its row, which has its labels
	// and verdict, and Assertions that of its findings and proposals with their reviews.
	Sources    []string `json:"sources"`
	Row        string   `json:"rowDigest"`
	Assertions string   `json:"assertionsDigest"`
}
