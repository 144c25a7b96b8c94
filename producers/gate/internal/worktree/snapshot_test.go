package worktree

import (
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
)

func TestWhatChangesASnapshot(t *testing.T) {
	if _, err := exec.LookPath("git"); err != nil || runtime.GOOS == "windows" {
		t.Skip("needs git and a POSIX shell")
	}
	dir := t.TempDir()
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_CONFIG_HOME", "")
	shell := func(script string) {
		cmd := exec.Command("sh", "-ec", "commit() { git add --all; git -c user.name=t -c user.email=t@localhost commit -q -m m; }\n"+script)
		cmd.Dir = dir
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%s: %v: %s", script, err, out)
		}
	}
	shell(`git init -q; mkdir state sub module; echo build >.gitignore; for f in a b c d state/tracked sub/a module/a; do echo 1 >$f; done
		(cd sub; git init -q; commit); (cd module; git init -q; commit; git update-index --assume-unchanged a)
		git submodule add -q ./module module; commit 2>/dev/null; git config status.showUntrackedFiles no; git config diff.ignoreSubmodules all
		git update-index --assume-unchanged b; git update-index --skip-worktree c`)
	tree, err := Find(t.Context(), filepath.Join(dir, "state"))
	if err != nil {
		t.Fatal(err)
	}
	// As in one of git's own hooks.
	t.Setenv("GIT_INDEX_FILE", "")
	before, _ := tree.Snapshot(t.Context())
	if len(before.Dirty) > 0 {
		t.Errorf("a clean tree has the dirt %q", before.Dirty)
	}
	for _, c := range []struct{ script, want string }{
		{"touch a; echo 1 >build; echo 1 >state/new; mkdir empty", ""},
		{"echo 2 >a", "a"},
		{"echo 3 >a", "a"},
		{"git add a", ""},
		{"chmod +x a", "a"},
		{"rm a; ln -s b a", "a"},
		{"rm a; ln -s c a", "a"},
		{"rm a; mkfifo a", "a"},
		{"rm a; mkdir a; echo 1 >a/x", "a, a/x"},
		{"echo 2 >b", "b"},
		{"echo 2 >c", "c"},
		{"git mv d 'd e'", "d, d e"},
		{"echo 2 >state/tracked", "state/tracked"},
		{"echo 1 >state-of-things", "state-of-things"},
		{"echo 2 >sub/a", "sub"},
		{"echo 3 >sub/a", "sub"},
		{`echo 1 >"$(printf 'two\nlines')"`, `"two\nlines"`},
		{"echo 2 >module/a", "module/a"},
	} {
		shell("unset GIT_INDEX_FILE\n" + c.script)
		now, err := tree.Snapshot(t.Context(), filepath.Join(tree.Top, "state"))
		if c.want != "" {
			c.want = "the source changed (" + c.want + ")"
		}
		if got := Difference(before.Source, now.Source); err != nil || got != c.want {
			t.Errorf("%s: got %q (%v), want %q", c.script, got, err, c.want)
		}
		before = now
	}
}
