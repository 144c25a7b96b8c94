// Package journal appends entries to a guarded session's facts, for the agent and for the person who answers its calls.
package journal

import (
	"context"
	"fmt"

	"github.com/ebo/ebo/contracts/guarded"
	"github.com/ebo/ebo/streams"
)

// Record calls next with the session's current state, appends the entry that it returns, and returns that entry. A new session has
// only its id. If another writer appends first, next is called again. It returns nil to append nothing.
func Record(ctx context.Context, log *streams.Log, id string, next func(guarded.Session) (*guarded.Entry, error)) (entry *guarded.Entry, err error) {
	err = streams.Decide(ctx, log, guarded.Fact, id, func(m *streams.Message) (_ *guarded.Entry, err error) {
		last, ok := streams.Fact(m, guarded.Fact)
		if m == nil {
			last.Session.ID = id
		} else if !ok || !m.Chained() || last.Session.ID != id {
			return nil, fmt.Errorf("the fact at position %d is not one of the session %s; start a new session", m.Position, id)
		}
		entry, err = next(last.Session)
		if entry == nil || err != nil {
			return nil, err
		}
		return entry, nil
	})
	return entry, err
}
