package main

import (
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/prices"
)

// TestAttemptsAgreeWithTheirHarnessesTotals checks each attempt against every total that its harness wrote,
// and its output tokens against its text. With -v it prints how many figures came out which way.
func TestAttemptsAgreeWithTheirHarnessesTotals(t *testing.T) {
	t.Parallel()
	for name, paths := range map[string]func(*testing.T) []string{
		"samples":    func(*testing.T) []string { return []string{native(""), native("../counts")} },
		"recordings": func(t *testing.T) []string { return []string{shared(t, "recordings")} },
		// Where a run has both, its session's files take precedence over its output, so each is also checked alone.
		"recorded sessions": func(t *testing.T) []string { return recordedSessions(t, "projects", "sessions") },
		"recorded output":   func(t *testing.T) []string { return recordedSessions(t, "*.jsonl") },
		"named": func(t *testing.T) []string {
			if os.Getenv("EBO_TEST_SESSIONS") == "" {
				t.Skip("EBO_TEST_SESSIONS names no folder of sessions")
			}
			return filepath.SplitList(os.Getenv("EBO_TEST_SESSIONS"))
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			m := newMachine(t)
			m.try(append([]string{"import"}, paths(t)...)...) // a folder may hold other files too
			checkAgainstTotals(t, jsonRows[contracts.Attempt](m, "attempts"), jsonRows[contracts.Source](m, "sources"))
		})
	}
}

func recordedSessions(t *testing.T, patterns ...string) (paths []string) {
	for _, pattern := range patterns {
		found, err := filepath.Glob(filepath.Join(shared(t, "recordings"), "*", "*", pattern))
		check(t, err)
		paths = append(paths, found...)
	}
	return paths
}

// The outcomes of comparing a figure with a total.
const (
	agrees    = "agrees"
	marked    = "is marked as unknown or as a lower bound"
	disagrees = "DISAGREES"
)

// checkedFigure is the outcome for one figure of an attempt.
type checkedFigure struct{ against, outcome, detail string }

func checkAgainstTotals(t *testing.T, attempts []contracts.Attempt, sources []contracts.Source) {
	files := map[string][]*reportedUsage{}
	for _, source := range sources {
		// A file with several sessions, such as telemetry, would need an adapter's knowledge to divide.
		if len(source.Attempts) == 1 {
			file, err := readReportedUsage(source.Path)
			check(t, err)
			files[source.Attempts[0]] = append(files[source.Attempts[0]], file)
		}
	}
	bySession, counts := map[string]*contracts.Attempt{}, map[string]int{}
	for i := range attempts {
		bySession[attempts[i].Session] = &attempts[i]
	}
	for i := range attempts {
		a := &attempts[i]
		checkParts(t, a)
		for _, v := range checkFigures(a, files[a.ID], bySession) {
			counts[v.against+": "+v.outcome]++
			if v.outcome == disagrees {
				t.Errorf("%s %s, against %s: %s", a.Harness, a.Session, v.against, v.detail)
			}
		}
	}
	if len(counts) == 0 {
		t.Error("there was nothing to hold an attempt against")
	}
	t.Logf("%6d attempts", len(attempts))
	for _, kind := range slices.Sorted(maps.Keys(counts)) {
		t.Logf("%6d %s", counts[kind], kind)
	}
}

// checkParts checks that the buckets add up to the estimate, but for whole cents of fees, and that the active time is within the duration.
func checkParts(t *testing.T, a *contracts.Attempt) {
	estimate, buckets := a.Observations[contracts.EstimatedCost], contracts.Observation{}
	for _, b := range prices.Buckets {
		buckets = buckets.Plus(a.Observations[b.Cost()], false)
	}
	if (estimate.Value == nil) != (buckets.Value == nil) || buckets.Lacking > 0 && estimate.Value != nil && estimate.Lacking == 0 {
		t.Errorf("%s %s: the estimate is %s, and its buckets come to %s", a.Harness, a.Session, formatObservation(estimate), formatObservation(buckets))
	} else if estimate.Value != nil {
		feeCents := (*estimate.Value - *buckets.Value) * 100
		if feeCents < -1e-5 || math.Abs(feeCents-math.Round(feeCents)) > 1e-5 {
			t.Errorf("%s %s: the estimate is %v cents more than its buckets", a.Harness, a.Session, feeCents)
		}
	}
	active, duration := a.Observations[contracts.ActiveSeconds], a.Observations[contracts.Duration]
	if active.Value != nil && (duration.Value == nil || *active.Value > *duration.Value) {
		t.Errorf("%s %s was active for %v seconds of %s", a.Harness, a.Session, *active.Value, formatObservation(duration))
	}
}

