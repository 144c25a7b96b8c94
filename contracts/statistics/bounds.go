package statistics

import (
	"math"
	"slices"
)

// MedianRange returns the least and the greatest median that at least one value can have, where some
// are only lower bounds. The greatest is infinite once half of them are.
func MedianRange(exact, lowerBounds []float64) (least, greatest float64) {
	all := slices.Concat(exact, lowerBounds)
	slices.Sort(all)
	below, above := (len(all)-1)/2, len(all)/2
	least = (all[below] + all[above]) / 2
	if above >= len(exact) {
		return least, math.Inf(1)
	}
	sorted := slices.Sorted(slices.Values(exact))
	return least, (sorted[below] + sorted[above]) / 2
}
