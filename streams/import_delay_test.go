package streams

import (
	"testing"
	"time"

	"github.com/nats-io/nats.go"
)

func TestOnlyAReaderOnTheHeelsOfAnImportPauses(t *testing.T) {
	start := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	for name, c := range map[string]struct {
		path         string
		apart, after time.Duration
		want         time.Duration
	}{
		"an import":          {"/a.jsonl", time.Millisecond, time.Millisecond, blockFillTime},
		"an import far off":  {"/a.jsonl", time.Millisecond, time.Second, 0},
		"a followed session": {"/a.jsonl", 100 * time.Millisecond, time.Millisecond, 0},
		"busy publishers":    {"", time.Millisecond, time.Millisecond, 0},
		"a clock set back":   {"/a.jsonl", time.Millisecond, -time.Hour, 0},
	} {
		var p importDetector
		at := start
		for range 100 {
			at = at.Add(c.apart)
			p.observe(&Message{header: nats.Header{headerPath: {c.path}}, payload: make([]byte, 64<<10), arrived: at})
		}
		if got := p.delay(at.Add(c.after)); got != c.want {
			t.Errorf("%s: a pause of %v, want %v", name, got, c.want)
		}
	}
}
