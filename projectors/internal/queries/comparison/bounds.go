package comparison

import (
	"slices"

	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/contracts/statistics"
)

// unexplained reports whether a difference between exact values, right less left, stands whatever the
// lower bounds beside them lack. Leaving those out is not enough, as they tend to be the larger attempts.
func unexplained(difference float64, exact, bounds [2][]float64) bool {
	if len(bounds[left])+len(bounds[right]) == 0 {
		return true
	}
	if difference == 0 {
		return false
	}
	low, high := left, right
	if difference < 0 {
		low, high = right, left
	}
	if len(bounds[low]) == 0 {
		return statistics.Mean(slices.Concat(exact[high], bounds[high])) > statistics.Mean(exact[low])
	}
	// The lower side's mean could be anything, but a few lower bounds cannot move its median far.
	_, atMost := statistics.MedianRange(exact[low], bounds[low])
	atLeast, _ := statistics.MedianRange(exact[high], bounds[high])
	return atLeast > atMost
}

// lowerBounds returns the values of the members that are left out for being lower bounds.
func lowerBounds(both [2][]*member) (bounds [2][]float64) {
	for side, members := range both {
		for _, m := range members {
			if m.lowerBound {
				bounds[side] = append(bounds[side], m.value)
			}
		}
	}
	return bounds
}

func valuesOf(both [2][]*member) (values [2][]float64) {
	for side, members := range both {
		for _, m := range members {
			values[side] = append(values[side], m.value)
		}
	}
	return values
}

// describeBounds says what the lower bounds of each side come to.
func (c *comparing) describeBounds() {
	for i, side := range []*query.Side{&c.result.Left, &c.result.Right} {
		bounded := c.bounded[i]
		if bounded.Count == 0 {
			continue
		}
		side.LowerBounds = bounded.Count
		side.AtLeast = statistics.Share(c.pooled[i].Sum+bounded.Sum, float64(c.pooled[i].Count+bounded.Count))
	}
}
