package label

import (
	"context"
	"maps"
	"slices"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/streams"
)

// Release returns the facts that label some attempts among others, so that they can be erased.
// It first appends again whatever they say of those others, as far as that still holds.
func (l Labeller) Release(ctx context.Context, attempts []string) (released []*streams.Message, err error) {
	named := func(c contracts.Labelling) bool { return slices.Contains(attempts, c.Attempt) }
	kept := map[string]map[string]string{}
	for m, err := range l.Log.On(ctx, contracts.FactPattern(contracts.FactLabels)) {
		if err != nil {
			return nil, err
		}
		changes, _ := streams.Fact(m, contracts.FactLabels)
		goes := slices.ContainsFunc(changes, named)
		if goes {
			released = append(released, m)
		}
		for _, c := range slices.DeleteFunc(changes, named) {
			if goes && kept[c.Attempt] == nil {
				kept[c.Attempt] = map[string]string{}
			}
			for key, value := range c.Labels {
				if delete(kept[c.Attempt], key); goes {
					kept[c.Attempt][key] = value
				}
			}
		}
	}
	var plan Plan
	for _, id := range slices.Sorted(maps.Keys(kept)) {
		if len(kept[id]) > 0 {
			plan.changes = append(plan.changes, contracts.Labelling{Attempt: id, Labels: kept[id]})
		}
	}
	return released, l.Apply(ctx, &plan)
}
