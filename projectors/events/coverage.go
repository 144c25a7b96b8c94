package events

import (
	"cmp"
	"maps"
	"slices"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/projectors/internal/worker"
)

func (ev *Events) unmapped(views worker.Views) (rows []*query.Unmapped) {
	types := map[[3]string]*query.Unmapped{}
	add := func(s source) {
		for _, p := range s.problems() {
			if p.Type == "" {
				continue
			}
			key := [3]string{s.Harness, p.Version, p.Type}
			if types[key] == nil {
				types[key] = &query.Unmapped{Harness: s.Harness, Version: orNull(p.Version), Type: p.Type}
			}
			row := types[key]
			if row.Records, row.Sources = row.Records+p.Count, row.Sources+1; row.Path == "" || s.name() < row.Path {
				row.Path, row.Line, row.Cite = s.name(), p.Line, p.Cite
			}
		}
	}
	for _, s := range sources.Scan(views[Name], "") {
		add(s)
	}
	for _, g := range slices.SortedFunc(maps.Keys(ev.earlierGenerations(views)), generation.compare) {
		add(generationOf(views[Name], g.source, g.number))
	}
	for _, key := range slices.SortedFunc(maps.Keys(types), func(x, y [3]string) int { return slices.Compare(x[:], y[:]) }) {
		rows = append(rows, types[key])
	}
	return rows
}

// problems returns the source's, in which an unmapped type without a version has the source's own.
func (s *source) problems() (all []contracts.Problem) {
	for _, p := range s.Problems {
		if p.Cause == "" {
			p.Version = cmp.Or(p.Version, s.Version)
		}
		all, _ = withProblem(all, p, 0)
	}
	return all
}
