// Package aggregation reads the requests for aggregates and comparisons in the formats of the
// Engineering Behavior Observatory. It was checked against the schemas of version 0.2.
package aggregation

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/config"
)

// The schema of an aggregation request, and its policies.
const (
	RequestSchema = "ebo.aggregation-request/v1"
	AllAttempts   = "all-attempts"
	LatestAttempt = "latest-attempt-per-run"
)

// Request is an aggregation request, as its file has it.
type Request struct {
	Schema string `json:"schemaVersion"`
	// Sources is nil for a request about the log.
	Sources *Sources `json:"sources,omitzero"`
	// Where keeps to the attempts with these values. It and Seed are ebo's own.
	Where      map[string]string `json:"where,omitempty"`
	Seed       uint64            `json:"seed,omitzero"`
	GroupBy    []string          `json:"groupBy"`
	Policy     string            `json:"selectedAttemptPolicy"`
	Recurrence struct {
		Minimum int `json:"minimumOccurrences"`
	} `json:"recurrence"`
	Comparisons []Comparison `json:"comparisons"`
}

// Comparison is one that a request asks for.
type Comparison struct {
	ID      string            `json:"id"`
	Measure string            `json:"measure"`
	Left    map[string]string `json:"left"`
	Right   map[string]string `json:"right"`
	MatchBy []string          `json:"matchBy"`
	Gates   []struct {
		Request string `json:"request"`
		Report  string `json:"report"`
	} `json:"eligibilityGates"`
}

// Plan is a request with all that its files add. It is what a node is sent.
type Plan struct {
	Request Request `json:"request"`
	// Gates holds, for each comparison, the reports on the pairs that it allows. One that has none allows any.
	Gates [][]Gated `json:"gates"`
	// Assertions are those of the request's files, with their reviews.
	Assertions []Assertion `json:"assertions"`
	// Files are those that the request names, other than bundles.
	Files []File `json:"files"`
	// Notes say what of the request is not used.
	Notes []string `json:"notes"`
	// Bundles are the folders to read, if the request has sources.
	Bundles []string `json:"-"`
}

// Gated is a report on two runs, with the digests of the manifests that it is about.
type Gated struct {
	Runs      [2]string             `json:"runs"`
	Manifests [2]string             `json:"manifests"`
	Status    contracts.Eligibility `json:"status"`
	Reasons   []contracts.Objection `json:"reasons"`
}

// File is one that a request names, by its path there.
type File struct {
	Path   string `json:"path"`
	Digest string `json:"digest"`
}

// Load reads a request, and the files that it names. It fails on a gate's report that its request no longer gives.
func Load(path string) (*Plan, error) {
	plan := &Plan{Request: Request{Policy: AllAttempts}}
	r := &plan.Request
	r.Recurrence.Minimum = 2
	if err := config.Load(os.Open, path, r, r.check); err != nil {
		return nil, err
	}
	l := loader{Plan: plan, dir: filepath.Dir(path), digests: map[string]string{}}
	if r.Sources != nil {
		if err := l.sources(r.Sources); err != nil {
			return nil, err
		}
	}
	for _, c := range r.Comparisons {
		gates, err := l.gates(c)
		if err = cmp.Or(err, l.unpooled(c)); err != nil {
			return nil, err
		}
		plan.Gates = append(plan.Gates, gates)
	}
	for _, path := range slices.Sorted(maps.Keys(l.digests)) {
		plan.Files = append(plan.Files, File{path, l.digests[path]})
	}
	return plan, nil
}

func (r *Request) check(f config.Faults) {
	if r.Schema != RequestSchema {
		f.Add("schemaVersion", "must be %s", RequestSchema)
	}
	if r.Policy != AllAttempts && r.Policy != LatestAttempt {
		f.Add("selectedAttemptPolicy", "must be %s or %s", AllAttempts, LatestAttempt)
	}
	if r.Recurrence.Minimum < 2 {
		f.Add("recurrence.minimumOccurrences", "must be at least 2")
	}
	if s := r.Sources; s != nil && s.Root == "" && len(s.Observations)+len(s.Assertions) == 0 {
		f.Add("sources", "names no bundles; give corpusRoot, or leave sources out to use the log")
	}
	ids := map[string]bool{}
	for i, c := range r.Comparisons {
		in := f.In("comparisons[%d]", i)
		for _, field := range []struct {
			name string
			size int
		}{{"id", len(c.ID)}, {"measure", len(c.Measure)}, {"left", len(c.Left)}, {"right", len(c.Right)}, {"matchBy", len(c.MatchBy)}} {
			if field.size == 0 {
				in.Add(field.name, "is required")
			}
		}
		if ids[c.ID] && c.ID != "" {
			in.Add("id", "another comparison has this id")
		}
		ids[c.ID] = true
		for j, gate := range c.Gates {
			if gate.Request == "" || gate.Report == "" {
				in.In("eligibilityGates[%d]", j).Add("", "needs both request and report")
			}
		}
	}
}

// Key returns the key of ebo's that a dimension stands for.
func Key(dimension string) string {
	if dimension == "capture-qualification" {
		return "qualification"
	}
	return dimension
}

// extractors holds the measures that mean the same as an observation of ebo's, each with
// the capability that its gate must require.
var extractors = map[string]struct{ observation, capability string }{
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

// Measure returns ebo's name for a request's measure.
func Measure(name string) string { return cmp.Or(extractors[name].observation, name) }
