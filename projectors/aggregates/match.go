package aggregates

import (
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/projectors/internal/attemptrow"
)

// Unlabelled reports whether a key names something that no label can set.
func Unlabelled(key string) bool {
	if slices.Contains([]string{"study", "task", "condition", "trial", "model", "verified"}, key) {
		return false
	}
	return slices.Contains(Keys(), key) || attemptrow.RuleIndex(key) >= 0 || attemptrow.StandardIndex(key) >= 0 ||
		slices.Contains([]string{contracts.AttemptKey, "started", "ended"}, key)
}

// nameIndex holds what each attempt can be called, sorted.
type nameIndex []indexed

type indexed struct {
	name  string
	match *contracts.Match
}

// starting returns the names that start so, or with exactly those that are so.
func (index nameIndex) starting(name string, exactly bool) nameIndex {
	from, _ := slices.BinarySearchFunc(index, name, func(e indexed, name string) int { return strings.Compare(e.name, name) })
	count, _ := slices.BinarySearchFunc(index[from:], name, func(e indexed, name string) int {
		if e.name == name || !exactly && strings.HasPrefix(e.name, name) {
			return -1
		}
		return 1
	})
	return index[from : from+count]
}

func match(set attemptrow.Set, request contracts.MatchRequest, add func(contracts.Match) error) error {
	var names, ids nameIndex
	keys, wanted, byID := attemptrow.KeysOf(request.Keys), attemptrow.KeysOf(request.Labels), slices.Equal(request.Keys, []string{contracts.AttemptKey})
	for b := range set {
		m := &contracts.Match{Attempt: b.ID, Values: wanted.Values(b)}
		switch {
		case len(keys) == 0:
			if err := add(*m); err != nil {
				return err
			}
		case byID:
			names, ids = append(names, indexed{b.Session, m}), append(ids, indexed{b.ID, m})
		default:
			names = append(names, indexed{strings.Join(keys.Values(b), "\x00"), m})
		}
	}
	slices.SortStableFunc(names, func(x, y indexed) int { return strings.Compare(x.name, y.name) })
	for i, row := range request.Rows {
		name := strings.Join(row, "\x00")
		found := [2]nameIndex{names.starting(name, true), ids.starting(strings.ToUpper(name), true)}
		if len(found[0])+len(found[1]) == 0 && byID && len(name) >= max(request.MinPrefix, 1) {
			found = [2]nameIndex{names.starting(name, false), ids.starting(strings.ToUpper(name), false)}
		}
		count := len(found[0]) + len(found[1])
		if count == 0 || strings.Trim(name, "\x00") == "" {
			continue
		}
		first, last := found[0], found[1]
		if len(first) == 0 {
			first = last
		} else if count == 2 && len(last) == 1 && last[0].match == first[0].match {
			count = 1 // its session and its id start alike
		}
		m := *first[0].match
		m.Row, m.Others = i, count-1
		if err := add(m); err != nil {
			return err
		}
	}
	return nil
}
