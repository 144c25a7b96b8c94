package streams

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/ebo/ebo/contracts"
)

// These limit the lists in one part of an erasure, which must fit into a message of a NATS server with the default limit.
const (
	maxPositions = 20_000
	maxIDs       = 1500
)

var erasureSubject = contracts.FactSubject(contracts.FactErasure, contracts.GlobalKey)

// erasureIndex describes what the erasures of this log have removed, or will remove.
type erasureIndex struct {
	all []contracts.Erasure
	// positions are in order.
	positions []uint64
	// links holds the hashes of removed facts, by the [contracts.SourceID] of their subject.
	links map[string][]string
	// last is the position of the latest erasure.
	last uint64
}

func (e erasureIndex) has(position uint64) bool {
	_, found := slices.BinarySearch(e.positions, position)
	return found
}

// linkOf returns the hash of the removed fact that a fact is chained to, or "" if there is none.
func (e erasureIndex) linkOf(m *Message) string {
	for _, link := range e.links[contracts.SourceID(m.Subject)] {
		if m.Hash() == FactHash(link, m.payload) {
			return link
		}
	}
	return ""
}

// Erasures returns every erasure, oldest first, and then those that came in bundles.
func (l *Log) Erasures(ctx context.Context) (all []contracts.Erasure, err error) {
	parts := map[contracts.Time]contracts.Erasure{}
	for m, err := range l.On(ctx, erasureSubject) {
		if err != nil {
			return nil, err
		}
		part, ok := Fact(m, contracts.FactErasure)
		if !ok {
			continue
		}
		e := joinErasures(parts[part.Time], part)
		if e.More {
			parts[e.Time] = e
			continue
		}
		delete(parts, e.Time)
		e.Position = m.Position
		all = append(all, e)
	}
	for m, err := range l.On(ctx, contracts.FactPattern(contracts.FactDerivedErasure)) {
		if err != nil {
			return nil, err
		}
		if e, ok := Fact(m, contracts.FactDerivedErasure); ok {
			// Any publisher can append an imported erasure, so it must remove nothing.
			all = append(all, e.Portable())
		}
	}
	return all, nil
}

// joinErasures adds the lists of the earlier parts of an erasure to its next part.
func joinErasures(before, part contracts.Erasure) contracts.Erasure {
	earlier := before.IDLists()
	for i, list := range part.IDLists() {
		*list = slices.Compact(slices.Sorted(slices.Values(append(*earlier[i], *list...))))
	}
	part.Positions = append(before.Positions, part.Positions...)
	part.Generations = append(before.Generations, part.Generations...)
	for subject, hashes := range before.Links {
		if part.Links == nil {
			part.Links = map[string][]string{}
		}
		part.Links[subject] = append(hashes, part.Links[subject]...)
	}
	return part
}

// SplitErasure divides an erasure into parts that each fit a message.
func SplitErasure(e contracts.Erasure) (parts []contracts.Erasure) {
	type link struct{ subject, hash string }
	var links []link
	for _, subject := range slices.Sorted(maps.Keys(e.Links)) {
		for _, hash := range e.Links[subject] {
			links = append(links, link{subject, hash})
		}
	}
	for more := true; more; {
		part := contracts.Erasure{Time: e.Time, ByText: e.ByText, Log: e.Log, Links: map[string][]string{}}
		part.Positions = takeFrom(&e.Positions, maxPositions)
		part.Generations = takeFrom(&e.Generations, maxIDs)
		for _, link := range takeFrom(&links, maxIDs) {
			part.Links[link.subject] = append(part.Links[link.subject], link.hash)
		}
		remaining := len(e.Positions) + len(e.Generations) + len(links)
		for i, list := range e.IDLists() {
			*part.IDLists()[i] = takeFrom(list, maxIDs)
			remaining += len(*list)
		}
		more = remaining > 0
		part.More = more
		parts = append(parts, part)
	}
	return parts
}

// takeFrom removes up to n values from the start of a list, and returns them.
func takeFrom[T any](list *[]T, n int) []T {
	n = min(n, len(*list))
	taken := (*list)[:n:n]
	*list = (*list)[n:]
	return taken
}

// ErasedPositions returns, in order, the positions that the erasures of this log name. Their messages may still be stored.
func (l *Log) ErasedPositions(ctx context.Context) ([]uint64, error) {
	e, err := l.readErasures(ctx)
	return e.positions, err
}

