package streams

import "time"

const (
	// bulkBytes is how many bytes of files in one second make an import a bulk import. Followed sessions write far less.
	bulkBytes = 2 << 20
	// blockFillTime is about how long a bulk import takes to fill one of JetStream's blocks.
	blockFillTime = 300 * time.Millisecond
)

// importDetector notices that a consumer is reading right behind a bulk import. JetStream keeps a block in
// memory for ten seconds if it was read while it was being written, and that would be every block of the import.
type importDetector struct {
	// windowStart and latest are arrival times at the server.
	windowStart, latest time.Time
	bytes               int
}

// observe counts a message that the consumer has read.
func (d *importDetector) observe(m *Message) {
	if m.arrived.Sub(d.windowStart) > time.Second {
		d.windowStart, d.bytes = m.arrived, 0
	}
	d.latest = m.arrived
	if m.header.Get(headerPath) != "" {
		d.bytes += len(m.payload)
	}
}

func (d *importDetector) delay(now time.Time) time.Duration {
	age := now.Sub(d.latest)
	if d.bytes < bulkBytes || age < 0 || age > blockFillTime {
		return 0
	}
	return blockFillTime
}

// ImportDelay returns how long to wait before reading on, unless somebody needs the messages sooner.
// It is zero except during a bulk import into this process's own server.
func (c *Consumer) ImportDelay() time.Duration {
	if isRemote(c.log.conn) {
		return 0
	}
	return c.imports.delay(time.Now())
}
