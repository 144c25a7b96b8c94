package comparison

import (
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/projectors/internal/attemptrow"
)

// selection is the attempts that a request compares.
type selection struct {
	sides
	request *query.CompareRequest
	// compared yields the attempts that pass the filter, and are on a side.
	compared  attemptrow.Set
	counts    attemptrow.Predicate
	matchKeys attemptrow.Keys
}

func selectionOf(set attemptrow.Set, r *query.CompareRequest) (*selection, error) {
	zone, err := attemptrow.Zone(r.Zone)
	if err != nil {
		return nil, err
	}
	s := &selection{request: r, matchKeys: attemptrow.KeysIn(r.MatchBy, zone)}
	if s.sides, err = sidesOf(r, zone); err != nil {
		return nil, err
	}
	passes, err := attemptrow.Compile(r.Filter)
	if err != nil {
		return nil, err
	}
	s.compared = func(yield func(*attemptrow.Row) bool) {
		for row := range set {
			selected := passes(row) && (s.contains[left](row) || s.contains[right](row))
			if selected && !yield(row) {
				return
			}
		}
	}
	setupKeys := slices.DeleteFunc(slices.Concat(s.declared, r.MatchBy), func(key string) bool { return slices.Contains(outcomeLabels, key) })
	s.counts, err = attemptrow.CountedUnder(r.Attempts, set, setupKeys...)
	return s, err
}

// assign passes each attempt to add with its side, or else to exclude.
func (s *selection) assign(add func(side int, row *attemptrow.Row), exclude func(attempt, reason string)) {
	for row := range s.compared {
		side := left
		if s.contains[right](row) {
			side = right
		}
		switch {
		case s.request.SplitAt != 0 && row.Started == 0:
			exclude(row.ID, "it has no time")
		case side == right && s.contains[left](row):
			exclude(row.ID, "it is on both sides")
		case !s.counts(row):
			exclude(row.ID, attemptrow.Superseded)
		default:
			add(side, row)
		}
	}
}

// matchKey returns what an attempt shares with its counterparts, or else why it can have none.
func (s *selection) matchKey(row *attemptrow.Row) (key, problem string) {
	values := s.matchKeys.Values(row)
	if i := slices.Index(values, ""); i >= 0 {
		return "", "it has no " + s.request.MatchBy[i] + " to match by"
	}
	return strings.Join(values, "\x00"), ""
}
