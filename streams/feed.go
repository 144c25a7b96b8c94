package streams

import (
	"context"

	"github.com/nats-io/nats.go"

	"github.com/ebo/ebo/contracts/query"
)

// FeedReader reads a live feed, and resumes it on a new connection when the last one is lost.
type FeedReader[T any] struct {
	Query   query.Query[query.TailRequest, query.TailRow[T]]
	Request query.TailRequest
	// ID returns an item's identity, by which repeats are dropped.
	ID func(T) string
	// State is set for items that may be created or changed long after their position. Such a feed resumes from its start, and
	// delivers the items whose state has changed.
	State func(T) string
	// delivered holds, by id, the state of each item that was delivered since the bookmark.
	delivered map[string]string
}

// Read passes each item to each until the answer is interrupted. It calls listening as soon as no item can be missed.
// Another call resumes with no gap and no repeat.
func (r *FeedReader[T]) Read(ctx context.Context, conn *nats.Conn, listening func(), each func(T) error) error {
	if r.delivered == nil {
		r.delivered = map[string]string{}
	}
	first := true
	for row, err := range AskOnce(ctx, conn, r.Query, r.Request) {
		switch {
		case err != nil:
			return err
		case row.Bookmark != nil && first: // The first bookmark only says where the answer starts.
			r.Request.Resume = row.Bookmark
			first = false
			listening()
		case row.Bookmark != nil && r.State == nil:
			r.Request.Resume = row.Bookmark
			clear(r.delivered)
		case row.Bookmark == nil && r.recordIfNew(row.Item):
			if err := each(row.Item); err != nil {
				return err
			}
		}
	}
	return ErrUnavailable
}

// recordIfNew records an item's state, and reports whether the item is new or has changed.
func (r *FeedReader[T]) recordIfNew(item T) bool {
	id := r.ID(item)
	state := ""
	if r.State != nil {
		state = r.State(item)
	}
	before, delivered := r.delivered[id]
	r.delivered[id] = state
	return !delivered || before != state
}
