package streams

import "time"

const (
	// bulk is more of files than sessions write in a second while they are followed.
	bulk = 2 << 20
	// headStart is about how long an import takes to fill one of JetStream's blocks.
	headStart = 300 * time.Millisecond
)

// pace notices that a reader is on the heels of an import. JetStream keeps a block in memory
// for ten seconds if it was read while it was being written, which would be all of the import.
type pace struct {
	since, latest time.Time
	bytes         int
}

// note takes a message that was read. Its times are the server's.
func (p *pace) note(m *Message) {
	if m.arrived.Sub(p.since) > time.Second {
		p.since, p.bytes = m.arrived, 0
	}
	if p.latest = m.arrived; m.header.Get(headerPath) != "" {
		p.bytes += len(m.payload)
	}
}

// pause returns how long the reader had better wait.
func (p *pace) pause(now time.Time) time.Duration {
	if age := now.Sub(p.latest); p.bytes < bulk || age < 0 || age > headStart {
		return 0
	}
	return headStart
}

// Pause returns how long to wait before reading on, if nobody needs the messages sooner.
// It is zero but during a large import into this process's own server.
func (c *Consumer) Pause() time.Duration {
	if isRemote(c.log.conn) {
		return 0
	}
	return c.pace.pause(time.Now())
}
