package projectors

import (
	"context"

	"github.com/nats-io/nats.go"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/streams"
)

// TailQuery is the subject on which a [Feed] is served. Its answer has no end.
type TailQuery[T any] string

func (q TailQuery[T]) query() streams.Query[TailRequest, tailRow[T]] {
	return streams.Query[TailRequest, tailRow[T]](q)
}

// TailRequest asks for the items that arrive from now on, and with Since also for
// the stored ones from that time on. An item without a time goes by when it arrived.
type TailRequest struct {
	Harness string           `json:"harness,omitzero"`
	Attempt string           `json:"attempt,omitzero"`
	Family  contracts.Family `json:"family,omitzero"`
	Since   contracts.Time   `json:"since,omitzero"`
	// Resume goes on where an earlier answer broke off.
	Resume *Bookmark `json:"resume,omitzero"`
}

// Covers reports whether the request is for an attempt's items.
func (r TailRequest) Covers(attempt, harness string) bool {
	return (r.Attempt == "" || r.Attempt == attempt) && (r.Harness == "" || r.Harness == harness)
}

// Bookmark is a place in a tail.
type Bookmark struct {
	// Began is the log's end when the tail began.
	Began uint64 `json:"began"`
	// Recent is the log's end at the request's Since.
	Recent uint64 `json:"recent"`
	// Position is the one up to which every item has been sent.
	Position uint64 `json:"position"`
	// Held has an earlier position for each attempt whose items are held back. The follower keeps it.
	Held map[string]uint64 `json:"held"`
	// Outranked is kept by the follower too.
	Outranked []Outranked `json:"outranked,omitempty"`
}

// Outranked counts, by their hashes, items of one attempt that were sent and that a better channel is about to repeat.
type Outranked struct {
	Attempt string         `json:"attempt"`
	Hashes  map[uint64]int `json:"hashes"`
}

// tailRow is an item or a bookmark. Whoever resumes from a bookmark is sent again
// the items that had followed it.
type tailRow[T any] struct {
	Item     T         `json:"item,omitzero"`
	Bookmark *Bookmark `json:"bookmark,omitzero"`
}

// Tail reads a feed, over as many connections as it takes.
type Tail[T any] struct {
	Query   TailQuery[T]
	Request TailRequest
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
func (t *Tail[T]) Read(ctx context.Context, conn *nats.Conn, listening func(), each func(T) error) error {
	if t.sent == nil {
		t.sent = map[string]string{}
	}
	first := true
	for row, err := range t.Query.query().AskOnce(ctx, conn, t.Request) {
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
	return streams.ErrAway
}

func (t *Tail[T]) isNews(item T) bool {
	id, state := t.ID(item), ""
	if t.State != nil {
		state = t.State(item)
	}
	before, sent := t.sent[id]
	t.sent[id] = state
	return !sent || before != state
}
