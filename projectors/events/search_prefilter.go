package events

import (
	"slices"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/store"
)

// cutRecordsOf returns the records of which a block's events keep less text than a search reads.
func cutRecordsOf(events block) (records []contracts.Citation) {
	for i := range events {
		if e := &events[i]; e.Truncated && len(searchedTexts(e)) > 0 {
			records = append(records, e.Cite)
		}
	}
	return slices.Compact(records)
}

// mayMatch reports false only if the search finds nothing in an attempt. It looks at the bytes of the attempt's
// blocks, and at those of the records that were cut, and decodes neither.
func (s *searcher) mayMatch(attemptID string) (bool, error) {
	view := s.views[Name]
	for _, sessionID := range withDescendants(view, attemptID) {
		for key, stored := range parts.Scan(view, sessionID) {
			for _, encoded := range blocks.Raw(view, stored.blockKey(key), "") {
				if s.matcher.MayMatchIn(encoded) {
					return true, nil
				}
			}
			if found, err := s.mayMatchCutRecords(key, stored); found || err != nil {
				return found, err
			}
		}
	}
	return false, nil
}

func (s *searcher) mayMatchCutRecords(partKey string, stored part) (bool, error) {
	var p *openPart
	for key, records := range cutRecords.Scan(s.views[Name], partKey) {
		if p == nil {
			p = newOpenPart(s.views[Name], partKey, stored)
		}
		for _, cite := range records {
			e := contracts.Event{Cite: cite}
			p.restoreLocation(&e, store.NumberIn(key))
			data, err := s.records.bytesAt(e.Cite)
			if err != nil || s.matcher.MayMatchIn(data) {
				return err == nil, err
			}
		}
	}
	return false, nil
}
