package forget

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/oklog/ulid/v2"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/fact"
	"github.com/ebo/ebo/contracts/study"
	"github.com/ebo/ebo/streams"
)

// storedFact is a fact in the log, with the owners and blobs that it refers to.
type storedFact struct {
	fact.References
	message   *streams.Message
	kind      fact.AnyKind
	envelope  contracts.Fact
	holdsText bool
}

// set is a set of ids.
type set map[string]bool

func (s set) has(id string) bool { return s[id] }

func (s set) add(ids ...string) {
	for _, id := range ids {
		s[id] = true
	}
}

// addFacts adds to the plan the facts that belong to an erased owner, or contain the text. It returns how each blob is used.
func (r *eraser) addFacts(ctx context.Context, p *plan, runs []string) (map[string]blobUse, error) {
	facts, err := r.readFacts(ctx)
	if err != nil {
		return nil, err
	}
	erasures, err := r.log.Erasures(ctx)
	if err != nil {
		return nil, err
	}
	// These are the owners that this erasure removes, and those that earlier erasures removed.
	now, earlier := set{}, set{}
	for _, e := range erasures {
		earlier.add(e.Sessions...)
	}
	now.add(p.Sessions...)
	now.add(runs...)
	if err := refuseRunning(facts, now); err != nil {
		return nil, err
	}
	p.Runs = sortedSet(append(runs, addIndivisible(facts, now)...))
	p.erasure.Runs = p.Runs
	addTasks(facts, now, earlier)

	p.Facts, p.Redacted = map[fact.Name]int{}, map[fact.Name]int{}
	uses := map[string]blobUse{}
	for _, f := range facts {
		if err := p.addFact(f, now, r.Text); err != nil {
			return nil, err
		}
		for _, blob := range f.Blobs {
			use := uses[blob.Digest]
			use.descriptions = append(use.descriptions, blob.Description)
			use.released = use.released || now[blob.Owner]
			use.needed = use.needed || !now[blob.Owner] && !earlier[blob.Owner]
			uses[blob.Digest] = use
		}
	}
	p.erasure.Refused = sortedSet(p.erasure.Refused)
	return uses, nil
}

func (r *eraser) readFacts(ctx context.Context) (facts []storedFact, err error) {
	for m, err := range r.log.On(ctx, contracts.FactSubjects+">") {
		if err != nil {
			return nil, err
		}
		kind, key := m.Kind()
		if kind.Name() == contracts.FactErasure.Name() {
			continue // an erasure holds only ids, and without it the log would look damaged
		}
		f := storedFact{message: m, kind: kind}
		f.envelope, _ = m.Envelope()
		f.References = kind.References(key, f.envelope.Data)
		if r.Text != nil {
			payload, _ := m.Bytes(nil)
			f.holdsText = r.Text.FoundIn(payload) || r.Text.foundInString(m.Subject)
		}
		facts = append(facts, f)
	}
	return facts, nil
}

func refuseRunning(facts []storedFact, erased set) error {
	running := set{}
	for _, f := range facts {
		if a, ok := streams.Fact(f.message, study.FactRun); ok && erased[a.ID()] {
			running[a.ID()] = a.End == nil
		}
	}
	for id, isRunning := range running {
		if isRunning {
			return fmt.Errorf("a runner is still at work on %s, and would store more of it; let it end or stop the runner first", id)
		}
	}
	return nil
}

// addIndivisible adds to the erased set the first owner of each indivisible fact that is to be removed, and returns those owners.
// One pass is enough, because a fact's other owners are older than its first.
func addIndivisible(facts []storedFact, erased set) (added []string) {
	for _, f := range facts {
		if f.Indivisible && f.holdsText {
			added = append(added, f.Owners[0])
		}
	}
	erased.add(added...)
	for _, f := range facts {
		if f.Indivisible && slices.ContainsFunc(f.Owners, erased.has) {
			erased.add(f.Owners[0])
			added = append(added, f.Owners[0])
		}
	}
	return added
}

// addTasks marks each task that has no attempt left as erased: in now if this erasure removes one of its attempts,
// and in earlier if an earlier erasure did.
func addTasks(facts []storedFact, now, earlier set) {
	erasedNow, erasedEarlier, remaining := set{}, set{}, set{}
	for _, f := range facts {
		switch {
		case f.Task == "" || len(f.Owners) == 0:
		case slices.ContainsFunc(f.Owners, now.has):
			erasedNow.add(f.Task)
		case slices.ContainsFunc(f.Owners, earlier.has):
			erasedEarlier.add(f.Task)
		default:
			remaining.add(f.Task)
		}
	}
	for task := range erasedNow {
		now[task] = !remaining[task]
	}
	for task := range erasedEarlier {
		earlier[task] = !remaining[task]
	}
}

// addFact adds a fact to the plan, unless it stays as it is.
func (p *plan) addFact(f storedFact, erased set, text *Text) (err error) {
	owned := slices.ContainsFunc(f.Owners, erased.has)
	if !owned && !f.holdsText {
		return nil
	}
	// rest is the data that stays in the log, or nil if the whole fact is removed.
	rest := f.envelope.Data
	if owned {
		rest, err = f.kind.Without(rest, erased.has)
		unchanged := !f.holdsText && rest != nil && bytes.Equal(rest, f.envelope.Data)
		if err != nil || unchanged {
			return err
		}
	}
	if f.holdsText && rest != nil {
		rest = redactJSON(rest, text)
		if slices.ContainsFunc([]string{f.message.Subject, f.envelope.ID, f.envelope.Key, string(f.envelope.Kind)}, text.foundInString) {
			rest = nil
		}
	}
	name := fact.Name(text.redact(string(f.kind.Name())))
	if rest != nil || !owned {
		p.erasure.Refused = append(p.erasure.Refused, contracts.SourceID(f.message.Subject))
	}
	// A message that is not a valid fact may have any string as its id, even the text.
	if id := f.envelope.ID; f.holdsText && len(id) == ulid.EncodedSize && !text.foundInString(id) {
		p.erasure.Facts = append(p.erasure.Facts, id)
	}
	if rest != nil && !owned {
		p.Redacted[name]++
	} else {
		p.Facts[name]++
	}
	p.edits = append(p.edits, streams.FactEdit{Fact: f.message, Data: rest})
	return nil
}

// redactJSON removes the text from each string of a JSON value. It returns nil if the result still contains the text.
func redactJSON(value jsontext.Value, text *Text) jsontext.Value {
	var out bytes.Buffer
	decoder, encoder := jsontext.NewDecoder(bytes.NewReader(value)), jsontext.NewEncoder(&out)
	for {
		token, err := decoder.ReadToken()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil
		}
		if token.Kind() == '"' {
			token = jsontext.String(text.redact(token.String()))
		}
		if encoder.WriteToken(token) != nil {
			return nil
		}
	}
	if text.FoundIn(out.Bytes()) {
		return nil
	}
	return bytes.TrimSpace(out.Bytes())
}
