package store

import (
	"testing"

	"github.com/cockroachdb/pebble/v2"
)

func TestACompactionRestsUnlessItIsBehindOrTheViewCloses(t *testing.T) {
	var p pacer
	flush := func(n int) {
		for range n {
			p.flushed(pebble.FlushInfo{})
		}
	}
	from := func(level int) { p.compacted(pebble.CompactionInfo{Input: []pebble.LevelInfo{{Level: level}}}) }
	for _, step := range []struct {
		name  string
		do    func()
		rests bool
	}{
		{"due", func() { flush(compactAt) }, true},
		{"behind", func() { flush(compactAt) }, false},
		{"after one of older files", func() { from(5) }, false},
		{"caught up", func() { from(0) }, true},
		{"closing", func() { p.closing.Store(true) }, false},
	} {
		if step.do(); p.rest(stint) > 0 != step.rests {
			t.Errorf("%s: it rests for %v", step.name, p.rest(stint))
		}
	}
}
