package node

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/cespare/xxhash/v2"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/go-cmp/cmp"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/producers/harness"
	"github.com/ebo/ebo/projectors"
	"github.com/ebo/ebo/streams"
	"github.com/ebo/ebo/streams/server"
)

var update = flag.Bool("update", false, "rewrite testdata/versions.json")

// versionsFile records what each version of each view makes of the test data.
type versionsFile struct {
	Versions map[string]string       `json:"versions"`
	Sets     map[string]setOfSamples `json:"sets"`
}

// setOfSamples has a digest of each sample of a folder, by path, and of each view of them all.
type setOfSamples struct {
	Samples map[string]string `json:"samples"`
	Views   map[string]string `json:"views"`
}

// A node rebuilds a view only when its version changes. A user would otherwise keep the old answers.
func TestChangedViewsHaveNewVersions(t *testing.T) {
	t.Parallel()
	slog.SetDefault(slog.New(slog.DiscardHandler))
	if runtime.GOARCH != "amd64" {
		t.Skip("needs amd64: other processors round costs differently in the last bit")
	}
	path := filepath.Join("testdata", "versions.json")
	var recorded versionsFile
	data, err := os.ReadFile(path)
	if !errors.Is(err, fs.ErrNotExist) {
		check(t, errors.Join(err, json.Unmarshal(data, &recorded)))
	}
	now := versionsFile{Versions: map[string]string{}, Sets: map[string]setOfSamples{}}
	for i, version := range projectors.Versions(harness.All()) {
		now.Versions[projectors.Names()[i]] = version
	}
	for name, sources := range sampleSets(t) {
		set, before := digestSet(t, sources), recorded.Sets[name]
		now.Sets[name] = set
		// A new sample must not hide a change in what the others give. One that was edited leaves nothing to compare.
		if !maps.Equal(set.Samples, before.Samples) && before.Samples != nil {
			set = digestSet(t, slices.DeleteFunc(sources, func(s pendingSource) bool { return before.Samples[s.generations[0].tail.Path] == "" }))
		}
		for _, view := range projectors.Names() {
			if maps.Equal(set.Samples, before.Samples) && set.Views[view] != before.Views[view] && now.Versions[view] == recorded.Versions[view] {
				t.Errorf(`the %s view of %s has changed, and its version has not: see "Versions" in docs/extending.md`, view, name)
			}
		}
	}
	switch diff := cmp.Diff(recorded, now); {
	case t.Failed():
	case *update:
		data, err := json.Marshal(now, json.Deterministic(true), jsontext.WithIndent("  "))
		check(t, err)
		check(t, os.WriteFile(path, append(data, '\n'), 0o600))
	case diff != "":
		t.Errorf("run 'go test ./cmd/internal/node -run %s -update' to record this:\n%s", t.Name(), diff)
	}
}

// sampleSets returns the sources of each folder of samples, with paths and subjects that are the same on every machine.
func sampleSets(t *testing.T) map[string][]pendingSource {
	files := t.TempDir()
	check(t, os.CopyFS(files, samples))
	check(t, os.CopyFS(filepath.Join(files, "counts"), os.DirFS(filepath.Join("..", "..", "..", "testdata", "counts"))))
	check(t, os.CopyFS(filepath.Join(files, "demo"), os.DirFS(filepath.Join("..", "demo", "samples"))))
	n := startNode(t, Folder(t.TempDir()))
	defer n.stop()
	n.importFrom(files)
	sets := map[string][]pendingSource{}
	for _, s := range n.sources() {
		g := &s.generations[0]
		_, relative, _ := strings.Cut(g.tail.Path, filepath.Base(filepath.Dir(files))+"/"+filepath.Base(files)+"/")
		harness, _, _ := strings.Cut(strings.TrimPrefix(g.tail.Subject, contracts.NativeSubjects), ".")
		g.tail.Path, g.tail.Stat = "/samples/"+relative, ""
		g.tail.Subject = contracts.NativeSubject(harness, "test", contracts.DeriveID(relative))
		folder, _, _ := strings.Cut(relative, "/")
		sets[folder] = append(sets[folder], s)
		if folder == "demo" {
			shortened := generation{g.tail, withoutLines(g.data, func(n int) (int, int) { return n / 3, n / 2 })}
			sets["rewritten"] = append(sets["rewritten"], pendingSource{generations: []generation{*g, shortened, shortened}})
		}
	}
	return sets
}

// digestSet adds the sources to the stored log of the first format, which has prices and every other kind of fact.
func digestSet(t *testing.T, sources []pendingSource) setOfSamples {
	dir := filepath.Join(t.TempDir(), "log")
	check(t, os.CopyFS(dir, os.DirFS(filepath.Join("..", "..", "..", "testdata", "formats", "1", "log"))))
	srv, err := server.Start(t.Context(), server.Config{Dir: dir})
	check(t, err)
	defer srv.Close()
	set := setOfSamples{Samples: map[string]string{}, Views: map[string]string{}}
	slices.SortFunc(sources, func(x, y pendingSource) int {
		return strings.Compare(x.generations[0].tail.Path, y.generations[0].tail.Path)
	})
	for _, s := range sources {
		var sample bytes.Buffer
		for _, g := range s.generations {
			fmt.Fprintln(&sample, g.tail.Subject, g.tail.Framing, g.tail.Binding, string(g.data))
		}
		set.Samples[s.generations[0].tail.Path] = fmt.Sprintf("%016x", xxhash.Sum64(sample.Bytes()))
		for done := false; !done; {
			done = s.send(t, srv.Log, min(len(s.rest()), streams.ChunkSize))
		}
	}
	running, err := projectors.Start(t.Context(), projectors.Config{Log: srv.Log, Dir: t.TempDir(), Adapters: harness.All()})
	check(t, err)
	defer running.Close()
	digests, err := running.Digests(t.Context())
	check(t, err)
	for name, digest := range digests {
		set.Views[name] = fmt.Sprintf("%016x", digest)
	}
	return set
}
