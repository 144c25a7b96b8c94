package events

import (
	"cmp"
	"maps"
	"slices"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/store"
)

// combine adds to a part what an earlier generation of its file had, and it lacks.
func (s *strand) combine(r store.Reader, earlier *strand) {
	if earlier.rejected() {
		return
	}
	records, dropped := align(earlier.records(r), s.records(r), s.Document || earlier.Document).combined()
	s.replaceRecords(records)
	s.Session.Merge(earlier.Session)
	s.Parent, s.Events = cmp.Or(s.Parent, earlier.Parent), max(s.Events, earlier.Events)
	s.Document, s.Link = s.Document || earlier.Document, s.Link && earlier.Link
	s.Labels = overlay(earlier.Labels, s.Labels)
	if dropped == 0 {
		return
	}
	// What the earlier generation said of its own faults matters only while some of it counts.
	if !s.Inherited {
		s.Records = contracts.Records{
			Mapped:    max(earlier.Records.Mapped, s.Records.Mapped+dropped),
			Unmapped:  max(earlier.Records.Unmapped, s.Records.Unmapped),
			Malformed: max(earlier.Records.Malformed, s.Records.Malformed),
		}
	}
	notes := slices.DeleteFunc(slices.Clone(earlier.Notes), func(n contracts.Note) bool { return n.SHA256 != "" })
	s.annotate(&contracts.Record{Notes: notes, Proves: earlier.Proves})
}

func overlay(earlier, later map[string]string) map[string]string {
	if len(earlier) == 0 {
		return later
	}
	labels := maps.Clone(earlier)
	maps.Copy(labels, later)
	return labels
}

// rejected reports whether the part failed a check of its integrity, so that none of it can count.
func (s *strand) rejected() bool {
	return s.from.broken() != "" || slices.ContainsFunc(s.Notes, func(n contracts.Note) bool {
		return n.AtBest == contracts.Unqualified && n.SHA256 == ""
	})
}

// combined returns the later records, and among them what only the earlier generation has, each
// after the record that it followed. It also returns how many of those records have events.
func (al *alignment) combined() (records []record, dropped int) {
	later, left := al.chooseVersions()
	revisions := map[uint64]int64{}
	for _, r := range later {
		for _, e := range r.events {
			if e.key != nil {
				revisions[e.key.Hash] = max(revisions[e.key.Hash], e.key.Revision)
			}
		}
	}
	replaced := func(e storedEvent) bool {
		if e.key == nil {
			return false
		}
		revision, held := revisions[e.key.Hash]
		return held && revision >= e.key.Revision
	}
	// A record without events is kept only where nothing took its place.
	vacant := map[int]bool{}
	for g := range al.gaps() {
		for _, i := range g.earlier {
			vacant[i] = len(g.later) == 0 && len(al.earlier[i].events) == 0
		}
	}
	following, last := map[int][]record{}, -1
	for i, r := range left {
		// Two runs have many equal records without events, which must not interleave them.
		if j := al.partner[i]; j == last+1 || j != unpaired && len(later[j].events) > 0 {
			last = j
		}
		r.events = slices.DeleteFunc(slices.Clone(r.events), replaced)
		if len(r.events) > 0 {
			dropped++
		}
		if len(r.events) > 0 || vacant[i] {
			following[last] = append(following[last], r)
		}
	}
	records = following[-1]
	for j, r := range later {
		records = append(append(records, r), following[j]...)
	}
	return records, dropped
}

// chooseVersions returns the later records, each in the version that counts, and what that leaves of each earlier one.
func (al *alignment) chooseVersions() (later, left []record) {
	later, left = slices.Clone(al.later), slices.Clone(al.earlier)
	shortened, lostContext := al.shortened(), false
	for i, r := range al.earlier {
		j := al.partner[i]
		if j == unpaired {
			lostContext = !al.document
			continue
		}
		left[i].events = nil
		sameBytes := r.hash == later[j].hash
		switch {
		case byContent(&r) == byContent(&later[j]):
			later[j] = later[j].storedWith(r)
		case sameBytes && lostContext: // a normalizer reads a line with what it remembers of those before
			later[j] = r
		case sameBytes:
			later[j] = later[j].storedWith(r)
		case shortened && r.isSummary(): // the later totals leave out the work that was dropped
			later[j] = r
		case al.document && r.isSummary(): // it may list all requests, and each of those was made
			left[i].events = slices.DeleteFunc(slices.Clone(r.events), func(e storedEvent) bool {
				return e.Kind != contracts.KindResponse || e.key == nil
			})
		}
	}
	return later, left
}

// shortened reports whether the later generation lacks some of the earlier's work, and has none that is new.
func (al *alignment) shortened() bool {
	g := al.rest()
	return slices.ContainsFunc(g.earlier, func(i int) bool { return al.earlier[i].isWork() }) &&
		!slices.ContainsFunc(g.later, func(j int) bool { return al.later[j].isWork() })
}

// storedWith returns the record at the position of an earlier copy, so that a tail does not give it again.
func (r record) storedWith(earlier record) record {
	if len(earlier.events) > 0 {
		r.events = slices.Clone(r.events)
		for i := range r.events {
			r.events[i].Position = min(r.events[i].Position, earlier.events[0].Position)
		}
	}
	return r
}
