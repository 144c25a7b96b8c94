package studies

import (
	"iter"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/export"
	"github.com/ebo/ebo/contracts/study"
	"github.com/ebo/ebo/store"
	"github.com/ebo/ebo/streams"
)

// What bundles say of studies lies apart, and shows only where this log has no such revision of its
// own. So a stranger's runs never stand for one's own, nor count against one's caps.
const (
	derivedStudies store.Table[export.Study] = 'D' // id@revision
	derivedResults store.Table[study.Result] = 'E' // see runKey, then the attempt's number and id, or skipped
	derivedKeys    store.Table[string]       = 'F' // attempt: its key among those
)

func applyDerived(b *store.Batch, m *streams.Message) {
	if s, ok := streams.Fact(m, export.FactStudy); ok && s.Definition.Sound() {
		derivedStudies.Set(b, s.Definition.Name(), s)
		for _, r := range s.Skipped {
			if r.StudyName() == s.Definition.Name() {
				derivedResults.Set(b, runKey(r.Run)+skipped, r)
			}
		}
	}
	if r, ok := streams.Fact(m, export.FactRun); ok && m.Subject == contracts.FactSubject(export.FactRun, r.ID) && r.Number > 0 {
		if before, known := derivedKeys.Get(b, r.ID); known {
			derivedResults.Delete(b, before)
		}
		key := runKey(r.Run) + store.Number(r.Number) + r.ID
		derivedResults.Delete(b, runKey(r.Run)+skipped)
		derivedResults.Set(b, key, r)
		derivedKeys.Set(b, r.ID, key)
		b.Touch(r.ID, m.Position)
	}
}

// ResultOf returns what a runner said of an attempt, here or in a bundle, or nil. It leaves Latest unset.
func ResultOf(view store.Reader, attempt string) *study.Result {
	var result study.Result
	if a, launched := accounts.Get(view, attempt); launched {
		result, _ = results.Get(view, resultKey(view, &a))
	} else if key, known := derivedKeys.Get(view, attempt); known {
		result, _ = derivedResults.Get(view, key)
	} else {
		return nil
	}
	result.Latest = false
	return &result
}

// allRevisions yields the revisions whose names start so: this log's own, and then those of bundles.
func allRevisions(view store.Reader, prefix string) iter.Seq[study.Frozen] {
	return func(yield func(study.Frozen) bool) {
		for _, frozen := range revisions.Scan(view, prefix) {
			if !yield(frozen) {
				return
			}
		}
		for name, s := range derivedStudies.Scan(view, prefix) {
			if !isOwn(view, name) && !yield(study.Frozen{Study: s.Definition, Time: s.Frozen}) {
				return
			}
		}
	}
}

func isOwn(view store.Reader, name string) bool {
	_, own := revisions.Get(view, name)
	return own
}

// ForExport returns a revision as a bundle carries it. Only one that came in a bundle has its prompts yet.
func ForExport(view store.Reader, name string) (s export.Study, own, known bool) {
	frozen, own := revisions.Get(view, name)
	if !own {
		s, known = derivedStudies.Get(view, name)
		return s, false, known
	}
	s = export.Study{Definition: frozen.Study, Frozen: frozen.Time, Prompts: map[string]string{}}
	for r := range resultsOf(view, name) {
		if r.Skipped != "" {
			s.Skipped = append(s.Skipped, *r)
		}
	}
	return s, true, true
}
