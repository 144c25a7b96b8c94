package contracts

// Erasure records that an operator has had attempts removed from the log.
type Erasure struct {
	Time     Time     `json:"time"`
	Attempts []string `json:"attempts"`
	// Sessions holds the ids of all their sessions, whose files are not stored again.
	Sessions []string `json:"sessions"`
	// Sources holds the ids of the sources that were removed.
	Sources []string `json:"sources"`
	// Positions are those of the removed messages, in the log with the id Log.
	Log       string   `json:"log"`
	Positions []uint64 `json:"positions"`
	// Links holds, by subject, the hashes of removed facts whose chain goes on after them.
	Links map[string][]string `json:"links,omitempty"`
	// More marks a part of a large erasure, which has no effect until the last part, with the same time, is stored.
	More bool `json:"more,omitzero"`
	// Position is the fact's own.
	Position uint64 `json:"-"`
}
