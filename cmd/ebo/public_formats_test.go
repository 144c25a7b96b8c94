package main

import (
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
)

// formatCase is a line of the shared data's real/formats/cases.jsonl.
type formatCase struct {
	Name     string   `json:"name"`
	Why      string   `json:"why"`
	Harness  string   `json:"harness"`
	Import   []string `json:"import"`
	Attempts int      `json:"attempts"`
	// Expect has for each observation its total, null if that is unknown, or a list of those that are right.
	Expect map[string]jsonl.Raw `json:"expect"`
}

// TestPublicFilesHaveAnIndependentReadersTotals needs files from other people's repositories, which the shared data only lists.
func TestPublicFilesHaveAnIndependentReadersTotals(t *testing.T) {
	t.Parallel()
	dir := os.Getenv("EBO_TEST_FORMATS")
	if dir == "" {
		t.Skip("needs public files: run the shared data's 'lay-out real/formats/SOURCES.tsv CLONES DIR', and set EBO_TEST_FORMATS to DIR")
	}
	cases, err := os.ReadFile(filepath.Join(dir, "cases.jsonl"))
	check(t, err)
	for line := range strings.Lines(string(cases)) {
		var c formatCase
		check(t, json.Unmarshal([]byte(line), &c, json.RejectUnknownMembers(true)))
		t.Run(c.Name, func(t *testing.T) {
			t.Parallel()
			t.Log(c.Why)
			m, args := newMachine(t), []string{"import"}
			for _, name := range c.Import {
				args = append(args, filepath.Join(dir, name))
			}
			m.run(args...)
			c.check(t, jsonRows[contracts.Attempt](m, "attempts"))
		})
	}
}

func (c *formatCase) check(t *testing.T, attempts []contracts.Attempt) {
	if len(attempts) != c.Attempts || attempts[0].Harness != c.Harness {
		t.Fatalf("there are %d attempts, want %d of %s", len(attempts), c.Attempts, c.Harness)
	}
	for name, want := range c.Expect {
		sum, known := 0.0, false
		for _, a := range attempts {
			if value := a.Observations[name].Value; value != nil {
				sum, known = sum+*value, true
			}
		}
		right := []*float64{jsonl.As[*float64](want)}
		if want.IsArray() {
			right = jsonl.As[[]*float64](want)
		}
		isSum := func(value *float64) bool {
			return value == nil && !known || value != nil && known && math.Abs(*value-sum) < 1e-6
		}
		if !slices.ContainsFunc(right, isSum) {
			t.Errorf("%s is %v (known: %t), want %s", name, sum, known, want)
		}
	}
}
