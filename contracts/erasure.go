package contracts

// Erasure records what an operator has had removed from the log. It holds only ids and hashes.
type Erasure struct {
	Time Time `json:"time"`
	// ByText marks an erasure that removed everything that held some text.
	ByText   bool     `json:"byText,omitzero"`
	Attempts []string `json:"attempts"`
	// Sessions holds the ids of all their sessions, whose files are not stored again.
	Sessions []string `json:"sessions"`
	// Runs holds the ids of the gate's runs that were removed.
	Runs []string `json:"runs,omitempty"`
	// Sources holds the ids of the sources that were removed, and Generations the removed parts of those that stay.
	Sources     []string     `json:"sources"`
	Generations []Generation `json:"generations,omitempty"`
	// Refused holds the [SourceID] of each subject that has lost something and belongs to no erased attempt: a blob
	// or a file without a session that held the text, or facts that were changed. No import stores that again.
	Refused []string `json:"refused,omitempty"`
	// Facts holds the ids of the facts that held the text.
	Facts []string `json:"facts,omitempty"`
	// Positions are those of the removed messages, in the log with the id Log.
	Log       string   `json:"log"`
	Positions []uint64 `json:"positions"`
	// Links holds the hashes of removed facts whose chain may go on after them, by subject or by its [SourceID].
	Links map[string][]string `json:"links,omitempty"`
	// More marks a part of a large erasure, which has no effect until the last part, with the same time, is stored.
	More bool `json:"more,omitzero"`
	// Position is the fact's own.
	Position uint64 `json:"-"`
}

// Generation names one generation of a source.
type Generation struct {
	Source string `json:"source"`
	Number int    `json:"number"`
}

// IDLists returns each of the erasure's lists of ids, always in the same order.
func (e *Erasure) IDLists() []*[]string {
	return []*[]string{&e.Attempts, &e.Sessions, &e.Runs, &e.Sources, &e.Refused, &e.Facts}
}

// Portable returns the erasure without what is particular to its log. In another log it blocks imports, and removes nothing.
func (e Erasure) Portable() Erasure {
	e.Log, e.Positions, e.Links, e.More, e.Position = "", nil, nil, false, 0
	return e
}
