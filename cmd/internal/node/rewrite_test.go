package node

import (
	"bytes"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/go-cmp/cmp"

	"github.com/ebo/ebo/contracts"
)

// rewrites are ways in which a file loses records, or reformats them, and gains none.
var rewrites = map[string]func(*rand.Rand, []byte) []byte{
	"its end is cut off": func(random *rand.Rand, data []byte) []byte {
		return withoutLines(data, func(n int) (int, int) { return 1 + random.IntN(n), n })
	},
	"lines after the first are dropped": func(random *rand.Rand, data []byte) []byte {
		return withoutLines(data, func(n int) (int, int) {
			from := 1 + random.IntN(n)
			return from, from + random.IntN(n-from+1)
		})
	},
	"it is spelled with other white space": func(_ *rand.Rand, data []byte) []byte {
		if jsontext.Value(data).IsValid() {
			return append([]byte{data[0], ' '}, data[1:]...)
		}
		return bytes.ReplaceAll(data, []byte("}\n"), []byte(" }\n"))
	},
}

// withoutLines drops a range of lines. It leaves a document as it is.
func withoutLines(data []byte, choose func(lines int) (from, to int)) []byte {
	lines := slices.Collect(bytes.Lines(data))
	if len(lines) == 0 || jsontext.Value(data).IsValid() {
		return data
	}
	from, to := choose(len(lines))
	return bytes.Join(slices.Delete(lines, from, to), nil)
}

func filesIn(t *testing.T, dir string) (paths []string) {
	check(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			paths = append(paths, path)
		}
		return err
	}))
	return paths
}

func rewriteFile(t *testing.T, path string, change func([]byte) []byte) {
	data, err := os.ReadFile(path)
	check(t, err)
	check(t, os.WriteFile(path, change(data), 0o600))
}

// rewriteSome rewrites about half of a folder's files. Some are replaced by the next file.
func rewriteSome(t *testing.T, random *rand.Rand, dir string) {
	names, paths := slices.Sorted(maps.Keys(rewrites)), filesIn(t, dir)
	for i, path := range paths {
		switch choice := random.IntN(2 * len(names)); {
		case choice < len(names):
			rewriteFile(t, path, func(data []byte) []byte { return rewrites[names[choice]](random, data) })
		case choice == len(names):
			other, err := os.ReadFile(paths[(i+1)%len(paths)])
			check(t, err)
			check(t, os.WriteFile(path, other, 0o600))
		}
	}
}

// totals returns each attempt's state and observations.
func (n *testNode) totals() map[string]any {
	all := map[string]any{}
	for _, row := range n.ask("attempts") {
		var a contracts.Attempt
		check(n.t, json.Unmarshal([]byte(row), &a))
		all[a.Harness+" "+a.Session] = []any{a.State, a.Observations}
	}
	return all
}

func TestARewriteChangesNoTotal(t *testing.T) {
	t.Parallel()
	for name, rewrite := range rewrites {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			files := t.TempDir()
			check(t, os.CopyFS(files, samples))
			// These have digests or chains of their own, which a rewrite correctly invalidates.
			for _, checked := range []string{"observatory", "agentskit"} {
				check(t, os.RemoveAll(filepath.Join(files, checked)))
			}
			if strings.HasPrefix(name, "lines") {
				// Only a few lines of this file tell copied history from its own, and without them some of it counts twice.
				check(t, os.Truncate(filepath.Join(files, "codex", "fork.jsonl"), 0))
			}
			n := startNode(t, Folder(t.TempDir()))
			defer n.stop()
			n.importFrom(files)
			want := n.totals()
			random := rand.New(rand.NewPCG(3, 3))
			for round := range 2 {
				for _, path := range filesIn(t, files) {
					rewriteFile(t, path, func(data []byte) []byte { return rewrite(random, data) })
				}
				n.importFrom(files)
				if diff := cmp.Diff(want, n.totals()); diff != "" {
					t.Fatalf("after rewrite %d:\n%s", round+1, diff)
				}
			}
		})
	}
}

// A follower may meet a bundle's files before the one that makes their folder a bundle.
func TestFilesThatWereImportedAloneCountOnceInTheirFolder(t *testing.T) {
	t.Parallel()
	files := t.TempDir()
	check(t, os.CopyFS(files, samples))
	reference, n := startNode(t, Folder(t.TempDir())), startNode(t, Folder(t.TempDir()))
	defer reference.stop()
	defer n.stop()
	reference.importFrom(files)
	for _, path := range filesIn(t, files) {
		alone := filepath.Join(filepath.Dir(path), "..", "aside")
		if base := filepath.Base(path); base == "manifest.json" || base == "result.json" || base == "run.json" {
			check(t, os.Rename(path, alone))
			n.importFrom(filepath.Dir(path))
			check(t, os.Rename(alone, path))
		}
	}
	n.importFrom(files)
	if diff := cmp.Diff(reference.totals(), n.totals()); diff != "" {
		t.Error(diff)
	}
	if !strings.Contains(strings.Join(n.ask("sources"), ""), `"generation":2`) {
		t.Error("no file was read anew")
	}
}
