package comparison

import (
	"slices"

	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/contracts/statistics"
)

// holdsDespiteBounds reports whether a difference between exact values, right minus left, holds whatever the true values behind
// the lower bounds are. Leaving the lower bounds out is not enough, because they tend to belong to the larger attempts.
func holdsDespiteBounds(difference float64, exact, bounds [2][]float64) bool {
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

// lowerBounds returns the values of the members that are excluded because they have only a lower bound.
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

// describeBounds fills in each side's number of lower bounds, and its mean with them.
func (c *comparer) describeBounds() {
	for i, side := range []*query.Side{&c.result.Left, &c.result.Right} {
		bounded := c.bounded[i]
		if bounded.Count == 0 {
			continue
		}
		side.LowerBounds = bounded.Count
		side.AtLeast = statistics.Share(c.pooled[i].Sum+bounded.Sum, float64(c.pooled[i].Count+bounded.Count))
	}
}
