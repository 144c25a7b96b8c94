package aggregates

import (
	"context"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/store"
	"github.com/ebo/ebo/streams"
)

// givenAt holds when each of an attempt's labels was made. A push may bring an earlier one later.
const givenAt store.Table[map[string]int64] = 'm'

// applyLabels keeps a removed label as an empty one, so that it also hides what an import gave.
func applyLabels(_ context.Context, b *store.Batch, m *streams.Message) error {
	all, _ := streams.Fact(m, contracts.FactLabels)
	for _, l := range all {
		labels, _ := given.Get(b, l.Attempt)
		times, _ := givenAt.Get(b, l.Attempt)
		if labels == nil || times == nil {
			labels, times = map[string]string{}, map[string]int64{}
		}
		for key, value := range l.Labels {
			if m.Made() >= times[key] {
				labels[key], times[key] = value, m.Made()
			}
		}
		given.Set(b, l.Attempt, labels)
		givenAt.Set(b, l.Attempt, times)
		b.Touch(l.Attempt, m.Position)
	}
	return nil
}
