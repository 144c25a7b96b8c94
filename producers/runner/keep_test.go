package runner

import (
	"strings"
	"testing"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/study"
)

// attemptsOf reads attempts of one run, each as a letter, then that of the attempt which it repeats, and ! if it was interrupted.
// A later letter has started later.
func attemptsOf(revision, text string) (all []*study.Result) {
	for word := range strings.FieldsSeq(text) {
		word, interrupted := strings.CutSuffix(word, "!")
		r := &study.Result{ID: word[:1], Attempt: study.Attempt{
			Run:     study.Run{Study: "s", Revision: revision, Task: "t", Condition: "c", Trial: 1},
			RetryOf: word[1:], Started: contracts.Time(word[0]), End: &study.End{How: study.Exited},
		}}
		if interrupted {
			r.End.How = study.Cancelled
		}
		all = append(all, r)
	}
	return all
}

func TestWhichAttemptsARunKeeps(t *testing.T) {
	s := &study.Study{ID: "s", Revision: "new", Trials: 1, Tasks: []study.Task{{ID: "t"}}, Conditions: []study.Condition{{ID: "c"}}}
	for name, c := range map[string]struct {
		own, offered, want string
		facts              int
	}{
		"a whole chain":                     {"", "A! BA CB", "ABC", 3},
		"the retries of its own":            {"A", "A BA", "AB", 1},
		"nothing twice":                     {"A BA", "A BA", "AB", 0},
		"the later of two separate ones":    {"", "A B", "B", 1},
		"a finished before a later one":     {"", "A B!", "A", 1},
		"none that is apart from its own":   {"B", "A CA", "B", 0},
		"none of a chain without its start": {"", "AB BA", "", 0},
	} {
		results, keep := keepAttempts(s, attemptsOf("new", c.own), attemptsOf("old", c.offered))
		got := ""
		for _, r := range results {
			got += r.ID
		}
		if got != c.want || len(keep) != c.facts {
			t.Errorf("%s: got %q with %d facts, want %q with %d", name, got, len(keep), c.want, c.facts)
		}
	}
}
