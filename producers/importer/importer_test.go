package importer

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/producers/internal/logtest"
)

func TestOnlyWhatIsNewIsStored(t *testing.T) {
	f := newFixture(t)
	im := f.importer()
	text := lines(0, 12_000)
	for _, step := range []struct {
		what, text        string
		added, generation int
	}{
		{"new, and ending inside a record", text[:150], 150, 1},
		{"grown by several messages", text, len(text) - 150, 1},
		{"saved again as it was", text, 0, 1},
		{"changed in its middle", strings.Replace(text, `"toy":6000`, `"toy":6666`, 1), len(text), 2},
		{"cut short", lines(0, 3), len(lines(0, 3)), 3},
	} {
		f.write("a.jsonl", step.text)
		if result := f.run(im); result.Bytes != int64(step.added) {
			t.Errorf("%s: added %d bytes, want %d", step.what, result.Bytes, step.added)
		}
		for _, again := range []*Importer{im, f.importer()} {
			if result := f.run(again); len(result.Positions) > 0 || result.Unchanged != 1 {
				t.Errorf("%s: a second import did %+v", step.what, result)
			}
		}
		f.expect("a.jsonl", step.text, step.generation)
	}
}

func TestAHalfRewrittenDocumentWaits(t *testing.T) {
	f := newFixture(t)
	const before, after = "{\n \"toy\": 1\n}", "{\n \"toy\": 2,\n \"more\": 3\n}"
	f.write("a.json", before)
	f.run(f.importer())
	f.write("a.json", after[:18])
	if result := f.run(f.importer()); len(result.Skipped) != 1 {
		t.Errorf("got %+v", result)
	}
	f.expect("a.json", before, 1)
	f.write("a.json", after)
	f.run(f.importer())
	f.expect("a.json", after, 2)
}

func TestCompressedFilesAreStoredAsTheirText(t *testing.T) {
	f := newFixture(t)
	for name, pack := range map[string]func(string) string{"a.gz": gzipOf, "no-suffix": zstdOf} {
		second := pack(lines(50, 100))
		for _, part := range []string{pack(lines(0, 50)) + second[:len(second)/2], second[len(second)/2:]} {
			f.appendTo(name, part)
			if result := f.run(f.importer()); len(result.Failed) > 0 || !strings.HasPrefix(f.stored(name).Text, lines(0, 50)) {
				t.Errorf("%s: %+v", name, result)
			}
		}
		f.expect(name, lines(0, 100), 1)
	}
}

func TestWhatIsNotImportedIsNamedAndStopsNothing(t *testing.T) {
	f := newFixture(t)
	for name, text := range map[string]string{
		"a.jsonl": "a banner\n" + lines(0, 2), "empty": "\n", "notes": `{"note":1}`, "wide": "\xff\xfe{\x00", "a.zip": "PK\x03\x04\n" + lines(0, 1),
		".git/a.jsonl": lines(0, 1), "own/a.jsonl": lines(0, 1), "bad.gz": "\x1f\x8bnot gzip at all",
	} {
		f.write(name, text)
	}
	logtest.Check(t, os.Symlink(f.dir, f.path("loop")))
	logtest.Check(t, os.Symlink("nowhere", f.path("broken")))
	im := f.importer()
	im.Exclude = f.path("own")
	result, err := im.Import(t.Context(), f.path("missing"), f.dir, f.path("a.jsonl"))
	logtest.Check(t, err)
	reasons := map[string]string{}
	for _, skip := range result.Skipped {
		reasons[filepath.Base(skip.Path)] = skip.Reason
	}
	if diff := cmp.Diff(map[string]string{
		"empty": string(errEmpty), "notes": string(errUnrecognised), "wide": string(errUTF16), "a.zip": string(errArchive),
		"broken": string(errGone), ".git": "not searched; name it to import it",
	}, reasons); diff != "" {
		t.Error(diff)
	}
	if len(result.Failed) != 2 || result.Sources != 1 || len(f.server.Sources()) != 1 {
		t.Errorf("want bad.gz and missing to fail, and one source: %+v", result)
	}
	f.expect("a.jsonl", "a banner\n"+lines(0, 2), 1)
}

