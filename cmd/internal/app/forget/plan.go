package forget

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/export"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/streams"
)

// plan is an erasure that has not been recorded yet.
type plan struct {
	Listing
	// position is where the log stood before it was read.
	position uint64
	erasure  contracts.Erasure
	edits    []streams.FactEdit
	files    []string
}

func (r *eraser) plan(ctx context.Context) (*plan, error) {
	if err := r.settle(ctx); err != nil {
		return nil, err
	}
	// Output that waits must be in the log, to be found and erased with the rest.
	if _, err := r.spool.Deliver(ctx, r.log); err != nil {
		return nil, err
	}
	state, err := r.log.State(ctx)
	if err != nil {
		return nil, err
	}
	p := &plan{position: state.Position, erasure: contracts.Erasure{ByText: r.Text != nil}}
	attempts, runs, err := r.resolve(ctx)
	if err != nil {
		return nil, err
	}
	found, err := r.find(ctx, state.Position)
	if err != nil {
		return nil, err
	}
	if err := r.addAttempts(ctx, p, append(attempts, found.attempts...), found); err != nil {
		return nil, err
	}
	blobs, err := r.addFacts(ctx, p, runs)
	if err != nil {
		return nil, err
	}
	if err := r.addBlobs(ctx, p, blobs, found); err != nil {
		return nil, err
	}
	if err := r.addFiles(ctx, p); err != nil {
		return nil, err
	}
	p.hide(r.Text)
	return p, nil
}

func missing(err error) bool {
	_, is := errors.AsType[contracts.MissingError](err)
	return is
}

// resolve returns the ids of the named attempts and gate runs.
func (r *eraser) resolve(ctx context.Context) (attempts, runs []string, err error) {
	for _, name := range r.Names {
		if name == "" {
			return nil, nil, contracts.Usagef("an ATTEMPT is empty")
		}
		holding, err := streams.One(ctx, r.log.Conn(), query.ErasurePlans, []string{name})
		if err != nil && !missing(err) {
			return nil, nil, err
		}
		run, noRun := streams.One(ctx, r.log.Conn(), query.GateRun, name)
		switch {
		case err == nil && noRun == nil:
			return nil, nil, contracts.Usagef("%q starts the id of an attempt and that of a gate's run; give more of it", name)
		case err == nil:
			attempts = append(attempts, holding.Attempts...)
		case noRun == nil:
			runs = append(runs, run.ID)
		case missing(noRun):
			return nil, nil, err
		default:
			return nil, nil, noRun
		}
	}
	return attempts, runs, nil
}

// addAttempts adds every generation that has records of some attempts, or that holds the text.
func (r *eraser) addAttempts(ctx context.Context, p *plan, attempts []string, found *findings) (err error) {
	if len(attempts) > 0 {
		p.ErasurePlan, err = streams.One(ctx, r.log.Conn(), query.ErasurePlans, sortedSet(attempts))
		if err != nil {
			return err
		}
	}
	p.erasure.Attempts, p.erasure.Sessions = p.Attempts, p.Sessions
	going := map[string][]int{}
	for _, tail := range p.Sources {
		going[tail.Subject] = append(going[tail.Subject], tail.Generation)
	}
	for _, tail := range found.sources {
		if !slices.Contains(going[tail.Subject], tail.Generation) {
			going[tail.Subject] = append(going[tail.Subject], tail.Generation)
			p.Sources = append(p.Sources, tail)
			if err := r.refuseFile(ctx, p, tail); err != nil {
				return err
			}
		}
	}
	for _, subject := range slices.Sorted(maps.Keys(going)) {
		err := r.addGenerations(ctx, p, subject, func(generation int) bool { return slices.Contains(going[subject], generation) })
		if err != nil {
			return err
		}
	}
	// A session may have been an attempt of its own, and come in a bundle, before its parent arrived.
	for _, session := range p.Sessions {
		if err := r.addGenerations(ctx, p, contracts.NativeSubjects+export.Harness+"."+session+".*", func(int) bool { return true }); err != nil {
			return err
		}
	}
	return nil
}

