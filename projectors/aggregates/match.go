package aggregates

import (
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/projectors/internal/attemptrow"
)

// IsReservedKey reports whether a key names something that no label can set.
func IsReservedKey(key string) bool {
	if slices.Contains([]string{"study", "task", "condition", "trial", "model", "verified", "repository", "branch", "version", "week", "month"}, key) {
		return false
	}
	return slices.Contains(Keys(), key) || attemptrow.RuleIndex(key) >= 0 || attemptrow.StandardIndex(key) >= 0 ||
		slices.Contains([]string{contracts.AttemptKey, "started", "ended"}, key)
}

// nameIndex holds the names by which attempts can be matched, sorted.
type nameIndex []nameEntry

type nameEntry struct {
	name  string
	match *contracts.Match
}

// lookUp returns the entries that start with name, or with exactly set, the entries that equal it.
func (index nameIndex) lookUp(name string, exactly bool) nameIndex {
	from, _ := slices.BinarySearchFunc(index, name, func(e nameEntry, name string) int { return strings.Compare(e.name, name) })
	count, _ := slices.BinarySearchFunc(index[from:], name, func(e nameEntry, name string) int {
		if e.name == name || !exactly && strings.HasPrefix(e.name, name) {
			return -1
		}
		return 1
	})
	return index[from : from+count]
}

func match(set attemptrow.Set, request contracts.MatchRequest, add func(contracts.Match) error) error {
	var names, ids nameIndex
	keys, wanted := attemptrow.KeysOf(request.Keys), attemptrow.KeysOf(request.Labels)
	byID := slices.Equal(request.Keys, []string{contracts.AttemptKey})
	for row := range set {
		m := &contracts.Match{Attempt: row.ID, Values: wanted.Values(row)}
		switch {
		case len(keys) == 0:
			if err := add(*m); err != nil {
				return err
			}
		case byID:
			names = append(names, nameEntry{row.Session, m})
			ids = append(ids, nameEntry{row.ID, m})
		default:
			names = append(names, nameEntry{strings.Join(keys.Values(row), "\x00"), m})
		}
	}
	slices.SortStableFunc(names, func(x, y nameEntry) int { return strings.Compare(x.name, y.name) })
	for i, row := range request.Rows {
		name := strings.Join(row, "\x00")
		found := [2]nameIndex{names.lookUp(name, true), ids.lookUp(strings.ToUpper(name), true)}
		if len(found[0])+len(found[1]) == 0 && byID && len(name) >= max(request.MinPrefix, 1) {
			found = [2]nameIndex{names.lookUp(name, false), ids.lookUp(strings.ToUpper(name), false)}
		}
		count := len(found[0]) + len(found[1])
		if count == 0 || strings.Trim(name, "\x00") == "" {
			continue
		}
		first, last := found[0], found[1]
		if len(first) == 0 {
			first = last
		} else if count == 2 && len(last) == 1 && last[0].match == first[0].match {
			count = 1 // the same attempt matches by both its session and its id
		}
		m := *first[0].match
		m.Row = i
		m.Others = count - 1
		if err := add(m); err != nil {
			return err
		}
	}
	return nil
}
