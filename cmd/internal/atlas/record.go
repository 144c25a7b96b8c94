package atlas

import (
	"bytes"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/streams"
)

// maxShown is how much of a record a page shows. The rest is a download away.
const maxShown = 256 << 10

type recordPage struct {
	Event *contracts.Event `json:"event"`
	// Path is that of the source.
	Path string `json:"path"`
	// Text is the record, or with Cut its start. /api/native has bytes that are no UTF-8 as they are.
	Text string `json:"text"`
	Cut  bool   `json:"cut"`
	// Masked says that the Atlas reads as an analyst.
	Masked bool `json:"masked"`
}

func record(v *visit) (any, error) {
	p, attempt, id := &recordPage{}, v.request.PathValue("attempt"), strings.ToUpper(v.request.PathValue("event"))
	found, err := streams.All(v.ctx, v.conn, query.Events, query.EventsRequest{Filter: contracts.Filter{Attempt: attempt}, IDs: []string{id}})
	if err != nil {
		return nil, err
	} else if len(found) == 0 {
		return nil, contracts.Missingf("the attempt has no event with the whole id %q; its source may have been rewritten since", id)
	}
	p.Event, v.Title = found[0], "Native record"
	p.Masked = streams.GetsMasked(v.conn)
	cite := p.Event.Cite
	err = together(func() error {
		pieces, err := streams.All(v.ctx, v.conn, query.Native, query.NativeRequest{ID: cite.Source, Generation: cite.Generation, Offset: cite.Offset, Length: min(cite.Length, maxShown)})
		p.Text, p.Cut = strings.ToValidUTF8(string(bytes.Join(pieces, nil)), "\uFFFD"), cite.Length > maxShown
		return err
	}, func() error {
		sources, err := streams.All(v.ctx, v.conn, query.Sources, query.SourcesRequest{Attempt: p.Event.Attempt})
		for _, source := range sources {
			if source.ID == cite.Source {
				p.Path = source.Path
			}
		}
		return err
	})
	return p, err
}

// legible is a record in the forms that are easier to read than its bytes.
type legible struct {
	Indented string
	// Texts are its first strings of several lines, each with its JSON pointer.
	Texts []field
	// Whole names the longest of them, if the event has only a part of its text.
	Whole string
}

// Legible returns nil for a record that is no JSON, or so deep that indenting would swell it.
func (p *recordPage) Legible() *legible {
	const deepest, texts = 40, 8
	l := &legible{}
	for d := jsontext.NewDecoder(strings.NewReader(p.Text), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)); ; {
		token, err := d.ReadToken()
		if err != nil {
			break
		} else if d.StackDepth() > deepest {
			return nil
		}
		if text := token.String(); token.Kind() == '"' && len(l.Texts) < texts && long(3, text) && strings.Contains(text, "\n") {
			l.Texts = append(l.Texts, field{string(d.StackPointer()), text})
		}
	}
	if p.Event.Truncated && len(l.Texts) > 0 {
		l.Whole = slices.MaxFunc(l.Texts, func(x, y field) int { return len(x.Value) - len(y.Value) }).Name
	}
	value := jsontext.Value(p.Text)
	if value.Indent(jsontext.WithIndent("  ")) != nil {
		return nil
	}
	l.Indented = string(value)
	return l
}

// native sends the bytes of a source or of an event's record, as a file that no browser will interpret.
func (a *Atlas) native(w http.ResponseWriter, r *http.Request) {
	v := a.newVisit(w, r)
	request, err := query.NativeRequest{ID: r.PathValue("id")}, v.begin()
	generation := int64(0)
	for name, number := range map[string]*int64{"generation": &generation, "offset": &request.Offset, "length": &request.Length} {
		if n, wrong := strconv.ParseUint(v.Get(name), 10, 63); wrong == nil {
			*number = int64(n)
		} else if v.params.Has(name) {
			err = contracts.Usagef("%s is a whole number", name)
		}
	}
	if request.Generation = int(generation); err != nil {
		a.fail(w, r, err)
		return
	}
	begun := false
	for piece, err := range streams.Ask(v.ctx, v.conn, query.Native, request) {
		switch {
		case err != nil && begun:
			panic(http.ErrAbortHandler) // so that a part does not pass for the whole
		case err != nil:
			a.fail(w, r, err)
			return
		case !begun:
			w.Header().Set("Content-Type", "application/octet-stream")
			w.Header().Set("Content-Disposition", `attachment; filename="`+strings.ToUpper(request.ID)+`.txt"`)
		}
		if _, err := w.Write(piece); err != nil {
			return
		}
		begun = true
	}
}
