package bundle

import (
	"cmp"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/dossier"
)

// maxWholes bounds the whole texts that are held of one attempt. Past it, its events keep the views' shorter ones.
const maxWholes = 64 << 20

// wholes holds an attempt's texts as its records have them. Each is there under its record, and also
// without one, for an event that has its text from another's record, as a test run has its command.
type wholes struct {
	texts map[dossier.Whole]string
	size  int
}

// add reports whether the text can be restored.
func (ws *wholes) add(w *dossier.Whole) bool {
	ws.size += len(w.Text)
	for _, key := range []dossier.Whole{{Kept: w.Kept, Source: w.Source, Offset: w.Offset}, {Kept: w.Kept}} {
		if other, known := ws.texts[key]; known && other != w.Text || !known && ws.size > maxWholes {
			ws.texts[key] = "" // two that differ only in what was cut cannot be told apart
		} else if !known {
			ws.texts[key] = w.Text
		}
	}
	return ws.texts[dossier.Whole{Kept: w.Kept, Source: w.Source, Offset: w.Offset}] != ""
}

// restore gives an event its whole texts.
func (ws *wholes) restore(e *dossier.Event) {
	texts := []*string{&e.Text, &e.Command, &e.Path}
	for i := range e.Changes {
		texts = append(texts, &e.Changes[i].Path, &e.Changes[i].Removed, &e.Changes[i].Added)
	}
	cite := cmp.Or(e.Cite, &contracts.Citation{})
	for _, text := range texts {
		if kept := dossier.Key(*text); *text != "" {
			*text = cmp.Or(ws.texts[dossier.Whole{Kept: kept, Source: cite.Source, Offset: cite.Offset}], ws.texts[dossier.Whole{Kept: kept}], *text)
		}
	}
}
