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

// maxRecordBytes is how much of a record the page shows. The whole record can be downloaded.
const maxRecordBytes = 256 << 10

type recordPage struct {
	Event *contracts.Event `json:"event"`
	// Path is the path of the record's source.
	Path string `json:"path"`
	// Text is the record, or its start if Truncated is set. Invalid UTF-8 is replaced here; /api/native returns the exact bytes.
	Text      string `json:"text"`
	Truncated bool   `json:"cut"`
	// Masked is set if credentials are masked, because the Atlas is connected as an analyst.
	Masked bool `json:"masked"`
}

func handleRecord(pc *pageContext) (any, error) {
	p := &recordPage{}
	attempt := pc.httpRequest.PathValue("attempt")
	id := strings.ToUpper(pc.httpRequest.PathValue("event"))
	found, err := streams.All(pc.ctx, pc.conn, query.Events, query.EventsRequest{Filter: contracts.Filter{Attempt: attempt}, IDs: []string{id}})
	if err != nil {
		return nil, err
	}
	if len(found) == 0 {
		return nil, contracts.Missingf("the attempt has no event with the whole id %q; its source may have been rewritten since", id)
	}
	p.Event, pc.Title = found[0], "Native record"
	p.Masked = streams.GetsMasked(pc.conn)
	cite := p.Event.Cite
	err = concurrently(func() error {
		request := query.NativeRequest{ID: cite.Source, Generation: cite.Generation, Offset: cite.Offset, Length: min(cite.Length, maxRecordBytes)}
		chunks, err := streams.All(pc.ctx, pc.conn, query.Native, request)
		p.Text = strings.ToValidUTF8(string(bytes.Join(chunks, nil)), "\uFFFD")
		p.Truncated = cite.Length > maxRecordBytes
		return err
	}, func() error {
		sources, err := streams.All(pc.ctx, pc.conn, query.Sources, query.SourcesRequest{Attempt: p.Event.Attempt})
		for _, source := range sources {
			if source.ID == cite.Source {
				p.Path = source.Path
			}
		}
		return err
	})
	return p, err
}

// formattedRecord is a record in forms that are easier to read than its bytes.
type formattedRecord struct {
	Indented string
	// Texts are the record's first multi-line strings, each named by its JSON pointer.
	Texts []nameValue
	// Expanded names the text that the page shows unfolded: the longest one, if the event's own text is truncated.
	Expanded string
}

// Formatted returns nil for a record that is not JSON, or is nested so deeply that indenting would make it huge.
func (p *recordPage) Formatted() *formattedRecord {
	const maxDepth, maxTexts = 40, 8
	formatted := &formattedRecord{}
	d := jsontext.NewDecoder(strings.NewReader(p.Text), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	for {
		token, err := d.ReadToken()
		if err != nil {
			break
		}
		if d.StackDepth() > maxDepth {
			return nil
		}
		text := token.String()
		isMultiline := token.Kind() == '"' && isLong(3, text) && strings.Contains(text, "\n")
		if isMultiline && len(formatted.Texts) < maxTexts {
			formatted.Texts = append(formatted.Texts, nameValue{string(d.StackPointer()), text})
		}
	}
	if p.Event.Truncated && len(formatted.Texts) > 0 {
		formatted.Expanded = slices.MaxFunc(formatted.Texts, func(x, y nameValue) int { return len(x.Value) - len(y.Value) }).Name
	}
	value := jsontext.Value(p.Text)
	if value.Indent(jsontext.WithIndent("  ")) != nil {
		return nil
	}
	formatted.Indented = string(value)
	return formatted
}

// serveNative sends the bytes of a source or of an event's record as a download.
func (a *Atlas) serveNative(w http.ResponseWriter, r *http.Request) {
	pc := a.newPageContext(w, r)
	request := query.NativeRequest{ID: r.PathValue("id")}
	err := pc.prepare()
	generation := int64(0)
	for name, number := range map[string]*int64{"generation": &generation, "offset": &request.Offset, "length": &request.Length} {
		if n, parseErr := strconv.ParseUint(pc.Param(name), 10, 63); parseErr == nil {
			*number = int64(n)
		} else if pc.params.Has(name) {
			err = contracts.Usagef("%s is a whole number", name)
		}
	}
	request.Generation = int(generation)
	if err != nil {
		a.writeError(w, r, err)
		return
	}
	file := &download{w: w, name: strings.ToUpper(request.ID) + ".txt"}
	for chunk, err := range streams.Ask(pc.ctx, pc.conn, query.Native, request) {
		if err == nil {
			_, err = file.Write(chunk)
		}
		if err != nil {
			a.failDownload(file, r, err)
			return
		}
	}
}
