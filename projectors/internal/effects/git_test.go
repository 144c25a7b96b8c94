package effects_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/projectors/internal/effects"
)

func TestGit(t *testing.T) {
	archive, err := txtar.ParseFile("testdata/git.txtar")
	if err != nil {
		t.Fatal(err)
	}
	for _, file := range archive.Files {
		t.Run(file.Name, func(t *testing.T) {
			given, want, _ := strings.Cut(string(file.Data), "want:\n")
			command, end, _ := strings.Cut(given, "\n=>")
			status, output, _ := strings.Cut(end, "\n")
			call := contracts.Event{Kind: contracts.KindCall, Action: contracts.ActionShell, Command: command}
			result := contracts.Event{
				Kind: contracts.KindResult, Status: contracts.Status(strings.TrimSpace(status)),
				Text: strings.ReplaceAll(output, "NOISE", strings.Repeat("a hook is at work\n", 200)),
			}
			result.Bound()
			var got strings.Builder
			say := func(kind, text string) {
				if text != "" {
					got.WriteString(kind + " " + strings.TrimSpace(text) + "\n")
				}
			}
			for _, e := range effects.Of(&call, &result, nil) {
				say(string(e.Kind), e.Name+" "+e.Text)
			}
			remote, branch := effects.Checkout(command, &result, "/work")
			say("remote", remote)
			say("branch", branch)
			if diff := cmp.Diff(want, got.String()); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}
