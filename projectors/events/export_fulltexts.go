package events

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/export"
)

// maxFullText bounds the length of one full text.
const maxFullText = 1 << 20

// FullTexts reads an attempt's records again, and passes to add the original of each text that an event has truncated or masked.
// Scrubbing and masking need the originals, because truncation can leave half of a credential, which no pattern recognises.
func (ev *Events) FullTexts(ctx context.Context, a *Attempt, add func(export.FullText) error) error {
	changed := changedRecords{}
	for e := range a.Events() {
		changed.add(e)
	}
	return ev.fullTextsOf(ctx, a, changed, add)
}

// changedRecords holds the offsets of the records of which an event has truncated or masked a text.
type changedRecords map[generationID]map[int64]bool

func (offsetsIn changedRecords) add(e *contracts.Event) {
	masked := slices.ContainsFunc(textsOf(e), func(text string) bool { return strings.Contains(text, "[secret:") })
	if (e.Truncated || masked) && e.Kind != contracts.KindInjection {
		g := citedGeneration(e.Cite)
		if offsetsIn[g] == nil {
			offsetsIn[g] = map[int64]bool{}
		}
		offsetsIn[g][e.Cite.Offset] = true
	}
}

func (ev *Events) fullTextsOf(ctx context.Context, a *Attempt, offsetsIn changedRecords, add func(export.FullText) error) error {
	for _, g := range slices.SortedFunc(maps.Keys(offsetsIn), generationID.compare) {
		if generationInfo(a.view, g.sourceID, g.number).SessionCount > maxSessionsToReread {
			continue
		}
		r := ev.newRecordReader(ctx, a.view)
		for _, offset := range slices.Sorted(maps.Keys(offsetsIn[g])) {
			record, err := r.replayTo(g, offset)
			if err != nil {
				return err
			}
			for i := range record.Events {
				if err := addChangedTexts(&record.Events[i], &record.Whole[i], export.FullText{Source: g.sourceID, Offset: offset}, add); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// textsOf returns the texts of an event that may have been truncated or masked.
func textsOf(e *contracts.Event) []string {
	texts := []string{e.Text, e.Command, e.Path, e.Reason}
	for _, c := range e.Changes {
		texts = append(texts, c.Path, c.Removed, c.Added)
	}
	return texts
}

// addChangedTexts adds each text of the full event that differs in the stored event. The location says where their record lies.
func addChangedTexts(stored, full *contracts.Event, location export.FullText, add func(export.FullText) error) error {
	if stored.Kind == contracts.KindReasoning || stored.Kind == contracts.KindInjection {
		return nil
	}
	fullTexts := textsOf(full)
	for i, text := range textsOf(stored) {
		if text == fullTexts[i] {
			continue
		}
		location.Kept, location.Text = export.Key(text), contracts.ClipMiddle(fullTexts[i], maxFullText)
		if err := add(location); err != nil {
			return err
		}
	}
	return nil
}
