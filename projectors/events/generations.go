package events

import (
	"cmp"
	"slices"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/store"
)

// generationOf returns what is known of one generation of a source.
func generationOf(r store.Reader, id string, generation int) source {
	if s, ended := generations.Get(r, generationKey(id, generation)); ended {
		return s
	}
	s, _ := sources.Get(r, id)
	return s
}

// dropDisowned leaves out the earlier generations of a file whose newest has a digest that the attempt requires.
// Its manifest then vouches for those bytes, and for no others.
func (a *Attempt) dropDisowned() {
	if !slices.ContainsFunc(a.all, func(s *strand) bool { return s.Retained != nil }) {
		return
	}
	required, vouched := map[string]bool{}, map[string]bool{}
	for _, s := range a.all {
		for _, note := range s.Notes {
			required[note.SHA256] = note.SHA256 != ""
		}
	}
	for _, s := range a.all {
		if s.Retained == nil && required[s.from.Chain.Tail.SHA256] {
			vouched[s.source] = true
		}
	}
	a.all = slices.DeleteFunc(a.all, func(s *strand) bool { return s.Retained != nil && vouched[s.source] })
}

// file names the parts that are generations of one another.
type file struct {
	subject, session string
	rank             int
	inherited        bool
}

func (s *strand) file() file {
	return file{contracts.FileSubject(s.from.Chain.Tail.Subject), s.session, s.rank, s.Inherited}
}

// combineGenerations leaves one part of each file's generations to count, with the records of all.
func (a *Attempt) combineGenerations() {
	if len(a.all) == 1 {
		return
	}
	byAge := slices.Clone(a.all)
	slices.SortStableFunc(byAge, func(x, y *strand) int {
		return cmp.Compare(x.from.Chain.Tail.Generation, y.from.Chain.Tail.Generation)
	})
	previous := map[file]*strand{}
	for _, s := range byAge {
		if before := previous[s.file()]; before != nil {
			// Either may count through a copy at another path. A header alone may be the start of another channel's file.
			earlier, later := before.original(), s.original()
			if earlier != later && earlier.rank == later.rank {
				later.combine(a.view, earlier)
				earlier.countsIn, earlier.combined = later, true
			}
		}
		previous[s.file()] = s
	}
}

// original returns the part that counts for this one, which is itself unless it is a copy or was combined.
func (s *strand) original() *strand {
	for s.countsIn != nil {
		s = s.countsIn
	}
	return s
}

// generation names one generation of a source.
type generation struct {
	source string
	number int
}

// generations returns those that count for the attempt: the last that each source has of it, and any that its events cite.
func (a *Attempt) generations() []generation {
	var all []generation
	for _, s := range a.all {
		if !s.combined || s.Retained == nil {
			all = append(all, generation{s.source, s.from.Chain.Tail.Generation})
		}
		switch {
		case s.combined:
		case s.loaded != nil:
			for _, r := range s.loaded.records {
				if len(r.events) > 0 {
					all = append(all, generation{r.events[0].Cite.Source, r.events[0].Cite.Generation})
				}
			}
		case s.Retained != nil:
			for _, number := range s.Retained.Cited {
				all = append(all, generation{s.source, number})
			}
		}
	}
	slices.SortFunc(all, generation.compare)
	return slices.Compact(all)
}

func (g generation) compare(other generation) int {
	return cmp.Or(cmp.Compare(g.source, other.source), cmp.Compare(g.number, other.number))
}

// sessionsByGeneration returns the sessions that have records in each generation of a source, replaced or not.
func sessionsByGeneration(view store.Reader, id string) map[int][]string {
	newest, _ := sources.Get(view, id)
	held := map[int][]string{newest.Chain.Tail.Generation: nil}
	for key := range generations.Keys(view, id) {
		held[int(store.NumberIn(key))] = nil
	}
	for key := range members.Keys(view, id) {
		if p, _ := parts.Get(view, key[idLength:]+id); !p.Link {
			held[newest.Chain.Tail.Generation] = append(held[newest.Chain.Tail.Generation], key[idLength:])
		}
	}
	for key := range formerMembers.Keys(view, id) {
		for _, p := range parts.Scan(view, key[idLength:]) {
			if p.Retained == nil || p.Source != id || p.Link {
				continue
			}
			for _, number := range p.Retained.Generations {
				held[number] = append(held[number], key[idLength:])
			}
		}
	}
	return held
}
