package query

import (
	"cmp"

	"github.com/ebo/ebo/contracts"
)

// The schema of an aggregation request, and its values for selectedAttemptPolicy. The format is that of the
// Engineering Behavior Observatory, and was checked against the schemas of its version 0.2.
const (
	AggregateRequestSchema = "ebo.aggregation-request/v1"
	SelectAllAttempts      = "all-attempts"
	SelectLatestAttempt    = "latest-attempt-per-run"
)

// AggregatePlan is an aggregation request together with the content of the files that it names.
type AggregatePlan struct {
	Request AggregateRequest `json:"request"`
	// PairReports holds the eligibility reports of each comparison. A comparison without reports allows any pair.
	PairReports [][]PairReport `json:"gates"`
	// Assertions come from the request's files, and have their reviews.
	Assertions []ExternalAssertion `json:"assertions"`
	// Files lists the files that the request names, other than run bundles.
	Files []FileDigest `json:"files"`
	// Notes say which parts of the request are not used.
	Notes []string `json:"notes"`
}

// AggregateRequest is an aggregation request, as its file has it.
type AggregateRequest struct {
	Schema string `json:"schemaVersion"`
	// Sources is nil for a request about the log.
	Sources *AggregateSources `json:"sources,omitzero"`
	// Where selects the attempts that have these values. Where and Seed are ebo's additions to the format.
	Where      map[string]string `json:"where,omitempty"`
	Seed       uint64            `json:"seed,omitzero"`
	GroupBy    []string          `json:"groupBy"`
	Policy     string            `json:"selectedAttemptPolicy"`
	Recurrence struct {
		Minimum int `json:"minimumOccurrences"`
	} `json:"recurrence"`
	Comparisons []RequestedComparison `json:"comparisons"`
}

// AggregateSources names run bundles, and the files that the observatory made from them.
type AggregateSources struct {
	Root         string             `json:"corpusRoot"`
	Index        string             `json:"corpusIndex"`
	Observations []BundleFile       `json:"observationSets"`
	Assertions   []BundleFile       `json:"assertions"`
	Calibrations []CalibrationFiles `json:"calibrations"`
}

// BundleFile names a file that was made from a run bundle.
type BundleFile struct {
	Bundle string `json:"bundleRoot"`
	Path   string `json:"path"`
}

// CalibrationFiles names the file of the assertions that were drawn for review, and the file of the decisions on them.
type CalibrationFiles struct {
	Selection string `json:"selection"`
	History   string `json:"history"`
}

// RequestedComparison is a comparison that an aggregation request asks for.
type RequestedComparison struct {
	ID      string            `json:"id"`
	Measure string            `json:"measure"`
	Left    map[string]string `json:"left"`
	Right   map[string]string `json:"right"`
	MatchBy []string          `json:"matchBy"`
	// Pairs names the files of a comparison request and of its report, for each pair that may be compared.
	Pairs []struct {
		Request string `json:"request"`
		Report  string `json:"report"`
	} `json:"eligibilityGates"`
}

// PairReport gives the eligibility of two runs. It holds only for the manifests that have these digests.
type PairReport struct {
	Runs      [2]string             `json:"runs"`
	Manifests [2]string             `json:"manifests"`
	Status    contracts.Eligibility `json:"status"`
	Reasons   []contracts.Objection `json:"reasons"`
}

// ExternalAssertion is an assertion by the observatory's judge, with its review.
type ExternalAssertion struct {
	// Session names the attempt, as RUN/ATTEMPT.
	Session string `json:"session"`
	ID      string `json:"id"`
	// Digest is the digest of the assertion's canonical JSON. Reviews refer to the assertion by it.
	Digest           string `json:"digest"`
	contracts.Author `json:",inline"`
	// Category is followed by the version of its vocabulary, as in evidence-use@1.0.0.
	Category  contracts.Category `json:"category"`
	Dimension string             `json:"dimension"`
	// Assessment is empty if the judge abstained.
	Assessment contracts.Assessment `json:"assessment,omitzero"`
	Review     string               `json:"review"`
}

// FileDigest is a file's path, as the request gives it, and the [Digest] of its content.
type FileDigest struct {
	Path   string `json:"path"`
	Digest string `json:"digest"`
}

// observatoryMeasures holds the observatory's measures that mean the same as an observation of ebo's.
var observatoryMeasures = map[string]struct{ observation, capability string }{
	"structural:model-request-count":              {contracts.ModelRequests, "family:model-request"},
	"structural:tool-operation-count":             {contracts.ToolCalls, "family:tool"},
	"structural:tool-error-count":                 {contracts.ToolFailures, "family:tool"},
	"structural:repeated-tool-operation-count":    {contracts.RepeatedCalls, "family:tool"},
	"structural:compaction-boundary-record-count": {contracts.Compactions, "family:context"},
	"structural:input-token-count":                {contracts.InputTokens, "family:runtime"},
	"structural:output-token-count":               {contracts.OutputTokens, "family:runtime"},
	"structural:cache-read-input-token-count":     {contracts.CacheReadTokens, "family:runtime"},
	"structural:cache-creation-input-token-count": {contracts.CacheWriteTokens, "family:runtime"},
	"structural:total-cost-usd":                   {contracts.ReportedCost, "family:runtime"},
}

// MeasureName returns ebo's name for the comparison's measure.
func (c RequestedComparison) MeasureName() string {
	return cmp.Or(observatoryMeasures[c.Measure].observation, c.Measure)
}

// RequiredCapability returns the capability that a pair's comparison request must require for this measure, or "" if there is none.
func (c RequestedComparison) RequiredCapability() string {
	return observatoryMeasures[c.Measure].capability
}
