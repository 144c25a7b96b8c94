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

// These bound the lists in one part of an erasure, which has to fit a message of a stock server.
const (
	maxPositions = 20_000
	maxIDs       = 1500
)

var erasureSubject = contracts.FactSubject(contracts.FactErasure, contracts.GlobalKey)

// erased is what the erasures that were made in this log have removed, or will.
type erased struct {
	all []contracts.Erasure
	// positions are in order.
	positions []uint64
	// links holds the hashes of removed facts, by the [contracts.SourceID] of their subject.
	links map[string][]string
	// last is the position of the latest erasure.
	last uint64
}

func (e erased) has(position uint64) bool {
	_, found := slices.BinarySearch(e.positions, position)
	return found
}

// linkOf returns the hash of the removed fact that a fact follows, or "" if it follows none.
func (e erased) linkOf(m *Message) string {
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
		e := joined(parts[part.Time], part)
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
			// Any publisher can append one, so it must remove nothing.
			all = append(all, e.Portable())
		}
	}
	return all, nil
}

// joined returns a part of an erasure with all that the parts before it name.
func joined(before, part contracts.Erasure) contracts.Erasure {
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
		left := len(e.Positions) + len(e.Generations) + len(links)
		for i, list := range e.IDLists() {
			*part.IDLists()[i] = takeFrom(list, maxIDs)
			left += len(*list)
		}
		more = left > 0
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
	e, err := l.erased(ctx)
	return e.positions, err
}

func (l *Log) erased(ctx context.Context) (e erased, err error) {
	e.all, err = l.Erasures(ctx)
	e.links = map[string][]string{}
	for _, erasure := range e.all {
		// One that came with a backup or a bundle names no position of this log.
		if erasure.Log != l.id || erasure.Position == 0 {
			continue
		}
		e.positions, e.last = append(e.positions, erasure.Positions...), erasure.Position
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

// FactEdit is a fact that an erasure removes. Data, unless nil, is what a fact in its place is to say.
type FactEdit struct {
	Fact *Message
	Data jsontext.Value
}

// Erase records an erasure of the messages at its positions, and of some facts. It returns how many
// messages that makes. From then on nothing reads them, and an [Eraser] removes them.
func (l *Log) Erase(ctx context.Context, erasure contracts.Erasure, edits []FactEdit) (int, error) {
	bySubject := map[string]map[uint64]jsontext.Value{}
	for _, edit := range edits {
		if bySubject[edit.Fact.Subject] == nil {
			bySubject[edit.Fact.Subject] = map[uint64]jsontext.Value{}
		}
		bySubject[edit.Fact.Subject][edit.Fact.Position] = edit.Data
	}
	erasure.Log, erasure.Links, erasure.Positions = l.id, map[string][]string{}, slices.Clone(erasure.Positions)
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

// editFacts adds to an erasure the facts that leave a subject. The order of a subject's facts matters,
// so from the first that is replaced, all that stay are appended again, and their originals go too.
func (l *Log) editFacts(ctx context.Context, erasure *contracts.Erasure, subject string, edits map[uint64]jsontext.Value) error {
	var again []*Message
	var last *Message
	lastGoes := false
	link := func() {
		if lastGoes {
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
			again = append(again, m.withData(data))
		} else if !edited && len(again) > 0 {
			again = append(again, m)
		}
		goes := edited || len(again) > 0
		if goes {
			erasure.Positions = append(erasure.Positions, m.Position)
		} else {
			link()
		}
		last, lastGoes = m, goes
	}
	link()
	for _, m := range again {
		msg := m.again()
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

// withData returns a fact that says something else, as of the same time. Any log would give it the same id.
func (m *Message) withData(data jsontext.Value) *Message {
	envelope, _ := m.Envelope()
	envelope.ID, envelope.Data = contracts.DeriveID(envelope.ID, string(data)), data
	changed := *m
	changed.payload, _ = json.Marshal(envelope) // all its parts were read or written as JSON
	return &changed
}
