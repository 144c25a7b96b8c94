package atlas

import (
	"sync"

	"github.com/nats-io/nats.go"

	"github.com/ebo/ebo/streams"
)

// maxCached is how many answers the cache holds before it starts afresh.
const maxCached = 32

// logState identifies the content of the log, on which alone the views depend. A restored log has a new connection.
type logState struct {
	conn     *nats.Conn
	position uint64
}

// answerCache holds the answers that take all attempts to compute, for as long as the log does not change.
type answerCache struct {
	mu      sync.Mutex
	state   logState
	answers map[string]any
}

// cached returns what ask does, or what it did for the same name and request while the log was as it is. The result is shared,
// and must not be changed.
func cached[T any](pc *pageContext, name string, request any, ask func() (T, error)) (T, error) {
	key, err := streams.Encode([]any{name, request})
	// The views change without the log while an erasure is finished, and a fault must reach the page.
	if err != nil || pc.status.Erasing || len(faults(pc.status)) > 0 {
		return ask()
	}
	c, state := &pc.atlas.cache, logState{pc.conn, pc.Position}
	c.mu.Lock()
	if state != c.state || len(c.answers) >= maxCached {
		c.state, c.answers = state, map[string]any{}
	}
	answer, found := c.answers[string(key)].(T)
	c.mu.Unlock()
	if found {
		return answer, nil
	}
	answer, err = ask()
	c.mu.Lock()
	defer c.mu.Unlock()
	if err == nil && c.state == state {
		c.answers[string(key)] = answer
	}
	return answer, err
}
