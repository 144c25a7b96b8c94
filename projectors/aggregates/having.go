package aggregates

import (
	"slices"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/projectors/internal/attemptrow"
	"github.com/ebo/ebo/projectors/internal/worker"
)

// compileHaving returns the predicate that an attempt has all that h asks for.
func compileHaving(h query.Having, views worker.Views) (attemptrow.Predicate, error) {
	lacking, failures := attemptrow.StandardIndex(h.Lacking), attemptrow.StandardIndex(contracts.ToolFailures)
	if h.Lacking != "" && lacking < 0 {
		return nil, contracts.Usagef("there is no observation %q", h.Lacking)
	}
	if !slices.Contains([]string{"", contracts.ReviewConfirmed, contracts.ReviewProposed}, h.Review) {
		return nil, contracts.Usagef("review is confirmed or proposed")
	}
	anyPart := func(row *attemptrow.Row, holds func(attemptrow.Part) bool) bool {
		all, _ := parts.Get(views[Name], row.ID)
		return slices.ContainsFunc(all, holds)
	}
	failed := func(p attemptrow.Part) bool {
		i := slices.Index(p.At, failures)
		return p.Tool == h.Failed && i >= 0 && p.Values[i] > 0
	}
	adverse := func(j attemptrow.JudgeResult) bool {
		reviewMatches := h.Review == "" || j.Confirmed == (h.Review == contracts.ReviewConfirmed)
		return j.Assessment == contracts.Adverse && j.String() == h.Adverse && reviewMatches
	}
	within := func(t contracts.Time) bool { return h.Active[0] <= t && t < h.Active[1] }
	active := func(row *attemptrow.Row) bool {
		overlaps := row.Extent.From < h.Active[1] && h.Active[0] <= row.Extent.To
		return within(row.Started) || overlaps && anyPart(row, func(p attemptrow.Part) bool { return within(p.Quarter) })
	}
	return func(row *attemptrow.Row) bool {
		return (lacking < 0 || row.Gap(lacking) != "") &&
			(h.Active[1] == 0 || active(row)) &&
			(h.Adverse == "" || slices.ContainsFunc(row.JudgeResults, adverse)) &&
			(h.Tool == "" || anyPart(row, func(p attemptrow.Part) bool { return p.Tool == h.Tool })) &&
			(h.Failed == "" || row.Values[failures] > 0 && anyPart(row, failed))
	}, nil
}
