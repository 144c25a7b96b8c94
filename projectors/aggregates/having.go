package aggregates

import (
	"slices"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/projectors"
	"github.com/ebo/ebo/projectors/aggregates/internal/brief"
)

// Having narrows a list to the attempts behind a number of a report, where a filter cannot.
type Having struct {
	// Tool is one that was called, and Failed one whose call failed.
	Tool   string `json:"tool,omitzero"`
	Failed string `json:"failed,omitzero"`
	// Lacking is an observation that is unknown, or only a lower bound.
	Lacking string `json:"lacking,omitzero"`
	// Adverse is a judge, as [contracts.Author.String] names one, that assessed it as adverse. Review,
	// unless empty, says whether that is confirmed or proposed.
	Adverse string `json:"adverse,omitzero"`
	Review  string `json:"review,omitzero"`
	// Active is a time, and one after it, between which any part of the attempt lies.
	Active [2]contracts.Time `json:"active,omitzero"`
}

func (h Having) test(views projectors.Views) (brief.Test, error) {
	lacking, failures := brief.StandardIndex(h.Lacking), brief.StandardIndex(contracts.ToolFailures)
	if h.Lacking != "" && lacking < 0 {
		return nil, contracts.Usagef("there is no observation %q", h.Lacking)
	}
	if !slices.Contains([]string{"", contracts.ReviewConfirmed, contracts.ReviewProposed}, h.Review) {
		return nil, contracts.Usagef("review is confirmed or proposed")
	}
	anyPart := func(b *brief.Brief, holds func(brief.Part) bool) bool {
		all, _ := parts.Get(views[Name], b.ID)
		return slices.ContainsFunc(all, holds)
	}
	failed := func(p brief.Part) bool {
		i := slices.Index(p.At, failures)
		return p.Tool == h.Failed && i >= 0 && p.Values[i] > 0
	}
	adverse := func(j brief.Judged) bool {
		return j.Assessment == contracts.Adverse && j.String() == h.Adverse && (h.Review == "" || j.Confirmed == (h.Review == contracts.ReviewConfirmed))
	}
	within := func(t contracts.Time) bool { return h.Active[0] <= t && t < h.Active[1] }
	active := func(b *brief.Brief) bool {
		return within(b.Started) ||
			b.Extent.From < h.Active[1] && h.Active[0] <= b.Extent.To && anyPart(b, func(p brief.Part) bool { return within(p.Quarter) })
	}
	return func(b *brief.Brief) bool {
		return (lacking < 0 || b.Gap(lacking) != "") && (h.Active[1] == 0 || active(b)) &&
			(h.Adverse == "" || slices.ContainsFunc(b.Judged, adverse)) &&
			(h.Tool == "" || anyPart(b, func(p brief.Part) bool { return p.Tool == h.Tool })) &&
			(h.Failed == "" || b.Values[failures] > 0 && anyPart(b, failed))
	}, nil
}
