package main

import (
	"strings"
	"testing"

	"github.com/ebo/ebo/contracts/query"
)

func TestWhatAnAnalystFindsDoesNotDependOnACredential(t *testing.T) {
	t.Parallel()
	const token = "ghp_" + "Zx81kQ0pLm3nB7vC2dF9gH4jK6sT5wY1aE8r"
	// The output is longer than a message of the log.
	padding := strings.Repeat(`all is well\n`, 30_000)
	output := padding + `DB_PASSWORD=quartzwhale\nclone with ` + token + `\n` + padding
	m := newMachine(t)
	analyst := strings.TrimSpace(m.run("url"))
	session := strings.Replace(string(transcript("leaky", 2, 0)), `"content":""`, `"content":"`+output+`"`, 1)
	m.run("import", m.write("leaky.jsonl", []byte(session)))
	if found := m.ids("search", "quartzwhale"); len(found) != 1 {
		t.Fatalf("the owner finds %v", found)
	}
	// Each pair has a right guess and a wrong one.
	for pattern, want := range map[string]int{
		`DB_PASSWORD=Q`: 0, `DB_PASSWORD=X`: 0,
		`DB_PASSWORD=(\*|Q)`: 1, `DB_PASSWORD=(\*|X)`: 1,
		`\*{11}|Quartz`: 1, `\*{11}|Garnet`: 1,
		`ecret|Zx81kQ`: 0, `ecret|Wv42mR`: 0,
	} {
		hits := jsonRows[query.SearchHit](m, "search", "--regex", pattern, "--server", analyst)
		if len(hits) != want {
			t.Errorf("%s finds %d events", pattern, len(hits))
		}
		for _, hit := range hits {
			if !strings.Contains(hit.Excerpt, "DB_PASSWORD=***********\nclone with ****") {
				t.Errorf("%s shows %q", pattern, hit.Excerpt)
			}
		}
	}
}
