package bundle

import (
	"cmp"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/export"
)

// maxFullTextBytes bounds the full texts that are held for one attempt. Beyond it, events keep the truncated texts of the views.
const maxFullTextBytes = 64 << 20

// fullTexts holds an attempt's texts as its records have them, before the views truncated or masked them.
// Each text has two keys: one with its record, and one without. The second is for an event whose text
// comes from another event's record, as a test run's command does.
type fullTexts struct {
	texts map[export.FullText]string
	size  int
}

// add stores a full text, and reports whether it can be restored.
func (ft *fullTexts) add(w *export.FullText) bool {
	ft.size += len(w.Text)
	for _, key := range []export.FullText{{Kept: w.Kept, Source: w.Source, Offset: w.Offset}, {Kept: w.Kept}} {
		other, known := ft.texts[key]
		// Two texts that differ only in their truncated part have the same key, so neither can be restored.
		ambiguous := known && other != w.Text
		if ambiguous || !known && ft.size > maxFullTextBytes {
			ft.texts[key] = ""
		} else if !known {
			ft.texts[key] = w.Text
		}
	}
	return ft.texts[export.FullText{Kept: w.Kept, Source: w.Source, Offset: w.Offset}] != ""
}

// restore replaces an event's texts with the full ones.
func (ft *fullTexts) restore(e *export.Event) {
	texts := []*string{&e.Text, &e.Command, &e.Path}
	for i := range e.Changes {
		texts = append(texts, &e.Changes[i].Path, &e.Changes[i].Removed, &e.Changes[i].Added)
	}
	cite := cmp.Or(e.Cite, &contracts.Citation{})
	for _, text := range texts {
		kept := export.Key(*text)
		if *text != "" {
			*text = cmp.Or(ft.texts[export.FullText{Kept: kept, Source: cite.Source, Offset: cite.Offset}], ft.texts[export.FullText{Kept: kept}], *text)
		}
	}
}
