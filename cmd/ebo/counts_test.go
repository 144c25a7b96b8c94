package main

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/ebo/ebo/contracts"
)

// countCase is a line of testdata/counts/cases.jsonl, about the folder beside it that has its name.
type countCase struct {
	Name string `json:"name"`
	Why  string `json:"why"`
	// Stages is how many numbered folders are copied onto one place in turn, with an import after each.
	Stages int `json:"stages"`
	// Attempts is left out where any number is right.
	Attempts int `json:"attempts"`
	// Expect has totals over all attempts, which are exact unless LowerBounds names them.
	Expect      map[string]float64 `json:"expect"`
	LowerBounds []string           `json:"lowerBounds"`
}

func TestRecordsThatAreEasilyMiscounted(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(native(""), "..", "counts")
	cases, err := os.ReadFile(filepath.Join(dir, "cases.jsonl"))
	check(t, err)
	for line := range strings.Lines(string(cases)) {
		var c countCase
		check(t, json.Unmarshal([]byte(line), &c, json.RejectUnknownMembers(true)))
		t.Run(c.Name, func(t *testing.T) {
			t.Parallel()
			t.Log(c.Why)
			m := newMachine(t)
			if c.Stages == 0 {
				m.run("import", filepath.Join(dir, c.Name))
			}
			for stage := range c.Stages {
				live := filepath.Join(m.dir, "live")
				check(t, os.RemoveAll(live))
				check(t, os.CopyFS(live, os.DirFS(filepath.Join(dir, c.Name, strconv.Itoa(stage+1)))))
				m.run("import", live)
			}
			c.check(t, jsonRows[contracts.Attempt](m, "attempts"))
		})
	}
}

func (c *countCase) check(t *testing.T, attempts []contracts.Attempt) {
	if c.Attempts != 0 && len(attempts) != c.Attempts {
		t.Errorf("there are %d attempts, want %d", len(attempts), c.Attempts)
	}
	for name, want := range c.Expect {
		sum, marked := 0.0, false
		for _, a := range attempts {
			if o := a.Observations[name]; o.Value != nil {
				sum, marked = sum+*o.Value, marked || o.Lacking > 0
			}
		}
		if sum != want || marked != slices.Contains(c.LowerBounds, name) {
			t.Errorf("%s is %v, want %v; marked as a lower bound: %t", name, sum, want, marked)
		}
	}
}
