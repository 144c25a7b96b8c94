package insights

import (
	"cmp"
	"slices"

	"github.com/ebo/ebo/projectors/internal/insights"
)

// variants counts the different values that something has within a group.
type variants[T comparable] []*variant[T]

type variant[T comparable] struct {
	value T
	insights.Amounts
	attempts int
	// source is the attempt that its text is from, and latest the latest that had it.
	source, latest string
	// These are for a mend only.
	mend     insights.Mend
	examples examples
}

// add counts a value, and returns its variant. If there are too many, it takes the place of the oldest one that only one attempt
// had. If there is no such one, it is not counted, and add returns nil.
func (all *variants[T]) add(value T, attempt string, amounts insights.Amounts) *variant[T] {
	i := slices.IndexFunc(*all, func(v *variant[T]) bool { return v.value == value })
	if i < 0 && len(*all) == maxVariants {
		rare := slices.IndexFunc(*all, func(v *variant[T]) bool { return v.attempts == 1 })
		if rare < 0 {
			return nil
		}
		*all = slices.Delete(*all, rare, rare+1)
	}
	if i < 0 {
		i = len(*all)
		*all = append(*all, &variant[T]{value: value, source: attempt})
	}
	v := (*all)[i]
	v.Add(amounts)
	if v.latest != attempt {
		v.attempts++
		v.latest = attempt
	}
	return v
}

// commonest returns the variants, those of the most attempts first.
func (all variants[T]) commonest() variants[T] {
	return slices.SortedStableFunc(slices.Values(all), func(x, y *variant[T]) int {
		return cmp.Or(cmp.Compare(y.attempts, x.attempts), cmp.Compare(y.Count, x.Count))
	})
}
