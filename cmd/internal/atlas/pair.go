package atlas

import (
	"math"
	"slices"

	"github.com/ebo/ebo/cmd/internal/page"
	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/streams"
)

type pairPage struct {
	Attempts [2]*reading `json:"attempts"`
	Pager    pager       `json:"-"`
}

func pair(v *visit) (any, error) {
	if !v.params.Has("a") || !v.params.Has("b") {
		return nil, contracts.Usagef("name two attempts, as a and b")
	}
	number, err := v.number("page", 1, math.MaxInt32)
	if err != nil {
		return nil, err
	}
	ids, err := v.mostDivergent()
	if err != nil {
		return nil, err
	}
	p, asks := &pairPage{}, []func() error{}
	for i, id := range ids {
		asks = append(asks, into(&p.Attempts[i], func() (*reading, error) { return v.read(query.TimelineRequest{Attempt: id, Page: number}) }))
	}
	if err := together(asks...); err != nil {
		return nil, err
	}
	for _, r := range p.Attempts {
		if r.Timeline.Page < number {
			r.Timeline.Steps = nil // it has ended
		}
	}
	v.Title, p.Pager = "Side by side", v.pager(number, query.TimelinePageSteps, max(p.Attempts[0].Timeline.Matches, p.Attempts[1].Timeline.Matches))
	return p, nil
}

// mostDivergent chooses among several trials of each side. Their first ones may well be alike.
func (v *visit) mostDivergent() ([2]string, error) {
	first, among := [2]string{v.Get("a"), v.Get("b")}, slices.Concat(v.params["a"], v.params["b"])
	if len(among) == 2 || !v.params.Has("measure") {
		return first, nil
	}
	request, err := v.comparisonRequest()
	if err != nil {
		return first, err
	}
	request.Where["id"], request.MatchBy = among, []string{"trial"}
	result, err := streams.One(v.ctx, v.conn, query.Compare, request)
	if err != nil {
		return first, err
	}
	for _, pair := range result.Divergent {
		if pair.Difference**result.Difference >= 0 {
			return [2]string{pair.Left.Attempts[0], pair.Right.Attempts[0]}, nil
		}
	}
	return first, nil
}

// alignedRow is a step of either attempt, or one that both took.
type alignedRow struct {
	Steps [2]*step
	// Parts marks the first row in which the attempts differ.
	Parts bool
}

// Rows sets the steps that are alike beside each other.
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
	parted := p.Pager.From > 1
	for _, indexes := range page.Align(signatures[0], signatures[1]) {
		var row alignedRow
		for side, i := range indexes {
			if i >= 0 {
				row.Steps[side] = steps[side][i]
			}
		}
		l, r := row.Steps[0], row.Steps[1]
		if !parted && (l == nil || r == nil || l.Outcome() != r.Outcome() || !slices.EqualFunc(l.Edits, r.Edits, sameLines)) {
			row.Parts, parted = true, true
		}
		rows = append(rows, row)
	}
	return rows
}

func sameLines(x, y contracts.Change) bool { return x.Removed == y.Removed && x.Added == y.Added }
