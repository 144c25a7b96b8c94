package main

import (
	"bytes"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/ebo/ebo/contracts"
)

func (m *machine) tail(flags ...string) *process {
	m.t.Helper()
	return m.start(m.command(append([]string{"tail", "--json"}, flags...)...), "listening")
}

func TestTailHasNoGapAndNoRepeatWhateverHappensToTheNode(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	text, written := transcript("long", 400, 100), 0
	// Each part ends inside a record.
	add := func() {
		written += len(text)/8 + 1
		m.run("import", m.write("long.jsonl", text[:min(written, len(text))]))
	}
	add()
	stored := len(m.ids("events"))
	all, fromNow := m.tail("--since", "2026-01-01"), m.tail()
	for _, disrupt := range []func(){
		func() {},
		func() { m.run("stop") },
		func() { check(t, m.node().Kill()) },
		func() { m.run("replay") },
		func() { m.run("stop"); check(t, os.RemoveAll(filepath.Join(m.data, "views"))) },
		func() { m.run("import", m.write("a copy.jsonl", text[:written])) },
		func() { m.run("import", m.write("long.jsonl", append([]byte("\n"), text[:written]...))) },
	} {
		disrupt()
		add()
	}
	want := m.ids("events")
	all.expectIDs(want)
	fromNow.expectIDs(want[stored:])
	if !slices.Equal(m.idsIn(all.stdout.String()), want) {
		t.Error("the events came in another order")
	}
	if code := all.end(os.Interrupt); code != 0 {
		t.Errorf("Ctrl-C gave exit %d", code)
	}
}

func TestTailSurvivesAKillWhileItPrintsStoredEvents(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.run("import", m.write("long.jsonl", transcript("long", 1500, 100)))
	// While nobody reads its output, the tail stays in the first of several pages.
	tail := &process{Cmd: m.command("tail", "--json", "--since", "2026-01-01"), m: m}
	tail.stdout.mu.Lock()
	tail.launch("listening")
	check(t, m.node().Kill())
	tail.stdout.mu.Unlock()
	tail.awaitStderr("listening", 2)
	m.run("import", m.write("next.jsonl", transcript("next", 1, 100)))
	tail.expectIDs(m.ids("events"))
}

func TestTailSelectsAndGoesByArrivalWhereThereIsNoTime(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	timeless := m.read(native("codex/exec.jsonl"))
	m.run("import", m.write("early.jsonl", bytes.Replace(timeless, []byte(`"thread_id":"`), []byte(`"thread_id":"early-`), 1)))
	between := time.Now().Format(time.RFC3339Nano)
	m.run("import", m.write("late.jsonl", timeless), m.write("a.jsonl", transcript("a", 3, 10)))
	recent, tools := m.tail("--since", between, "--harness", "codex"), m.tail("--since", "2026-01-05T10:00:04Z", "--attempt", "a", "--family", "tool")
	m.run("import", m.write("b.jsonl", transcript("b", 2, 10)))
	m.run("import", m.write("a.jsonl", transcript("a", 4, 10)))
	tools.expectIDs(m.ids("events", "a", "--family", "tool")[2:])
	for _, source := range jsonRows[contracts.Source](m, "sources") {
		if strings.HasSuffix(source.Path, "late.jsonl") {
			recent.expectIDs(m.ids("events", source.Attempts[0]))
		}
	}
}

func TestTailGivesEachFindingOnceThoughItsTurnEndsAfterARestart(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	tail, whole := m.tail("--findings"), map[string][]byte{}
	samples, err := filepath.Glob("../internal/demo/samples/*.jsonl")
	check(t, err)
	for _, path := range samples {
		whole[filepath.Base(path)] = m.read(path)
	}
	for i, missing := range []int{3, 1, 0} {
		for name, text := range whole {
			lines := linesOf(text)
			m.write("runs/"+name, bytes.Join(lines[:len(lines)-missing], nil))
		}
		m.run("import", "runs")
		tail.awaitStderr("listening", i+1)
		tail.expectAmong(m.ids("findings"))
		m.run("stop")
	}
}

// expectAmong waits for the ids, and checks that none was printed twice. Others may
// come too: an event that a later record supersedes was right when it was printed.
func (r *process) expectAmong(want []string) {
	r.m.t.Helper()
	var missing []string
	defer func() {
		if len(missing) > 0 {
			r.m.t.Errorf("%d of %d never came, such as %s", len(missing), len(want), missing[0])
		}
	}()
	r.m.eventually("all is printed", func() bool {
		seen := map[string]bool{}
		for _, id := range r.m.idsIn(r.stdout.String()) {
			if seen[id] {
				r.m.t.Fatalf("%s came twice", id)
			}
			seen[id] = true
		}
		missing = slices.DeleteFunc(slices.Clone(want), func(id string) bool { return seen[id] })
		return len(missing) == 0
	})
}

