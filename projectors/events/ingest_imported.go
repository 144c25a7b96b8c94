package events

import (
	"bytes"
	"context"

	"github.com/go-json-experiment/json"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/export"
	"github.com/ebo/ebo/store"
	"github.com/ebo/ebo/streams"
)

// An attempt that was imported from a bundle has results in place of native records. Its file of events is stored
// as a source that no normalizer reads, and a fact then assigns that source to the attempt.

const eventsPerImportedBlock = 500

// bundleFilePart is the part of each source that holds a bundle's file. It is empty, as no normalizer reads the source.
var bundleFilePart part

func importedEventsSource(imported *export.Imported) string {
	return contracts.SourceID(export.Subject(imported.Row.ID, imported.Events))
}

// applyImported stores an imported attempt. It ignores a fact that is invalid or lacks its files, as any publisher can append one.
func (ev *Events) applyImported(ctx context.Context, b *store.Batch, m *streams.Message, imported *export.Imported) error {
	id, sourceID := imported.Row.ID, importedEventsSource(imported)
	source, _ := sources.Get(b, sourceID)
	tail := source.Chain.Tail
	validFact := len(id) == idLength && m.Subject == contracts.FactSubject(export.FactResults, id) && imported.Row.Derived != nil
	hasEventsFile := tail.Position != 0 && tail.SHA256 == imported.Events && source.brokenReason() == "" && tail.Framing == contracts.FramingBytes
	if !validFact || !hasEventsFile {
		return nil
	}
	if complete, err := ev.loadResultsFile(ctx, b, imported); !complete {
		return err
	}
	if previous, known := importedAttempts.Get(b, id); known {
		bundleFilePart.deleteBlocks(b, id+importedEventsSource(&previous))
	}
	if _, known := sessions.Get(b, id); !known {
		sessions.Set(b, id, sessionInfo{Harness: imported.Row.Harness, NativeID: imported.Row.Session, Imported: true})
	}
	w := &importedEventsWriter{
		batch: b, row: &imported.Row, evidence: map[string][]string{},
		lineStart: contracts.Citation{Source: sourceID, Generation: tail.Generation},
	}
	if err := ev.copyBytes(ctx, b, source.citeAll(sourceID), w.write); err != nil {
		return err
	}
	w.flush()
	importedAttempts.Set(b, id, *imported)
	importedEvidence.Set(b, id, w.evidence)
	addBundleFile(b, id, sourceID)
	if imported.Diff != "" {
		addBundleFile(b, id, contracts.SourceID(export.Subject(id, imported.Diff)))
	}
	touchRelatives(b, []string{id}, m.Position)
	b.Touch(id, m.Position)
	return nil
}

// loadResultsFile fills in the lines and assertions from a file of their own, if they were too large for the fact.
// It reports whether the results are then complete.
func (ev *Events) loadResultsFile(ctx context.Context, b *store.Batch, imported *export.Imported) (complete bool, err error) {
	if imported.File == "" {
		return true, nil
	}
	sourceID := contracts.SourceID(export.Subject(imported.Row.ID, imported.File))
	source, _ := sources.Get(b, sourceID)
	if source.Chain.Tail.SHA256 != imported.File || source.brokenReason() != "" {
		return false, nil
	}
	data, err := ev.appendBytes(ctx, b, source.citeAll(sourceID), nil)
	var results export.Results
	if err != nil || json.Unmarshal(data, &results) != nil {
		return false, err
	}
	imported.Lines, imported.Assertions = results.Lines, results.Assertions
	addBundleFile(b, imported.Row.ID, sourceID)
	return true, nil
}

// addBundleFile lists a source among an attempt's sources, without any records.
func addBundleFile(b *store.Batch, attemptID, sourceID string) {
	if _, known := sources.Get(b, sourceID); known {
		sourceSessions.Set(b, sourceID+attemptID, struct{}{})
		parts.Set(b, attemptID+sourceID, bundleFilePart)
	}
}

// importedEventsWriter stores a bundle's file of events in blocks, where a search finds them like any other events.
type importedEventsWriter struct {
	batch *store.Batch
	row   *contracts.Attempt
	// evidence holds the ids of the events behind each observation.
	evidence map[string][]string
	// lineStart is where the current line starts, and line holds what has been read of that line.
	lineStart contracts.Citation
	line      []byte
	block     block
}

func (w *importedEventsWriter) write(piece []byte) error {
	for fragment := range bytes.Lines(piece) {
		w.line = append(w.line, fragment...)
		if line, complete := bytes.CutSuffix(w.line, []byte("\n")); complete {
			w.addLine(line)
			w.lineStart.Offset += int64(len(w.line))
			w.line = w.line[:0]
		}
	}
	return nil
}

func (w *importedEventsWriter) addLine(line []byte) {
	var exported export.Event
	if json.Unmarshal(line, &exported) != nil || len(exported.ID) != idLength {
		return
	}
	e := exported.Event
	e.Bound()
	e.Attempt, e.Harness = w.row.ID, w.row.Harness
	e.Cite = w.lineStart
	e.Cite.Length = int64(len(line))
	e.Family, e.Phase = e.Kind.Class()
	for _, observation := range exported.Counts {
		w.evidence[observation] = append(w.evidence[observation], e.ID)
	}
	// An event is found through a session whose id starts like the event's. A subagent's
	// event does not start like the attempt, so a placeholder session must lead from it to the attempt.
	placeholderID := e.ID[:contracts.EventIDStem] + w.row.ID[contracts.EventIDStem:]
	if placeholderID != w.row.ID {
		if _, known := sessions.Get(w.batch, placeholderID); !known {
			sessions.Set(w.batch, placeholderID, sessionInfo{Parent: w.row.ID, Imported: true})
		}
	}
	w.block = append(w.block, e)
	if len(w.block) == eventsPerImportedBlock {
		w.flush()
	}
}

func (w *importedEventsWriter) flush() {
	if len(w.block) > 0 {
		bundleFilePart.setBlock(w.batch, w.row.ID+w.lineStart.Source+store.Number(w.block[0].Cite.Offset), w.block)
		w.block = w.block[:0]
	}
}
