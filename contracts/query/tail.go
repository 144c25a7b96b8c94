package query

import "github.com/ebo/ebo/contracts"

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

// TailRow is an item or a bookmark. Whoever resumes from a bookmark is sent again
// the items that had followed it.
type TailRow[T any] struct {
	Item     T         `json:"item,omitzero"`
	Bookmark *Bookmark `json:"bookmark,omitzero"`
}
