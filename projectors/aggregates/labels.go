package aggregates

import (
	"context"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/store"
	"github.com/ebo/ebo/streams"
)

// labelTimes holds the time at which each of an attempt's labels was made, because a push may append an earlier label after a
// later one.
const labelTimes store.Table[map[string]int64] = 'm'

// applyLabels stores a removed label as an empty value, so that the removal also hides a label from an import.
func applyLabels(_ context.Context, b *store.Batch, m *streams.Message) error {
	all, _ := streams.Fact(m, contracts.FactLabels)
	for _, l := range all {
		labels, _ := labelValues.Get(b, l.Attempt)
		times, _ := labelTimes.Get(b, l.Attempt)
		if labels == nil || times == nil {
			labels, times = map[string]string{}, map[string]int64{}
		}
		for key, value := range l.Labels {
			if m.Made() >= times[key] {
				labels[key] = value
				times[key] = m.Made()
			}
		}
		labelValues.Set(b, l.Attempt, labels)
		labelTimes.Set(b, l.Attempt, times)
		b.Touch(l.Attempt, m.Position)
	}
	return nil
}