func TestLabelsAreAddedWithoutStoringAgain(t *testing.T) {
	f := newFixture(t)
	f.write("a.jsonl", lines(0, 2))
	for _, labels := range []map[string]string{{"team": "a", "task": "x&y=z"}, {"team": "b"}, nil} {
		im := f.importer()
		im.Labels = labels
		f.run(im)
	}
	if got := f.stored("a.jsonl"); !maps.Equal(got.Labels, map[string]string{"team": "b", "task": "x&y=z"}) || got.Messages != 2 {
		t.Errorf("got %v in %d messages", got.Labels, got.Messages)
	}
	f.expect("a.jsonl", lines(0, 2), 1)
}

func TestAFileThatChangesItsFormatIsAnotherSource(t *testing.T) {
	f := newFixture(t)
	im := f.importer()
	f.write("a.jsonl", lines(0, 2))
	f.run(im)
	old := f.stored("a.jsonl").Tail
	f.write("a.jsonl", `{"other":1}`)
	f.run(im)
	if tail, err := im.Log.Tail(t.Context(), old.Subject); err != nil || tail.Position != old.Position {
		t.Errorf("the old source stands at %+v, %v", tail, err)
	}
	f.expect("a.jsonl", `{"other":1}`, 1)
}

func TestANewGenerationHasOnlyTheLabelsOfItsImport(t *testing.T) {
	f := newFixture(t)
	im := f.importer()
	im.Labels = map[string]string{"task": "first"}
	f.write("a.jsonl", lines(0, 2))
	f.run(im)
	f.write("a.jsonl", lines(5, 8))
	f.run(f.importer())
	if got := f.stored("a.jsonl"); len(got.Labels) > 0 || got.Generation != 2 {
		t.Errorf("generation %d has the labels %v", got.Generation, got.Labels)
	}
}

func TestABundleBindsAllOfItsFiles(t *testing.T) {
	f := newFixture(t)
	f.write("run/deep/a.jsonl", lines(0, 2))
	f.write("run/notes.txt", "kept, not read")
	f.write("run/toy.manifest", "s-")
	if result := f.run(f.importer()); result.Sources != 0 || len(result.Skipped) != 1 {
		t.Errorf("an unfinished bundle gave %+v", result)
	}
	f.appendTo("run/toy.manifest", "1\n")
	f.run(f.importer())
	for name, framing := range map[string]contracts.Framing{"run/deep/a.jsonl": contracts.FramingLines, "run/notes.txt": contracts.FramingBytes} {
		if got := f.stored(name); got.Framing != framing || got.Binding != (contracts.Binding{Harness: "toy", Session: "s-1"}) {
			t.Errorf("%s: %+v", name, got.Tail)
		}
	}
}

func TestRacingImportersOfAGrowingFileStoreEachByteOnce(t *testing.T) {
	f := newFixture(t)
	var importers sync.WaitGroup
	var added atomic.Int64
	var written atomic.Bool
	for range 4 {
		im := f.importer()
		importers.Go(func() {
			for last := false; !last; {
				last = written.Load()
				result, err := im.Import(t.Context(), f.dir)
				added.Add(result.Bytes)
				if err != nil {
					t.Error(err)
				}
			}
		})
	}
	for i := range 20 {
		f.appendTo("a.jsonl", lines(i*500, i*500+500))
	}
	written.Store(true)
	importers.Wait()
	f.expect("a.jsonl", lines(0, 10_000), 1)
	if added.Load() != int64(len(lines(0, 10_000))) {
		t.Errorf("the importers say that they added %d bytes", added.Load())
	}
}
