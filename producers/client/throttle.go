package client

import "time"

// The interval between a source's messages lies within these limits, unless a message is full or Flush is waiting.
const minInterval, maxInterval = 40 * time.Millisecond, 400 * time.Millisecond

// The interval is backoffFactor times the time by which a source's messages queue longer than normalQueueing, which is
// usual on a busy machine.
const (
	backoffFactor  = 16
	normalQueueing = 5 * time.Millisecond
)

// throttle spaces out a source's messages. A disk syncs a few thousand times a second, for all publishers together, and
// JetStream lets nobody read during a sync. Publishers that kept it busy would therefore leave the projectors ever further
// behind. They detect that by how long their messages queue.
type throttle struct {
	// lastSent is when the latest message was sent.
	lastSent time.Time
	// minLatency is the shortest time that an acknowledgement has taken. Queueing is a moving average of the time beyond that.
	minLatency, queueing time.Duration
}

func (p *throttle) acknowledged(latency time.Duration) {
	if p.minLatency == 0 || latency < p.minLatency {
		p.minLatency = latency
	}
	p.queueing += (min(latency-p.minLatency, minInterval) - p.queueing) / 8
}

// nextSend returns when the next message may be sent.
func (p *throttle) nextSend() time.Time {
	return p.lastSent.Add(min(max(backoffFactor*(p.queueing-normalQueueing), minInterval), maxInterval))
}
