package agentskit_test

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/producers/harness/internal/adapter/agentskit"
	"github.com/ebo/ebo/producers/harness/internal/adaptertest"
)

func TestContract(t *testing.T) { adaptertest.Run(t, agentskit.New()) }

func FuzzNormalize(f *testing.F) { adaptertest.Fuzz(f, agentskit.New()) }

// sample returns the lines of a log whose hashes JavaScript computed.
func sample(t *testing.T, name string) []string {
	t.Helper()
	data, err := os.ReadFile("../../../../../testdata/native/agentskit/" + name + ".ndjson")
	if err != nil {
		t.Fatal(err)
	}
	return slices.Collect(strings.Lines(string(data)))
}

func TestTheChain(t *testing.T) {
	canonical, stringified, legacy := sample(t, "canonical"), sample(t, "stringified"), sample(t, "legacy")
	edit := func(lines []string, i int, pattern, with string) []string {
		lines = slices.Clone(lines)
		edited := regexp.MustCompile(pattern).ReplaceAllString(lines[i], with)
		if edited == lines[i] {
			t.Fatalf("line %d has no %s", i, pattern)
		}
		lines[i] = edited
		return lines
	}
	const (
		broken     = "the event log is broken: event "
		hashes     = `,"(previous|event)Hash":"\w+"`
		firstTwo   = `("schemaVersion":1),("sequence":\d+)`
		unverified = "a legacy event log: it has no hash chain, and is not verified"
	)
	for name, c := range map[string]struct {
		lines []string
		want  string
	}{
		"canonical":                    {canonical, "verified=true"},
		"stringified":                  {stringified, "verified=false"},
		"legacy":                       {legacy, unverified},
		"other spacing and escapes":    {edit(canonical, 3, `"text":"<`, `"text" : "\u003c`), "verified=true"},
		"another way to write numbers": {edit(stringified, 4, `12\.5`, `1.250e1`), "verified=false"},
		"canonical, reordered":         {edit(canonical, 1, firstTwo, "$2,$1"), "verified=true"},
		"stringified, reordered":       {edit(stringified, 1, firstTwo, "$2,$1"), broken + "2 does not match its hash"},
		"an edited verdict":            {edit(stringified, 5, "BLOCKED", "COMPLETE"), broken + "6 does not match its hash"},
		"a second type":                {edit(canonical, 1, `}\n`, `,"type":"run.created"}`+"\n"), broken + "2 does not match its hash"},
		"a removed event":              {slices.Delete(slices.Clone(canonical), 2, 3), broken + "3 is missing or out of order"},
		"a removed start":              {canonical[1:], broken + "1 is missing or out of order"},
		"another link":                 {edit(canonical, 0, "GENESIS", "0"), broken + "1 does not continue the hash chain"},
		"stripped hashes":              {edit(canonical, 2, hashes, ""), broken + "3 mixes legacy and hashed records"},
		"one stripped hash":            {edit(canonical, 2, `,"eventHash":"\w+"`, ""), broken + "3 has only one of its two hashes"},
		"another run's event":          {slices.Concat(canonical[:1], stringified[1:]), broken + "2 belongs to another run or contract"},
		"a foreign record":             {slices.Concat(legacy, []string{"{}"}), unverified + "; " + broken + "7 is not an event of schema version 1"},
	} {
		t.Run(name, func(t *testing.T) {
			normalized := adaptertest.MustRead(t, agentskit.New(), "", strings.Join(c.lines, ""))
			var messages []string
			for _, record := range normalized.Records {
				for _, note := range record.Notes {
					messages = append(messages, note.Text)
					if (note.AtBest == contracts.Unqualified) != strings.HasPrefix(note.Text, broken) {
						t.Errorf("%q leaves the attempt %s", note.Text, note.AtBest)
					}
				}
				if verified, ok := record.Labels["verified"]; ok {
					messages = append(messages, "verified="+verified)
				}
			}
			if got := strings.Join(messages, "; "); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}
