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

// Importer adds bundles to a log. Importing a bundle again adds nothing twice, and completes an import that was interrupted.
type Importer struct {
	Log *streams.Log
	// Origin is the origin of this data folder's own sources, which no bundle replaces.
	Origin string
	// Rows are the attempts that the log has, by id.
	Rows map[string]*contracts.Attempt
	// Labels go on every attempt of a bundle.
	Labels map[string]string
	// Trusted, unless nil, holds the keys that a bundle must be signed with.
	Trusted *keys.Store
}

// ImportResult is what the import of one bundle did.
type ImportResult struct {
	Path   string                 `json:"path"`
	Bundle string                 `json:"bundle"`
	Class  contracts.SharingClass `json:"sharingClass"`
	Signer seal.Signer            `json:"signer"`
	// Attempts counts the attempts that are new or have changed, and Unchanged those that the log already had.
	Attempts  int `json:"attempts"`
	Unchanged int `json:"unchanged"`
	// Outranked counts the attempts of which the log has more than the bundle, and Erased those that an operator has erased.
	Outranked int `json:"outranked"`
	Erased    int `json:"erased"`
	// SenderErased lists the attempts that the log has, and that the sender has erased.
	SenderErased []string `json:"senderErased,omitempty"`
	// SenderErasedText is set if the sender has erased a text, which the log may have from before.
	SenderErasedText bool `json:"senderErasedText,omitzero"`
	// Sources and Bytes count the files that were stored.
	Sources int   `json:"sources"`
	Bytes   int64 `json:"bytes"`
	// Positions are those of the stored messages that hold native records.
	Positions []uint64 `json:"-"`
}

// bundleImport is the state of one bundle's import.
type bundleImport struct {
	*Importer
	ImportResult
	ctx    context.Context
	bundle *seal.Bundle
	erased map[string]bool
	screen *streams.ErasureFilter
	// changed is set whenever something is appended for the current attempt.
	changed bool
	// addedEarlier says of each file of an earlier generation whether this import has stored it.
	addedEarlier map[string]bool
}

// Import checks the bundle at a path, and appends nothing unless it passes.
func (im *Importer) Import(ctx context.Context, path string) (*ImportResult, error) {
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
	in := &bundleImport{Importer: im, ctx: ctx, bundle: b, erased: map[string]bool{}}
	in.ImportResult = ImportResult{Path: path, Bundle: b.ID, Class: b.Class, Signer: verification.Signer}
	return &in.ImportResult, in.importAll()
}

