package contracts

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/ebo/ebo/contracts/parse/jsonl"
)

// Session is what a source says of the session that its records belong to.
type Session struct {
	// ID is the harness's own. A placeholder, here or in the next three fields, counts as no id.
	ID string
	// Parent makes this a subagent of another session, and so part of its attempt.
	Parent string
	// ForkOf names the session whose history this one continues as a new attempt.
	ForkOf string
	// Alias is what a channel that lacks the session's id would call it. Records
	// under that id are part of this session's attempt.
	Alias string
	// Channel is one of the harness's; the first if empty.
	Channel string
	Dir     string // the working directory
	Model   string
	Version string // of the harness
	// Branch is the one that is checked out as of the current record, and Remote the URL of the repository.
	Branch, Remote string
	// Title is what the harness or its user calls the session. A later one replaces an earlier one.
	Title string
}

// Merge fills in what s leaves empty from other.
func (s *Session) Merge(other Session) {
	*s = Session{
		ID: cmp.Or(s.ID, other.ID), Parent: cmp.Or(s.Parent, other.Parent), ForkOf: cmp.Or(s.ForkOf, other.ForkOf),
		Alias: cmp.Or(s.Alias, other.Alias), Channel: cmp.Or(s.Channel, other.Channel), Dir: cmp.Or(s.Dir, other.Dir),
		Model: cmp.Or(s.Model, other.Model), Version: cmp.Or(s.Version, other.Version),
		Branch: cmp.Or(s.Branch, other.Branch), Remote: cmp.Or(s.Remote, other.Remote), Title: cmp.Or(s.Title, other.Title),
	}
}

// Record is what became of one native record.
type Record struct {
	// Offset and Length place the record in the JSON value that was normalized.
	Offset, Length int
	Hash           uint64
	Session        Session
	// Type is the record's native type, or the first one in it that is unmapped.
	Type   string
	Mapped bool
	Events []Event
	// Whole holds the same events with their texts neither masked nor cut, if the output keeps those.
	Whole  []Event
	Labels map[string]string
	Notes  []Note
	// Proves lists those of its channel's optional capabilities that the record shows.
	Proves []Capability
}

// Note is something that a record says of its attempt's integrity.
type Note struct {
	Text string
	// AtBest is the best qualification that the attempt can have.
	AtBest Qualification
	// SHA256, in hex, makes the note void if one of the attempt's sources has this digest.
	SHA256 string
}

// Output collects what a normalizer makes of the records of one source.
type Output struct {
	// KeepWhole fills in each record's Whole.
	KeepWhole bool

	harness *Harness
	value   []byte
	session Session
	records []Record
}

// NewOutput resumes a source whose last record belonged to session.
func NewOutput(harness *Harness, session Session) *Output {
	return &Output{harness: harness, session: session}
}

// Read has n normalize one JSON value, and returns the records in it, which
// are valid until the next call. An error that is not [jsonl.ErrSyntax] means
// that n failed, and cannot be trusted with the rest of the source.
func (o *Output) Read(n Normalizer, value []byte) (records []Record, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the %s normalizer panicked: %v", o.harness.Name, cause)
		}
	}()
	records, err = o.normalize(n, value)
	if err != nil || !jsonl.Raw(value).IsArray() || len(records) > 1 || records[0].Type != noType {
		return records, err
	}
	// An array that n does not understand is a list of records that were joined, by a harness's option or by a person.
	whole := records[0]
	records = nil
	for _, element := range jsonl.As[[]jsonl.Raw](value) {
		if offset, ok := jsonl.OffsetIn(value, element); ok && element.IsObject() {
			inner, err := o.normalize(n, element)
			if err != nil {
				return nil, err
			}
			for _, r := range inner {
				r.Offset += offset
				r.Events = slices.Clone(r.Events)
				records = append(records, r)
			}
		}
	}
	if records == nil {
		records = []Record{whole}
	}
	return records, nil
}

func (o *Output) normalize(n Normalizer, value []byte) ([]Record, error) {
	o.value = value
	first := Record{Length: len(value)}
	if len(o.records) > 0 {
		first.Events = o.records[0].Events[:0]
	}
	o.records = append(o.records[:0], first)
	if err := n.Normalize(value, o); err != nil {
		return nil, err
	}
	o.close()
	return o.records, nil
}

func (o *Output) current() *Record { return &o.records[len(o.records)-1] }

