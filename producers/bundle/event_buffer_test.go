package bundle

import (
	"fmt"
	"reflect"
	"testing"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/export"
)

func TestALongAttemptsEventsComeBackAsTheyWere(t *testing.T) {
	const count = (plainBatches+2)*batchSize + 7
	event := func(i int) *export.Event {
		return &export.Event{
			Event: contracts.Event{Order: i, Text: fmt.Sprint("é\n", i), Exit: contracts.Known(0), Changes: []contracts.Change{{Added: "x"}}},
			Cite:  &contracts.Citation{Offset: int64(i)}, Counts: []string{contracts.ToolCalls},
		}
	}
	var buffer eventBuffer
	for i := range count {
		if err := buffer.add(event(i)); err != nil {
			t.Fatal(err)
		}
	}
	seen := 0
	for batch, err := range buffer.batches() {
		if err != nil {
			t.Fatal(err)
		}
		for _, e := range batch {
			if !reflect.DeepEqual(e, event(seen)) {
				t.Fatalf("the event %d is %+v", seen, e)
			}
			seen++
		}
	}
	if seen != count || len(buffer.compressed) != 2 {
		t.Errorf("%d of %d events came back, from %d compressed batches", seen, count, len(buffer.compressed))
	}
}