// refuseFile keeps a file without a session from being imported again, unless it has been rewritten since it held the text.
func (r *eraser) refuseFile(ctx context.Context, p *plan, holder contracts.Tail) error {
	newest, err := r.log.Tail(ctx, holder.Subject)
	if err == nil && newest.Generation == holder.Generation {
		p.erasure.Refused = append(p.erasure.Refused, contracts.SourceID(holder.Subject))
	}
	return err
}

// addGenerations adds some generations of the sources that match a pattern.
func (r *eraser) addGenerations(ctx context.Context, p *plan, pattern string, goes func(generation int) bool) error {
	var going []contracts.Generation
	someStay := false
	for g, err := range r.log.Generations(ctx, pattern) {
		if err == nil {
			err = g.Finish()
		}
		if err != nil {
			return err
		}
		if !goes(g.Tail.Generation) {
			someStay = true
			continue
		}
		going = append(going, contracts.Generation{Source: contracts.SourceID(g.Tail.Subject), Number: g.Tail.Generation})
		p.erasure.Positions = append(p.erasure.Positions, g.Positions...)
	}
	if someStay {
		p.erasure.Generations = append(p.erasure.Generations, going...)
		return nil
	}
	for _, generation := range going {
		p.erasure.Sources = append(p.erasure.Sources, generation.Source)
	}
	return nil
}

// blobUse is how the facts use one blob.
type blobUse struct {
	descriptions []string
	// released is set if this erasure takes one of its owners, and needed if one stays.
	released, needed bool
}

// addBlobs adds the blobs that hold the text, and those that have lost their last owner.
func (r *eraser) addBlobs(ctx context.Context, p *plan, uses map[string]blobUse, found *findings) error {
	digests := slices.Clone(found.blobs)
	for digest, use := range uses {
		if use.released {
			digests = append(digests, digest)
		}
	}
	for _, digest := range sortedSet(digests) {
		subject := contracts.BlobSubjects + digest
		blob := Blob{Digest: digest, Uses: sortedSet(uses[digest].descriptions)}
		holdsText := slices.Contains(found.blobs, digest)
		// A fact may name anything as a digest, and a wildcard would match other blobs.
		if !holdsText && strings.ContainsAny(digest, ".*> ") {
			continue
		}
		var positions []uint64
		for m, err := range r.log.On(ctx, subject) {
			if err != nil {
				return err
			}
			positions = append(positions, m.Position)
		}
		switch {
		case len(positions) == 0:
		case uses[digest].needed && !holdsText:
			p.KeptBlobs = append(p.KeptBlobs, blob)
		default:
			p.Blobs = append(p.Blobs, blob)
			p.erasure.Positions = append(p.erasure.Positions, positions...)
		}
		if holdsText {
			p.erasure.Refused = append(p.erasure.Refused, contracts.SourceID(subject))
		}
	}
	for _, unread := range found.unread {
		name := unread.tail.Name()
		if described := uses[strings.TrimPrefix(unread.tail.Subject, contracts.BlobSubjects)].descriptions; len(described) > 0 {
			name = described[0]
		}
		p.Unsearched = append(p.Unsearched, name+": "+unread.reason)
	}
	return nil
}

// hide takes the text out of the names in a listing.
func (l *Listing) hide(text *Text) {
	for i := range l.Sources {
		s := &l.Sources[i]
		s.Subject, s.Path, s.Binding.Session = text.hide(s.Subject), text.hide(s.Path), text.hide(s.Binding.Session)
		if text != nil {
			s.Labels = nil
		}
	}
	lists := [][]string{l.Files, l.Unsearched}
	for _, blob := range slices.Concat(l.Blobs, l.KeptBlobs) {
		lists = append(lists, blob.Uses)
	}
	for _, list := range lists {
		for i := range list {
			list[i] = text.hide(list[i])
		}
	}
}

func sortedSet(ids []string) []string { return slices.Compact(slices.Sorted(slices.Values(ids))) }
