package events

import (
	"cmp"
	"maps"
	"slices"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/store"
)

// combine adds to a part the records that only an earlier generation of its file has.
// It is used when an attempt is opened, and when a generation ends and joins the retained part.
func (p *openPart) combine(view store.Reader, earlier *openPart) {
	if earlier.rejected() {
		return
	}
	p.InDocument = p.InDocument || earlier.InDocument
	records, restored := align(earlier.records(view), p.records(view), p.InDocument).combinedRecords()
	p.replaceRecords(records)
	p.Session.Merge(earlier.Session)
	p.Branches, p.Versions = p.Branches.atLeast(earlier.Branches), p.Versions.atLeast(earlier.Versions)
	p.Parent = cmp.Or(p.Parent, earlier.Parent)
	p.EventCount = max(p.EventCount, earlier.EventCount)
	p.AliasOnly = p.AliasOnly && earlier.AliasOnly
	p.Labels = mergeLabels(earlier.Labels, p.Labels)
	// The earlier generation's faults and notes matter only while some of its events count.
	if restored == 0 {
		return
	}
	if !p.Inherited {
		p.Records = contracts.Records{
			Mapped:    max(earlier.Records.Mapped, p.Records.Mapped+restored),
			Unmapped:  max(earlier.Records.Unmapped, p.Records.Unmapped),
			Malformed: max(earlier.Records.Malformed, p.Records.Malformed),
		}
	}
	notes := slices.DeleteFunc(slices.Clone(earlier.Notes), func(n contracts.Note) bool { return n.SHA256 != "" })
	p.annotate(&contracts.Record{Notes: notes, Proves: earlier.Proven})
}

// mergeLabels returns the labels of both maps, with the later value where both have a label. It changes neither map.
func mergeLabels(earlier, later map[string]string) map[string]string {
	if len(earlier) == 0 {
		return later
	}
	labels := maps.Clone(earlier)
	maps.Copy(labels, later)
	return labels
}

// rejected reports whether the part failed an integrity check, so that none of its records can count.
func (p *openPart) rejected() bool {
	isRejection := func(n contracts.Note) bool { return n.AtBest == contracts.Unqualified && n.SHA256 == "" }
	return p.source.brokenReason() != "" || slices.ContainsFunc(p.Notes, isRejection)
}

// combinedRecords returns the later records, with each record that only the earlier generation has restored
// after the record that it used to follow. It also returns how many of the restored records have events.
func (al *alignment) combinedRecords() (records []record, restored int) {
	later, leftovers := al.chooseVersions()
	isSuperseded := supersededBy(later)
	// A record without events is restored only if no record has taken its place.
	keepWithoutEvents := map[int]bool{}
	for h := range al.hunks() {
		for _, i := range h.earlier {
			keepWithoutEvents[i] = len(h.later) == 0 && len(al.earlier[i].events) == 0
		}
	}
	// insertAfter holds the restored records by the index of the later record that they follow, which is -1 at the start.
	insertAfter := map[int][]record{}
	anchor := -1
	for i, r := range leftovers {
		// Two different runs have many equal records without events. Such a pair moves the
		// anchor only to the very next record, or the two runs would be interleaved.
		j := al.laterIndex[i]
		pairedWithEvents := j != unpaired && len(later[j].events) > 0
		if pairedWithEvents || j == anchor+1 {
			anchor = j
		}
		r.events = slices.DeleteFunc(slices.Clone(r.events), isSuperseded)
		if len(r.events) > 0 {
			restored++
		}
		if len(r.events) > 0 || keepWithoutEvents[i] {
			insertAfter[anchor] = append(insertAfter[anchor], r)
		}
	}
	records = insertAfter[-1]
	for j, r := range later {
		records = append(records, r)
		records = append(records, insertAfter[j]...)
	}
	return records, restored
}

// supersededBy returns a function that reports whether the records have an event's native key in the same or a higher revision.
func supersededBy(records []record) func(storedEvent) bool {
	revisions := map[uint64]int64{}
	for _, r := range records {
		for _, e := range r.events {
			if e.key != nil {
				revisions[e.key.Hash] = max(revisions[e.key.Hash], e.key.Revision)
			}
		}
	}
	return func(e storedEvent) bool {
		if e.key == nil {
			return false
		}
		revision, found := revisions[e.key.Hash]
		return found && revision >= e.key.Revision
	}
}

// chooseVersions returns the later records, each in the version that counts.
// It also returns the earlier records, each with only those events that its later version does not replace.
func (al *alignment) chooseVersions() (later, leftovers []record) {
	later, leftovers = slices.Clone(al.later), slices.Clone(al.earlier)
	shortened := al.isShortened()
	lostEarlierLine := false
	for i, r := range al.earlier {
		j := al.laterIndex[i]
		if j == unpaired {
			lostEarlierLine = !al.inDocument
			continue
		}
		leftovers[i].events = nil
		sameBytes := r.hash == later[j].hash
		switch {
		case sameBytes && lostEarlierLine:
			// A normalizer reads a line with what it remembers of the lines before, so the earlier events are the better ones.
			later[j] = r
		case sameBytes || byContent(&r) == byContent(&later[j]):
			later[j] = later[j].withPositionOf(r)
		case shortened && r.isSummary():
			// The later totals leave out the work that was dropped from the file.
			later[j] = r
		case al.inDocument && r.isSummary():
			// The summary may list all requests to the model, and those were made even if the later summary omits them.
			leftovers[i].events = slices.DeleteFunc(slices.Clone(r.events), func(e storedEvent) bool {
				return e.Kind != contracts.KindResponse || e.key == nil
			})
		}
	}
	return later, leftovers
}

// isShortened reports whether the later generation lacks some of the earlier generation's work, and has no new work.
func (al *alignment) isShortened() bool {
	h := al.allUnpaired()
	lostWork := slices.ContainsFunc(h.earlier, func(i int) bool { return al.earlier[i].isWork() })
	gainedWork := slices.ContainsFunc(h.later, func(j int) bool { return al.later[j].isWork() })
	return lostWork && !gainedWork
}

// withPositionOf returns the record with the log position of its earlier version, so that a tail does not give it again.
func (r record) withPositionOf(earlier record) record {
	if len(earlier.events) > 0 {
		r.events = slices.Clone(r.events)
		for i := range r.events {
			r.events[i].Position = min(r.events[i].Position, earlier.events[0].Position)
		}
	}
	return r
}
