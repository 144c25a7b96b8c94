// Package journal appends to the record of a guarded session, for the agent and for whoever answers it.
package journal

import (
	"context"
	"fmt"

	"github.com/ebo/ebo/contracts/guarded"
	"github.com/ebo/ebo/streams"
)

// Record appends the entry that next makes of a session, and returns it. A new session has only its
// id. Next is asked again if another writer is first, and returns nil to add nothing.
func Record(ctx context.Context, log *streams.Log, id string, next func(guarded.Session) (*guarded.Entry, error)) (entry *guarded.Entry, err error) {
	err = streams.Decide(ctx, log, guarded.Fact, id, func(m *streams.Message) (_ *guarded.Entry, err error) {
		last, ok := streams.Fact(m, guarded.Fact)
		if m == nil {
			last.Session.ID = id
		} else if !ok || !m.Chained() || last.Session.ID != id {
			return nil, fmt.Errorf("the fact at position %d is not one of the session %s; start a new session", m.Position, id)
		}
		if entry, err = next(last.Session); entry == nil || err != nil {
			return nil, err
		}
		return entry, nil
	})
	return entry, err
}
