package events

import (
	"cmp"
	"iter"
	"maps"
	"slices"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/projectors/internal/worker"
)

func (ev *Events) holding(views worker.Views, names []string) (h query.ErasurePlan, err error) {
	view := views[Name]
	for _, name := range names {
		id, err := ev.Find(views, name)
		if err != nil {
			return h, err
		}
		h.Attempts, h.Sessions = append(h.Attempts, id), append(h.Sessions, descendants(view, id)...)
	}
	h.Attempts, h.Sessions = sortedSet(h.Attempts), sortedSet(h.Sessions)
	var held, formerIDs []string
	for _, session := range h.Sessions {
		for key, p := range parts.Scan(view, session) {
			held = append(held, cmp.Or(p.Source, key[idLength:]))
			if p.Retained != nil {
				formerIDs = append(formerIDs, p.Retained.Sessions...)
			}
		}
	}
	attemptsOf := ev.attemptFinder(views)
	named := func(attempt string) bool { return slices.Contains(h.Attempts, attempt) }
	for _, id := range sortedSet(held) {
		sessions := sessionsByGeneration(view, id)
		for _, number := range slices.Sorted(maps.Keys(sessions)) {
			// A generation that is no attempt's may hold the torn start of one of their records.
			if attempts := attemptsOf(sessions[number]); len(attempts) == 0 || slices.ContainsFunc(attempts, named) {
				h.Sources = append(h.Sources, generationOf(view, id, number).Chain.Tail)
				h.Sharing = append(h.Sharing, attempts...)
			}
		}
	}
	h.Sharing = slices.DeleteFunc(sortedSet(h.Sharing), named)
	h.Forks = slices.DeleteFunc(attemptsOf(related(view, h.Sessions...)), named)
	// A copy of an earlier generation, at another path, may still be an attempt under such an id.
	formerIDs = slices.DeleteFunc(formerIDs, func(id string) bool { return hasEvents(view, id) })
	h.Sessions = sortedSet(append(h.Sessions, formerIDs...))
	return h, nil
}

// attemptFinder returns a function that lists the attempts that some sessions belong to.
func (ev *Events) attemptFinder(views worker.Views) func(sessions []string) []string {
	exists := map[string]bool{}
	return func(sessions []string) (attempts []string) {
		for _, session := range sessions {
			root := rootOf(views[Name], session)
			if _, known := exists[root]; !known {
				exists[root] = ev.Open(views, root) != nil
			}
			if exists[root] {
				attempts = append(attempts, root)
			}
		}
		return sortedSet(attempts)
	}
}

func sortedSet[T cmp.Ordered](list []T) []T {
	slices.Sort(list)
	return slices.Compact(list)
}

// AllTails yields where each source stands.
func AllTails(views worker.Views) iter.Seq[contracts.Tail] {
	return func(yield func(contracts.Tail) bool) {
		for _, s := range sources.Scan(views[Name], "") {
			if !yield(s.Chain.Tail) {
				return
			}
		}
	}
}
