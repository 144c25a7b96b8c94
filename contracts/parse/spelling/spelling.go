// Package spelling measures how near a mistyped name is to a known one.
package spelling

import (
	"slices"

	"github.com/agnivade/levenshtein"
)

// Distance counts the letters to add, drop or change to make one word of the other. A single swap counts as one.
func Distance(a, b string) int {
	distance := levenshtein.ComputeDistance(a, b)
	if distance == 2 && slices.Equal(sortedLetters(a), sortedLetters(b)) {
		return 1
	}
	return distance
}

func sortedLetters(word string) []rune { return slices.Sorted(slices.Values([]rune(word))) }
