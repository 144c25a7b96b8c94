package rules

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
)

// accuracy counts a rule's verdicts against the labels.
type accuracy struct{ found, wrong, missed int }

// TestCases plays every case. With -v it prints each rule's counts.
func TestCases(t *testing.T) {
	archives, _ := filepath.Glob("testdata/*.txtar")
	if len(archives) == 0 {
		t.Fatal("no cases")
	}
	for _, name := range archives {
		t.Run(filepath.Base(name), func(t *testing.T) {
			archive, err := txtar.ParseFile(name)
			if err != nil {
				t.Fatal(err)
			}
			counts := make([]accuracy, len(rules))
			for _, file := range archive.Files {
				checkCase(t, file, counts)
			}
			t.Logf("%d cases", len(archive.Files))
			for i, r := range rules {
				t.Logf("%-20s %+v", r.ID, counts[i])
			}
		})
	}
}

func checkCase(t *testing.T, file txtar.File, counts []accuracy) {
	p := mustPlay(t, string(file.Data))
	_, tallies := p.evaluate()
	labels := 0
	for i, r := range rules {
		tally := tallies[r.ID]
		flagged, wanted, unknown := tally.Flagged > 0, slices.Contains(p.want, r.ID), slices.Contains(p.want, r.ID+"?")
		switch {
		case flagged && wanted:
			counts[i].found++
		case flagged:
			counts[i].wrong++
		case wanted:
			counts[i].missed++
		}
		if wanted || unknown {
			labels++
		}
		agrees := flagged == wanted && (tally.Undecidable != "") == unknown
		if agrees == slices.Contains(p.errs, r.ID) || tally.Flagged > tally.Eligible {
			t.Errorf("%s: %s has the tally %+v; want %v, errs %v", file.Name, r.ID, tally, p.want, p.errs)
		}
	}
	if labels != len(p.want) {
		t.Errorf("%s: %v names no rule", file.Name, p.want)
	}
}
