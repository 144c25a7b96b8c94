package bundle

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/export"
	"github.com/ebo/ebo/contracts/fact"
	"github.com/ebo/ebo/producers/bundle/keys"
	"github.com/ebo/ebo/producers/bundle/seal"
	"github.com/ebo/ebo/streams"
)

// Importer adds bundles to a log. To import one again adds nothing, and finishes an import that was cut short.
type Importer struct {
	Log *streams.Log
	// Origin is that of this data folder's own sources, which no bundle replaces.
	Origin string
	// Rows are the attempts that the log has, by id.
	Rows map[string]*contracts.Attempt
	// Labels go on every attempt of a bundle.
	Labels map[string]string
	// Trusted, unless nil, has the keys of which one must have signed.
	Trusted *keys.Store
}

// Imported is what the import of one bundle did.
type Imported struct {
	Path   string                 `json:"path"`
	Bundle string                 `json:"bundle"`
	Class  contracts.SharingClass `json:"sharingClass"`
	Signer seal.Signer            `json:"signer"`
	// Attempts counts those that are new or have changed, and Unchanged those that the log had as they are.
	Attempts  int `json:"attempts"`
	Unchanged int `json:"unchanged"`
	// Outranked counts those of which the log has more than the bundle, and Erased those that an operator has erased.
	Outranked int `json:"outranked"`
	Erased    int `json:"erased"`
	// SenderErased lists the attempts that the log has, and that the sender has erased.
	SenderErased []string `json:"senderErased,omitempty"`
	// SenderErasedText is set if the sender has erased a text, which the log may have from before.
	SenderErasedText bool `json:"senderErasedText,omitzero"`
	// Sources and Bytes count the files that were stored.
	Sources int   `json:"sources"`
	Bytes   int64 `json:"bytes"`
	// Positions are those of the native records among them.
	Positions []uint64 `json:"-"`
}

// intake is the import of one bundle.
type intake struct {
	*Importer
	Imported
	ctx    context.Context
	bundle *seal.Bundle
	erased map[string]bool
	screen *streams.Screen
	// changed is set by whatever appends.
	changed bool
	// added holds the files of earlier generations that were stored before any attempt.
	added map[string]bool
}

// Import checks the bundle at a path, and appends nothing unless it passes.
func (im *Importer) Import(ctx context.Context, path string) (*Imported, error) {
	b, err := seal.Open(path)
	if err != nil {
		return nil, err
	}
	defer b.Close()
	if b.ID != "" && b.Kind != Kind {
		return nil, fmt.Errorf("it is a bundle of the kind %.40q, which has no attempts; 'ebo verify' checks it", b.Kind)
	}
	verification := b.Check(ctx, im.Trusted, Audit)
	if err := verification.Err(); err != nil {
		return nil, errors.Join(ctx.Err(), fmt.Errorf("nothing was imported, as %w", err))
	}
	in := &intake{Importer: im, ctx: ctx, bundle: b, erased: map[string]bool{}}
	in.Imported = Imported{Path: path, Bundle: b.ID, Class: b.Class, Signer: verification.Signer}
	return &in.Imported, in.all()
}

func (in *intake) all() error {
	if err := in.erasures(); err != nil {
		return err
	}
	ids := attemptIDs(in.bundle)
	if err := in.earlierGenerations(ids); err != nil {
		return err
	}
	for i, id := range ids {
		if err := in.attempt(id); err != nil {
			return fmt.Errorf("the attempt %s: %w", id, err)
		}
		streams.Report(in.ctx, streams.Progress{Task: "importing", Done: uint64(i + 1), Total: uint64(len(ids))})
	}
	if in.Attempts+in.Unchanged == 0 {
		return nil
	}
	for l, err := range readLines[export.Study](in.bundle, studiesFile) {
		if err == nil && !in.screen.Refuses(contracts.FactSubject(export.FactStudy, l.value.Definition.Name())) {
			err = replace(in, export.FactStudy, l.value.Definition.Name(), 0, l.value)
		}
		if err != nil {
			return err
		}
	}
	var samples []contracts.Sample
	for l, err := range readLines[contracts.Sample](in.bundle, samplesFile) {
		if err != nil {
			return err
		}
		l.value.Derived = true
		samples = append(samples, l.value)
	}
	return extend(in, contracts.FactSample, contracts.GlobalKey, samples, func(s contracts.Sample) (any, contracts.Time) { return s.ID, 0 })
}

func (in *intake) attempt(id string) error {
	d, err := readAttempt(in.bundle, id)
	if err != nil {
		return err
	}
	if in.isErased(d) {
		in.Erased++
		return nil
	}
	if in.outranked(d) {
		in.Outranked++
		return nil
	}
	in.changed = false
	steps := []func(*export.Attempt) error{in.results, in.facts, in.senderLabels, in.ownLabels}
	if len(d.Sources) > 0 {
		steps[0] = in.sources
	}
	for _, step := range steps {
		if err := step(d); err != nil {
			return err
		}
	}
	if in.changed {
		in.Attempts++
	} else {
		in.Unchanged++
	}
	return nil
}

// outranked reports whether the log has an attempt's own records, more of them, or as many with their text.
func (in *intake) outranked(d *export.Attempt) bool {
	held := in.Rows[d.Row.ID]
	if held == nil || len(d.Sources) > 0 {
		return false
	}
	ours, theirs := held.Records.Mapped, d.Row.Records.Mapped
	return held.Derived == nil || ours > theirs || ours == theirs && in.Class == contracts.SharePublic && held.Derived.Class != in.Class
}

