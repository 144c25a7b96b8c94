package observations

import (
	"testing"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/export"
	"github.com/ebo/ebo/projectors/events"
)

func TestWhatAnOlderBundleLacksIsUnknown(t *testing.T) {
	a := &events.Attempt{Imported: &export.Imported{}}
	a.Row.Observations = map[string]contracts.Observation{contracts.EstimatedCost: contracts.Exactly(2)}
	takeImported(a, nil)
	for _, d := range definitions {
		o := a.Row.Observations[d.Name]
		if isUnknown := o.Value == nil && o.Reason != ""; isUnknown == (d.Name == contracts.EstimatedCost) {
			t.Errorf("%s is %+v", d.Name, o)
		}
	}
}
