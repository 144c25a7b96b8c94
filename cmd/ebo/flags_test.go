package main

import (
	"testing"
	"time"

	"github.com/spf13/cobra"
)

func TestTimesAreReadAsPeopleTypeThem(t *testing.T) {
	now := time.Date(2026, 3, 10, 15, 0, 0, 0, time.FixedZone("east", 2*3600))
	for want, spellings := range map[string][]string{
		"2026-01-04T22:00:00Z": {"2026-01-05", "2026-1-5", " 2026/01/05 ", "2026.01.05", "20260105", "5 jan 2026", "January 5, 2026"},
		"2026-01-05T08:30:00Z": {"2026-01-05 10:30", "2026-01-05t10:30:00", "2026-01-05T08:30:00.000Z", "2026-01-05T09:30+01:00"},
		"2026-03-08T22:00:00Z": {"yesterday", "Yesterday"},
		"2026-03-03T13:00:00Z": {"7d", "1w", "7 days ago", "168h"},
	} {
		for _, text := range spellings {
			if got, _, err := parseTime(text, now); err != nil || got.UTC().Format(time.RFC3339) != want {
				t.Errorf("%q gives %v, %v; want %s", text, got.UTC(), err, want)
			}
		}
	}
	for _, text := range []string{"01/02/2026", "2026-13-01", "soon", ""} {
		if got, _, err := parseTime(text, now); err == nil {
			t.Errorf("%q is taken for %v", text, got)
		}
	}
}

// A mistyped "baseline check" must not pass in CI.
func TestEveryCommandThatHoldsOthersRefusesAnUnknownOne(t *testing.T) {
	var visit func(parent *cobra.Command)
	visit = func(parent *cobra.Command) {
		for _, cmd := range parent.Commands() {
			if cmd.HasSubCommands() && !cmd.Runnable() {
				t.Errorf("%s answers anything with its help and exit 0; make it a parentCommand", cmd.CommandPath())
			}
			visit(cmd)
		}
	}
	visit(rootCommand(newApp()))
}

func FuzzTimeFlag(f *testing.F) {
	for _, text := range []string{"2026-01-05T10:00+01:00", "5 Jan 2026", "yesterday", "3 weeks ago", "1h30m"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		since, err := parseTimeBound(text, false)
		until, _ := parseTimeBound(text, true)
		if err == nil && (since <= 0 || until < since) {
			t.Errorf("since %d, until %d", since, until)
		}
	})
}
