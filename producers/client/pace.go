package client

import "time"

// The time between a source's messages, unless one is full or Flush waits, lies within these.
const quickest, slowest = 40 * time.Millisecond, 400 * time.Millisecond

// A source waits backOff times as long as its messages have queued beyond what is usual on a busy machine.
const (
	backOff = 16
	usual   = 5 * time.Millisecond
)

// pace spaces a source's messages. A disk syncs a few thousand times a second, for all publishers
// together, and JetStream lets nobody read during a sync. So publishers that kept it busy would leave
// the projectors ever further behind. They see it by how long their messages queue.
type pace struct {
	// sent is when the latest message left.
	sent time.Time
	// least is the shortest that an acknowledgement has taken, and queued a running mean of the rest.
	least, queued time.Duration
}

func (p *pace) acknowledged(took time.Duration) {
	if p.least == 0 || took < p.least {
		p.least = took
	}
	p.queued += (min(took-p.least, quickest) - p.queued) / 8
}

// next returns when the next message may leave.
func (p *pace) next() time.Time {
	return p.sent.Add(min(max(backOff*(p.queued-usual), quickest), slowest))
}
