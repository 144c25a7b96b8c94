package events

import "maps"

// maxNames bounds a [nameCounts]. Names that first come after so many others are not counted.
const maxNames = 256

// nameCounts counts how often each of some names was seen.
type nameCounts map[string]int

// add adds to the count of a name, unless that is empty.
func (counts *nameCounts) add(name string, n int) {
	if name == "" || len(*counts) >= maxNames && (*counts)[name] == 0 {
		return
	}
	if *counts == nil {
		*counts = nameCounts{}
	}
	(*counts)[name] += n
}

// atLeast returns the higher count of each name. It changes neither map.
func (counts nameCounts) atLeast(other nameCounts) nameCounts {
	higher := maps.Clone(other)
	for name, n := range counts {
		if higher == nil {
			higher = nameCounts{}
		}
		higher[name] = max(higher[name], n)
	}
	return higher
}

// mostUsed returns the name with the highest count, and in a tie the first by name.
func (counts nameCounts) mostUsed() (best string) {
	for name, n := range counts {
		winsTie := n == counts[best] && name < best
		if best == "" || n > counts[best] || winsTie {
			best = name
		}
	}
	return best
}
