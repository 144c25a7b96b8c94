package events

import (
	"cmp"
	"maps"
	"slices"

	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/projectors/internal/worker"
)

// erasurePlan finds what erasing some attempts would remove, and which other attempts that would affect.
func (ev *Events) erasurePlan(views worker.Views, names []string) (plan query.ErasurePlan, err error) {
	view := views[Name]
	for _, name := range names {
		id, err := ev.Find(views, name)
		if err != nil {
			return plan, err
		}
		plan.Attempts = append(plan.Attempts, id)
		plan.Sessions = append(plan.Sessions, withDescendants(view, id)...)
	}
	plan.Attempts = sortedSet(plan.Attempts)
	plan.Sessions = sortedSet(plan.Sessions)
	var sourceIDs, formerIDs []string
	for _, sessionID := range plan.Sessions {
		for key, p := range parts.Scan(view, sessionID) {
			sourceIDs = append(sourceIDs, cmp.Or(p.Source, key[idLength:]))
			if p.Retained != nil {
				formerIDs = append(formerIDs, p.Retained.FormerIDs...)
			}
		}
	}
	attemptsOf := ev.attemptFinder(views)
	isErased := func(attemptID string) bool { return slices.Contains(plan.Attempts, attemptID) }
	for _, sourceID := range sortedSet(sourceIDs) {
		sessionsOf := sessionsByGeneration(view, sourceID)
		for _, number := range slices.Sorted(maps.Keys(sessionsOf)) {
			attempts := attemptsOf(sessionsOf[number])
			// A generation that belongs to no attempt goes too, because it may hold the torn start of an erased attempt's record.
			if len(attempts) == 0 || slices.ContainsFunc(attempts, isErased) {
				plan.Sources = append(plan.Sources, generationInfo(view, sourceID, number).Chain.Tail)
				plan.Sharing = append(plan.Sharing, attempts...)
			}
		}
	}
	plan.Sharing = slices.DeleteFunc(sortedSet(plan.Sharing), isErased)
	plan.Forks = slices.DeleteFunc(attemptsOf(withRelatives(view, plan.Sessions...)), isErased)
	// A former id is not erased while it has events: a copy of an earlier generation, at another path, may still be an attempt under that id.
	formerIDs = slices.DeleteFunc(formerIDs, func(id string) bool { return hasEvents(view, id) })
	plan.Sessions = sortedSet(append(plan.Sessions, formerIDs...))
	return plan, nil
}
