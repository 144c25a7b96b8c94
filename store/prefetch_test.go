package store

import (
	"fmt"
	"reflect"
	"testing"
)

func TestScanPrefetchingGivesWhatAScanDoes(t *testing.T) {
	type row struct {
		Name, Note string
		Values     []float64
	}
	const rows Table[row] = 'r'
	for _, count := range []int{0, 1, chunkRows - 1, chunkRows, chunkRows + 1, 3 * chunkRows} {
		v := newView(t)
		b := v.Batch()
		for i := range count {
			rows.Set(b, Number(i), row{Name: fmt.Sprint("né", i), Note: "note"[:i%5], Values: []float64{float64(i), -0.1, 0}[:i%4]})
		}
		var scanned, swept []any
		for key, value := range rows.Scan(b, "") {
			scanned = append(scanned, key, &value)
		}
		for key, value := range rows.ScanPrefetching(b, "") {
			swept = append(swept, key, value)
		}
		if len(swept) != 2*count || !reflect.DeepEqual(swept, scanned) || b.Err() != nil {
			t.Errorf("%d rows: the sweep differs from the scan (%v)", count, b.Err())
		}
		for range rows.ScanPrefetching(b, "") {
			break // going on after this would panic
		}
		b.Close()
	}
}

func TestScanPrefetchingFailsOnAValueOfAnotherShape(t *testing.T) {
	b := newView(t).Batch()
	defer b.Close()
	Table[int]('n').Set(b, "key", 100)
	for key := range names.ScanPrefetching(b, "") {
		t.Errorf("it yielded %q", key)
	}
	if b.Err() == nil {
		t.Error("it reported no failure")
	}
}
