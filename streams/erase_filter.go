package streams

import (
	"bytes"
	"slices"
	"strings"
	"time"

	"github.com/ebo/ebo/contracts"
)

// ErasureFilter finds the messages of a log that some erasures cover, whichever log those erasures were made in.
type ErasureFilter struct {
	// owners holds the ids of erased sessions and gate runs, refused those of subjects that may not be stored again, and facts
	// those of erased facts.
	owners, refused, facts map[string]bool
	// erasedAt holds when each generation was last erased. The generation number 0 stands for all generations of a source.
	erasedAt map[contracts.Generation]contracts.Time
	// current holds, by subject, the generation of the latest message that was filtered.
	current map[string]generationState
}

type generationState struct {
	generation int
	covered    bool
}

// NewErasureFilter returns the filter for some erasures.
func NewErasureFilter(erasures []contracts.Erasure) *ErasureFilter {
	f := &ErasureFilter{
		owners: map[string]bool{}, refused: map[string]bool{}, facts: map[string]bool{},
		erasedAt: map[contracts.Generation]contracts.Time{}, current: map[string]generationState{},
	}
	for _, e := range erasures {
		for _, id := range slices.Concat(e.Attempts, e.Sessions, e.Runs) {
			f.owners[id] = true
		}
		for _, id := range e.Refused {
			f.refused[id] = true
		}
		for _, id := range e.Facts {
			f.facts[id] = true
		}
		for _, id := range e.Sources {
			f.markErased(contracts.Generation{Source: id}, e.Time)
		}
		for _, generation := range e.Generations {
			f.markErased(generation, e.Time)
		}
	}
	return f
}

func (f *ErasureFilter) markErased(generation contracts.Generation, at contracts.Time) {
	f.erasedAt[generation] = max(f.erasedAt[generation], at)
}

// Refuses reports whether a subject held a text that was erased, so that no import may store it again.
func (f *ErasureFilter) Refuses(subject string) bool {
	return len(f.refused) > 0 && f.refused[contracts.SourceID(subject)]
}

// Apply returns the message unchanged unless an erasure covers it. Otherwise it returns nil or, for a fact that is only
// partly erased, the rest of it. The messages of a subject must be passed in order.
func (f *ErasureFilter) Apply(m *Message) *Message {
	if m.IsFact() {
		return f.applyToFact(m)
	}
	tail, _, _ := m.parseTail()
	state, known := f.current[m.Subject]
	if !known || tail.Generation > state.generation {
		state = generationState{generation: max(tail.Generation, 1)}
		// A file's name may be reused, so the erasure does not cover a generation that starts after it.
		id := contracts.SourceID(m.Subject)
		erasedAt := max(f.erasedAt[contracts.Generation{Source: id}], f.erasedAt[contracts.Generation{Source: id, Number: state.generation}])
		refusedBlob := strings.HasPrefix(m.Subject, contracts.BlobSubjects) && f.refused[id]
		startedBeforeErasure := erasedAt != 0 && contracts.TimeOf(time.Unix(0, m.Made())) <= erasedAt
		state.covered = refusedBlob || startedBeforeErasure
		f.current[m.Subject] = state
	}
	if state.covered || f.owners[contracts.SessionID(tail.Binding.Harness, tail.Binding.Session)] {
		return nil
	}
	return m
}

func (f *ErasureFilter) applyToFact(m *Message) *Message {
	if len(f.owners)+len(f.facts) == 0 {
		return m
	}
	envelope, _ := m.Envelope()
	if f.facts[envelope.ID] {
		return nil
	}
	kind, key := m.Kind()
	erased := func(owner string) bool { return f.owners[owner] }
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
