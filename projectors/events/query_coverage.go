package events

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/projectors/internal/worker"
	"github.com/ebo/ebo/streams"
)

// answerCoverage gives a row for each harness, version and type of unmapped record. The row cites an example from the first such source by name.
func (ev *Events) answerCoverage(_ context.Context, views worker.Views, _ struct{}, rows streams.Rows[*query.Unmapped]) error {
	byType := map[[3]string]*query.Unmapped{}
	add := func(source sourceInfo) {
		for _, p := range source.problemsWithVersions() {
			if p.Type == "" {
				continue // the record is malformed
			}
			key := [3]string{source.Harness, p.Version, p.Type}
			if byType[key] == nil {
				byType[key] = &query.Unmapped{Harness: source.Harness, Version: nilIfEmpty(p.Version), Type: p.Type}
			}
			row := byType[key]
			row.Records += p.Count
			row.Sources++
			if row.Path == "" || source.name() < row.Path {
				row.Path, row.Line, row.Cite = source.name(), p.Line, p.Cite
			}
		}
	}
	for _, source := range sources.Scan(views[Name], "") {
		add(source)
	}
	for _, g := range slices.SortedFunc(maps.Keys(ev.countedEndedGenerations(views)), generationID.compare) {
		add(generationInfo(views[Name], g.sourceID, g.number))
	}
	var sorted []*query.Unmapped
	for _, key := range slices.SortedFunc(maps.Keys(byType), func(x, y [3]string) int { return slices.Compare(x[:], y[:]) }) {
		sorted = append(sorted, byType[key])
	}
	return rows.AddAll(slices.Values(sorted))
}

// problemsWithVersions returns the source's problems, with the source's harness version for each unmapped type that has no version.
func (s *sourceInfo) problemsWithVersions() (all []contracts.Problem) {
	for _, p := range s.Problems {
		if p.Cause == "" {
			p.Version = cmp.Or(p.Version, s.HarnessVersion)
		}
		all, _ = withProblem(all, p, 0)
	}
	return all
}
