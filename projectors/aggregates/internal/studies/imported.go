package studies

import (
	"iter"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/export"
	"github.com/ebo/ebo/contracts/study"
	"github.com/ebo/ebo/store"
	"github.com/ebo/ebo/streams"
)

// Studies that were imported from bundles have tables of their own, and are shown only if this log has not frozen the same
// revision. So another person's runs never replace local runs, and never count against local caps.
const (
	importedStudies store.Table[export.Study] = 'D' // id@revision
	importedResults store.Table[study.Result] = 'E' // see runKey, then the attempt's number and id, or skipped
	importedKeys    store.Table[string]       = 'F' // attempt: its key in the table of imported results
)

func applyImported(b *store.Batch, m *streams.Message) {
	if s, ok := streams.Fact(m, export.FactStudy); ok && s.Definition.Sound() {
		importedStudies.Set(b, s.Definition.Name(), s)
		for _, r := range s.Skipped {
			if r.StudyName() == s.Definition.Name() {
				importedResults.Set(b, runKey(r.Run)+skipped, r)
			}
		}
	}
	if r, ok := streams.Fact(m, export.FactRun); ok && m.Subject == contracts.FactSubject(export.FactRun, r.ID) && r.Number > 0 {
		if before, known := importedKeys.Get(b, r.ID); known {
			importedResults.Delete(b, before)
		}
		key := runKey(r.Run) + store.Number(r.Number) + r.ID
		importedResults.Delete(b, runKey(r.Run)+skipped)
		importedResults.Set(b, key, r)
		importedKeys.Set(b, r.ID, key)
		b.Touch(r.ID, m.Position)
	}
}

// ResultOf returns the result of an attempt that a runner launched, in this log or in an imported bundle, or nil. It leaves
// Latest unset.
func ResultOf(view store.Reader, attempt string) *study.Result {
	var result study.Result
	if keys, launched := resultKeys.Get(view, attempt); launched {
		result, _ = results.Get(view, keys[0])
	} else if key, known := importedKeys.Get(view, attempt); known {
		result, _ = importedResults.Get(view, key)
	} else {
		return nil
	}
	result.Latest = false
	return &result
}

// allRevisions yields the revisions whose names have a prefix: first this log's own, and then the imported ones.
func allRevisions(view store.Reader, prefix string) iter.Seq[study.Frozen] {
	return func(yield func(study.Frozen) bool) {
		for _, frozen := range revisions.Scan(view, prefix) {
			if !yield(frozen) {
				return
			}
		}
		for name, s := range importedStudies.Scan(view, prefix) {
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

// ForExport returns a revision as a bundle carries it. An imported revision has its prompts. For this log's own, the caller
// must add them.
func ForExport(view store.Reader, name string) (s export.Study, own, known bool) {
	frozen, own := revisions.Get(view, name)
	if !own {
		s, known = importedStudies.Get(view, name)
		return s, false, known
	}
	s = export.Study{Definition: frozen.Study, Frozen: frozen.Time, Prompts: map[string]string{}, ConditionPrompts: map[string]string{}}
	for r := range resultsOf(view, &frozen.Study) {
		if r.Skipped != "" {
			s.Skipped = append(s.Skipped, *r)
		}
	}
	return s, true, true
}