func TestTailMissesNothingOfAnyFormatInAnyOrderOfArrival(t *testing.T) {
	t.Parallel()
	const rounds = 6
	m, random := newMachine(t), rand.New(rand.NewPCG(2, 4))
	files, samples := map[string][]byte{}, os.DirFS(native(""))
	check(t, fs.WalkDir(samples, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[name], err = fs.ReadFile(samples, name)
		}
		return err
	}))
	tail, written := m.tail(), map[string]int{}
	for round := 1; round <= rounds; round++ {
		for _, name := range slices.Sorted(maps.Keys(files)) {
			rest := files[name][written[name]:]
			if round < rounds {
				rest = rest[:[]int{0, 0, random.IntN(len(rest) + 1), len(rest)}[random.IntN(4)]]
			}
			written[name] += len(rest)
			if len(rest) > 0 {
				m.appendFile("runs/"+name, rest)
			}
		}
		m.try("import", "runs")
		if round == rounds/2 {
			m.run("stop")
		}
	}
	want := jsonRows[contracts.Event](m, "events")
	m.eventually("each event is printed, or its like from another channel", func() bool { return len(unprinted(t, want, tail.stdout.String())) == 0 })
}

// unprinted returns the events that a tail has not printed, under their own id or as one that no longer counts.
func unprinted(t *testing.T, want []contracts.Event, printed string) []contracts.Event {
	like := func(e contracts.Event) [3]string { return [3]string{e.Harness, string(e.Kind), string(e.Action)} }
	others := map[string]contracts.Event{}
	for line := range strings.Lines(printed[:strings.LastIndexByte(printed, '\n')+1]) {
		var e contracts.Event
		check(t, json.Unmarshal([]byte(line), &e))
		if _, seen := others[e.ID]; seen {
			t.Fatalf("%s came twice", e.ID)
		}
		others[e.ID] = e
	}
	missing := slices.DeleteFunc(slices.Clone(want), func(e contracts.Event) bool {
		_, came := others[e.ID]
		delete(others, e.ID)
		return came
	})
	spare := map[[3]string]int{}
	for _, e := range others {
		spare[like(e)]++
	}
	return slices.DeleteFunc(missing, func(e contracts.Event) bool {
		spare[like(e)]--
		return spare[like(e)] >= 0
	})
}

func TestTailGivesACallOnceThatTwoChannelsRecord(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	tail := m.tail("--family", "tool")
	for i, files := range []struct{ harness, output, transcript string }{
		{"pi", "tool-errors.json-mode.jsonl", "tool-errors.jsonl"},
		{"deepseek", "subagent.rpc.jsonl", "subagent"},
		{"claude", "subagent/stream.jsonl", "subagent"},
	} {
		m.run("import", native(files.harness+"/"+files.output))
		tail.expectAmong(m.ids("events", "--family", "tool", "--where", "harness="+files.harness))
		m.run("import", native(files.harness+"/"+files.transcript))
		// Whatever the transcript gave is printed before this.
		last := fmt.Sprint("last", i)
		m.run("import", m.write(last+".jsonl", transcript(last, 1, 10)))
		tail.expectAmong(m.ids("events", last, "--family", "tool"))
	}
	for _, kind := range []string{"call", "result"} {
		if got, want := strings.Count(tail.stdout.String(), `"kind":"`+kind+`"`), len(m.ids("events", "--kind", kind)); got != want {
			t.Errorf("%d events of the kind %s were printed, want %d", got, kind, want)
		}
	}
}

func TestTailGivesAFindingOnceThoughOtherRecordsComeToShowIt(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	tail, session := m.tail("--findings"), m.read("../internal/demo/samples/claude-unverified-claim.jsonl")
	m.run("import", m.write("session.jsonl", session))
	before := m.ids("findings")
	tail.expectAmong(before)
	m.run("import", m.write("session.jsonl", bytes.ReplaceAll(session, []byte("\n{"), []byte("\n{ "))))
	if after := m.ids("findings"); slices.Equal(before, after) {
		t.Fatalf("other records must give the finding another id, and give %v again", after)
	}
	// Whatever they gave is printed before this.
	m.run("import", m.write("last.jsonl", m.read("../internal/demo/samples/codex-failure-loop.jsonl")))
	tail.expectAmong(m.ids("findings", "--where", "harness=codex"))
	if got, want := len(m.idsIn(tail.stdout.String())), len(m.ids("findings")); got != want {
		t.Errorf("%d findings were printed, want %d", got, want)
	}
}
