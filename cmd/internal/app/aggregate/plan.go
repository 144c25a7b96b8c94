package aggregate

import (
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/ebo/ebo/contracts/parse/config"
	"github.com/ebo/ebo/contracts/query"
)

// Plan is an aggregation request, with the content of the files that it names.
type Plan struct {
	query.AggregatePlan
	// Path is the request's file.
	Path string
	// Bundles are the folders of the run bundles to read. There are none if the request is about the log.
	Bundles []string
}

// Load reads an aggregation request, and the files that it names. It fails if an eligibility report no longer follows from its request.
func Load(path string) (*Plan, error) {
	plan := &Plan{Path: path}
	r := &plan.Request
	r.Policy = query.SelectAllAttempts
	r.Recurrence.Minimum = 2
	if err := config.Load(os.Open, path, r, func(f config.Faults) { validateRequest(r, f) }); err != nil {
		return nil, err
	}
	l := loader{Plan: plan, dir: filepath.Dir(path), digests: map[string]string{}}
	if r.Sources != nil {
		if err := l.loadSources(r.Sources); err != nil {
			return nil, err
		}
	}
	for _, c := range r.Comparisons {
		reports, err := l.loadPairReports(c)
		if err != nil {
			return nil, err
		}
		if err := l.checkOneDimension(c); err != nil {
			return nil, err
		}
		plan.PairReports = append(plan.PairReports, reports)
	}
	for _, path := range slices.Sorted(maps.Keys(l.digests)) {
		plan.Files = append(plan.Files, query.FileDigest{Path: path, Digest: l.digests[path]})
	}
	return plan, nil
}

func validateRequest(r *query.AggregateRequest, f config.Faults) {
	if r.Schema != query.AggregateRequestSchema {
		f.Add("schemaVersion", "must be %s", query.AggregateRequestSchema)
	}
	if r.Policy != query.SelectAllAttempts && r.Policy != query.SelectLatestAttempt {
		f.Add("selectedAttemptPolicy", "must be %s or %s", query.SelectAllAttempts, query.SelectLatestAttempt)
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
		for j, pair := range c.Pairs {
			if pair.Request == "" || pair.Report == "" {
				in.In("eligibilityGates[%d]", j).Add("", "needs both request and report")
			}
		}
	}
}
