package events

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/google/go-cmp/cmp"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/projectors/internal/worker"
	"github.com/ebo/ebo/store"
	"github.com/ebo/ebo/streams"
)

// testLog is the log of one case. Its fixtures use it one after another, which saves starting a server for each.
type testLog struct {
	*streams.Log
	end uint64
}

// fixture is an events view of only those messages that were sent through it.
type fixture struct {
	t    *testing.T
	name string

	log *testLog
	// origin keeps the fixture's subjects apart from those of the case's other fixtures.
	origin  string
	writers map[string]*streams.Writer

	events *Events
	view   *store.View
	// downstream holds a dump of each attempt, which is updated only when the view marks the
	// attempt as changed, as a later projector's would be.
	downstream map[string][]string

	follower worker.Follower[*contracts.Event]
	followed uint64
}

func newFixture(t *testing.T, log *testLog, name string) *fixture {
	folder := store.Open(t.TempDir())
	t.Cleanup(folder.Close)
	view, err := folder.Build(Name, "test")
	check(t, err)
	t.Cleanup(view.Drop)
	ev := New([]contracts.Adapter{toyAdapter{}}, log.Log)
	return &fixture{
		t: t, name: name, log: log, origin: fmt.Sprint("after", log.end), writers: map[string]*streams.Writer{},
		events: ev, view: view, downstream: map[string][]string{},
		follower: ev.Feed().Follower(query.TailRequest{Resume: &query.Bookmark{}}),
	}
}

// send appends each message to the log, and applies it to the view.
func (f *fixture) send(messages []message) {
	for _, m := range messages {
		f.appendToLog(m)
		f.log.end++
		stored, err := f.log.Get(f.t.Context(), f.log.end)
		check(f.t, err)
		b := f.view.Batch()
		f.apply(b, stored)
		check(f.t, b.Commit(store.Checkpoint{Position: f.log.end}))
		b.Close()
		f.read(func(views worker.Views) { f.dumpChanged(views, f.log.end-1, f.downstream) })
	}
}

func (f *fixture) apply(b *store.Batch, m *streams.Message) {
	prepared, err := f.events.parse(f.t.Context(), serialView{b}, m, nil)
	check(f.t, err)
	if prepared != nil {
		check(f.t, prepared.Apply(b))
	} else {
		check(f.t, f.events.apply(f.t.Context(), b, m))
	}
}

// serialView is the [worker.OwnView] of a projector that has one message at a time.
type serialView struct{ view store.Reader }

func (s serialView) Read(read func(store.Reader))        { read(s.view) }
func (s serialView) ReadInOrder(read func(store.Reader)) { read(s.view) }

func (f *fixture) appendToLog(m message) {
	if m.step.verb == "erased" {
		erasure := contracts.Erasure{Sessions: []string{toySessionID(m.step.target)}}
		check(f.t, streams.Append(f.t.Context(), f.log.Log, contracts.FactErasure, contracts.GlobalKey, erasure))
		return
	}
	file, options := parseOptions(m.step.target)
	if m.first && m.step.verb != "append" {
		f.beginGeneration(file, options)
	}
	check(f.t, f.writers[file].Append(f.t.Context(), m.data))
}

func (f *fixture) beginGeneration(file string, options map[string]string) {
	tail := contracts.Tail{Subject: "ebo.native.toy." + f.origin + "." + file, Path: file, Framing: contracts.FramingLines}
	if w := f.writers[file]; w != nil {
		tail.Position = w.Tail.Position
		tail.Generation = w.Tail.Generation
	}
	if number, err := strconv.Atoi(options["generation"]); err == nil {
		tail.Generation = number - 1
	}
	if bundle := options["bundle"]; bundle != "" {
		tail.Binding = contracts.Binding{Harness: "toy", Session: bundle}
	}
	f.writers[file] = f.log.Begin(tail)
}

func (f *fixture) read(use func(worker.Views)) {
	snapshot := f.view.Snapshot()
	defer snapshot.Close()
	use(worker.Views{Name: snapshot})
	check(f.t, snapshot.Err())
}

// finish returns a dump of all attempts, and checks that the view has marked every change of one.
func (f *fixture) finish() map[string][]string {
	all := map[string][]string{}
	f.read(func(views worker.Views) { f.dumpChanged(views, 0, all) })
	if diff := cmp.Diff(all, f.downstream); diff != "" {
		f.t.Errorf("%s: an attempt has changed without being marked as changed:\n%s", f.name, diff)
	}
	return all
}

