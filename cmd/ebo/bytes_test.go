package main

import (
	"bytes"
	"cmp"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/ebo/ebo/cmd/internal/app/report"
	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/streams"
)

func TestEveryFileAndEveryCitedRecordComesBackByteForByte(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	odd := m.write("odd.jsonl", append([]byte("\xef\xbb\xbf"), bytes.ReplaceAll(transcript("odd", 200, 8000), []byte("\n"), []byte("\r\n\r\n\xff\x00junk\n"))...))
	m.run("import", native(""), odd)
	conn := m.connect(streams.Publisher)
	stored := func(id string) []byte {
		pieces, err := streams.All(t.Context(), conn, query.Native, query.NativeRequest{ID: id})
		check(t, err)
		return bytes.Join(pieces, nil)
	}
	files := map[string][]byte{}
	for _, source := range jsonRows[contracts.Source](m, "sources") {
		data, err := os.ReadFile(source.Path)
		check(t, err)
		files[source.ID] = data
		if !bytes.Equal(stored(source.ID), data) {
			t.Errorf("%s comes back changed", source.Path)
		}
		if source.Path == filepath.ToSlash(odd) && m.run("native", source.ID[:12]) != string(data) {
			t.Error("the command prints other bytes than the file's")
		}
	}
	all, families := jsonRows[contracts.Event](m, "events"), map[contracts.Family]bool{}
	for i, e := range all {
		families[e.Family] = true
		record := files[e.Cite.Source][e.Cite.Offset:][:e.Cite.Length]
		if !jsontext.Value(record).IsValid(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)) || i%20 == 0 && !bytes.Equal(stored(e.ID), record) {
			t.Fatalf("the event %s does not cite a whole record: %.80q", e.ID, record)
		}
	}
	if len(files) < 70 || len(families) != len(contracts.Families()) {
		t.Errorf("only %d files and the families %v were checked", len(files), families)
	}
}

func TestAReplayWithoutTheFilesGivesTheSameAnswers(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	files := filepath.Join(m.dir, "files")
	check(t, os.CopyFS(files, os.DirFS(native(""))))
	m.run("import", files, "--label", "team=core")
	m.write("files/grown.jsonl", transcript("grown", 2, 100))
	m.run("import", files)
	m.write("files/grown.jsonl", transcript("grown", 5, 100))
	m.write("files/codex/exec.jsonl", transcript("rewritten", 1, 100))
	m.run("import", files)
	live := m.answers()
	check(t, os.RemoveAll(files))
	for _, rebuild := range []func(){
		func() { m.run("replay", "--check") },
		func() { m.run("replay") },
		func() { m.run("replay", "assertions") },
		func() { check(t, os.RemoveAll(filepath.Join(m.data, "views"))) },
		func() { m.run("stop"); check(t, os.RemoveAll(filepath.Join(m.data, "views"))) },
	} {
		rebuild()
		m.expectAnswers(live)
	}
}

func TestARecordOfManyMessagesIsRead(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	text := bytes.Replace(transcript("large", 2, 2), []byte(`"tool_use_id":"large-0","content":"`),
		[]byte(`"tool_use_id":"large-0","is_error":true,"content":"`+strings.Repeat(`a line\n`, sized(7e6, 70e6)/8)), 1)
	m.run("import", m.write("large.jsonl", text))
	a := jsonRows[contracts.Attempt](m, "attempts")[0]
	if a.Records != (contracts.Records{Mapped: 5}) || *a.Observations[contracts.ToolFailures].Value != 1 {
		t.Errorf("got %+v and %v failures", a.Records, *a.Observations[contracts.ToolFailures].Value)
	}
	result := jsonRows[contracts.Event](m, "events", "--kind", "result")[0]
	if want := bytes.Split(text, []byte("\n"))[2]; m.run("native", result.ID) != string(want) || !result.Truncated {
		t.Error("the event does not lead to the whole record")
	}
}

func TestRealSessionsGiveTheReferenceTotals(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	maker := m.program(shared(t, "bench/make-corpus"), "corpus", "--copies", cmp.Or(os.Getenv("EBO_TEST_COPIES"), "3"))
	maker.Env = os.Environ()
	reference, err := maker.Output()
	check(t, err)
	var totals map[string]int
	check(t, json.Unmarshal(reference, &totals))
	m.run("import", "corpus/projects")
	for _, name := range []string{contracts.ToolCalls, contracts.InputTokens, contracts.CacheReadTokens, contracts.CacheWriteTokens, contracts.OutputTokens} {
		if got := m.total(name); got != totals[name] || got == 0 {
			t.Errorf("%s is %d, want %d", name, got, totals[name])
		}
	}
	// The copies differ only in ids and dates, on which no count may depend.
	for _, g := range jsonRows[report.Report](m, "report", "--by", "model,subagent")[0].Groups {
		for name, o := range g.Observations {
			if o.Value != nil && o.Unit != "USD" && o.Unit != "seconds" && name != contracts.PeakContextTokens && int(*o.Value)%totals["copies"] != 0 {
				t.Errorf("the subagent %s has %v of %s under one model, in %d copies", *g.Key["subagent"], *o.Value, name, totals["copies"])
			}
		}
	}
}

func TestSearchReadsTheMiddleOfLongMessagesAndCommands(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	padding := strings.Repeat("lorem ipsum ", 10_000)
	text := strings.NewReplacer("Look around.", padding+"Ärger im Heuhaufen "+padding, "cat part1", "echo "+padding+"needle "+padding).Replace(string(transcript("long", 3, 10)))
	m.run("import", m.write("long.jsonl", []byte(text)))
	for wanted, kind := range map[string]contracts.Kind{"äRGER im": contracts.KindPrompt, "NEEDLE": contracts.KindCall, "cat part2": contracts.KindCall} {
		found := jsonRows[contracts.Event](m, "search", wanted)
		if len(found) != 1 || found[0].Kind != kind || !strings.Contains(strings.ToLower(m.run("search", wanted)), strings.ToLower(wanted)) {
			t.Errorf("%q is found in %d events, or not shown", wanted, len(found))
		}
	}
}
