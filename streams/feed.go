package streams

import (
	"context"

	"github.com/nats-io/nats.go"

	"github.com/ebo/ebo/contracts/query"
)

// FeedReader reads a feed, over as many connections as it takes.
type FeedReader[T any] struct {
	Query   query.Query[query.TailRequest, query.TailRow[T]]
	Request query.TailRequest
	// ID tells items apart.
	ID func(T) string
	// State is set for items that may be made or changed long after their position.
	// Such a tail resumes from its start, and passes on what is not as it last was.
	State func(T) string
	// sent holds the state of each item since the bookmark.
	sent map[string]string
}

// Read passes on each item until the answer breaks off, and calls listening as soon
// as none can be missed. A further call goes on with no gap and no repeat.
func (t *FeedReader[T]) Read(ctx context.Context, conn *nats.Conn, listening func(), each func(T) error) error {
	if t.sent == nil {
		t.sent = map[string]string{}
	}
	first := true
	for row, err := range AskOnce(ctx, conn, t.Query, t.Request) {
		switch {
		case err != nil:
			return err
		case row.Bookmark != nil && first: // it only says where the answer starts
			t.Request.Resume, first = row.Bookmark, false
			listening()
		case row.Bookmark != nil && t.State == nil:
			t.Request.Resume = row.Bookmark
			clear(t.sent)
		case row.Bookmark == nil && t.isNews(row.Item):
			if err := each(row.Item); err != nil {
				return err
			}
		}
	}
	return ErrUnavailable
}

func (t *FeedReader[T]) isNews(item T) bool {
	id, state := t.ID(item), ""
	if t.State != nil {
		state = t.State(item)
	}
	before, sent := t.sent[id]
	t.sent[id] = state
	return !sent || before != state
}
