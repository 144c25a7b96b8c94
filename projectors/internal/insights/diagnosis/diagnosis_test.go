package diagnosis

import (
	"fmt"
	"strings"
	"testing"

	"github.com/ebo/ebo/contracts"
)

func TestOf(t *testing.T) {
	const ok, failed = contracts.StatusOK, contracts.StatusFailed
	// A case without a command is a read of docs/plan.md. want has "key [name]" for each problem.
	for _, c := range []struct {
		name, command string
		status        contracts.Status
		output, want  string
	}{
		{"paths, numbers and ids go", "deploy", failed, "Uploading\nError: lease 4f2a91 on /srv/a/lock expired after 30s\nexit status 1", "lease on expired after [4f2a91]"},
		{"a quoted name goes", "kiln bake", failed, "error: unknown target 'two words'", "unknown target [two words]"},
		{"so does a name after a colon", "", failed, "Unknown recipe: bread", "unknown recipe [bread]"},
		{"a hint is no part of it", "", failed, "The shelf is locked. Try the other one?", "the shelf is locked []"},
		{"an error in JSON", "", failed, "{\n \"error\": \"project 12 is archived\"\n}", "project is archived []"},
		{"zsh", "tsx a.ts", failed, "zsh:1: command not found: tsx", "command not found [tsx]"},
		{"bash", "tsx a.ts", failed, "/bin/bash: line 1: tsx: command not found", "command not found [tsx]"},
		{"a program's missing file", "cat a/b.cfg", failed, "cat: a/b.cfg: No such file or directory", "no such file or directory [a/b.cfg]"},
		{"a tool's missing file", "", failed, "File does not exist.", "no such file or directory [docs/plan.md]"},
		{"a pipe hides the exit code", "sort -Z a | head", ok, "sort: invalid option -- Z", "sort invalid option [Z]"},
		{"a task runner's last line is no error", "make seed", failed, "Error: the queue is closed\nmake: *** [seed] Error 1", "the queue is closed []"},
		{"the environment stops a test", "go test ./...", failed, "--- FAIL: TestA\npanic: bind: operation not permitted\nFAIL", "operation not permitted [panic bind operation not permitted]"},
		{"a module is missing", "pytest", failed, "E   ModuleNotFoundError: No module named 'yaml'\n1 error in 0.1s", "e modulenotfounderror no module named [yaml]"},
		{"a hook stops a commit", "git commit -m x", failed, "a.ts(1,2): error TS1: no\npre-commit hook failed", "pre commit hook failed []"},
		{"lint rules", "make lint | tail", ok, "a.go:1:2: too long (length)\nb.go:3:4: too long (length)\n* naming: 1", "lint [length]; lint [naming]"},
		{"a rule's code", "flake8", failed, "a.py:1:80: E501 line too long (90 > 79 characters)", "lint [E501]"},
		{"a rule in columns", "eslint .", failed, "/a.js\n  1:7  error  'x' is never used  no-unused-vars\n1 problem", "lint [no-unused-vars]"},

		{"a failing test", "pytest -q", failed, "E   AssertionError: 1 != 2\nFAILED t.py::test_a\n1 failed in 0.1s", ""},
		{"a long test run", "npm test", failed, "a\n…\nects invalid input\nError: logged by a test\ndone", ""},
		{"a script's own tests", "./smoke", failed, "== Results: 2/3 passed, 1 failed ==", ""},
		{"a test that expects an error", "go test", failed, "--- FAIL: TestA\n    a_test.go:9: want permission denied\nFAIL", ""},
		{"a compiler's error", "go build", failed, "# shop\n./a.go:3:2: undefined: total", ""},
		{"one that a linter passes on", "make lint", failed, "a.go:3:2: undefined: total (typecheck)", ""},
		{"a bug in a one-off script", "python3 -c 'x'", failed, "Traceback:\n  File \"<string>\", line 1\nNameError: name 'x' is not defined", ""},
		{"a merge conflict", "git merge a", failed, "CONFLICT (content): Merge conflict in a\nAutomatic merge failed; fix conflicts", ""},
		{"a search without a match", "cat notes; grep x a", failed, "Error: this is only a note", ""},
		{"asking whether a file exists", "ls a.lock", failed, "ls: a.lock: No such file or directory", ""},
		{"an exit code", "./run", failed, "Command exited with code 3", ""},
		{"a printed log", "cat build.log", ok, "sh: 1: cmake: not found\na.go:1:2: too long (length)", ""},
		{"a refusal", "rm a", contracts.StatusDenied, "Error: not allowed", ""},
	} {
		call := Call{Action: contracts.ActionShell, Command: c.command}
		if c.command == "" {
			call = Call{Action: contracts.ActionRead, Path: "docs/plan.md"}
		}
		var got []string
		for _, p := range Of(call, c.status, c.output) {
			got = append(got, fmt.Sprintf("%s [%s]", p.Key, p.Name))
		}
		if strings.Join(got, "; ") != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func FuzzOf(f *testing.F) {
	f.Add("ls '", "sh: 1: ' `: ( \"\n━━\n…")
	f.Fuzz(func(t *testing.T, command, output string) {
		for _, action := range []contracts.Action{contracts.ActionShell, contracts.ActionRead} {
			for _, p := range Of(Call{Action: action, Command: command}, contracts.StatusFailed, output) {
				if max(len(p.Line), len(p.Name)) > maxLine || p.Key == "" {
					t.Errorf("unbounded, or without a key: %+v", p)
				}
			}
		}
	})
}
