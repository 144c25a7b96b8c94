package events

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/export"
	"github.com/ebo/ebo/projectors/internal/worker"
	"github.com/ebo/ebo/store"
)

// Attempt is one attempt, open for reading.
type Attempt struct {
	// Row has all that the sources say of the attempt. Its times, title, model, state
	// and qualification are complete once Events has been read to its end.
	Row contracts.Attempt
	// Capabilities is the best that any of its channels shows.
	Capabilities contracts.Capabilities
	// Dir is the main agent's working directory.
	Dir string
	// Imported is set for one that came in a bundle, whose row is complete from the start.
	Imported *export.Imported

	view   store.Reader
	events iter.Seq[*contracts.Event]
	// all holds every part, best first, and counted those that are no copies.
	all, counted []*strand
}

// ReasonUnqualified is why an unqualified attempt has no observations or findings.
const ReasonUnqualified = "the attempt is unqualified"

// Channels lists the forms in which the attempt was recorded, the most authoritative first.
func (a *Attempt) Channels() (names []string) {
	if a.Imported != nil {
		return a.Imported.Channels
	}
	for _, s := range a.counted {
		if s.Records != (contracts.Records{}) && !slices.Contains(names, s.channel.Name) {
			names = append(names, s.channel.Name)
		}
	}
	return names
}

// SourceDigests returns the SHA-256 of each of the attempt's sources, sorted and without repeats.
func (a *Attempt) SourceDigests() (digests []string) {
	for _, g := range a.generations() {
		digests = append(digests, generationOf(a.view, g.source, g.number).Chain.Tail.SHA256)
	}
	slices.Sort(digests)
	return slices.Compact(digests)
}

// strand is a part, with what it takes to read it.
type strand struct {
	part
	session, slot, source string
	brief                 uint64 // of the session
	// from is the part's generation of its source.
	from source
	// loaded is nil unless its records are in memory.
	loaded  *loaded
	channel *contracts.Channel
	// rank orders channels, the most authoritative first.
	rank int
	// agent is set if the whole session is a subagent.
	agent string
	// countsIn is the part that has this one's records, if it is a copy or was combined with a later generation.
	countsIn *strand
	combined bool
	authority
	order int
}

// authority is what a part counts for, given the attempt's other channels.
type authority struct {
	// counts holds the groups that this part's channel is authoritative for.
	counts groups
	// aside marks telemetry of an attempt that has better records.
	aside bool
}

// newStrand takes a part with its key.
func newStrand(r store.Reader, key string, p part) *strand {
	s := &strand{part: p, session: key[:idLength], slot: key[idLength:], brief: brief(key[:idLength])}
	s.source = cmp.Or(p.Source, s.slot)
	if p.Retained == nil {
		s.from, _ = sources.Get(r, s.source)
		return s
	}
	s.from = generationOf(r, s.source, p.Retained.Generation)
	s.from.Chain.Tail.Labels = p.Retained.Labels
	return s
}

func (s *strand) key() string { return s.session + s.slot }

// indexes yields the part's indexes that lie after a position.
func (s *strand) indexes(r store.Reader, after uint64) iter.Seq2[string, index] {
	if s.loaded == nil {
		return indexes.ScanFrom(r, s.key(), s.key()+store.Number(after+1))
	}
	return func(yield func(string, index) bool) {
		_, whole := pack(s.loaded.records)
		yield(s.key()+store.Number(s.Since), whole)
	}
}

// Open returns the attempt with exactly this id, or nil if there is none.
func (ev *Events) Open(views worker.Views, id string) *Attempt {
	view := views[Name]
	root, known := sessions.Get(view, id)
	if !known || root.Parent != "" && rootOf(view, id) != id {
		return nil
	}
	a := &Attempt{view: view, Row: contracts.Attempt{ID: id, Harness: root.Harness, Session: root.NativeID}}
	for _, session := range descendants(view, id) {
		a.all = append(a.all, ev.strands(view, session, id)...)
	}
	if !slices.ContainsFunc(a.all, func(s *strand) bool { return s.Events > 0 || s.Retained == nil && s.from.broken() != "" }) {
		return a.openDerived()
	}
	// Paths, or the subjects of what was published without one, order what has no
	// times. A source's id comes last, as it differs between data folders.
	slices.SortFunc(a.all, func(x, y *strand) int {
		p, q := x.from.name(), y.from.name()
		return cmp.Or(cmp.Compare(x.rank, y.rank), compareBool(x.agent != "", y.agent != ""),
			cmp.Compare(len(p), len(q)), strings.Compare(p, q),
			strings.Compare(x.session, y.session), compareBool(y.Inherited, x.Inherited),
			cmp.Compare(y.from.Chain.Tail.Generation, x.from.Chain.Tail.Generation),
			cmp.Compare(x.Digest, y.Digest), strings.Compare(x.source, y.source))
	})
	a.dropDisowned()
	a.markCopies()
	a.combineGenerations()
	for _, s := range a.all {
		if s.countsIn == nil {
			s.order, a.counted = len(a.counted), append(a.counted, s)
		}
	}
	a.dropSharedHistory()
	for i, granted := range a.authority(func(s *strand) groups { return s.Groups }) {
		a.counted[i].authority = granted
	}
	a.describe()
	a.events = a.sequence
	return a
}

