package events

import (
	"testing"

	"github.com/ebo/ebo/contracts"
)

func TestTitleFromPrompts(t *testing.T) {
	for want, prompts := range map[string][]string{
		"Sort the shelves, please.":   {"Sort the shelves,\n please.", "Then dust them."},
		"Sort by author":              {"Do what this says:\n\n# Sort by author\n\n## Why\nIt is quicker."},
		"Context The shelves are bad": {"# Context\nThe shelves are bad"},
		"Fix this: it fails":          {"Fix this:\nit fails"},
		"dust the shelves":            {"<rules for=\"you\">Be brief.</rules>\n<more>Be kind.</more> dust the shelves"},
		"count the books":             {"<rules>Be brief.</rules>", "hello!", "count the books"},
		"Books fall over.":            {"<issue>Books fall over.</issue>"},
		"<div> is not closed":         {"<div> is not closed"},
		"hang this":                   {"# Attached:\n\n## a.png\n\n## Request:\nhang this"},
		"/review":                     {"/review", "fix the first two"},
		"hi":                          {"", "hi"},
		"本棚を整理して":                     {"本棚を整理して", "and dust them"},
	} {
		var finder titleFinder
		finder.add(&contracts.Event{Agent: "helper", Text: "Look for the shelves."})
		for _, prompt := range prompts {
			finder.add(&contracts.Event{Text: prompt})
		}
		if finder.text != want {
			t.Errorf("%q give the title %q, want %q", prompts, finder.text, want)
		}
	}
}

func TestChooseBranch(t *testing.T) {
	for want, branches := range map[string]nameCounts{
		"":        {"HEAD": 3},
		"main":    {"main": 1, "HEAD": 3},
		"shelves": {"main": 9, "shelves": 2, "walls": 1},
	} {
		if got := chooseBranch(branches); got != want {
			t.Errorf("%v give %q, want %q", branches, got, want)
		}
	}
}
