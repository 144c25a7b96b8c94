package shell

import (
	"os"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/ebo/ebo/contracts"
)

func checksOf(line string, custom ...contracts.CheckCommand) string {
	var kinds []string
	for _, c := range Parse(line) {
		if kind := c.CheckKind(custom); kind != "" {
			kinds = append(kinds, kind)
		}
	}
	return strings.Join(kinds, " ")
}

func TestKnownChecks(t *testing.T) {
	data, err := os.ReadFile("testdata/commands.txt")
	if err != nil {
		t.Fatal(err)
	}
	want := ""
	for line := range strings.Lines(string(data)) {
		line = strings.TrimSpace(line)
		switch {
		case line == "" || line[0] == '#':
		case line[0] == '[':
			want = strings.Trim(line, "[]")
		default:
			if got := checksOf(strings.ReplaceAll(line, "⏎", "\n")); got != want {
				t.Errorf("%s: got %q, want %q", line, got, want)
			}
		}
	}
}

func TestUsersOwnChecks(t *testing.T) {
	own := []contracts.CheckCommand{
		{Words: []string{"./scripts/ci", "quick"}, Name: contracts.CheckTest},
		{Words: []string{"make", "test-data"}, Name: contracts.CheckBuild},
	}
	for line, want := range map[string]string{
		"./scripts/ci quick --all":             "test",
		"cd app && timeout 9 scripts/ci quick": "test",
		"bash scripts/ci quick | tail":         "test",
		"./scripts/ci deploy":                  "",
		"cat ./scripts/ci quick":               "",
		"make test-data":                       "build",
	} {
		if got := checksOf(line, own...); got != want {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
}

func TestSummaries(t *testing.T) {
	archive, err := txtar.ParseFile("testdata/summaries.txtar")
	if err != nil {
		t.Fatal(err)
	}
	for _, file := range archive.Files {
		want, _, _ := strings.Cut(file.Name, ":")
		if got, line := Summarize(contracts.CheckTest, string(file.Data)).Status(); string(got) != strings.TrimPrefix(want, "unknown") {
			t.Errorf("%s: got %q from %q", file.Name, got, line)
		}
	}
}
