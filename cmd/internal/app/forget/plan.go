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
	// position is the log's last position from before the plan was made.
	position uint64
	erasure  contracts.Erasure
	edits    []streams.FactEdit
	files    []string
}

func (r *eraser) plan(ctx context.Context) (*plan, error) {
	if err := r.finishErasures(ctx); err != nil {
		return nil, err
	}
	// Spooled output is delivered first, so that it is found and erased with the rest.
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
	found, err := r.findText(ctx, state.Position)
	if err != nil {
		return nil, err
	}
	lanes, err := r.findLanes(ctx)
	if err != nil {
		return nil, err
	}
	if err := r.addAttempts(ctx, p, slices.Concat(attempts, found.attempts, lanes), found); err != nil {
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
	p.redact(r.Text)
	return p, nil
}

func isMissing(err error) bool {
	_, ok := errors.AsType[contracts.MissingError](err)
	return ok
}

// resolve returns the ids of the named attempts and gate runs.
func (r *eraser) resolve(ctx context.Context) (attempts, runs []string, err error) {
	for _, name := range r.Names {
		if name == "" {
			return nil, nil, contracts.Usagef("an ATTEMPT is empty")
		}
		found, err := streams.One(ctx, r.log.Conn(), query.ErasurePlans, []string{name})
		if err != nil && !isMissing(err) {
			return nil, nil, err
		}
		run, runErr := streams.One(ctx, r.log.Conn(), query.GateRun, name)
		switch {
		case err == nil && runErr == nil:
			return nil, nil, contracts.Usagef("%q starts the id of an attempt and that of a gate's run; give more of it", name)
		case err == nil:
			attempts = append(attempts, found.Attempts...)
		case runErr == nil:
			runs = append(runs, run.ID)
		case isMissing(runErr):
			return nil, nil, err
		default:
			return nil, nil, runErr
		}
	}
	return attempts, runs, nil
}

// addAttempts adds every generation that has records of some attempts, or that holds the text.
func (r *eraser) addAttempts(ctx context.Context, p *plan, attempts []string, found *matches) (err error) {
	if len(attempts) > 0 {
		p.ErasurePlan, err = streams.One(ctx, r.log.Conn(), query.ErasurePlans, sortedSet(attempts))
		if err != nil {
			return err
		}
	}
	p.erasure.Attempts, p.erasure.Sessions = p.Attempts, p.Sessions
	erased := map[string][]int{}
	for _, tail := range p.Sources {
		erased[tail.Subject] = append(erased[tail.Subject], tail.Generation)
	}
	for _, tail := range found.sources {
		if !slices.Contains(erased[tail.Subject], tail.Generation) {
			erased[tail.Subject] = append(erased[tail.Subject], tail.Generation)
			p.Sources = append(p.Sources, tail)
			if err := r.refuseFile(ctx, p, tail); err != nil {
				return err
			}
		}
	}
	for _, subject := range slices.Sorted(maps.Keys(erased)) {
		err := r.addGenerations(ctx, p, subject, func(generation int) bool { return slices.Contains(erased[subject], generation) })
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
func (r *eraser) refuseFile(ctx context.Context, p *plan, match contracts.Tail) error {
	newest, err := r.log.Tail(ctx, match.Subject)
	if err == nil && newest.Generation == match.Generation {
		p.erasure.Refused = append(p.erasure.Refused, contracts.SourceID(match.Subject))
	}
	return err
}

// addGenerations adds the selected generations of the sources whose subjects match a pattern.
func (r *eraser) addGenerations(ctx context.Context, p *plan, pattern string, isErased func(generation int) bool) error {
	var erased []contracts.Generation
	someKept := false
	for g, err := range r.log.Generations(ctx, pattern) {
		if err == nil {
			err = g.Finish()
		}
		if err != nil {
			return err
		}
		if !isErased(g.Tail.Generation) {
			someKept = true
			continue
		}
		erased = append(erased, contracts.Generation{Source: contracts.SourceID(g.Tail.Subject), Number: g.Tail.Generation})
		p.erasure.Positions = append(p.erasure.Positions, g.Positions...)
	}
	if someKept {
		p.erasure.Generations = append(p.erasure.Generations, erased...)
		return nil
	}
	for _, generation := range erased {
		p.erasure.Sources = append(p.erasure.Sources, generation.Source)
	}
	return nil
}

// blobUse is how the facts use one blob.
type blobUse struct {
	descriptions []string
	// released is set if this erasure removes one of the blob's owners, and needed if an owner stays.
	released, needed bool
}

// addBlobs adds the blobs that hold the text, and those that have lost their last owner.
func (r *eraser) addBlobs(ctx context.Context, p *plan, uses map[string]blobUse, found *matches) error {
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
	for _, unread := range found.unsearched {
		name := unread.tail.Name()
		if described := uses[strings.TrimPrefix(unread.tail.Subject, contracts.BlobSubjects)].descriptions; len(described) > 0 {
			name = described[0]
		}
		p.Unsearched = append(p.Unsearched, name+": "+unread.reason)
	}
	return nil
}

// redact removes the text from the names in a listing.
func (l *Listing) redact(text *Text) {
	for i := range l.Sources {
		s := &l.Sources[i]
		s.Subject = text.redact(s.Subject)
		s.Path = text.redact(s.Path)
		s.Binding.Session = text.redact(s.Binding.Session)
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
			list[i] = text.redact(list[i])
		}
	}
}

func sortedSet(ids []string) []string { return slices.Compact(slices.Sorted(slices.Values(ids))) }
