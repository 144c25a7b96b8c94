package streams

import (
	"bytes"
	"slices"
	"strings"
	"time"

	"github.com/ebo/ebo/contracts"
)

// ErasureFilter tells which messages of a log some erasures cover, whatever log those were made in.
type ErasureFilter struct {
	// owners holds sessions and gate runs.
	owners, refused, facts map[string]bool
	// erasedAt says when a generation was last erased. The number 0 stands for all of a source's.
	erasedAt map[contracts.Generation]contracts.Time
	// reading holds, by subject, the generation of the last message.
	reading map[string]screened
}

type screened struct {
	generation int
	covered    bool
}

// NewErasureFilter returns the screen of some erasures.
func NewErasureFilter(erasures []contracts.Erasure) *ErasureFilter {
	s := &ErasureFilter{
		owners: map[string]bool{}, refused: map[string]bool{}, facts: map[string]bool{},
		erasedAt: map[contracts.Generation]contracts.Time{}, reading: map[string]screened{},
	}
	for _, e := range erasures {
		for _, id := range slices.Concat(e.Attempts, e.Sessions, e.Runs) {
			s.owners[id] = true
		}
		for _, id := range e.Refused {
			s.refused[id] = true
		}
		for _, id := range e.Facts {
			s.facts[id] = true
		}
		for _, id := range e.Sources {
			s.note(contracts.Generation{Source: id}, e.Time)
		}
		for _, generation := range e.Generations {
			s.note(generation, e.Time)
		}
	}
	return s
}

func (s *ErasureFilter) note(generation contracts.Generation, at contracts.Time) {
	s.erasedAt[generation] = max(s.erasedAt[generation], at)
}

// Refuses reports whether a subject held a text that was erased, so that no import may store it again.
func (s *ErasureFilter) Refuses(subject string) bool {
	return len(s.refused) > 0 && s.refused[contracts.SourceID(subject)]
}

// Apply returns a message as it is unless an erasure covers it. Otherwise it returns what is
// left of it, which is mostly nil. The messages of a subject must come in their order.
func (s *ErasureFilter) Apply(m *Message) *Message {
	if m.IsFact() {
		return s.passFact(m)
	}
	tail, _, _ := m.tail()
	at, known := s.reading[m.Subject]
	if !known || tail.Generation > at.generation {
		at = screened{generation: max(tail.Generation, 1)}
		// A file's name is used again, so a generation that starts after the erasure is another's.
		id := contracts.SourceID(m.Subject)
		erasedAt := max(s.erasedAt[contracts.Generation{Source: id}], s.erasedAt[contracts.Generation{Source: id, Number: at.generation}])
		isBlob := strings.HasPrefix(m.Subject, contracts.BlobSubjects)
		at.covered = isBlob && s.refused[id] || erasedAt != 0 && contracts.TimeOf(time.Unix(0, m.Made())) <= erasedAt
		s.reading[m.Subject] = at
	}
	if at.covered || s.owners[contracts.SessionID(tail.Binding.Harness, tail.Binding.Session)] {
		return nil
	}
	return m
}

func (s *ErasureFilter) passFact(m *Message) *Message {
	if len(s.owners)+len(s.facts) == 0 {
		return m
	}
	envelope, _ := m.Envelope()
	if s.facts[envelope.ID] {
		return nil
	}
	kind, key := m.Kind()
	erased := func(owner string) bool { return s.owners[owner] }
	if !slices.ContainsFunc(kind.References(key, envelope.Data).Owners, erased) {
		return m
	}
	switch rest, err := kind.Without(envelope.Data, erased); {
	case rest == nil || err != nil:
		return nil
	case bytes.Equal(rest, envelope.Data):
		return m
	default:
		return m.withData(rest)
	}
}