func checkFigures(a *contracts.Attempt, files []*reportedUsage, bySession map[string]*contracts.Attempt) (all []checkedFigure) {
	var origin *contracts.Attempt
	var started, present []string
	written := map[string]int{}
	for _, file := range files {
		if file.origin != "" && file.origin != a.Session {
			origin = bySession[file.origin]
		}
		started, present = append(started, file.started...), append(present, file.present...)
		maps.Copy(written, file.written)
	}
	for _, total := range sumTotals(files) {
		for name, want := range total.figures {
			got := observed(a, name)
			if origin != nil && got.Value != nil && (total.kind == "claude cost-state" || total.kind == "codex turn.completed") {
				got = got.Plus(observed(origin, name), false) // a fork's total goes on from its parent's
			}
			outcome := outcomeOf(name, got, want, omissionReason(total.kind, a, files))
			all = append(all, checkedFigure{total.kind, outcome, fmt.Sprintf("%s is %s, and the total %v", name, formatObservation(got), want)})
		}
	}
	output := observed(a, contracts.OutputTokens)
	if origin != nil {
		output = output.Plus(observed(origin, contracts.OutputTokens), false)
	}
	if len(written) > 0 {
		all = append(all, checkAgainstText(output, written))
	}
	if slices.ContainsFunc(started, func(id string) bool { return !slices.Contains(present, id) }) {
		v := checkedFigure{"a subagent without records", marked, "the attempt is " + string(a.Qualification)}
		if a.Qualification == contracts.Qualified {
			v.outcome = disagrees
		}
		all = append(all, v)
	}
	return all
}

// omissionReason says why an attempt may have more than a kind of total, if it may.
func omissionReason(kind string, a *contracts.Attempt, files []*reportedUsage) string {
	subagents := a.Observations[contracts.Subagents].Value
	switch {
	case kind == "claude result.usage":
		return "the total leaves out subagents and the harness's own requests"
	case kind == "codex turn.completed" && subagents != nil && *subagents > 0:
		return "the total leaves out subagents"
	case kind == "codex token_count" && slices.ContainsFunc(files, func(file *reportedUsage) bool { return file.uncounted }):
		return "the process was killed before it wrote its last total"
	}
	return ""
}

// sumTotals returns one total of each kind.
func sumTotals(files []*reportedUsage) (sums []reportedTotal) {
	greatest := map[[2]string]reportedTotal{}
	for _, file := range files {
		for _, s := range file.statements {
			key := [2]string{s.kind, s.series}
			if held, seen := greatest[key]; !seen || s.figures[contracts.OutputTokens] >= held.figures[contracts.OutputTokens] {
				greatest[key] = s
			}
		}
	}
	for _, s := range greatest {
		i := slices.IndexFunc(sums, func(sum reportedTotal) bool { return sum.kind == s.kind })
		if i < 0 {
			i, sums = len(sums), append(sums, reportedTotal{kind: s.kind, figures: figures{}})
		}
		sums[i].figures.add(s.figures, 1)
	}
	return sums
}

func observed(a *contracts.Attempt, name string) contracts.Observation {
	o := a.Observations[name]
	if name == promptTokens {
		o = a.Observations[contracts.InputTokens]
		// A harness without a bucket for the cache counts those tokens as input.
		for _, bucket := range []string{contracts.CacheReadTokens, contracts.CacheWriteTokens} {
			if a.Observations[bucket].Value != nil {
				o = o.Plus(a.Observations[bucket], false)
			}
		}
	}
	return o
}

func formatObservation(o contracts.Observation) string {
	if o.Value == nil {
		return "unknown"
	}
	return fmt.Sprintf("%v (lacking %d)", *o.Value, o.Lacking)
}

func outcomeOf(name string, got contracts.Observation, total float64, leftOut string) string {
	slack := 0.0
	if strings.HasSuffix(name, "_usd") {
		slack = 1e-6
	}
	switch {
	case got.Value != nil && math.Abs(*got.Value-total) <= slack:
		return agrees
	case got.Value == nil || got.Lacking > 0 && *got.Value < total:
		return marked
	case name == contracts.EstimatedCost && total == 0:
		return "is explained: the harness has no price for the model"
	case leftOut != "" && *got.Value > total:
		return "is explained: " + leftOut
	}
	return disagrees
}

// mostBytesPerToken is half as much again as prose and code take.
const mostBytesPerToken = 6

func checkAgainstText(output contracts.Observation, written map[string]int) checkedFigure {
	size := 0
	for _, n := range written {
		size += n
	}
	v := checkedFigure{"its text", agrees, fmt.Sprintf("%d bytes were written in %s tokens", size, formatObservation(output))}
	switch {
	case output.Value != nil && float64(size) <= *output.Value*mostBytesPerToken:
	case output.Value == nil || output.Lacking > 0:
		v.outcome = marked
	default:
		v.outcome = disagrees
	}
	return v
}

func TestAWrongExactFigureIsFound(t *testing.T) {
	for name, against := range map[string]string{
		"price-web-search-side-request": "claude cost-state", "claude-output-never-final": "its text", "claude-subagent-file-absent": "a subagent without records",
	} {
		file, err := readReportedUsage(native("../counts/" + name + "/session.jsonl"))
		check(t, err)
		a := &contracts.Attempt{Qualification: contracts.Qualified, Observations: map[string]contracts.Observation{contracts.OutputTokens: contracts.Exactly(200)}}
		if !slices.ContainsFunc(checkFigures(a, []*reportedUsage{file}, nil), func(v checkedFigure) bool { return v.against == against && v.outcome == disagrees }) {
			t.Errorf("%s passes against %s", name, against)
		}
	}
}
