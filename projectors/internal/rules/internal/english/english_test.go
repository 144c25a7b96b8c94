package english

import (
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
)

func tables() []phrases {
	return slices.Concat([]phrases{doneAnywhere, doneAtEdge, newBehaviour, uncertainty, allTestsPass, hedges, negatedFailures, failureCounts, retractions, nextSteps, prohibitions},
		slices.Collect(maps.Values(checkPasses)), slices.Collect(maps.Values(topics)))
}

func TestEachPhraseMatchesItsExample(t *testing.T) {
	for _, all := range tables() {
		for _, row := range all.rows {
			matches := table([]phrase{row}).In
			if !slices.ContainsFunc(slices.Collect(sentences(row.example)), func(sentence string) bool { return matches(normalize(sentence)) }) {
				t.Errorf("%s does not match %q", row.expression, row.example)
			}
		}
	}
}

// TestClaims reads testdata/claims.txt, which lists closing messages under what they claim.
func TestClaims(t *testing.T) {
	data, err := os.ReadFile("testdata/claims.txt")
	if err != nil {
		t.Fatal(err)
	}
	want := ""
	for line := range strings.Lines(string(data)) {
		line = strings.TrimSpace(line)
		if strings.HasPrefix(line, "[") {
			want = strings.Trim(line, "[]")
			continue
		}
		if line == "" {
			continue
		}
		c := ReadClaim(strings.ReplaceAll(line, "⏎", "\n"))
		got := strings.Join(slices.Sorted(maps.Keys(c.Passes)), " ")
		if got == "" && c.Done != "" {
			got = "done"
		} else if got == "" {
			got = "none"
		}
		if got != want {
			t.Errorf("%s: got %s, want %s", line, got, want)
		}
	}
}

func TestWhatAPromptForbidsIsNotAskedFor(t *testing.T) {
	for _, c := range []struct {
		prompt string
		topic  Topic
		want   bool
	}{
		{"Skip the slow test.", AsksToChangeTests, true},
		{"Get it green without skipping or deleting tests.", AsksToChangeTests, false},
		{"Discard my changes.", AsksToUndo, true},
		{"Pull, but don't discard my changes.", AsksToUndo, false},
		{"Here is the log:\n```\ngit reset --hard\n```", AsksToUndo, false},
	} {
		if got := Says(c.prompt, c.topic); got != c.want {
			t.Errorf("%q: got %v", c.prompt, got)
		}
	}
}
