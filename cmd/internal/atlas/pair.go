package atlas

import (
	"math"
	"slices"
	"strings"

	"github.com/ebo/ebo/cmd/internal/page"
	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/streams"
)

type pairPage struct {
	Attempts [2]*attemptTimeline `json:"attempts"`
	Pager    pager               `json:"-"`
}

func handlePair(pc *pageContext) (any, error) {
	if !pc.params.Has("a") || !pc.params.Has("b") {
		return nil, contracts.Usagef("name two attempts, as a and b")
	}
	number, err := pc.intParam("page", 1, math.MaxInt32)
	if err != nil {
		return nil, err
	}
	ids, err := pc.mostDivergent()
	if err != nil {
		return nil, err
	}
	p := &pairPage{}
	queries := []func() error{}
	for i, id := range ids {
		queries = append(queries, storeIn(&p.Attempts[i], func() (*attemptTimeline, error) {
			return pc.loadTimeline(query.TimelineRequest{Attempt: id, Page: number})
		}))
	}
	if err := concurrently(queries...); err != nil {
		return nil, err
	}
	for _, r := range p.Attempts {
		if r.Timeline.Page < number {
			r.Timeline.Steps = nil // this attempt has fewer pages than the other
		}
	}
	pc.Title = "Side by side"
	p.Pager = pc.pager(number, query.TimelinePageSteps, max(p.Attempts[0].Timeline.Matches, p.Attempts[1].Timeline.Matches))
	return p, nil
}

// mostDivergent chooses the pair of trials that differs most, in the direction of the overall difference. The first trials
// of the two sides may well be alike.
func (pc *pageContext) mostDivergent() ([2]string, error) {
	first := [2]string{pc.Param("a"), pc.Param("b")}
	candidates := slices.Concat(pc.params["a"], pc.params["b"])
	if len(candidates) == 2 || !pc.params.Has("measure") {
		return first, nil
	}
	request, err := pc.comparisonRequest()
	if err != nil {
		return first, err
	}
	request.Where["id"] = candidates
	request.MatchBy = []string{"trial"}
	result, err := streams.One(pc.ctx, pc.conn, query.Compare, request)
	if err != nil {
		return first, err
	}
	for _, pair := range result.Divergent {
		if pair.Difference*(*result.Difference) >= 0 {
			return [2]string{pair.Left.Attempts[0], pair.Right.Attempts[0]}, nil
		}
	}
	return first, nil
}

// alignedRow is a step of either attempt, or one that both took.
type alignedRow struct {
	Steps [2]*step
	// FirstDifference marks the first row in which the attempts differ. If that is in what they were asked, OtherPrompt is set
	// too, and FirstOtherAction marks the first row in which they act differently.
	FirstDifference, OtherPrompt, FirstOtherAction bool
}

// Rows aligns the two attempts, so that equivalent steps are in the same row.
func (p *pairPage) Rows() (rows []alignedRow) {
	var (
		steps      [2][]*step
		signatures [2][]string
	)
	for side, r := range p.Attempts {
		steps[side] = r.Steps()
		for _, s := range steps[side] {
			signatures[side] = append(signatures[side], s.signature())
		}
	}
	// An earlier page may have had a difference.
	differed, actedOtherwise := p.Pager.From > 1, p.Pager.From > 1
	for _, indexes := range page.Align(signatures[0], signatures[1]) {
		var row alignedRow
		for side, i := range indexes {
			if i >= 0 {
				row.Steps[side] = steps[side][i]
			}
		}
		l, r := row.Steps[0], row.Steps[1]
		paired := l != nil && r != nil
		row.OtherPrompt = paired && l.Kind == contracts.KindPrompt && strings.TrimSpace(l.Text) != strings.TrimSpace(r.Text)
		otherAction := !paired || l.Outcome() != r.Outcome() || !slices.EqualFunc(l.Edits, r.Edits, sameLines)
		row.FirstDifference = !differed && (row.OtherPrompt || otherAction)
		row.FirstOtherAction = differed && !actedOtherwise && otherAction
		differed = differed || row.FirstDifference
		actedOtherwise = actedOtherwise || otherAction
		rows = append(rows, row)
	}
	return rows
}

func sameLines(x, y contracts.Change) bool { return x.Removed == y.Removed && x.Added == y.Added }
