package contracts

import (
	"errors"
	"io"
	"io/fs"
	"iter"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/ebo/ebo/contracts/parse/jsonl"
)

// Adapter is all that ebo knows about one harness or file format.
type Adapter interface {
	// Harness describes the format. It returns the same value on every call.
	Harness() *Harness
	// Recognise reports whether one of a file's first records proves that the
	// file is of this format. The record may be cut off, and so lack fields. The
	// first record that any adapter claims decides.
	Recognise(path string, record jsonl.Fields) bool
	// NewNormalizer starts to read a source. The path has forward slashes, and is
	// empty for records that were published directly.
	NewNormalizer(path string) Normalizer
}

// Normalizer turns the records of one source, in order, into events.
//
// It is a pointer to a struct whose exported fields are all it remembers: they
// are saved as JSON between any two records, and so must stay small however long
// the source grows. It reads no clock, file or environment.
type Normalizer interface {
	// Normalize reads one JSON value. It first decodes all of it with
	// [jsonl.Decode], and if that fails returns the error having changed nothing.
	Normalize(record []byte, out *Output) error
}

// SaveNormalizer returns all that n remembers.
func SaveNormalizer(n Normalizer) ([]byte, error) {
	return json.Marshal(n, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
}

// RestoreNormalizer gives a new normalizer the state that another one saved.
func RestoreNormalizer(state []byte, n Normalizer) error { return json.Unmarshal(state, n) }

// Bundler is an adapter whose attempts are folders.
type Bundler interface {
	// Bundle looks at a folder that has entries of these names, and returns nil if
	// none of them shows it to be one of this format's.
	Bundle(dir fs.FS, names []string) (*Bundle, error)
}

// Writer is an adapter that can also write any attempt in its own format.
type Writer interface {
	Write(out io.Writer, attempt *Attempt, events iter.Seq2[*Event, error]) error
}

// ErrUnfinished is a [Bundler]'s error for a folder that has to wait for one of its files.
var ErrUnfinished = errors.New("is not whole; the folder is read once it is")

// Bundle is a folder whose files make up one attempt.
type Bundle struct {
	// Session identifies the attempt by content, so that a copy has the same one.
	Session string
	// Role says how to read the file at a slash-separated path inside the folder.
	Role func(name string) FileRole
}

// FileRole is how a file of a bundle is read.
type FileRole int

// The roles.
const (
	// FileIgnored is no part of the evidence.
	FileIgnored FileRole = iota
	// FileOwn is read by the bundle's adapter.
	FileOwn
	// FileNative is read by whichever adapter recognises it, or else is opaque.
	FileNative
	// FileOpaque is stored, and not read.
	FileOpaque
)

// Harness describes a format.
type Harness struct {
	// Name is a lower-case subject token, and Title is for people.
	Name  string `json:"name"`
	Title string `json:"title"`
	// Version changes whenever the normalizer's output does, which replays the views.
	Version int `json:"version"`
	// Channels lists the format's forms, the most authoritative first.
	Channels []Channel `json:"channels"`
	// Types lists the native record types that the normalizer understands, also
	// those that it knows to give no event. A final * matches any ending.
	Types []string `json:"types"`
	// Folders returns where the harness keeps its files, given the user's home
	// folder and environment. It is nil for a format without a usual place.
	Folders func(home string, getenv func(string) string) []string `json:"-"`
	// Ignores, unless nil, reports whether the file or folder at a slash-separated path is one of the harness's that
	// holds credentials or no records. An import never opens it.
	Ignores func(path string) bool `json:"-"`
	// ProjectFiles lists the hidden files and folders at the top of a project in which
	// people keep their instructions and settings for the harness.
	ProjectFiles []string `json:"-"`
	// Aliases lists, in lower case, the names by which a transcript gives the harness away: its own, its
	// program's, its folder's. A judge sees none of them, in any attempt, so leave out ordinary words.
	// They count inside longer words too, unless they start with a dot.
	Aliases []string `json:"-"`
	// Telemetry is nil for a harness that exports none.
	Telemetry *Telemetry `json:"-"`
}

// Telemetry describes what a harness exports over OTLP.
type Telemetry struct {
	// Names holds what the name of its service, of a scope or of an item starts with.
	Names []string
	// Session lists the attributes that may name an item's session, the best first.
	Session []string
	// Settings returns what makes the harness export to a receiver, as a person
	// would put it into the file that Where names.
	Settings func(endpoint, token string) string
	Where    string
}

// Understands reports whether the native type is among h.Types.
func (h *Harness) Understands(nativeType string) bool {
	return slices.ContainsFunc(h.Types, func(known string) bool {
		stem, open := strings.CutSuffix(known, "*")
		return known == nativeType || open && strings.HasPrefix(nativeType, stem)
	})
}

// Channel returns the channel of this name, or else the first.
func (h *Harness) Channel(name string) *Channel { return &h.Channels[h.Rank(name)] }

// Rank returns a channel's index in h.Channels, taking an unknown one for the first.
func (h *Harness) Rank(channel string) int {
	return max(slices.IndexFunc(h.Channels, func(c Channel) bool { return c.Name == channel }), 0)
}

// Channel is one form in which a harness records a session.
type Channel struct {
	Name         string       `json:"name"`
	Capabilities Capabilities `json:"capabilities"`
	// CopiesHistory is set where a fork or a resume copies records into another
	// session without marking them. Event keys must then be unique across all
	// sessions, as the same key in two of them is taken for copied history.
	CopiesHistory bool `json:"-"`
	// Concludes is set where a supervisor says how the whole attempt ended. Its outcome
	// outranks the agent's own, unless it only says that the attempt completed.
	Concludes bool `json:"-"`
	// Signal is set on a channel of telemetry: logs, traces or metrics. Exporters drop
	// what they cannot deliver, so where another channel has the main agent's work,
	// such a channel counts only for the kinds in Adds.
	Signal string `json:"signal,omitzero"`
	Adds   []Kind `json:"-"`
	// Optional lists the capabilities that depend on the harness's settings. An
	// attempt has one only if a record proves it, with [Output.Proves].
	Optional []Capability `json:"optional,omitzero"`
}