func (in *bundleImport) importAll() error {
	if err := in.importErasures(); err != nil {
		return err
	}
	ids := attemptIDs(in.bundle)
	if err := in.importEarlierGenerations(ids); err != nil {
		return err
	}
	for i, id := range ids {
		if err := in.importAttempt(id); err != nil {
			return fmt.Errorf("the attempt %s: %w", id, err)
		}
		streams.Report(in.ctx, streams.Progress{Task: "importing", Done: uint64(i + 1), Total: uint64(len(ids))})
	}
	if in.Attempts+in.Unchanged == 0 {
		return nil
	}
	for l, err := range readLines[export.Study](in.bundle, studiesFile) {
		if err == nil && !in.screen.Refuses(contracts.FactSubject(export.FactStudy, l.value.Definition.Name())) {
			err = appendIfChanged(in, export.FactStudy, l.value.Definition.Name(), 0, l.value)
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
	return appendMissing(in, contracts.FactSample, contracts.GlobalKey, samples, func(s contracts.Sample) (any, contracts.Time) { return s.ID, 0 })
}

func (in *bundleImport) importAttempt(id string) error {
	attempt, err := readAttempt(in.bundle, id)
	if err != nil {
		return err
	}
	if in.isErased(attempt) {
		in.Erased++
		return nil
	}
	if in.isOutranked(attempt) {
		in.Outranked++
		return nil
	}
	in.changed = false
	steps := []func(*export.Attempt) error{in.importResults, in.importFacts, in.importSenderLabels, in.addOwnLabels}
	if len(attempt.Sources) > 0 {
		steps[0] = in.importSources
	}
	for _, step := range steps {
		if err := step(attempt); err != nil {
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

// isOutranked reports whether the log already has a better version of an attempt: its native records,
// more imported records, or as many records with text where the bundle has none.
func (in *bundleImport) isOutranked(attempt *export.Attempt) bool {
	existing := in.Rows[attempt.Row.ID]
	if existing == nil || len(attempt.Sources) > 0 {
		return false
	}
	ours, theirs := existing.Records.Mapped, attempt.Row.Records.Mapped
	if existing.Derived == nil {
		return true
	}
	wouldLoseText := in.Class == contracts.SharePublic && existing.Derived.Class != in.Class
	return ours > theirs || ours == theirs && wouldLoseText
}

// importResults stores an attempt's files, and then appends the fact that makes them an attempt.
func (in *bundleImport) importResults(attempt *export.Attempt) error {
	id := attempt.Row.ID
	imported := export.Imported{Results: attempt.Results}
	stored := map[string]*string{eventsFile: &imported.Events, diffFile: &imported.Diff}
	attemptJSON, _ := in.bundle.Listed(attemptsDir + id + attemptFile)
	if attemptJSON.Bytes > streams.MaxMessage/2 {
		// The results are too large for one fact, so they are read from the stored file.
		stored[attemptFile] = &imported.File
		imported.Lines, imported.Assertions = nil, nil
	}
	for name, digest := range stored {
		if file, listed := in.bundle.Listed(attemptsDir + id + name); listed {
			*digest = file.SHA256
			source := export.Source{
				Subject: export.Subject(id, file.SHA256), Path: export.Harness + ":" + file.Path, Framing: contracts.FramingBytes, Generation: 1,
			}
			if err := in.store(source, file); err != nil {
				return err
			}
		}
	}
	imported.Digest = contracts.DeriveID(attemptJSON.SHA256, imported.Events, imported.Diff)
	imported.Row.Derived = &contracts.Provenance{Bundle: in.Bundle, Class: in.Class}
	if in.Signer.Established {
		imported.Row.Derived.Signer = in.Signer.KeyID
	}
	return decide(in, export.FactResults, id, 0, func(last *streams.Message) *export.Imported {
		// The same results are worth a new fact only if they now have a signer.
		existing, _ := streams.Fact(last, export.FactResults)
		same := existing.Digest == imported.Digest && existing.Row.Derived != nil
		if same && (existing.Row.Derived.Signer != "" || !in.Signer.Established) {
			return nil
		}
		return &imported
	})
}

func (in *bundleImport) importFacts(attempt *export.Attempt) error {
	id := attempt.Row.ID
	for i := range attempt.Judgments {
		attempt.Judgments[i].Attempt, attempt.Judgments[i].Derived = id, true
	}
	for i := range attempt.Decisions {
		attempt.Decisions[i].Attempt, attempt.Decisions[i].Derived = id, true
	}
	err := appendMissing(in, contracts.FactJudgment, id, attempt.Judgments, func(j contracts.Judgment) (any, contracts.Time) {
		return [2]any{j.ID, j.Time}, j.Time
	})
	if err == nil {
		err = appendMissing(in, contracts.FactDecision, id, attempt.Decisions, func(decision contracts.Decision) (any, contracts.Time) {
			return [3]any{decision.Assertion, decision.Time, decision.Decision}, decision.Time
		})
	}
	if err == nil && attempt.Run != nil && !in.screen.Refuses(contracts.FactSubject(export.FactRun, id)) {
		attempt.Run.ID = id
		err = appendIfChanged(in, export.FactRun, id, 0, *attempt.Run)
	}
	return err
}

// importSenderLabels appends the sender's labels of an attempt that came with its native records. They are
// dated to the export, so a later label or removal overrides them, whenever it arrives.
func (in *bundleImport) importSenderLabels(attempt *export.Attempt) error {
	labels := map[string]string{}
	if len(attempt.Sources) > 0 {
		// A label that came with a file may have been removed since.
		for _, s := range attempt.Sources {
			for key := range s.Labels {
				labels[key] = ""
			}
		}
		maps.Copy(labels, attempt.Row.Labels)
	}
	existing := in.Rows[attempt.Row.ID]
	if existing != nil && existing.Derived == nil {
		// A label that was set in this log stays.
		maps.DeleteFunc(labels, func(key, value string) bool { return existing.Labels[key] != "" || value == "" })
	}
	for key := range in.Labels {
		delete(labels, key)
	}
	return in.appendLabels(attempt.Row.ID, in.bundle.Created, labels)
}

// addOwnLabels gives an attempt the importer's labels.
func (in *bundleImport) addOwnLabels(attempt *export.Attempt) error {
	labels := maps.Clone(in.Labels)
	if existing := in.Rows[attempt.Row.ID]; existing != nil {
		maps.DeleteFunc(labels, func(key, value string) bool { return existing.Labels[key] == value })
	}
	return in.appendLabels(attempt.Row.ID, 0, labels)
}

func (in *bundleImport) appendLabels(attempt string, made contracts.Time, labels map[string]string) error {
	if len(labels) == 0 {
		return nil
	}
	return appendIfChanged(in, contracts.FactLabels, attempt, made, []contracts.Labelling{{Attempt: attempt, Labels: labels}})
}

// decide appends the fact that next computes from the latest one, unless next returns
// nil. The fact is dated to made, or to now if made is zero.
func decide[T any](in *bundleImport, kind fact.Kind[T], key string, made contracts.Time, next func(last *streams.Message) *T) error {
	if kind.Export() != fact.Exported {
		return fmt.Errorf("a bundle cannot hold a %s fact", kind.Name())
	}
	return streams.DecideAsOf(in.ctx, in.Log, kind, key, made, func(last *streams.Message) (*T, error) {
		data := next(last)
		in.changed = in.changed || data != nil
		return data, nil
	})
}

// appendIfChanged appends a fact, unless the latest fact of its kind and key is equal to it.
func appendIfChanged[T any](in *bundleImport, kind fact.Kind[T], key string, made contracts.Time, data T) error {
	return decide(in, kind, key, made, func(last *streams.Message) *T {
		if existing, known := streams.Fact(last, kind); known && reflect.DeepEqual(existing, data) {
			return nil
		}
		return &data
	})
}

// appendMissing appends, in order, each of the facts that the log lacks. describe returns a fact's identity, and when it was made.
func appendMissing[T any](in *bundleImport, kind fact.Kind[T], key string, facts []T, describe func(T) (any, contracts.Time)) error {
	if len(facts) == 0 {
		return nil
	}
	existing := map[any]int{}
	for m, err := range in.Log.On(in.ctx, contracts.FactSubject(kind, key)) {
		if err != nil {
			return err
		}
		if data, ok := streams.Fact(m, kind); ok {
			identity, _ := describe(data)
			existing[identity]++
		}
	}
	var made contracts.Time
	for _, data := range facts {
		identity, stated := describe(data)
		made = max(made, stated) // This keeps their order, whatever the writers' clocks said.
		existing[identity]--
		if existing[identity] < 0 {
			if err := decide(in, kind, key, made, func(*streams.Message) *T { return &data }); err != nil {
				return err
			}
		}
	}
	return nil
}