// Session says whose records these are, from the current one on. For the same
// ID, or none, it adds to what is known.
func (o *Output) Session(s Session) {
	s.bound()
	s.dropPlaceholders()
	if s.ID == "" || s.ID == o.session.ID || o.session.ID == "" {
		s.Merge(o.session)
	}
	s.Channel = cmp.Or(s.Channel, o.session.Channel)
	if s.Parent == s.ID {
		s.Parent = ""
	}
	o.session = s
}

// Type names the native type of the current record, or of a block inside it.
// The record is mapped if the harness declares every type that was named.
func (o *Output) Type(nativeType string) {
	r := o.current()
	if known := o.harness.Understands(nativeType); r.Type == "" || r.Mapped && !known {
		r.Type, r.Mapped = Clip(cmp.Or(nativeType, noType), maxName), known
	}
}

const noType = "(no type)"

// Emit adds an event to the current record.
func (o *Output) Emit(e Event) {
	e.dropPlaceholders()
	r := o.current()
	if o.KeepWhole {
		whole := e
		if e.Kind == KindCall {
			whole.setSignature()
		}
		r.Whole = append(r.Whole, whole)
	}
	e.Bound()
	r.Events = append(r.Events, e)
}

// Element starts a new record inside a whole document. The element is a
// [jsonl.Raw] that was decoded from the value being normalized.
func (o *Output) Element(element []byte) {
	offset, ok := jsonl.OffsetIn(o.value, element)
	if !ok {
		panic("an element does not lie inside its document")
	}
	if r := o.current(); len(o.records) == 1 && r.Length == len(o.value) && r.Type == "" && len(r.Events) == 0 {
		// The document itself is no record once it has elements.
		r.Offset, r.Length = offset, len(element)
		return
	}
	o.close()
	o.records = append(o.records, Record{Offset: offset, Length: len(element)})
}

// ContentKeyPrefix starts every [Output.ContentKey].
const ContentKeyPrefix = "content-"

// ContentKey identifies the value being normalized by its bytes, less the white
// space between its tokens. It serves as the Key of an event that has no native
// id, where equal records are one, and as the ID of a session that has none.
func (o *Output) ContentKey() string {
	return ContentKeyPrefix + strconv.FormatUint(xxhash.Sum64(jsonl.Compact(o.value)), 16)
}

// Label sets one of the attempt's labels from its own records, such as task or verified.
func (o *Output) Label(key, value string) {
	if value == "" {
		return
	}
	r := o.current()
	if r.Labels == nil {
		r.Labels = map[string]string{}
	}
	r.Labels[key] = Clip(value, maxName)
}

// Proves says that the harness was set to record an optional capability.
func (o *Output) Proves(c Capability) { o.current().Proves = append(o.current().Proves, c) }

// Gap names something that the attempt's evidence lacks.
func (o *Output) Gap(text string) { o.note(Note{Text: text, AtBest: QualifiedWithGaps}) }

// CutOff says that the capture of a launched harness ended before the harness did.
func (o *Output) CutOff(text string) { o.note(Note{Text: text, AtBest: Incomplete}) }

// Reject says that the evidence failed a check of its own integrity, which leaves
// the attempt unqualified.
func (o *Output) Reject(text string) { o.note(Note{Text: text, AtBest: Unqualified}) }

// Require says that the attempt is unqualified unless one of its sources, the
// file of this name, has the digest.
func (o *Output) Require(name, sha256Hex string) {
	o.note(Note{Text: name + " is missing or does not match its digest", AtBest: Unqualified, SHA256: strings.ToLower(sha256Hex)})
}

func (o *Output) note(n Note) {
	n.Text = Clip(n.Text, maxName)
	o.current().Notes = append(o.current().Notes, n)
}

// close finishes the current record.
func (o *Output) close() {
	r := o.current()
	if o.session.ID == "" && len(r.Events) > 0 {
		o.session.ID = o.ContentKey()
	}
	r.Session = o.session
	r.Type = cmp.Or(r.Type, noType)
	r.Hash = xxhash.Sum64(o.value[r.Offset : r.Offset+r.Length])
	var parts map[Kind]int
	if len(r.Events) > 1 {
		parts = map[Kind]int{}
	}
	for i := range r.Events {
		e := &r.Events[i]
		e.Origin = Origin{Record: r.Hash, Kind: e.Kind, Part: parts[e.Kind]}
		if parts != nil {
			parts[e.Kind]++
		}
	}
}
