package events

import (
	"iter"
	"slices"

	"github.com/ebo/ebo/contracts"
)

// alignment pairs the records of two generations of a file that are versions of one record.
type alignment struct {
	earlier, later []record
	// document is set if the records lie inside one JSON document, which its writer replaces whole.
	document bool
	// partner holds, for each earlier record, the index of its later version, or unpaired.
	partner []int
	// taken marks the later records that have an earlier version.
	taken []bool
}

const unpaired = -1

// fingerprint is equal for records that may be one. Zero pairs with nothing.
type fingerprint func(*record) uint64

// align pairs records by the best evidence first: equal bytes, equal events, and native identity. What
// recurs, or has no identity, is then paired by its place between the others, as a diff would.
func align(earlier, later []record, document bool) *alignment {
	al := &alignment{
		earlier: earlier, later: later, document: document,
		partner: slices.Repeat([]int{unpaired}, len(earlier)), taken: make([]bool, len(later)),
	}
	for _, by := range []fingerprint{byBytes, byContent, byIdentity, byKeys} {
		al.pairUnique(by)
	}
	for _, by := range []fingerprint{byBytes, byContent} {
		for g := range al.gaps() {
			al.pairInOrder(g, by)
		}
	}
	al.pairInOrder(al.rest(), byIdentifiedContent)
	al.pairEdits()
	return al
}

func byBytes(r *record) uint64 { return r.hash }

func byContent(r *record) (sum uint64) {
	for i := range r.events {
		sum = hashOf(nil, sum, contentHash(&r.events[i].Event), uint64(r.events[i].Time))
	}
	return sum
}

// byRole is what an edit leaves as it was.
func byRole(r *record) uint64 {
	if len(r.events) == 0 {
		return 0
	}
	e := &r.events[0]
	return hashOf([]string{string(e.Kind), e.Agent, e.NativeID, e.Call}, uint64(e.Time))
}

// identified reports whether the record has an id or a time, and so cannot recur by chance.
func (r *record) identified() bool {
	return len(r.events) > 0 && (r.events[0].NativeID != "" || r.events[0].Time != 0)
}

func byIdentity(r *record) uint64 {
	if !r.identified() {
		return 0
	}
	return byRole(r)
}

func byIdentifiedContent(r *record) uint64 {
	if !r.identified() {
		return 0
	}
	return byContent(r)
}

func byKeys(r *record) (sum uint64) {
	for _, e := range r.events {
		if e.key == nil {
			return 0
		}
		sum = hashOf([]string{e.NativeID}, sum, e.key.Hash)
	}
	return sum
}

// isSummary reports whether the record tells of the run as a whole, such as its totals and its end.
func (r *record) isSummary() bool {
	return len(r.events) > 0 && !r.isWork() && !r.has(contracts.KindResult, contracts.KindReasoning, contracts.KindInjection, contracts.KindNotice)
}

func (r *record) isWork() bool {
	return slices.ContainsFunc(r.events, func(e storedEvent) bool { return isWork(e.Kind) })
}

// byRoleInDocument lets a summary gain and lose events, and change its time, as the run goes on.
func byRoleInDocument(r *record) uint64 {
	if r.isSummary() {
		return hashOf([]string{r.events[0].NativeID})
	}
	return byRole(r)
}

func (al *alignment) pair(earlier, later int) { al.partner[earlier], al.taken[later] = later, true }

// gap holds the indexes of some unpaired records of each generation.
type gap struct{ earlier, later []int }

// rest returns all unpaired records.
func (al *alignment) rest() (g gap) {
	for i, partner := range al.partner {
		if partner == unpaired {
			g.earlier = append(g.earlier, i)
		}
	}
	for j, taken := range al.taken {
		if !taken {
			g.later = append(g.later, j)
		}
	}
	return g
}

// gaps yields each run of unpaired earlier records, with the unpaired later ones in its place.
// Each starts beside a pair, so a run before the first pair is given from its end.
func (al *alignment) gaps() iter.Seq[gap] {
	return func(yield func(gap) bool) {
		for start := 0; start < len(al.earlier); start++ {
			var g gap
			for i := start; i < len(al.earlier) && al.partner[i] == unpaired; i++ {
				g.earlier = append(g.earlier, i)
			}
			end := start + len(g.earlier)
			switch {
			case start == end:
				continue
			case start > 0:
				g.later = al.untaken(al.partner[start-1]+1, 1)
			case end < len(al.earlier):
				g.later = al.untaken(al.partner[end]-1, -1)
				slices.Reverse(g.earlier)
			default:
				g.later = al.untaken(0, 1)
			}
			if !yield(g) {
				return
			}
			start = end
		}
	}
}

func (al *alignment) untaken(from, step int) (run []int) {
	for j := from; j >= 0 && j < len(al.later) && !al.taken[j]; j += step {
		run = append(run, j)
	}
	return run
}

func groupBy(records []record, indexes []int, by fingerprint) map[uint64][]int {
	groups := map[uint64][]int{}
	for _, i := range indexes {
		if sum := by(&records[i]); sum != 0 {
			groups[sum] = append(groups[sum], i)
		}
	}
	return groups
}

// pairUnique pairs the records whose fingerprint is that of one unpaired record on each side.
func (al *alignment) pairUnique(by fingerprint) {
	g := al.rest()
	if len(g.earlier) == 0 || len(g.later) == 0 {
		return
	}
	later := groupBy(al.later, g.later, by)
	for sum, earlier := range groupBy(al.earlier, g.earlier, by) {
		if len(earlier) == 1 && len(later[sum]) == 1 {
			al.pair(earlier[0], later[sum][0])
		}
	}
}

// pairInOrder pairs the first earlier record of each fingerprint with the first later one, and so on.
func (al *alignment) pairInOrder(g gap, by fingerprint) {
	if len(g.earlier) == 0 || len(g.later) == 0 {
		return
	}
	later := groupBy(al.later, g.later, by)
	for sum, earlier := range groupBy(al.earlier, g.earlier, by) {
		for i := range min(len(earlier), len(later[sum])) {
			al.pair(earlier[i], later[sum][i])
		}
	}
}

// pairEdits pairs records that were changed where they stand. Lines without an identity may instead be
// other work that was written over the old. They pass for edits only if each has the role of the one
// in its place, and no more lines changed than stayed.
func (al *alignment) pairEdits() {
	stayed := 0
	for i, partner := range al.partner {
		if partner != unpaired && len(al.earlier[i].events) > 0 {
			stayed++
		}
	}
	for g := range al.gaps() {
		before, after := rolesOf(al.earlier, g.earlier), rolesOf(al.later, g.later)
		switch {
		case al.document || len(al.earlier) == 1 && len(al.later) == 1:
			al.pairInOrder(g, byRoleInDocument)
		case len(before) <= stayed && slices.Equal(before, after):
			al.pairInOrder(g, byRole)
		default:
			al.pairInOrder(g, byIdentity)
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
