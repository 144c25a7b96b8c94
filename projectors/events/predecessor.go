package events

import (
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/store"
)

// predecessor describes a retained session that a later generation of its source may continue under
// another id. That happens to one that is named after its content and has changed, and to
// a file whose folder has turned out to be a bundle.
type predecessor struct {
	NativeID   string
	Generation int
	Binding    contracts.Binding
	// First is the hash of its first record.
	First uint64
	// Work holds the hashes of the main agent's prompts, replies and calls, if it is a document that is named after its content.
	Work []uint64
	// Timed holds the hashes of its events that have a time, if it is a stream that is named after its first record.
	Timed []uint64
}

func describePredecessor(p *part, tail *contracts.Tail, events block) predecessor {
	d := predecessor{NativeID: p.Session.ID, Generation: tail.Generation, Binding: tail.Binding, First: p.First}
	if !strings.HasPrefix(d.NativeID, contracts.ContentKeyPrefix) {
		return d
	}
	for i := range events {
		e := &events[i]
		sum := hashOf(nil, contentHash(e), uint64(e.Time))
		if p.Document && isWork(e.Kind) && e.Agent == "" {
			d.Work = append(d.Work, sum)
		} else if !p.Document && e.Time != 0 {
			d.Timed = append(d.Timed, sum)
		}
	}
	return d
}

// lookups returns the hashes by which it is found. An edit may have changed one of a document's
// first two events, and a stream may now start anywhere.
func (d *predecessor) lookups() []uint64 {
	hashes := append([]uint64{hashOf([]string{d.NativeID}), d.First}, d.Work[:min(len(d.Work), 2)]...)
	if len(d.Timed) > 0 {
		hashes = append(hashes, hashOf([]string{contracts.ContentKeyPrefix}))
	}
	return hashes
}

// continuedBy reports whether a later generation's session, as far as its first value shows it, is the same run.
func (d *predecessor) continuedBy(later *predecessor) bool {
	switch {
	case d.Binding == later.Binding:
		return sameWork(d.Work, later.Work) || len(later.Timed) > 0 && slices.Contains(d.Timed, later.Timed[0])
	case d.Binding == contracts.Binding{} && d.First == later.First:
		return true
	default:
		return d.NativeID != "" && d.NativeID == later.NativeID
	}
}

// sameWork reports whether one run is the other grown, shortened or slightly edited. Another
// run of the same task has the same prompt, and may have the same first steps, but then differs.
func sameWork(earlier, later []uint64) bool {
	shared := min(len(earlier), len(later))
	if shared == 0 || len(later) == 1 && len(earlier) > 1 {
		return false
	}
	if len(earlier) != len(later) && earlier[shared-1] != later[shared-1] {
		return false
	}
	edited := 0
	for i := range shared {
		if earlier[i] != later[i] {
			edited++
		}
	}
	return edited <= shared/4
}

func (in *intake) offerAsPredecessor(s *strand) {
	if s.Inherited || s.Count == 0 {
		return
	}
	events, _ := pack(s.loaded.records)
	d := describePredecessor(&s.part, &s.from.Chain.Tail, events)
	for _, hash := range d.lookups() {
		predecessors.Set(in.b, in.id+store.Number(hash)+s.session, d)
	}
}

// continuePredecessors gives each session that the last value began what the source has retained of it under another id.
func (in *intake) continuePredecessors() {
	for _, g := range in.begun {
		if _, known := formerMembers.Get(in.b, in.id+g.id); known {
			continue
		}
		d := describePredecessor(&g.part, &in.source.Chain.Tail, g.block)
		if session := in.findPredecessor(&d); session != "" {
			in.moveRetained(session, g)
		}
	}
	in.begun = in.begun[:0]
}

// findPredecessor returns the most recent session that the later one continues, if there is one.
func (in *intake) findPredecessor(later *predecessor) (session string) {
	newest := 0
	for _, hash := range later.lookups() {
		for key, d := range predecessors.Scan(in.b, in.id+store.Number(hash)) {
			if d.Generation <= newest || !d.continuedBy(later) {
				continue
			}
			candidate := key[len(key)-idLength:]
			_, retained := formerMembers.Get(in.b, in.id+candidate)
			_, current := members.Get(in.b, in.id+candidate)
			if retained && !current {
				session, newest = candidate, d.Generation
			}
		}
	}
	return session
}

func (in *intake) moveRetained(session string, to *gathering) {
	var moved []*strand
	for key, p := range parts.Scan(in.b, session) {
		if p.Retained != nil && p.Source == in.id {
			moved = append(moved, newStrand(in.b, key, p))
		}
	}
	for _, s := range moved {
		in.withdrawPredecessor(s)
		s.Retained.Sessions = append(s.Retained.Sessions, session)
		s.Parent = to.part.Parent
		in.retainUnder(to.id, s)
	}
	formerMembers.Delete(in.b, in.id+session)
	formerMembers.Set(in.b, in.id+to.id, struct{}{})
	in.adopt(session)
}

func (in *intake) withdrawPredecessor(s *strand) {
	events, _ := pack(s.records(in.b))
	d := describePredecessor(&s.part, &s.from.Chain.Tail, events)
	for _, hash := range d.lookups() {
		predecessors.Delete(in.b, in.id+store.Number(hash)+s.session)
	}
}
