package events

import (
	"cmp"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/export"
	"github.com/ebo/ebo/contracts/parse/jsonl"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/store"
	"github.com/ebo/ebo/streams"
)

// These are the view's tables. Each comment lists the fields of the table's key.
//
// A session is named by its id in ebo, which is also the attempt's id if the session has no parent. A slot tells a
// session's parts apart: it is the source's id, or for a retained or inherited part an id that is derived from the source's.
const (
	// Sources.

	sources          store.Table[sourceInfo]    = 's' // source. The value describes the newest generation.
	endedGenerations store.Table[sourceInfo]    = 'v' // source, generation. All but the newest are here.
	parserStates     store.Table[parserState]   = 'z' // source
	chunks           store.Table[chunk]         = 'o' // source, generation, offset of the chunk's end
	receipts         store.Table[query.Receipt] = 'l' // position
	sourceSessions   store.Table[struct{}]      = 'm' // source, session that has a part in the newest generation
	retainedSessions store.Table[struct{}]      = 'f' // source, session that has a retained part of the source
	predecessors     store.Table[predecessor]   = 'w' // source, lookup hash, session

	// Sessions and their parts.

	sessions     store.Table[sessionInfo]          = 'n'             // session
	children     store.Table[struct{}]             = 'c'             // parent session, child session
	parts        store.Table[part]                 = 'p'             // session, slot
	blocks       store.Table[block]                = store.Ascending // the part's FirstPosition, session, slot, position
	blockIndexes store.Table[blockIndex]           = 'k'             // session, slot, position
	cutRecords   store.Table[[]contracts.Citation] = 't'             // session, slot, position. A search reads these records from the log.

	// Shared history. A session's first exchange is its first prompt and the response to that.

	relatives               store.Table[struct{}] = 'r' // session, session that may share history with it
	firstSessionWithKey     store.Table[string]   = 'x' // hash of a native key
	firstExchanges          store.Table[struct{}] = 'a' // id of a first exchange, session that has it as its own work
	inheritedFirstExchanges store.Table[string]   = 'b' // id of a first exchange. The value is the first session that inherited it.
	erasedSessions          store.Table[struct{}] = 'q' // session

	// Attempts that were imported from a bundle.

	importedAttempts store.Table[export.Imported]     = 'd' // attempt
	importedEvidence store.Table[map[string][]string] = 'e' // attempt. The value has the ids of the events behind each observation.

	checkCommands store.Table[[]contracts.CheckCommand] = 'g' // no key
	priceTable    store.Table[string]                   = 'h' // no key
	priceDigest   store.Table[uint64]                   = 'i' // no key
)

func layouts() []string {
	return []string{
		sources.Layout(), parserStates.Layout(), chunks.Layout(), receipts.Layout(), sessions.Layout(),
		parts.Layout(), blockIndexes.Layout(), blocks.Layout(), checkCommands.Layout(), importedAttempts.Layout(), importedEvidence.Layout(),
		predecessors.Layout(), cutRecords.Layout(), priceTable.Layout(), priceDigest.Layout(),
	}
}

// idLength is the length of a ULID, and so of each id in a key.
const idLength = 26

// sourceInfo describes one generation of a source.
type sourceInfo struct {
	Harness  string
	Chain    streams.Chain
	Records  contracts.Records
	Problems []contracts.Problem
	// HarnessVersion is the first version that the source names. It is also assumed for the records before that.
	HarnessVersion string
	// NormalizerError says why the normalizer could not go on.
	NormalizerError string
	// TornSession is set while the source ends inside a record. It is the session of that record, or "-" if no session is known.
	TornSession string
	// SessionCount is how many sessions have records in the generation.
	SessionCount int
}

func (s *sourceInfo) name() string { return s.Chain.Tail.Name() }

// brokenReason says why the generation cannot be read to its end. It is empty for an intact generation.
func (s *sourceInfo) brokenReason() string { return cmp.Or(s.Chain.Broken, s.NormalizerError) }

// parserState is the state that is carried from one message of a source to the next.
type parserState struct {
	Splitter   jsonl.Splitter
	Normalizer []byte
	Session    contracts.Session
	// Unassigned sums up the records that came before the source named a session. The first session gets them.
	Unassigned part
}

// chunk says which message of the log holds a range of a source's bytes, and at which offset the range starts.
type chunk struct {
	Position uint64
	Offset   int64
}

type sessionInfo struct {
	Harness, NativeID string
	Parent            string
	// Imported is set if only a bundle has named the session.
	Imported bool
}

// part sums up the records of one source that belong to one session.
type part struct {
	Session contracts.Session
	// Parent is the id of the parent session, according to this part.
	Parent string
	// FirstPosition is the position of the message that created the part.
	FirstPosition uint64
	Records       contracts.Records
	// HashCount is the number of record hashes, FirstHash is the first of them, and Digest is a hash of them all.
	HashCount         int
	FirstHash, Digest uint64
	EventCount        int
	// StartTime is the time of the first event that has one.
	StartTime contracts.Time
	Groups    groupSet
	// Branches and Versions count the events by the branch and the harness's version that they were recorded under.
	Branches, Versions nameCounts
	Labels             map[string]string
	Notes              []contracts.Note
	// Proven lists the optional capabilities that the records have proved.
	Proven []contracts.Capability
	// AliasOnly marks a part without records, which only makes an alias a child of the session that declared it.
	AliasOnly bool
	// InDocument is set if the records lie inside a JSON document.
	InDocument bool
	// GroupArrivals says at which positions Groups has grown.
	GroupArrivals []groupArrival
	// FirstPromptHash is the content hash of the first prompt, and HasFirstExchange is set once a response has followed that prompt.
	FirstPromptHash  uint64
	HasFirstExchange bool

	// Inherited marks a part that holds the history that its session marks as copied.
	Inherited bool
	// Retained is nil for a part of the source's newest generation.
	Retained *retainedInfo
	// Source is the source's id. It is set only where the part's slot is not that id.
	Source string
}

// groupArrival is the position at which a part first had all of some groups.
type groupArrival struct {
	Groups   groupSet
	Position uint64
}

// retainedInfo describes a part that combines what all earlier generations of a source had of a session.
// However often a file is rewritten, a reader so has only two parts to compare: this one and the newest.
type retainedInfo struct {
	// Generation is the last generation that was combined into the part.
	Generation int
	// Generations lists all generations that had records of the session, and Cited lists those that the part's events cite.
	Generations, Cited []int
	// FormerIDs lists the other ids that the session has had.
	FormerIDs []string
	// Labels are the labels that the source had in those generations.
	Labels map[string]string
}

// block holds the events that one message added to a part.
type block []contracts.Event

// blockIndex holds enough to decide which of a block's events count, without decoding the block.
type blockIndex struct {
	RecordHashes []uint64
	Keys         []keyEntry
}

// keyEntry describes an event that has a native key.
type keyEntry struct {
	// Hash is the hash of the event's kind and native key.
	Hash     uint64
	Revision int64
	Time     contracts.Time
	// Index is the event's index in the block.
	Index int
	Group kindGroup
	// Copyable is set if the same key in another session means copied history.
	Copyable bool
}
