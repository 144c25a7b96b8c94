package events

import (
	"cmp"
	"iter"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/projectors/internal/worker"
	"github.com/ebo/ebo/store"
)

// generationID names one generation of a source.
type generationID struct {
	sourceID string
	number   int
}

func citedGeneration(cite contracts.Citation) generationID {
	return generationID{cite.Source, cite.Generation}
}

func (g generationID) compare(other generationID) int {
	return cmp.Or(cmp.Compare(g.sourceID, other.sourceID), cmp.Compare(g.number, other.number))
}

// ended reports whether a later generation has replaced this one.
func (g generationID) ended(view store.Reader) bool {
	_, found := endedGenerations.Get(view, generationKey(g.sourceID, g.number))
	return found
}

func generationKey(sourceID string, generation int) string {
	return sourceID + store.Number(generation)
}

// generationInfo describes one generation of a source. Any number but that of an ended generation gives the newest.
func generationInfo(view store.Reader, sourceID string, generation int) sourceInfo {
	if source, ended := endedGenerations.Get(view, generationKey(sourceID, generation)); ended {
		return source
	}
	source, _ := sources.Get(view, sourceID)
	return source
}

// generationSize returns how many bytes one generation of a source has.
func generationSize(view store.Reader, sourceID string, generation int) (size int64) {
	for key := range chunks.Keys(view, generationKey(sourceID, generation)) {
		size = int64(store.NumberIn(key))
	}
	return size
}

// citeAll returns a citation of all of the generation's bytes.
func (s *sourceInfo) citeAll(sourceID string) contracts.Citation {
	return contracts.Citation{Source: sourceID, Generation: s.Chain.Tail.Generation, Length: s.Chain.Tail.Size}
}

// sessionsByGeneration returns, for every generation of a source, the sessions that have records in that generation.
func sessionsByGeneration(view store.Reader, sourceID string) map[int][]string {
	source, _ := sources.Get(view, sourceID)
	newest := source.Chain.Tail.Generation
	sessionsOf := map[int][]string{newest: nil}
	for key := range endedGenerations.Keys(view, sourceID) {
		sessionsOf[int(store.NumberIn(key))] = nil
	}
	for key := range sourceSessions.Keys(view, sourceID) {
		sessionID := key[idLength:]
		if p, _ := parts.Get(view, sessionID+sourceID); !p.AliasOnly {
			sessionsOf[newest] = append(sessionsOf[newest], sessionID)
		}
	}
	for key := range retainedSessions.Keys(view, sourceID) {
		sessionID := key[idLength:]
		for _, p := range parts.Scan(view, sessionID) {
			if p.Retained == nil || p.Source != sourceID || p.AliasOnly {
				continue
			}
			for _, number := range p.Retained.Generations {
				sessionsOf[number] = append(sessionsOf[number], sessionID)
			}
		}
	}
	return sessionsOf
}

// AllTails yields the tail of each source.
func AllTails(views worker.Views) iter.Seq[contracts.Tail] {
	return func(yield func(contracts.Tail) bool) {
		for _, source := range sources.Scan(views[Name], "") {
			if !yield(source.Chain.Tail) {
				return
			}
		}
	}
}
