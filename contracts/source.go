package contracts

import "cmp"

// Framing says how a source's bytes divide into records.
type Framing string

// The framings.
const (
	FramingLines    Framing = "lines"
	FramingDocument Framing = "document"
	FramingBytes    Framing = "bytes" // stored, and not read
)

// Binding puts all of a source into one attempt, whatever sessions it names.
type Binding struct {
	Harness string `json:"harness"`
	Session string `json:"session"`
}

// Tail is the state of a source after one of its messages. Each message carries it
// in its headers, and it is all that a writer needs in order to append more.
type Tail struct {
	Subject string `json:"subject"`
	// Position is that of the message in the log, and zero for a new source.
	Position   uint64  `json:"position"`
	Path       string  `json:"path,omitzero"`
	Framing    Framing `json:"framing"`
	Generation int     `json:"generation"`
	// Size and SHA256 are those of the generation's bytes so far.
	Size   int64  `json:"size"`
	SHA256 string `json:"sha256"`
	// Stat identifies the state of the file that was read to its end, if one was.
	Stat    string            `json:"stat,omitzero"`
	Labels  map[string]string `json:"labels,omitempty"`
	Binding Binding           `json:"binding,omitzero"`
}

// Name is the source's path, or its subject if it has none.
func (t *Tail) Name() string { return cmp.Or(t.Path, t.Subject) }

// Source is the row of one generation of a source.
type Source struct {
	ID         string   `json:"id"`
	Path       string   `json:"path"`
	Harness    string   `json:"harness"`
	Attempts   []string `json:"attempts"`
	Generation int      `json:"generation"`
	Bytes      int64    `json:"bytes"`
	SHA256     string   `json:"sha256"`
	Records    Records  `json:"records"`
	Subject    string   `json:"subject"`
	// Unchained marks a source with messages that came without a hash.
	Unchained bool `json:"unchained,omitzero"`
	// Torn marks a source whose last record is not complete yet.
	Torn bool `json:"torn,omitzero"`
	// Broken says why nothing is derived from the source, and is empty for a readable one.
	Broken   string    `json:"broken,omitzero"`
	Problems []Problem `json:"problems,omitzero"`
}

// Problem is a malformed record, or a source's unmapped records of one type.
type Problem struct {
	// Line and Cite are those of the first such record.
	Line int      `json:"line"`
	Cite Citation `json:"cite"`
	// Cause is set for malformed records, and Type and Version for unmapped ones.
	Cause   string `json:"cause,omitzero"`
	Type    string `json:"type,omitzero"`
	Version string `json:"version,omitzero"`
	Count   int    `json:"count"`
}