func (l *Log) readErasures(ctx context.Context) (e erasureIndex, err error) {
	e.all, err = l.Erasures(ctx)
	e.links = map[string][]string{}
	for _, erasure := range e.all {
		// An erasure that came with a backup or a bundle names no position of this log.
		if erasure.Log != l.id || erasure.Position == 0 {
			continue
		}
		e.positions = append(e.positions, erasure.Positions...)
		e.last = erasure.Position
		for key, hashes := range erasure.Links {
			if strings.HasPrefix(key, contracts.FactSubjects) {
				key = contracts.SourceID(key)
			}
			e.links[key] = append(e.links[key], hashes...)
		}
	}
	slices.Sort(e.positions)
	e.positions = slices.Compact(e.positions)
	return e, err
}

// FactEdit is a fact that an erasure removes. Data, unless nil, is the data of a fact that replaces it.
type FactEdit struct {
	Fact *Message
	Data jsontext.Value
}

// Erase records an erasure of the messages at its positions and of the edited facts, and returns the number of those
// messages. From then on nothing reads them, and an [Eraser] removes them.
func (l *Log) Erase(ctx context.Context, erasure contracts.Erasure, edits []FactEdit) (int, error) {
	bySubject := map[string]map[uint64]jsontext.Value{}
	for _, edit := range edits {
		if bySubject[edit.Fact.Subject] == nil {
			bySubject[edit.Fact.Subject] = map[uint64]jsontext.Value{}
		}
		bySubject[edit.Fact.Subject][edit.Fact.Position] = edit.Data
	}
	erasure.Log = l.id
	erasure.Links = map[string][]string{}
	erasure.Positions = slices.Clone(erasure.Positions)
	for _, subject := range slices.Sorted(maps.Keys(bySubject)) {
		err := l.editFacts(ctx, &erasure, subject, bySubject[subject])
		if errors.Is(err, ErrConflict) {
			return 0, errors.New("nothing was erased, as facts are being added to those that would change; try again")
		} else if err != nil {
			return 0, err
		}
	}
	slices.Sort(erasure.Positions)
	erasure.Positions = slices.Compact(erasure.Positions)
	for _, part := range SplitErasure(erasure) {
		if err := Append(ctx, l, contracts.FactErasure, contracts.GlobalKey, part); err != nil {
			return 0, err
		}
	}
	return len(erasure.Positions), nil
}

// editFacts adds the edited facts of one subject to an erasure, and appends their replacements. The order of a subject's
// facts matters, so all later facts that are kept are appended again after the first replacement, and their originals are
// erased too.
func (l *Log) editFacts(ctx context.Context, erasure *contracts.Erasure, subject string, edits map[uint64]jsontext.Value) error {
	var reappend []*Message
	var last *Message
	lastErased := false
	// A fact that follows an erased one is chained to it, so the erasure keeps that hash.
	keepLink := func() {
		if lastErased {
			id := contracts.SourceID(subject)
			erasure.Links[id] = append(erasure.Links[id], last.Hash())
		}
	}
	for m, err := range l.On(ctx, subject) {
		if err != nil {
			return err
		}
		data, edited := edits[m.Position]
		if data != nil {
			reappend = append(reappend, m.withData(data))
		} else if !edited && len(reappend) > 0 {
			reappend = append(reappend, m)
		}
		erased := edited || len(reappend) > 0
		if erased {
			erasure.Positions = append(erasure.Positions, m.Position)
		} else {
			keepLink()
		}
		last, lastErased = m, erased
	}
	keepLink()
	for _, m := range reappend {
		msg := m.forRepublish()
		if m.Chained() {
			msg.Header.Set(headerSHA256, FactHash(last.Hash(), msg.Data))
		}
		position, err := l.append(ctx, msg, last.Position)
		if err != nil {
			return err
		}
		last = &Message{Position: position, header: msg.Header}
	}
	return nil
}

// withData returns a copy of a fact with other data and the same time. Its id is derived from the original's, so every log
// gives it the same one.
func (m *Message) withData(data jsontext.Value) *Message {
	envelope, _ := m.Envelope()
	envelope.ID = contracts.DeriveID(envelope.ID, string(data))
	envelope.Data = data
	changed := *m
	changed.payload, _ = json.Marshal(envelope) // All its parts were read or written as JSON before.
	return &changed
}
