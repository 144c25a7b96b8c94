package events

import (
	"fmt"
	"iter"
	"slices"

	"github.com/ebo/ebo/contracts"
)

// A follower keeps the folds of so many attempts, with so many events in all, at about 130 bytes each.
// Once those that are still growing have more, it falls seconds behind.
const (
	maxFolds  = 256
	maxFolded = 2_000_000
	// maxRevisable is how far back a fold can take back an event.
	maxRevisable = 64
)

// folds holds the readings of the attempts that changed last, the latest at its end.
// Without them, each line that an agent writes would have its whole attempt read again.
type folds []*fold

// fold is a reading of an attempt that can go on when more arrives.
type fold struct {
	id, shape string
	*sequencer
	*merging
	repeats *repeats
	// revisable holds the latest events that left nothing behind but their number.
	revisable []revisable
}

type revisable struct {
	place
	key uint64
}

// events yields the end of what [Attempt.Events] would, with at least the events
// that arrived after a position. The view stands at now.
func (all *folds) events(a *Attempt, after, now uint64) iter.Seq[*contracts.Event] {
	return func(yield func(*contracts.Event) bool) {
		fresh := &fold{id: a.Row.ID, sequencer: a.newSequencer(), repeats: a.newRepeats()}
		fresh.shape, fresh.merging = fresh.shapeOf(a), a.newMerging(fresh.repeats.dropped)
		f := all.take(a.Row.ID)
		// The blocks of a retained part, and records in memory, are not in the order of their arrival.
		rearranged := slices.ContainsFunc(a.counted, func(s *strand) bool { return s.loaded != nil || s.Retained != nil })
		if f == nil || rearranged || f.after > after || f.shape != fresh.shape {
			f = fresh
		}
		whole := f.withdraw(f.repeats.settle(a, f.after)) && f.run(a, yield)
		if f.overtaken {
			fresh.repeats.settle(a, 0)
			f, whole = fresh, fresh.run(a, yield)
		}
		if f.after = now; whole && !rearranged {
			all.keep(f)
		}
	}
}

// shapeOf is all that a fold depends on, besides the events themselves.
func (f *fold) shapeOf(a *Attempt) string {
	text := fmt.Append(nil, a.Row.Harness, f.checks)
	for _, s := range a.counted {
		var inherited uint64
		for key := range f.repeats.inherited[s.session] {
			inherited += key
		}
		text = fmt.Appendln(text, s.key(), s.Since, int64(s.Start), s.counts, s.rank, s.agent, inherited)
	}
	return string(text)
}

// withdraw takes back the events that later ones have replaced. If it cannot, the fold is overtaken.
func (f *fold) withdraw(replaced []place) bool {
	for _, p := range replaced {
		i := slices.IndexFunc(f.revisable, func(r revisable) bool { return r.place == p })
		if f.overtaken = i < 0; f.overtaken {
			return false
		}
		f.order--
		f.seen[f.revisable[i].key]--
	}
	return true
}

// run reads what the fold has not, and reports whether it came to the end.
func (f *fold) run(a *Attempt, yield func(*contracts.Event) bool) bool {
	f.attempt, f.yield = a, yield
	defer func() { f.attempt, f.yield = nil, nil }()
	for s, e := range a.merged(f.merging) {
		if !f.add(s, e) {
			return false
		}
		if slices.Contains(revisedKinds, e.Kind) || e.Kind == contracts.KindOutcome && !f.turnsByOutcome {
			f.revisable = append(f.revisable[max(len(f.revisable)-maxRevisable, 0):], revisable{f.last, s.brief ^ brief(e.Origin)})
		}
	}
	return !f.overtaken
}

// revisedKinds are those that harnesses restate as they go, and that no other event depends on.
var revisedKinds = []contracts.Kind{contracts.KindResponse, contracts.KindUsage, contracts.KindTotal, contracts.KindCost}

func (all *folds) take(id string) (f *fold) {
	if i := slices.IndexFunc(*all, func(f *fold) bool { return f.id == id }); i >= 0 {
		f = (*all)[i]
		*all = slices.Delete(*all, i, i+1)
	}
	return f
}

func (all *folds) keep(f *fold) {
	if f.order > maxFolded {
		return
	}
	*all = append(*all, f)
	folded := 0
	for i, f := range slices.Backward(*all) {
		if folded += f.order; folded > maxFolded || len(*all)-i > maxFolds {
			*all = slices.Delete(*all, 0, i+1)
			return
		}
	}
}
