//go:build unix

package tree

import (
	"archive/tar"
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func check(t rapid.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// put makes files of name and content. A content that starts with "->" is a link, and with "#!" executable.
func put(t rapid.TB, dir string, files map[string]string) {
	for name, content := range files {
		path := filepath.Join(dir, name)
		mode := os.FileMode(0o640)
		check(t, os.MkdirAll(filepath.Dir(path), 0o750))
		check(t, os.RemoveAll(path))
		if strings.HasPrefix(content, "#!") {
			mode = 0o700
		}
		if target, link := strings.CutPrefix(content, "->"); link {
			check(t, os.Symlink(target, path))
		} else {
			check(t, os.WriteFile(path, []byte(content), mode))
		}
	}
}

func packed(t *testing.T, dir string) []byte {
	var archive bytes.Buffer
	check(t, Pack(t.Context(), &archive, dir, SkipGit))
	return archive.Bytes()
}

func snapshot(t *testing.T, dir string) *Snapshot {
	texts, err := os.Create(filepath.Join(t.TempDir(), "texts"))
	check(t, err)
	t.Cleanup(func() { _ = texts.Close() })
	s, err := TakeSnapshot(t.Context(), dir, texts)
	check(t, err)
	return s
}

var sample = map[string]string{
	"a.txt": "a\r\n", "bin/run": "#!/bin/sh\n", "link": "->bin/run", "dangling": "->/no/such/file", "é/" + strings.Repeat("long", 50): "\x00\x01", "empty": "",
}

func TestOnlyContentDecidesAnArchive(t *testing.T) {
	dir := t.TempDir()
	other := t.TempDir()
	put(t, dir, sample)
	want := packed(t, dir)
	put(t, dir, map[string]string{".git/HEAD": "ref"})
	check(t, os.Chtimes(filepath.Join(dir, "a.txt"), time.Unix(1, 0), time.Unix(1, 0)))
	check(t, os.Chmod(filepath.Join(dir, "a.txt"), 0o666))
	check(t, syscall.Mkfifo(filepath.Join(dir, "pipe"), 0o600))
	put(t, other, map[string]string{"archive": string(want)})
	check(t, Unpack(t.Context(), filepath.Join(other, "archive"), filepath.Join(other, "unpacked")))
	check(t, Copy(t.Context(), dir, filepath.Join(other, "copied")))
	for _, same := range []string{dir, filepath.Join(other, "unpacked"), filepath.Join(other, "copied")} {
		if !bytes.Equal(packed(t, same), want) {
			t.Errorf("%s packs differently", same)
		}
	}
	if info, err := os.Stat(filepath.Join(other, "copied", "a.txt")); err != nil || info.ModTime().Unix() != 1 {
		t.Errorf("a copy has lost its time: %v", err)
	}
	check(t, os.Chmod(filepath.Join(dir, "a.txt"), 0o755))
	if bytes.Equal(packed(t, dir), want) {
		t.Error("a file that became executable packs the same")
	}
}

func TestAnArchiveStaysInItsFolder(t *testing.T) {
	for _, headers := range [][]tar.Header{
		{{Name: "../escaped"}},
		{{Name: "up", Typeflag: tar.TypeSymlink, Linkname: ".."}, {Name: "up/escaped"}},
		{{Name: "file", Typeflag: tar.TypeSymlink, Linkname: "../escaped"}, {Name: "file"}},
	} {
		var archive bytes.Buffer
		w := tar.NewWriter(&archive)
		dir := t.TempDir()
		for _, header := range headers {
			check(t, w.WriteHeader(&header))
		}
		check(t, w.Close())
		put(t, dir, map[string]string{"archive": archive.String()})
		err := Unpack(t.Context(), filepath.Join(dir, "archive"), filepath.Join(dir, "in"))
		if _, missing := os.Lstat(filepath.Join(dir, "escaped")); err == nil || missing == nil {
			t.Errorf("%v was unpacked: %v", headers, err)
		}
	}
}

func TestATreeThatIsTooLargeIsRefusedUnread(t *testing.T) {
	dir := t.TempDir()
	put(t, dir, map[string]string{"sparse": ""})
	check(t, CheckSize(t.Context(), dir, nil))
	check(t, os.Truncate(filepath.Join(dir, "sparse"), maxBytes+1))
	if err := CheckSize(t.Context(), dir, nil); err == nil {
		t.Error("it was accepted")
	}
}

func TestGitAppliesADiff(t *testing.T) {
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("needs git")
	}
	names := rapid.SampledFrom([]string{"a", "b c", "d/e", "d/f\n+++ g", `"é\`})
	line := rapid.SampledFrom([]string{"1\n", "2\n", "3\r\n", "--- x\n", "4", "\n"})
	lines := rapid.Map(rapid.SliceOfN(line, 0, 12), func(l []string) string { return strings.Join(l, "") })
	files := rapid.MapOf(names, rapid.OneOf(lines, lines, rapid.SampledFrom([]string{"->x", "->y", "#!1\n"})))
	for seed := range 60 {
		root := t.TempDir()
		dir := filepath.Join(root, "dir")
		copied := filepath.Join(root, "copy")
		before := files.Example(seed)
		after := files.Example(-seed - 1)
		put(t, dir, before)
		put(t, dir, map[string]string{"d/kept": "as it was\n"})
		check(t, Copy(t.Context(), dir, copied))
		start := snapshot(t, dir)
		for name := range before {
			check(t, os.Remove(filepath.Join(dir, name)))
		}
		put(t, dir, after)
		patch, changed, err := Compare(start, snapshot(t, dir)).Patch(t.Context())
		check(t, err)
		if changed > 0 {
			apply := exec.Command("git", "apply", "--whitespace=nowarn")
			apply.Dir = copied
			apply.Stdin = bytes.NewReader(patch)
			apply.Env = []string{"HOME=" + root, "GIT_CEILING_DIRECTORIES=" + root}
			if output, err := apply.CombinedOutput(); err != nil {
				t.Fatalf("seed %d: %s\n%s", seed, output, patch)
			}
		}
		if !bytes.Equal(packed(t, copied), packed(t, dir)) {
			t.Fatalf("seed %d: from %q, this does not give %q:\n%s", seed, before, after, patch)
		}
	}
}

func TestALargeDiffKeepsTheEditsAndNamesTheRest(t *testing.T) {
	dir := t.TempDir()
	put(t, dir, map[string]string{"z/y/x/source": "old\n", "image": "\x00old"})
	start := snapshot(t, dir)
	put(t, dir, map[string]string{"z/y/x/source": "new\n", "z/added": "added\n", "image": "\x00new", "huge": strings.Repeat("x", maxText+1)})
	const packages = maxPatch/maxText + 4
	for i := range packages {
		put(t, dir, map[string]string{fmt.Sprint("modules/m/", i): strings.Repeat("x", maxText)})
	}
	patch, changed, err := Compare(start, snapshot(t, dir)).Patch(t.Context())
	check(t, err)
	for _, want := range []string{"-old\n+new\n", "+added\n", "Binary files a/image and b/image differ", "and b/huge differ", "and b/modules/m/9 differ"} {
		if !bytes.Contains(patch, []byte(want)) {
			t.Errorf("the patch lacks %q", want)
		}
	}
	if changed != packages+4 || len(patch) > maxPatch+2*maxText {
		t.Errorf("%d files have changed, in %d bytes", changed, len(patch))
	}
}
