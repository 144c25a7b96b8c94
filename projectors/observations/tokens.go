package observations

import (
	"slices"

	"github.com/ebo/ebo/contracts"
)

// tokenCount is the usage of one response, or a sum over several responses.
type tokenCount struct {
	location
	usage      contracts.Usage
	oneRequest bool
	source     string
	order      int
}

// tokenCounts deduplicates an attempt's token counts: a sum replaces the responses before it, so that no token is counted
// twice.
type tokenCounts struct {
	sums []tokenCount
	// responses holds the responses that no sum has replaced.
	responses []tokenCount
	// replacedPrompts is the total prompt size of the responses that sums have replaced. unknownSize is set if one of them had no
	// size.
	replacedPrompts int64
	unknownSize     bool
	// declaresUnrecorded is the location of a sum which says that it covers requests that have no response.
	declaresUnrecorded *location
	// excess holds the tokens by which the harness's totals exceed the sums and the responses.
	excess []tokenCount
}

func (l *tokenCounts) add(e *contracts.Event, at location) {
	s := tokenCount{location: at, usage: e.Usage, oneRequest: e.Kind == contracts.KindResponse, source: e.Cite.Source, order: e.Order}
	if s.oneRequest {
		l.responses = append(l.responses, s)
		return
	}
	l.responses = slices.DeleteFunc(l.responses, func(response tokenCount) bool {
		if !e.Cumulative && response.source != s.source {
			return false
		}
		l.replacedPrompts += response.usage.Context().N
		l.unknownSize = l.unknownSize || !response.usage.Input.Known
		return true
	})
	l.sums = append(l.sums, s)
	if e.Value != nil {
		l.declaresUnrecorded = &s.location
	}
}

// unrecordedRequests returns the location of a sum if the sums cover more requests than have a response, and else nil.
func (l *tokenCounts) unrecordedRequests() *location {
	if l.declaresUnrecorded != nil || l.replacedPrompts == 0 || l.unknownSize {
		return l.declaresUnrecorded
	}
	var summed int64
	for i := range l.sums {
		summed += l.sums[i].usage.Context().N
	}
	if summed <= l.replacedPrompts {
		return nil
	}
	return &l.sums[len(l.sums)-1].location
}

func (l *tokenCounts) each(visit func(*tokenCount)) {
	for _, list := range [][]tokenCount{l.sums, l.responses, l.excess} {
		for i := range list {
			visit(&list[i])
		}
	}
}