func (ev *Events) strands(view store.Reader, session, root string) (all []*strand) {
	agent := ""
	for key, p := range parts.Scan(view, session) {
		if p.Link {
			continue
		}
		s := newStrand(view, key, p)
		if s.Inherited && !s.inherits(view) {
			continue
		}
		adapter, rank := ev.adapter(s.from.Harness)
		s.channel, s.rank = adapter.Harness().Channel(p.Session.Channel), rank<<8+adapter.Harness().Rank(p.Session.Channel)
		if session != root && p.Session.Parent != "" {
			agent = contracts.Clip(p.Session.ID, 512)
		}
		all = append(all, s)
	}
	for _, s := range all {
		// What a subagent has inherited is the work of its parent.
		if agent != "" && !s.Inherited {
			s.agent, s.Groups = agent, s.Groups.delegated()
		}
	}
	return all
}

// markCopies finds the parts whose records are the first records of another part
// of their session. Of two equal ones, the first counts.
func (a *Attempt) markCopies() {
	type start struct {
		session   string
		first     uint64
		inherited bool
	}
	alike := map[start][]*strand{}
	for _, s := range a.all {
		if s.Count > 0 && s.from.broken() == "" {
			key := start{s.session, s.First, s.Inherited}
			alike[key] = append(alike[key], s)
		}
	}
	for _, group := range alike {
		if len(group) == 1 {
			continue
		}
		slices.SortStableFunc(group, func(x, y *strand) int { return cmp.Compare(y.Count, x.Count) })
		ends := map[uint64][]*strand{}
		for _, s := range group {
			ends[s.Digest] = append(ends[s.Digest], s)
		}
		for _, s := range group {
			if s.countsIn == nil {
				a.markPrefixes(s, ends)
			}
		}
	}
}

func (a *Attempt) markPrefixes(original *strand, ends map[uint64][]*strand) {
	var sum uint64
	for _, index := range original.indexes(a.view, 0) {
		for _, record := range index.Records {
			sum = digest(sum, record)
			for _, s := range ends[sum] {
				// Two generations of one file are combined instead.
				if s.countsIn == nil && s.file() != original.file() {
					s.countsIn = original
				}
			}
		}
	}
}

// authority gives each group of events to the best channel that has any. It returns one for each counted part.
func (a *Attempt) authority(has func(*strand) groups) []authority {
	recorded := slices.ContainsFunc(a.counted, func(s *strand) bool { return s.channel.Signal == "" && has(s)&workGroups != 0 })
	all := make([]authority, len(a.counted))
	var taken, ofRank groups
	for i, s := range a.counted {
		if i > 0 && s.rank != a.counted[i-1].rank {
			taken |= ofRank
		}
		granted := authority{counts: has(s) &^ taken, aside: recorded && s.channel.Signal != ""}
		if s.channel.Concludes {
			granted.counts |= has(s) & groupsOf(contracts.KindOutcome)
		}
		if granted.aside {
			adds := groupsOf(s.channel.Adds...)
			granted.counts &= adds | adds.delegated()
		}
		all[i] = granted
		ofRank |= granted.counts
	}
	return all
}

// shows reports whether the part gives the attempt one of its channel's capabilities.
func (s *strand) shows(capability contracts.Capability) bool {
	if s.aside {
		return slices.ContainsFunc(s.channel.Adds, func(kind contracts.Kind) bool { return kind.Capability() == capability })
	}
	return !slices.Contains(s.channel.Optional, capability) || slices.Contains(s.Proves, capability)
}
