package aggregates

import (
	"slices"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/projectors/internal/attemptrow"
	"github.com/ebo/ebo/projectors/internal/worker"
)

// compileHaving returns the test of whether an attempt has all that h asks for.
func compileHaving(h query.Having, views worker.Views) (attemptrow.Test, error) {
	lacking, failures := attemptrow.StandardIndex(h.Lacking), attemptrow.StandardIndex(contracts.ToolFailures)
	if h.Lacking != "" && lacking < 0 {
		return nil, contracts.Usagef("there is no observation %q", h.Lacking)
	}
	if !slices.Contains([]string{"", contracts.ReviewConfirmed, contracts.ReviewProposed}, h.Review) {
		return nil, contracts.Usagef("review is confirmed or proposed")
	}
	anyPart := func(b *attemptrow.Row, holds func(attemptrow.Part) bool) bool {
		all, _ := parts.Get(views[Name], b.ID)
		return slices.ContainsFunc(all, holds)
	}
	failed := func(p attemptrow.Part) bool {
		i := slices.Index(p.At, failures)
		return p.Tool == h.Failed && i >= 0 && p.Values[i] > 0
	}
	adverse := func(j attemptrow.Judged) bool {
		return j.Assessment == contracts.Adverse && j.String() == h.Adverse && (h.Review == "" || j.Confirmed == (h.Review == contracts.ReviewConfirmed))
	}
	within := func(t contracts.Time) bool { return h.Active[0] <= t && t < h.Active[1] }
	active := func(b *attemptrow.Row) bool {
		return within(b.Started) ||
			b.Extent.From < h.Active[1] && h.Active[0] <= b.Extent.To && anyPart(b, func(p attemptrow.Part) bool { return within(p.Quarter) })
	}
	return func(b *attemptrow.Row) bool {
		return (lacking < 0 || b.Gap(lacking) != "") && (h.Active[1] == 0 || active(b)) &&
			(h.Adverse == "" || slices.ContainsFunc(b.Judged, adverse)) &&
			(h.Tool == "" || anyPart(b, func(p attemptrow.Part) bool { return p.Tool == h.Tool })) &&
			(h.Failed == "" || b.Values[failures] > 0 && anyPart(b, failed))
	}, nil
}
