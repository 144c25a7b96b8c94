package events

import (
	"iter"
	"slices"
)

// alignment pairs each record of a file's earlier generation with its version in a later generation, if it has one.
type alignment struct {
	earlier, later []record
	// inDocument is set if the records lie inside one JSON document, which its writer replaces as a whole.
	inDocument bool
	// laterIndex holds, for each earlier record, the index of its later version, or unpaired.
	laterIndex []int
	// laterPaired marks the later records that have an earlier version.
	laterPaired []bool
}

const unpaired = -1

// align pairs records by the best evidence first: equal bytes, equal events, and then native identity. Records that
// recur, or have no identity, are then paired by their place between the other records, as in a diff.
func align(earlier, later []record, inDocument bool) *alignment {
	al := &alignment{
		earlier: earlier, later: later, inDocument: inDocument,
		laterIndex: slices.Repeat([]int{unpaired}, len(earlier)), laterPaired: make([]bool, len(later)),
	}
	for _, by := range []fingerprint{byBytes, byContent, byIdentity, byKeys} {
		al.pairUnique(by)
	}
	for _, by := range []fingerprint{byBytes, byContent} {
		for h := range al.hunks() {
			al.pairInOrder(h, by)
		}
	}
	al.pairInOrder(al.allUnpaired(), byIdentifiedContent)
	al.pairEdits()
	return al
}

func (al *alignment) pair(earlier, later int) {
	al.laterIndex[earlier] = later
	al.laterPaired[later] = true
}

// hunk holds the indexes of some unpaired records of each generation.
type hunk struct{ earlier, later []int }

func (al *alignment) allUnpaired() (h hunk) {
	for i, j := range al.laterIndex {
		if j == unpaired {
			h.earlier = append(h.earlier, i)
		}
	}
	for j, paired := range al.laterPaired {
		if !paired {
			h.later = append(h.later, j)
		}
	}
	return h
}

// hunks yields each run of unpaired earlier records, with the unpaired later records that stand in its place.
// A hunk lists its records from a neighbouring pair outwards, so the run before the first pair is listed backwards.
func (al *alignment) hunks() iter.Seq[hunk] {
	return func(yield func(hunk) bool) {
		for start := 0; start < len(al.earlier); start++ {
			var h hunk
			for i := start; i < len(al.earlier) && al.laterIndex[i] == unpaired; i++ {
				h.earlier = append(h.earlier, i)
			}
			end := start + len(h.earlier)
			switch {
			case start == end:
				continue
			case start > 0:
				h.later = al.unpairedLaterRun(al.laterIndex[start-1]+1, 1)
			case end < len(al.earlier):
				h.later = al.unpairedLaterRun(al.laterIndex[end]-1, -1)
				slices.Reverse(h.earlier)
			default:
				h.later = al.unpairedLaterRun(0, 1)
			}
			if !yield(h) {
				return
			}
			start = end
		}
	}
}

// unpairedLaterRun returns the indexes of the later records from one index on, forwards or backwards, up to the first that is paired.
func (al *alignment) unpairedLaterRun(from, step int) (run []int) {
	for j := from; j >= 0 && j < len(al.later) && !al.laterPaired[j]; j += step {
		run = append(run, j)
	}
	return run
}

func indexByFingerprint(records []record, indexes []int, by fingerprint) map[uint64][]int {
	byHash := map[uint64][]int{}
	for _, i := range indexes {
		if hash := by(&records[i]); hash != 0 {
			byHash[hash] = append(byHash[hash], i)
		}
	}
	return byHash
}

// pairUnique pairs two records if they are the only unpaired records of their generations with their fingerprint.
func (al *alignment) pairUnique(by fingerprint) {
	h := al.allUnpaired()
	if len(h.earlier) == 0 || len(h.later) == 0 {
		return
	}
	later := indexByFingerprint(al.later, h.later, by)
	for hash, earlier := range indexByFingerprint(al.earlier, h.earlier, by) {
		if len(earlier) == 1 && len(later[hash]) == 1 {
			al.pair(earlier[0], later[hash][0])
		}
	}
}

// pairInOrder pairs the hunk's first earlier record of each fingerprint with its first later record of that fingerprint, and so on.
func (al *alignment) pairInOrder(h hunk, by fingerprint) {
	if len(h.earlier) == 0 || len(h.later) == 0 {
		return
	}
	later := indexByFingerprint(al.later, h.later, by)
	for hash, earlier := range indexByFingerprint(al.earlier, h.earlier, by) {
		for i := range min(len(earlier), len(later[hash])) {
			al.pair(earlier[i], later[hash][i])
		}
	}
}

// pairEdits pairs records that were edited in place. Lines without an identity may instead be other work that was written
// over the old work. They count as edits only if each has the role of the line that it replaced, and no more lines changed than stayed.
func (al *alignment) pairEdits() {
	stayed := 0
	for i, j := range al.laterIndex {
		if j != unpaired && len(al.earlier[i].events) > 0 {
			stayed++
		}
	}
	singleRecord := len(al.earlier) == 1 && len(al.later) == 1
	for h := range al.hunks() {
		earlierRoles, laterRoles := rolesOf(al.earlier, h.earlier), rolesOf(al.later, h.later)
		switch {
		case al.inDocument || singleRecord:
			al.pairInOrder(h, byRoleInDocument)
		case len(earlierRoles) <= stayed && slices.Equal(earlierRoles, laterRoles):
			al.pairInOrder(h, byRole)
		default:
			al.pairInOrder(h, byIdentity)
		}
	}
}

func rolesOf(records []record, indexes []int) (roles []uint64) {
	for _, i := range indexes {
		if role := byRole(&records[i]); role != 0 {
			roles = append(roles, role)
		}
	}
	return roles
}
