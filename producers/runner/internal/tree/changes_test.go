//go:build unix

package tree

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// replay makes a folder, lets a script change it, and applies the packed changes to a copy of the folder as it was.
func replay(t *testing.T, script string, placeholders func(dir string) []Placeholder) (changed, restored string, archive []byte) {
	root := t.TempDir()
	t.Cleanup(func() { _ = Remove(root) })
	changed, restored = filepath.Join(root, "changed"), filepath.Join(root, "the-restored")
	put(t, changed, sample)
	put(t, changed, map[string]string{"d/e/f": "deep\n", ".git/HEAD": "ref"})
	check(t, Copy(t.Context(), changed, restored))
	start := snapshot(t, changed)
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = changed
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	var packed bytes.Buffer
	_, err := Compare(start, snapshot(t, changed)).Pack(t.Context(), &packed, ByTime, placeholders(changed))
	check(t, err)
	put(t, root, map[string]string{"archive": packed.String()})
	check(t, Apply(t.Context(), filepath.Join(root, "archive"), restored, placeholders(restored)))
	return changed, restored, packed.Bytes()
}

func noPlaceholders(string) []Placeholder { return nil }

func TestChangesMakeTheWholeFolderAgain(t *testing.T) {
	for name, script := range map[string]string{
		"binary and large files": `printf '\0\377' >a.txt; head -c 3000000 /dev/urandom >large; : >new-empty`,
		"modes":                  "chmod 600 a.txt; chmod 644 bin/run; mkdir -p sealed/in; touch sealed/in/x; chmod 555 sealed/in sealed; chmod 711 d",
		"links":                  "ln -sf /elsewhere link; rm dangling empty; ln -s d empty; echo text >dangling",
		"deletions":              "rm -r d a.txt; mkdir -p only/folders",
		"a folder and a file":    "rm -r d a.txt bin; echo file >d; mkdir a.txt; echo in >a.txt/x; ln -s a.txt bin",
		"git's own files":        "echo other >.git/HEAD",
		"the same size and time": `cp -p a.txt old; printf 'b\r\n' >a.txt; touch -r old a.txt; rm old`,
		"odd names":              `echo 1 >"$(printf 'a\nb')"; echo 2 >d-x; echo 3 >" é"`,
		"the whole workspace":    `rm -r "$PWD"`,
	} {
		t.Run(name, func(t *testing.T) {
			changed, restored, _ := replay(t, script, noPlaceholders)
			if left := Compare(snapshot(t, changed), snapshot(t, restored)); !left.Empty() {
				t.Errorf("these differ: %+v", left.all)
			}
		})
	}
}

func TestTheNewerFileStaysTheNewer(t *testing.T) {
	_, restored, _ := replay(t, "echo >z.out; touch -t 200101010000 z.out; echo >b.c; touch -t 200201010000 b.c", noPlaceholders)
	entries := snapshot(t, restored).entries
	if entries["z.out"].modified >= entries["b.c"].modified {
		t.Error("what was built is no longer older than its source")
	}
}

func TestAnArchiveHasPlaceholdersForValues(t *testing.T) {
	const key = "the-value-of-a-key"
	changed, restored, archive := replay(t, `printf '\0`+key+`' >`+key+`; echo "#!$PWD/bin/run" >tool; ln -s "$PWD/a.txt" absolute`, func(dir string) []Placeholder {
		return []Placeholder{{Name: "KEY", Value: key}, {Name: "folder", Value: dir, TextOnly: true}}
	})
	if bytes.Contains(archive, []byte(key)) || bytes.Contains(archive, []byte(changed)) {
		t.Errorf("a value is in the archive: %q", archive)
	}
	for name, want := range map[string]string{key: "\x00" + key, "tool": "#!" + restored + "/bin/run\n"} {
		if got, _ := os.ReadFile(filepath.Join(restored, name)); string(got) != want {
			t.Errorf("%s holds %q", name, got)
		}
	}
	if got, _ := os.Readlink(filepath.Join(restored, "absolute")); got != restored+"/a.txt" {
		t.Errorf("the link leads to %s", got)
	}
}

func TestAStreamIsReplacedAsAWholeTextWouldBe(t *testing.T) {
	placeholders := []Placeholder{{Name: "long", Value: "abcabcab"}, {Name: "short", Value: "abc"}}
	whole := strings.NewReplacer("abcabcab", placeholders[0].text(), "abc", placeholders[1].text())
	rapid.Check(t, func(t *rapid.T) {
		pieces := rapid.SliceOf(rapid.SampledFrom([]string{"abc", "ab", "x"})).Draw(t, "pieces")
		text := strings.Join(slices.Insert(pieces, 0, strings.Repeat(".", 32<<10-rapid.IntRange(0, 30).Draw(t, "gap"))), "")
		var got strings.Builder
		_, err := hiding(placeholders, true).copy(&got, strings.NewReader(text))
		if err != nil || got.String() != whole.Replace(text) {
			t.Fatalf("got %q, %v", strings.TrimLeft(got.String(), "."), err)
		}
	})
}
