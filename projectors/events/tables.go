package events

import (
	"cmp"
	"maps"
	"slices"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/store"
	"github.com/ebo/ebo/streams"
)

// The view's tables, with the parts of their keys. A session is named by its id
// in ebo, which is also the attempt's if it has no parent. A part's slot is its source's id,
// or one derived from that if the part is retained or inherited.
const (
	sources   store.Table[source]        = 's' // source
	readings  store.Table[reading]       = 'z' // source
	chunks    store.Table[chunk]         = 'o' // source, generation, offset of its end
	receipts  store.Table[query.Receipt] = 'l' // position
	sessions  store.Table[session]       = 'n' // session
	children  store.Table[struct{}]      = 'c' // parent, child
	relatives store.Table[struct{}]      = 'r' // session, one that it shares history with
	holders   store.Table[string]        = 'x' // hash of a key: the first session to hold it
	members   store.Table[struct{}]      = 'm' // source, session: of the newest generation
	parts     store.Table[part]          = 'p' // session, slot
	indexes   store.Table[index]         = 'k' // session, slot, position
	sketches  store.Table[sketch]        = 't' // session, slot, position

	blocks store.Table[block] = store.Ascending // the part's Since, session, slot, position

	generations   store.Table[source]      = 'v' // source, generation: all but the newest
	formerMembers store.Table[struct{}]    = 'f' // source, session that has a retained part of it
	predecessors  store.Table[predecessor] = 'w' // source, hash, session

	openings          store.Table[struct{}] = 'a' // id of a first prompt and response, session
	inheritedOpenings store.Table[string]   = 'b' // the same id: the first session to inherit them
	erased            store.Table[struct{}] = 'q' // session

	checkCommands store.Table[[]contracts.CheckCommand] = 'g' // no key
)

func layouts() []string {
	return []string{
		sources.Layout(), readings.Layout(), chunks.Layout(), receipts.Layout(), sessions.Layout(),
		parts.Layout(), indexes.Layout(), blocks.Layout(), checkCommands.Layout(), derived.Layout(), counted.Layout(),
		predecessors.Layout(),
	}
}

// idLength is that of a ULID, and so of each id in a key.
const idLength = 26

// source is what is known of one generation of a source.
type source struct {
	Harness  string
	Chain    streams.Chain
	Records  contracts.Records
	Problems []contracts.Problem
	// Version is the first that the source names. It stands for that of the records before.
	Version string
	// Failure is why the normalizer could not go on.
	Failure string
	// TornIn is the session whose record is unfinished, or "-" if none is known.
	TornIn string
	// Sessions counts those that it has records of.
	Sessions int
}

func (s *source) name() string   { return s.Chain.Tail.Name() }
func (s *source) broken() string { return cmp.Or(s.Chain.Broken, s.Failure) }

// reading is what it takes to read a source's next message.
type reading struct {
	Splitter   jsonl.Splitter
	Normalizer []byte
	Session    contracts.Session
	// Loose holds the records from before a session was named, which gets them.
	Loose part
}

// chunk says where some of a source's bytes lie in the log.
type chunk struct {
	Position uint64
	Offset   int64
}

type session struct {
	Harness, NativeID string
	Parent            string
	// Derived marks one that only a bundle has named.
	Derived bool
}

// part sums up the records of one source that belong to one session.
type part struct {
	Session contracts.Session
	// Parent is the session that the part's own hangs under, if any.
	Parent string
	// Since is the position of its first block.
	Since   uint64
	Records contracts.Records
	// Count, First and Digest are the number of hashed records, the hash of the
	// first, and a hash of all.
	Count         int
	First, Digest uint64
	Events        int
	// Start is the first time that its events have.
	Start  contracts.Time
	Groups groups
	Labels map[string]string
	Notes  []contracts.Note
	Proves []contracts.Capability
	// Link marks a part without records, which only hangs an alias under its session.
	Link bool
	// Document is set if its records lie inside a JSON document.
	Document bool
	// Arrivals says when it gained its groups.
	Arrivals []arrival
	// Opening is the hash of its first prompt, and Opened is set once that has a response.
	Opening uint64
	Opened  bool

	// Inherited marks a part that holds the history that its session declares as copied.
	Inherited bool
	// Retained is nil for a part of the source's newest generation.
	Retained *retained
	// Source is set where the part's slot is not its source's id.
	Source string
}

func (p *part) addHash(record uint64) {
	if p.Count++; p.Count == 1 {
		p.First = record
	}
	p.Digest = digest(p.Digest, record)
}

// maxNotes bounds the notes of a part that are not about a digest.
const maxNotes = 20

func (p *part) annotate(r *contracts.Record) {
	if p.Labels == nil && len(r.Labels) > 0 {
		p.Labels = map[string]string{}
	}
	maps.Copy(p.Labels, r.Labels)
	for _, capability := range r.Proves {
		if !slices.Contains(p.Proves, capability) {
			p.Proves = append(p.Proves, capability)
		}
	}
	for _, note := range r.Notes {
		if (len(p.Notes) < maxNotes || note.AtBest != contracts.QualifiedWithGaps) && !slices.Contains(p.Notes, note) {
			p.Notes = append(p.Notes, note)
		}
	}
}

// block holds the events that one message gave a part.
type block []contracts.Event

// blockKey turns a key that starts with a part's into one of the table of blocks.
func (p *part) blockKey(key string) string { return store.Number(p.Since) + key }

// index is what settles whether a block's events count, without reading them.
type index struct {
	Records []uint64
	Keys    []keyed
}

// keyed stands for an event that has a native key.
type keyed struct {
	Hash     uint64
	Revision int64
	Time     contracts.Time
	At       int // in the block
	Group    group
	// Copyable is set if the same key in another session means copied history.
	Copyable bool
}

// group is a set of kinds that one channel is authoritative for, in the main
// agent's work (even) or the subagents' (odd).
type group uint8

// groups is a set of groups.
type groups uint64

var kindGroups = func() map[contracts.Kind]group {
	all := map[contracts.Kind]group{}
	for i, kind := range contracts.Kinds() {
		all[kind] = group(2 * i)
	}
	// Ids of calls differ between channels, and a total stands in for responses.
	all[contracts.KindProgress], all[contracts.KindResult] = all[contracts.KindCall], all[contracts.KindCall]
	all[contracts.KindUsage] = all[contracts.KindResponse]
	return all
}()

func groupOf(e *contracts.Event) group {
	if e.Agent != "" {
		return kindGroups[e.Kind] | 1
	}
	return kindGroups[e.Kind]
}

// groupsOf returns the main agent's groups of some kinds.
func groupsOf(kinds ...contracts.Kind) (s groups) {
	for _, kind := range kinds {
		s |= 1 << kindGroups[kind]
	}
	return s
}

// workGroups are those that show a session to have been recorded.
var workGroups = groupsOf(contracts.KindPrompt, contracts.KindReply, contracts.KindCall, contracts.KindResponse)

func (s groups) has(g group) bool { return s&(1<<g) != 0 }

// delegated moves the main agent's groups to the subagents'.
func (s groups) delegated() groups {
	const odd = 0xAAAAAAAAAAAAAAAA
	return (s | s<<1) & odd
}
