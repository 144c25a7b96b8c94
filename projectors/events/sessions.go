package events

import (
	"slices"

	"github.com/ebo/ebo/projectors/internal/worker"
	"github.com/ebo/ebo/store"
)

// rootOf returns the id of the attempt that a session belongs to. If sessions name
// each other as parents in a cycle, the smallest id in the cycle is the root.
func rootOf(view store.Reader, sessionID string) string {
	var path []string
	for {
		if cycleStart := slices.Index(path, sessionID); cycleStart >= 0 {
			return slices.Min(path[cycleStart:])
		}
		session, _ := sessions.Get(view, sessionID)
		if session.Parent == "" {
			return sessionID
		}
		path = append(path, sessionID)
		sessionID = session.Parent
	}
}

// withDescendants returns a session, followed by all sessions below it.
func withDescendants(view store.Reader, sessionID string) []string {
	return reachable(view, children, []string{sessionID})
}

// withRelatives returns some sessions, followed by all their relatives, however distant.
func withRelatives(view store.Reader, sessionIDs ...string) []string {
	return reachable(view, relatives, slices.Clone(sessionIDs))
}

// reachable appends to ids all that a breadth-first search finds from them. The keys of edges are pairs of ids.
func reachable(view store.Reader, edges store.Table[struct{}], ids []string) []string {
	seen := make(map[string]bool, len(ids))
	for _, id := range ids {
		seen[id] = true
	}
	for i := 0; i < len(ids); i++ {
		for key := range edges.Keys(view, ids[i]) {
			if next := key[idLength:]; !seen[next] {
				seen[next] = true
				ids = append(ids, next)
			}
		}
	}
	return ids
}

func hasEvents(view store.Reader, sessionID string) bool {
	for _, p := range parts.Scan(view, sessionID) {
		if p.EventCount > 0 {
			return true
		}
	}
	return false
}

// hasOwnEvents reports whether a session has events that it has not inherited. A root with any is an attempt, whatever else is stored.
func hasOwnEvents(view store.Reader, sessionID string) bool {
	for _, p := range parts.Scan(view, sessionID) {
		if p.EventCount > 0 && !p.Inherited {
			return true
		}
	}
	return false
}

// attemptFinder returns a function that lists the attempts that some sessions belong to. The function caches which attempts exist.
func (ev *Events) attemptFinder(views worker.Views) func(sessionIDs []string) []string {
	exists := map[string]bool{}
	return func(sessionIDs []string) (attempts []string) {
		for _, id := range sessionIDs {
			root := rootOf(views[Name], id)
			if _, known := exists[root]; !known {
				exists[root] = hasOwnEvents(views[Name], root) || ev.Open(views, root) != nil
			}
			if exists[root] {
				attempts = append(attempts, root)
			}
		}
		return sortedSet(attempts)
	}
}
