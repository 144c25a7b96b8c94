package streams

import (
	"bytes"
	"slices"
	"strings"
	"time"

	"github.com/ebo/ebo/contracts"
)

// Screen tells which messages of a log some erasures cover, whatever log those were made in.
type Screen struct {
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

// NewScreen returns the screen of some erasures.
func NewScreen(erasures []contracts.Erasure) *Screen {
	s := &Screen{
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

func (s *Screen) note(generation contracts.Generation, at contracts.Time) {
	s.erasedAt[generation] = max(s.erasedAt[generation], at)
}

// Refuses reports whether a subject held a text that was erased, so that no import may store it again.
func (s *Screen) Refuses(subject string) bool {
	return len(s.refused) > 0 && s.refused[contracts.SourceID(subject)]
}

// Pass returns a message as it is unless an erasure covers it. Otherwise it returns what is
// left of it, which is mostly nil. The messages of a subject must come in their order.
func (s *Screen) Pass(m *Message) *Message {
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

func (s *Screen) passFact(m *Message) *Message {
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
