package events

import (
	"fmt"
	"log/slog"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/projectors/internal/worker"
	"github.com/ebo/ebo/store"
	"github.com/ebo/ebo/streams"
	"github.com/ebo/ebo/streams/server"
)

// TestCases runs testdata/*.txtar, whose README gives the notation.
func TestCases(t *testing.T) {
	slog.SetDefault(slog.New(slog.DiscardHandler))
	archives, err := filepath.Glob("testdata/*.txtar")
	check(t, err)
	for _, path := range archives {
		archive, err := txtar.ParseFile(path)
		check(t, err)
		for _, c := range archive.Files {
			t.Run(c.Name, func(t *testing.T) {
				t.Parallel()
				r := newRig(t)
				for line := range strings.Lines(string(c.Data)) {
					if command, words, ok := strings.Cut(line, ":"); ok && !strings.HasPrefix(line, "#") {
						r.run(strings.Fields(command), strings.Fields(words))
					}
				}
			})
		}
	}
}

// rig is a log and its events view.
type rig struct {
	t        *testing.T
	log      *streams.Log
	events   *Events
	pipeline *worker.Pipeline
	random   *rand.Rand
	writers  map[string]*streams.Writer

	follower worker.Follower[*contracts.Event]
	followed uint64
}

func newRig(t *testing.T) *rig {
	srv, err := server.Start(t.Context(), server.Config{Dir: t.TempDir()})
	check(t, err)
	t.Cleanup(srv.Close)
	r := &rig{t: t, log: srv.Log, random: rand.New(rand.NewPCG(1, 1)), writers: map[string]*streams.Writer{}}
	r.events = New([]contracts.Adapter{toy{}}, r.log)
	r.pipeline, err = worker.Start(r.log, t.TempDir(), []worker.Projector{r.events.Projector()})
	check(t, err)
	t.Cleanup(r.pipeline.Close)
	r.follower = r.events.Feed().Follower(query.TailRequest{Resume: &query.Bookmark{}})
	return r
}

func (r *rig) run(command, words []string) {
	switch verb := command[0]; verb {
	case "write", "document", "append":
		r.write(verb, command[1], strings.Join(command[2:], ""), words)
	case "erased":
		erasure := contracts.Erasure{Sessions: []string{contracts.SessionID("toy", command[1])}}
		check(r.t, streams.Append(r.t.Context(), r.log, contracts.FactErasure, contracts.GlobalKey, erasure))
	default:
		var got []string
		check(r.t, r.pipeline.Read(r.t.Context(), Name, func(views worker.Views) error {
			got = r.ask(views, verb, strings.Join(command[1:], ""))
			return nil
		}))
		if !slices.Equal(got, words) {
			r.t.Errorf("%s: got %v, want %v", strings.Join(command, " "), got, words)
		}
	}
}

func (r *rig) write(verb, file, header string, words []string) {
	encode := func(record any) []byte {
		data, err := json.Marshal(record)
		check(r.t, err)
		return append(data, '\n')
	}
	var data []byte
	if header != "" {
		data = encode(toyRecord{Header: header})
	}
	var items []toyRecord
	for _, word := range words {
		line := encode(toyRecord{Word: word})
		items = append(items, toyRecord{Word: word})
		switch word {
		case "garbage":
			line = []byte("garbage\n")
		case "torn":
			line = line[:len(line)/2]
		}
		data = append(data, line...)
	}
	if verb == "document" {
		data = encode(struct {
			Header string      `json:"header"`
			Items  []toyRecord `json:"items"`
		}{header, items})
	}
	name, o := options(file)
	if verb != "append" {
		tail := contracts.Tail{Subject: "ebo.native.toy.test." + name, Path: name, Framing: contracts.FramingLines}
		if w := r.writers[name]; w != nil {
			tail.Position, tail.Generation = w.Tail.Position, w.Tail.Generation
		}
		if o["generation"] != "" {
			tail.Generation = int(o["generation"][0]-'0') - 1
		}
		if o["bundle"] != "" {
			tail.Binding = contracts.Binding{Harness: "toy", Session: o["bundle"]}
		}
		r.writers[name] = r.log.Begin(tail)
	}
	for first := true; first || len(data) > 0; first = false {
		size := min(len(data), 1+r.random.IntN(2*len(data)+1))
		check(r.t, r.writers[name].Append(r.t.Context(), data[:size]))
		data = data[size:]
	}
}

func (r *rig) ask(views worker.Views, verb, session string) (got []string) {
	id := contracts.SessionID("toy", session)
	switch verb {
	case "tail":
		for e := range r.follower(views, r.followed) {
			got = append(got, e.Text)
		}
		r.followed = views[Name].Checkpoint.Position
	case "attempts":
		for id := range store.Changed(views[Name], 0) {
			if a := r.events.Open(views, id); a != nil {
				got = append(got, strings.Join(r.texts(views, a), "-"))
			}
		}
		slices.Sort(got)
	case "events":
		got = r.texts(views, r.events.Open(views, id))
	case "gaps":
		got = strings.Fields(strings.Join(r.events.Open(views, id).Row.Gaps, "; "))
	case "search":
		for id := range store.Changed(views[Name], 0) {
			if r.events.SearchMatcher(r.t.Context(), views, session)(id) {
				got = append(got, r.events.Open(views, id).Row.Session)
			}
		}
	case "sources":
		for _, row := range r.events.sourceRows(views, query.SourcesRequest{}) {
			got = append(got, fmt.Sprint(row.Path, row.Generation))
		}
	case "forgetting":
		if session == "" {
			for id = range store.Changed(views[Name], 0) {
				if r.events.Open(views, id) != nil {
					break
				}
			}
		}
		h, err := r.events.holding(views, []string{id})
		check(r.t, err)
		for _, tail := range h.Sources {
			got = append(got, fmt.Sprint(tail.Path, tail.Generation))
		}
		for _, other := range h.Sharing {
			got = append(got, "+"+r.events.Open(views, other).Row.Session)
		}
	default:
		r.t.Fatalf("unknown command %q", verb)
	}
	return got
}

// texts lists an attempt's events, and checks that each has an id of its own and cites its record.
func (r *rig) texts(views worker.Views, a *Attempt) (texts []string) {
	if a == nil {
		return nil
	}
	ids := map[string]bool{}
	for e := range a.Events() {
		var cited []byte
		check(r.t, r.events.copyBytes(r.t.Context(), views[Name], e.Cite, func(piece []byte) error {
			cited = append(cited, piece...)
			return nil
		}))
		text, _ := options(strings.TrimPrefix(jsonl.As[toyRecord](cited).Word, "^"))
		if text != e.Text || ids[e.ID] || !slices.Contains(a.generations(), generation{e.Cite.Source, e.Cite.Generation}) {
			r.t.Errorf("%s has the id %s, and cites %q in generation %d", e.Text, e.ID, cited, e.Cite.Generation)
		}
		ids[e.ID] = true
		if e.Agent != "" {
			text = e.Agent + "/" + text
		}
		texts = append(texts, text)
	}
	return texts
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
