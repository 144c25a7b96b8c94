package query

import (
	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/prices"
)

// The queries about observations and prices.
const (
	// Observations gives each observation of one attempt, with its citations.
	Observations Query[string, ExplainedObservation] = contracts.QuerySubjects + "observations"
	// Prices gives the price table in use.
	Prices Query[struct{}, *prices.Table] = contracts.QuerySubjects + "prices"
)

// ExplainedObservation is an observation with what it means and what it rests on.
type ExplainedObservation struct {
	contracts.Definition  `json:",inline"`
	contracts.Observation `json:",inline"`
	// Tools divides the value among the tools that were called.
	Tools map[string]float64 `json:"tools,omitempty"`
	// Citations are the ids of the events that were counted.
	Citations []string `json:"citations"`
}
