package events

import (
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/projectors/internal/worker"
)

// maxCandidates is how many ids the error for an ambiguous name lists.
const maxCandidates = 3

// Find returns the id of the attempt that has a name. The name is an id, a native session id, or an unambiguous prefix of either.
func (ev *Events) Find(views worker.Views, name string) (string, error) {
	view, prefix := views[Name], strings.ToUpper(name)
	var exact, partial []string
	if _, known := sessions.Get(view, prefix); known {
		exact = append(exact, prefix)
	} else {
		for id, session := range sessions.Scan(view, "") {
			if session.NativeID == name {
				exact = append(exact, id)
			} else if strings.HasPrefix(id, prefix) || strings.HasPrefix(session.NativeID, name) {
				partial = append(partial, id)
			}
		}
	}
	for _, sessionIDs := range [][]string{exact, partial} {
		var found []string
		for _, sessionID := range sessionIDs {
			if len(found) > maxCandidates {
				break
			}
			root := rootOf(view, sessionID)
			if !slices.Contains(found, root) && ev.Open(views, root) != nil {
				found = append(found, root)
			}
		}
		if len(found) > 0 {
			return found[0], checkUnambiguous(name, found)
		}
	}
	return "", contracts.Missingf("no attempt has the id or session %q; 'ebo attempts' lists them", name)
}

func checkUnambiguous(name string, found []string) error {
	if len(found) == 1 {
		return nil
	}
	if len(found) > maxCandidates {
		found = append(found[:maxCandidates], "…")
	}
	return contracts.Ambiguousf("%q is ambiguous: it could be %s; give more of the id", name, strings.Join(found, ", "))
}

// findCitation returns a citation of the bytes of a source or of an event, given its id or a prefix of its id.
func (ev *Events) findCitation(views worker.Views, name string) (contracts.Citation, error) {
	view, prefix := views[Name], strings.ToUpper(name)
	var (
		found []string
		cite  contracts.Citation
	)
	for id, source := range sources.Scan(view, prefix) {
		found = append(found, id)
		if len(found) > maxCandidates {
			break
		}
		cite = source.citeAll(id)
	}
	for _, e := range ev.eventsWithPrefix(views, prefix) {
		found = append(found, e.ID)
		cite = e.Cite
	}
	if len(found) == 0 {
		return cite, contracts.Missingf("no source or event has the id %q; 'ebo sources' and 'ebo events' list them", name)
	}
	return cite, checkUnambiguous(name, found)
}
