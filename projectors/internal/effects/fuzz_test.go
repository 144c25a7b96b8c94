package effects_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/projectors/internal/effects"
)

func FuzzCommandAndOutput(f *testing.F) {
	f.Add("cd app && go test ./... 2>&1 | tail -3; echo \"exit $?\"", "--- FAIL: TestA (0.00s)\nFAIL\tapp\t0.1s\nexit 1\n")
	f.Add("git -C x commit -m \"$(cat <<'E'\nMend it\nE\n)\" && gh pr create --fill", "[main 1a2b3c4] Mend it\n 1 file changed\nhttps://example.com/a/b/pull/7\n")
	f.Add("for f in a b; do sed -i -e 's/x/y/' $f; done; bash -c 'cat > c <<E\nline\nE'; mv a b; rm -rf d; npx jest", "Tests: 1 failed, 2 passed, 3 total\n")
	f.Add("apply_patch <<'E'\n*** Begin Patch\n*** Update File: a\n@@\n-x\n+y\n*** End Patch\nE\ngit remote -v; git status", "origin\tgit@example.com:a/b.git (fetch)\nOn branch main\n")
	f.Fuzz(func(t *testing.T, command, output string) {
		call := &contracts.Event{Kind: contracts.KindCall, Action: contracts.ActionShell, Command: command}
		result := &contracts.Event{Kind: contracts.KindResult, Status: contracts.StatusOK, Text: output}
		events := effects.Of(call, result, nil)
		// Parsers are pooled, and a replay must not depend on what one has read before.
		if diff := cmp.Diff(events, effects.Of(call, result, nil)); diff != "" {
			t.Error(diff)
		}
		for _, e := range events {
			if e.Kind == contracts.KindFileChange && (len(e.Changes) != 1 || e.Changes[0].Path == "") {
				t.Errorf("a change names no file: %+v", e.Changes)
			}
		}
	})
}
