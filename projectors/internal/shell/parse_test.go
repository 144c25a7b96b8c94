package shell

import (
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
)

// All callers of Parse share a line's commands.
func TestNoMethodChangesACommand(t *testing.T) {
	known, err := os.ReadFile("testdata/commands.txt")
	if err != nil {
		t.Fatal(err)
	}
	lines := append(slices.Collect(strings.Lines(string(known))),
		"git checkout -- a b", "git checkout HEAD a", "git restore -- a", "git clean -f -- a", "git add -- a", "git commit -m x -- a", "git stash push -- a",
		"git clone a.git", "git worktree add a", "rm -- a", "mkdir -- a", "cp -r -- a b", "mv a b", "sed -i s/x/y/ a", "tee a", "cat a", "python a.py")
	for _, line := range lines {
		commands := Parse("cd app && " + line)
		before := fmt.Sprintf("%#v", commands)
		for i := range commands {
			for _, method := range reflect.ValueOf(&commands[i]).Methods() {
				if method.Type().NumIn() == 0 {
					method.Call(nil)
				}
			}
			commands[i].CheckKind(nil)
		}
		if after := fmt.Sprintf("%#v", commands); after != before {
			t.Errorf("%s was\n%s, and is now\n%s", line, before, after)
		}
	}
}
