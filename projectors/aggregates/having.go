package aggregates

import (
	"slices"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/projectors/internal/attemptrow"
	"github.com/ebo/ebo/projectors/internal/worker"
)

var callsIndex, failuresIndex = attemptrow.StandardIndex(contracts.ToolCalls), attemptrow.StandardIndex(contracts.ToolFailures)

// having selects the attempts behind a number of a report, and the parts of them that the number counts.
type having struct {
	query.Having
	views worker.Views
	// lacking and flagged are the indexes of an observation and a rule, or -1.
	lacking, flagged int
	counts           attemptrow.Predicate
}

func compileHaving(request query.Having, views worker.Views) (_ *having, err error) {
	h := &having{Having: request, views: views, lacking: attemptrow.StandardIndex(request.Lacking), flagged: attemptrow.RuleIndex(request.Flagged)}
	switch {
	case h.Lacking != "" && h.lacking < 0:
		return nil, contracts.Usagef("there is no observation %q", h.Lacking)
	case h.Flagged != "" && h.flagged < 0:
		return nil, contracts.Usagef("there is no rule %q", h.Flagged)
	case !slices.Contains([]string{"", contracts.ReviewConfirmed, contracts.ReviewProposed}, h.Review):
		return nil, contracts.Usagef("review is confirmed or proposed")
	}
	h.counts, err = attemptrow.CountedUnder(h.Attempts, Rows(views))
	return h, err
}

func (h *having) holds(row *attemptrow.Row) bool {
	return h.counts(row) && (!h.VerifierError || row.VerifierError) &&
		(h.lacking < 0 || row.Gap(h.lacking) != "") &&
		(h.flagged < 0 || row.Tallies[h.flagged].Flagged > 0) &&
		(h.Adverse == "" || slices.ContainsFunc(row.JudgeResults, h.isAdverse)) &&
		(h.Active[1] == 0 || h.wasActive(row)) &&
		(h.Used == "" || h.usedModel(row)) &&
		(h.Tool == "" || h.anyPart(row, func(p attemptrow.Part) bool { return p.Tool == h.Tool })) &&
		(h.Failed == "" || row.Values[failuresIndex] > 0 && h.anyPart(row, h.hasFailure))
}

func (h *having) anyPart(row *attemptrow.Row, holds func(attemptrow.Part) bool) bool {
	all, _ := parts.Get(h.views[Name], row.ID)
	return slices.ContainsFunc(all, holds)
}

func (h *having) hasFailure(p attemptrow.Part) bool {
	i := slices.Index(p.At, failuresIndex)
	return p.Tool == h.Failed && i >= 0 && p.Values[i] > 0
}

func (h *having) isAdverse(j attemptrow.JudgeResult) bool {
	reviewMatches := h.Review == "" || j.Confirmed == (h.Review == contracts.ReviewConfirmed)
	return j.Assessment == contracts.Adverse && j.String() == h.Adverse && reviewMatches
}

func (h *having) within(t contracts.Time) bool {
	return h.Active[1] == 0 || h.Active[0] <= t && t < h.Active[1]
}

func (h *having) wasActive(row *attemptrow.Row) bool {
	overlaps := row.Extent.From < h.Active[1] && h.Active[0] <= row.Extent.To
	return h.within(row.Started) || overlaps && h.anyPart(row, func(p attemptrow.Part) bool { return h.within(p.Quarter) })
}

func (h *having) isModel(model string) bool {
	return h.Used == "" || h.Used == model || h.Used == "null" && model == ""
}

func (h *having) usedModel(row *attemptrow.Row) bool {
	return h.isModel(row.Model) || row.HasOtherModel() && h.anyPart(row, func(p attemptrow.Part) bool { return h.isModel(p.Model) })
}

// narrow returns a row with only the amounts of the days, the model and the tool that are asked for. A tool narrows only what
// divides among tools, and nothing narrows the duration.
func (h *having) narrow(row *attemptrow.Row) *attemptrow.Row {
	byModel := h.Used != "" && row.HasOtherModel()
	divides := byModel || !h.within(row.Extent.From) || !h.within(row.Extent.To)
	if !divides && h.OnlyTool() == "" {
		return row
	}
	var inPlace, ofTool []*attemptrow.Part
	all, _ := parts.Get(h.views[Name], row.ID)
	for i := range all {
		if p := &all[i]; h.within(p.Quarter) && (!byModel || h.isModel(p.Model)) {
			inPlace = append(inPlace, p)
			if p.Tool == h.OnlyTool() {
				ofTool = append(ofTool, p)
			}
		}
	}
	narrowed := *row
	if divides {
		narrowed.Amounts = row.With(row.Sum(inPlace), func(d contracts.Definition) bool { return d.Name != contracts.Duration })
	}
	if h.OnlyTool() != "" {
		narrowed.Amounts = narrowed.With(sumOfCalls(row, ofTool), func(d contracts.Definition) bool { return d.PerTool })
	}
	return &narrowed
}
