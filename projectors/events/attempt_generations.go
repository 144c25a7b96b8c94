package events

import (
	"cmp"
	"slices"

	"github.com/ebo/ebo/contracts"
)

// dropUnvouchedGenerations drops the retained parts of each file whose newest generation has a digest that the attempt requires.
// The attempt's manifest then vouches for those bytes, and for no others.
func (a *Attempt) dropUnvouchedGenerations() {
	if !slices.ContainsFunc(a.parts, func(p *openPart) bool { return p.Retained != nil }) {
		return
	}
	requiredDigests := map[string]bool{}
	for _, p := range a.parts {
		for _, note := range p.Notes {
			if note.SHA256 != "" {
				requiredDigests[note.SHA256] = true
			}
		}
	}
	vouchedSources := map[string]bool{}
	for _, p := range a.parts {
		if p.Retained == nil && requiredDigests[p.source.Chain.Tail.SHA256] {
			vouchedSources[p.sourceID] = true
		}
	}
	a.parts = slices.DeleteFunc(a.parts, func(p *openPart) bool { return p.Retained != nil && vouchedSources[p.sourceID] })
}

// fileKey is equal for the parts that are generations of one another.
type fileKey struct {
	subject, sessionID string
	rank               int
	inherited          bool
}

func (p *openPart) fileKey() fileKey {
	return fileKey{contracts.FileSubject(p.source.Chain.Tail.Subject), p.sessionID, p.rank, p.Inherited}
}

// combineGenerations combines each file's generations into the newest, which then counts with the records of all.
func (a *Attempt) combineGenerations() {
	if len(a.parts) == 1 {
		return
	}
	oldestFirst := slices.Clone(a.parts)
	slices.SortStableFunc(oldestFirst, func(x, y *openPart) int { return cmp.Compare(x.generation(), y.generation()) })
	previousOf := map[fileKey]*openPart{}
	for _, p := range oldestFirst {
		if previous := previousOf[p.fileKey()]; previous != nil {
			// Either generation may be a copy of a file at another path, which then takes its place.
			earlier, later := previous.countedPart(), p.countedPart()
			// The ranks can differ, because a file with only a header may look like a copy of another channel's file.
			if earlier != later && earlier.rank == later.rank {
				later.combine(a.view, earlier)
				earlier.replacedBy = later
				earlier.combined = true
			}
		}
		previousOf[p.fileKey()] = p
	}
}

// generations returns the generations that count for the attempt: each source's last
// generation with records of the attempt, and any generation that the attempt's events cite.
func (a *Attempt) generations() []generationID {
	var all []generationID
	for _, p := range a.parts {
		if !p.combined || p.Retained == nil {
			all = append(all, generationID{p.sourceID, p.generation()})
		}
		switch {
		case p.combined:
			// The part that it was combined into has its citations.
		case p.inMemory != nil:
			for _, r := range p.inMemory.records {
				if len(r.events) > 0 {
					all = append(all, citedGeneration(r.events[0].Cite))
				}
			}
		case p.Retained != nil:
			for _, number := range p.Retained.Cited {
				all = append(all, generationID{p.sourceID, number})
			}
		}
	}
	slices.SortFunc(all, generationID.compare)
	return slices.Compact(all)
}

// SourceDigests returns the SHA-256 of each generation that counts for the attempt, sorted and without duplicates.
func (a *Attempt) SourceDigests() (digests []string) {
	for _, g := range a.generations() {
		digests = append(digests, generationInfo(a.view, g.sourceID, g.number).Chain.Tail.SHA256)
	}
	return sortedSet(digests)
}
