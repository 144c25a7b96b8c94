package client

import (
	"testing"
	"time"
)

func TestTheIntervalFollowsQueueingAndNotLatency(t *testing.T) {
	var p throttle
	for _, c := range []struct {
		name          string
		latency, want time.Duration
	}{
		{"a distant, idle log", 30 * time.Millisecond, minInterval},
		{"a queue of 7 ms", 37 * time.Millisecond, minInterval},
		{"a queue of 15 ms", 45 * time.Millisecond, 160 * time.Millisecond},
		{"an unavailable log", time.Minute, maxInterval},
		{"an idle log again", 31 * time.Millisecond, minInterval},
	} {
		for range 100 {
			p.acknowledged(c.latency)
		}
		if got := p.nextSend().Sub(p.lastSent).Round(time.Millisecond); got != c.want {
			t.Errorf("%s: %v between messages, want %v", c.name, got, c.want)
		}
	}
}
