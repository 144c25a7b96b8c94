package events

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/projectors/internal/worker"
)

// Find returns the id of the attempt that an id, a native session id, or an
// unambiguous prefix of either, names.
func (ev *Events) Find(views worker.Views, name string) (string, error) {
	view, prefix := views[Name], strings.ToUpper(name)
	var exact, partial []string
	if _, known := sessions.Get(view, prefix); known {
		exact = append(exact, prefix)
	} else {
		for id, s := range sessions.Scan(view, "") {
			if s.NativeID == name {
				exact = append(exact, id)
			} else if strings.HasPrefix(id, prefix) || strings.HasPrefix(s.NativeID, name) {
				partial = append(partial, id)
			}
		}
	}
	for _, ids := range [][]string{exact, partial} {
		var found []string
		for _, id := range ids {
			if id = rootOf(view, id); len(found) <= maxCandidates && !slices.Contains(found, id) && ev.Open(views, id) != nil {
				found = append(found, id)
			}
		}
		if len(found) > 0 {
			return found[0], ambiguity(name, found)
		}
	}
	return "", contracts.Missingf("no attempt has the id or session %q; 'ebo attempts' lists them", name)
}

const maxCandidates = 3

func ambiguity(name string, found []string) error {
	if len(found) == 1 {
		return nil
	}
	if len(found) > maxCandidates {
		found = append(found[:maxCandidates], "…")
	}
	return fmt.Errorf("%q is ambiguous: it could be %s; give more of the id", name, strings.Join(found, ", "))
}

// findBytes returns the bytes that a source's or an event's id, or a prefix, names.
func (ev *Events) findBytes(views worker.Views, name string) (contracts.Citation, error) {
	view, prefix := views[Name], strings.ToUpper(name)
	var (
		found []string
		cite  contracts.Citation
	)
	for id, s := range sources.Scan(view, prefix) {
		if found = append(found, id); len(found) > maxCandidates {
			break
		}
		cite = contracts.Citation{Source: id, Generation: s.Chain.Tail.Generation, Length: s.Chain.Tail.Size}
	}
	searched := map[string]bool{}
	for session := range sessions.Keys(view, prefix[:min(len(prefix), contracts.EventIDStem)]) {
		root := rootOf(view, session)
		if len(found) > maxCandidates || searched[root] {
			continue
		}
		searched[root] = true
		if a := ev.Open(views, root); a != nil {
			for e := range a.Events() {
				if strings.HasPrefix(e.ID, prefix) {
					found, cite = append(found, e.ID), e.Cite
				}
			}
		}
	}
	if len(found) == 0 {
		return cite, contracts.Missingf("no source or event has the id %q; 'ebo sources' and 'ebo events' list them", name)
	}
	return cite, ambiguity(name, found)
}