// dumpChanged puts into dumps the events and the row, as JSON, of each attempt that has changed after a position.
func (f *fixture) dumpChanged(views worker.Views, after uint64, dumps map[string][]string) {
	for id := range store.Changed(views[Name], after) {
		delete(dumps, id)
		a := f.events.Open(views, id)
		if a == nil {
			continue
		}
		add := func(value any) {
			data, err := json.Marshal(value, json.Deterministic(true))
			check(f.t, err)
			dumps[id] = append(dumps[id], string(data))
		}
		for e := range a.Events() {
			// A source's id differs between fixtures, and its path does not.
			dumped := *e
			dumped.Cite.Source = citedPath(views, e)
			add(dumped)
		}
		add(a.Row)
	}
}

func citedPath(views worker.Views, e *contracts.Event) string {
	s, _ := sources.Get(views[Name], e.Cite.Source)
	return s.Chain.Tail.Path
}

func (f *fixture) expect(s step) {
	f.read(func(views worker.Views) {
		if got := f.answer(views, s); !slices.Equal(got, s.words) {
			f.t.Errorf("%s: %s %s: got %v, want %v", f.name, s.verb, s.target, got, s.words)
		}
	})
}

// answer returns the words that the view gives for an expectation.
func (f *fixture) answer(views worker.Views, s step) (got []string) {
	a := f.events.Open(views, toySessionID(s.target))
	switch s.verb {
	case "ids":
		return slices.SortedFunc(slices.Values(s.words), func(x, y string) int { return strings.Compare(toySessionID(x), toySessionID(y)) })
	case "tail":
		for e := range f.follower(views, f.followed) {
			got = append(got, e.Text)
		}
		f.followed = views[Name].Checkpoint.Position
	case "attempts":
		for _, a := range f.attempts(views) {
			got = append(got, strings.Join(f.texts(views, a), "-"))
		}
		slices.Sort(got)
	case "events":
		return f.texts(views, a)
	case "cited":
		paths := map[string]bool{}
		for e := range a.Events() {
			paths[citedPath(views, e)] = true
		}
		return slices.Sorted(maps.Keys(paths))
	case "channels":
		return a.Channels()
	case "state":
		f.texts(views, a) // the state is known once the events have been read
		return []string{string(a.Row.State)}
	case "gaps":
		return strings.Fields(strings.Join(a.Row.Gaps, "; "))
	case "search":
		for _, a := range f.attempts(views) {
			search := Search{Text: s.target, FirstOnly: true, Hit: func(*query.SearchHit) error {
				got = append(got, a.Row.Session)
				return nil
			}}
			if err := f.events.Search(f.t.Context(), views, []string{a.Row.ID}, search); err != nil {
				f.t.Fatal(err)
			}
		}
		slices.Sort(got)
	case "sources":
		for _, row := range f.events.sourceRows(views, query.SourcesRequest{}) {
			got = append(got, fmt.Sprint(row.Path, row.Generation))
		}
	case "forgetting":
		if s.target == "" {
			a = f.attempts(views)[0]
		}
		return f.erasedWith(views, a)
	default:
		f.t.Fatalf("unknown command %q", s.verb)
	}
	return got
}

func (f *fixture) attempts(views worker.Views) (all []*Attempt) {
	for id := range store.Changed(views[Name], 0) {
		if a := f.events.Open(views, id); a != nil {
			all = append(all, a)
		}
	}
	return all
}

// erasedWith lists the generations that erasing an attempt would remove, and then the other attempts in them.
func (f *fixture) erasedWith(views worker.Views, a *Attempt) (words []string) {
	plan, err := f.events.erasurePlan(views, []string{a.Row.ID})
	check(f.t, err)
	for _, tail := range plan.Sources {
		words = append(words, fmt.Sprint(tail.Path, tail.Generation))
	}
	slices.Sort(words)
	for _, other := range plan.Sharing {
		words = append(words, "+"+f.events.Open(views, other).Row.Session)
	}
	return words
}

// texts lists an attempt's events, and checks that each has an id of its own and cites its record.
func (f *fixture) texts(views worker.Views, a *Attempt) (texts []string) {
	if a == nil {
		return nil
	}
	ids := map[string]bool{}
	for e := range a.Events() {
		cited, err := f.events.appendBytes(f.t.Context(), views[Name], e.Cite, nil)
		check(f.t, err)
		text, _ := parseOptions(strings.TrimPrefix(jsonl.As[toyRecord](cited).Word, "^"))
		listed := slices.Contains(a.generations(), citedGeneration(e.Cite))
		if text != e.Text || ids[e.ID] || !listed {
			f.t.Errorf("%s: %s has the id %s, and cites %q in generation %d", f.name, e.Text, e.ID, cited, e.Cite.Generation)
		}
		ids[e.ID] = true
		if e.Agent != "" {
			text = e.Agent + "/" + text
		}
		texts = append(texts, text)
	}
	return texts
}
