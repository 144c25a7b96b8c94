package client

import (
	"testing"
	"time"
)

func TestThePaceFollowsTheQueueAndNotTheDistance(t *testing.T) {
	var p pace
	for _, c := range []struct {
		name       string
		took, want time.Duration
	}{
		{"a distant, idle log", 30 * time.Millisecond, quickest},
		{"a queue of 7 ms", 37 * time.Millisecond, quickest},
		{"a queue of 15 ms", 45 * time.Millisecond, 160 * time.Millisecond},
		{"a log that is away", time.Minute, slowest},
		{"an idle log again", 31 * time.Millisecond, quickest},
	} {
		for range 100 {
			p.acknowledged(c.took)
		}
		if got := p.next().Sub(p.sent).Round(time.Millisecond); got != c.want {
			t.Errorf("%s: %v between messages, want %v", c.name, got, c.want)
		}
	}
}