// results stores an attempt's files, and then the fact that makes them an attempt.
func (in *intake) results(d *export.Attempt) error {
	id, derived := d.Row.ID, export.Imported{Results: d.Results}
	stored := map[string]*string{eventsFile: &derived.Events, diffFile: &derived.Diff}
	described, _ := in.bundle.Listed(attemptsDir + id + attemptFile)
	if described.Bytes > streams.MaxMessage/2 {
		stored[attemptFile], derived.Lines, derived.Assertions = &derived.File, nil, nil
	}
	for name, digest := range stored {
		if file, listed := in.bundle.Listed(attemptsDir + id + name); listed {
			*digest = file.SHA256
			source := export.Source{Subject: export.Subject(id, file.SHA256), Path: export.Harness + ":" + file.Path, Framing: contracts.FramingBytes, Generation: 1}
			if err := in.store(source, file); err != nil {
				return err
			}
		}
	}
	derived.Digest = contracts.DeriveID(described.SHA256, derived.Events, derived.Diff)
	if derived.Row.Derived = (&contracts.Provenance{Bundle: in.Bundle, Class: in.Class}); in.Signer.Established {
		derived.Row.Derived.Signer = in.Signer.KeyID
	}
	return decide(in, export.FactResults, id, 0, func(last *streams.Message) *export.Imported {
		// The same results are worth a new fact only if they now have a signer.
		if held, _ := streams.Fact(last, export.FactResults); held.Digest == derived.Digest && held.Row.Derived != nil &&
			(held.Row.Derived.Signer != "" || !in.Signer.Established) {
			return nil
		}
		return &derived
	})
}

func (in *intake) facts(d *export.Attempt) error {
	id := d.Row.ID
	for i := range d.Judgments {
		d.Judgments[i].Attempt, d.Judgments[i].Derived = id, true
	}
	for i := range d.Decisions {
		d.Decisions[i].Attempt, d.Decisions[i].Derived = id, true
	}
	err := extend(in, contracts.FactJudgment, id, d.Judgments, func(j contracts.Judgment) (any, contracts.Time) { return [2]any{j.ID, j.Time}, j.Time })
	if err == nil {
		err = extend(in, contracts.FactDecision, id, d.Decisions, func(d contracts.Decision) (any, contracts.Time) {
			return [3]any{d.Assertion, d.Time, d.Decision}, d.Time
		})
	}
	if err == nil && d.Run != nil && !in.screen.Refuses(contracts.FactSubject(export.FactRun, id)) {
		d.Run.ID = id
		err = replace(in, export.FactRun, id, 0, *d.Run)
	}
	return err
}

// senderLabels gives an attempt that came with its records the labels that were added to those.
// They count as of the export, so a later label or removal outranks them, whenever it arrives.
func (in *intake) senderLabels(d *export.Attempt) error {
	labels := map[string]string{}
	if len(d.Sources) > 0 {
		// One that came with a file may have been removed since.
		for _, s := range d.Sources {
			for key := range s.Labels {
				labels[key] = ""
			}
		}
		maps.Copy(labels, d.Row.Labels)
	}
	held := in.Rows[d.Row.ID]
	if held != nil && held.Derived == nil {
		// One that has been set here stays.
		maps.DeleteFunc(labels, func(key, value string) bool { return held.Labels[key] != "" || value == "" })
	}
	for key := range in.Labels {
		delete(labels, key)
	}
	return in.label(d.Row.ID, in.bundle.Created, labels)
}

// ownLabels gives an attempt the importer's labels.
func (in *intake) ownLabels(d *export.Attempt) error {
	labels := maps.Clone(in.Labels)
	if held := in.Rows[d.Row.ID]; held != nil {
		maps.DeleteFunc(labels, func(key, value string) bool { return held.Labels[key] == value })
	}
	return in.label(d.Row.ID, 0, labels)
}

func (in *intake) label(attempt string, made contracts.Time, labels map[string]string) error {
	if len(labels) == 0 {
		return nil
	}
	return replace(in, contracts.FactLabels, attempt, made, []contracts.Labelling{{Attempt: attempt, Labels: labels}})
}

// decide appends the fact that next makes of the latest one, unless that is nil. It counts as of made, or as of now if that is zero.
func decide[T any](in *intake, kind fact.Kind[T], key string, made contracts.Time, next func(last *streams.Message) *T) error {
	if kind.Export() != fact.Exported {
		return fmt.Errorf("a bundle cannot hold a %s fact", kind.Name())
	}
	return streams.DecideAsOf(in.ctx, in.Log, kind, key, made, func(last *streams.Message) (*T, error) {
		data := next(last)
		in.changed = in.changed || data != nil
		return data, nil
	})
}

// replace appends a fact, unless the latest of its kind and key says the same.
func replace[T any](in *intake, kind fact.Kind[T], key string, made contracts.Time, data T) error {
	return decide(in, kind, key, made, func(last *streams.Message) *T {
		if held, known := streams.Fact(last, kind); known && reflect.DeepEqual(held, data) {
			return nil
		}
		return &data
	})
}

// extend appends, in their order, those of some facts that the log lacks. Describe gives a fact's identity, and when it was made.
func extend[T any](in *intake, kind fact.Kind[T], key string, facts []T, describe func(T) (any, contracts.Time)) error {
	if len(facts) == 0 {
		return nil
	}
	held := map[any]int{}
	for m, err := range in.Log.On(in.ctx, contracts.FactSubject(kind, key)) {
		if err != nil {
			return err
		}
		if data, ok := streams.Fact(m, kind); ok {
			identity, _ := describe(data)
			held[identity]++
		}
	}
	var made contracts.Time
	for _, data := range facts {
		identity, stated := describe(data)
		made = max(made, stated) // the order holds, whatever the writers' clocks said
		held[identity]--
		if held[identity] < 0 {
			if err := decide(in, kind, key, made, func(*streams.Message) *T { return &data }); err != nil {
				return err
			}
		}
	}
	return nil
}
