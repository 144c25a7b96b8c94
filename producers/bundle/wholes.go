package bundle

import (
	"cmp"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/export"
)

// maxWholes bounds the whole texts that are held of one attempt. Past it, its events keep the views' shorter ones.
const maxWholes = 64 << 20

// wholes holds an attempt's texts as its records have them. Each is there under its record, and also
// without one, for an event that has its text from another's record, as a test run has its command.
type wholes struct {
	texts map[export.Whole]string
	size  int
}

// add reports whether the text can be restored.
func (ws *wholes) add(w *export.Whole) bool {
	ws.size += len(w.Text)
	for _, key := range []export.Whole{{Kept: w.Kept, Source: w.Source, Offset: w.Offset}, {Kept: w.Kept}} {
		if other, known := ws.texts[key]; known && other != w.Text || !known && ws.size > maxWholes {
			ws.texts[key] = "" // two that differ only in what was cut cannot be told apart
		} else if !known {
			ws.texts[key] = w.Text
		}
	}
	return ws.texts[export.Whole{Kept: w.Kept, Source: w.Source, Offset: w.Offset}] != ""
}

// restore gives an event its whole texts.
func (ws *wholes) restore(e *export.Event) {
	texts := []*string{&e.Text, &e.Command, &e.Path}
	for i := range e.Changes {
		texts = append(texts, &e.Changes[i].Path, &e.Changes[i].Removed, &e.Changes[i].Added)
	}
	cite := cmp.Or(e.Cite, &contracts.Citation{})
	for _, text := range texts {
		if kept := export.Key(*text); *text != "" {
			*text = cmp.Or(ws.texts[export.Whole{Kept: kept, Source: cite.Source, Offset: cite.Offset}], ws.texts[export.Whole{Kept: kept}], *text)
		}
	}
}
