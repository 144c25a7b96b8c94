package observations

import (
	"slices"

	"github.com/ebo/ebo/contracts"
)

// spend is the tokens of one response, or of a sum over several.
type spend struct {
	point
	usage      contracts.Usage
	oneRequest bool
	source     string
	order      int
}

// ledger settles which token counts count: a sum stands in for the responses
// before it, so that no token is counted twice.
type ledger struct {
	sums []spend
	// open holds the responses that no sum has replaced.
	open []spend
	// replaced is the size of the prompts of the other responses, and unsized is set if one had none.
	replaced int64
	unsized  bool
	// hidesRequests is a sum that says that it covers requests without a response.
	hidesRequests *point
	// excess holds what the harness's totals have beyond all of these.
	excess []spend
}

func (l *ledger) add(e *contracts.Event, at point) {
	s := spend{point: at, usage: e.Usage, oneRequest: e.Kind == contracts.KindResponse, source: e.Cite.Source, order: e.Order}
	if s.oneRequest {
		l.open = append(l.open, s)
		return
	}
	l.open = slices.DeleteFunc(l.open, func(response spend) bool {
		if !e.Cumulative && response.source != s.source {
			return false
		}
		l.replaced += response.usage.Context().N
		l.unsized = l.unsized || !response.usage.Input.Known
		return true
	})
	l.sums = append(l.sums, s)
	if e.Value != nil {
		l.hidesRequests = &s.point
	}
}

// hiddenRequests returns a sum, if the sums cover more requests than have a response.
func (l *ledger) hiddenRequests() *point {
	if l.hidesRequests != nil || l.replaced == 0 || l.unsized {
		return l.hidesRequests
	}
	var summed int64
	for i := range l.sums {
		summed += l.sums[i].usage.Context().N
	}
	if summed <= l.replaced {
		return nil
	}
	return &l.sums[len(l.sums)-1].point
}

func (l *ledger) each(visit func(*spend)) {
	for _, list := range [][]spend{l.sums, l.open, l.excess} {
		for i := range list {
			visit(&list[i])
		}
	}
}
