package main

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/study"
	"github.com/ebo/ebo/producers/harness"
)

// totals are the observations that counting something twice would raise.
var totals = []string{
	contracts.ToolCalls, contracts.ToolFailures, contracts.ModelRequests,
	contracts.InputTokens, contracts.CacheReadTokens, contracts.CacheWriteTokens, contracts.OutputTokens,
}

// inEitherOrder imports two sets of files one after the other, both ways round, and
// returns the attempts, which must be the same.
func inEitherOrder(t *testing.T, stdouts, transcripts []string) []contracts.Attempt {
	t.Helper()
	var rows [2][]contracts.Attempt
	for i, order := range [][][]string{{stdouts, transcripts}, {transcripts, stdouts}} {
		m := newMachine(t)
		for _, paths := range order {
			m.run(append([]string{"import"}, paths...)...)
			rows[i] = jsonRows[contracts.Attempt](m, "attempts")
		}
		m.run("replay", "--check")
	}
	if diff := cmp.Diff(rows[0], rows[1]); diff != "" {
		t.Errorf("the order of imports changes the attempts (-stdout first +transcript first):\n%s", diff)
	}
	return rows[0]
}

func TestStdoutAndTranscriptAreOneAttempt(t *testing.T) {
	t.Parallel()
	const conversation, unknown = "openhands/5a1e0c7b9d2f4e6a8b3c1d0e9f7a6b5c", -1
	// OpenHands prints a conversation's events, all but the system prompt, and never its id.
	events, err := filepath.Glob(native(conversation + "/events/*"))
	check(t, err)
	var printed []byte
	for _, name := range events[1:] {
		event, err := os.ReadFile(name)
		check(t, err)
		printed = append(append(printed, event...), '\n')
	}
	stdouts, transcripts := []string{newMachine(t).write("headless.jsonl", printed)}, []string{native(conversation)}
	for _, name := range []string{
		"claude/subagent/stream.jsonl", "codex/exec.jsonl", "pi/tool-errors.json-mode.jsonl", "deepseek/subagent.rpc.jsonl", "cursor/stream.jsonl",
	} {
		stdouts = append(stdouts, native(name))
	}
	for _, name := range []string{
		"claude/subagent/f114507d-4f8a-464a-83a5-27bbeadcd82b.jsonl", "claude/subagent/f114507d-4f8a-464a-83a5-27bbeadcd82b",
		"codex/subagent-parent.jsonl", "codex/subagent.jsonl", "pi/tool-errors.jsonl", "deepseek/subagent", "cursor/home-dev-pantry-list",
	} {
		transcripts = append(transcripts, native(name))
	}
	// For each attempt, its totals. They are those of the scripts that the sessions followed.
	want := map[string][][]int{
		"claude":    {{6, 1, 8, 3270, 31047, 421, 1376}},
		"codex":     {{7, 1, 9, 5173, 38185, 545, 1733}},
		"pi":        {{6, 4, 7, 3762, 26073, 336, 1413}},
		"deepseek":  {{6, 1, 8, 3657, 34847, unknown, 1227}},
		"cursor":    {{6, 2, unknown, 900, 5200, 0, 140}},
		"openhands": {{3, 1, 4, 430, 2090, 1280, 105}},
	}
	got := map[string][][]int{}
	for _, row := range inEitherOrder(t, stdouts, transcripts) {
		known, values := counts(row, totals...), make([]int, len(totals))
		for i, name := range totals {
			values[i] = unknown
			if row.Observations[name].Value != nil {
				values[i] = known[name]
			}
		}
		got[row.Harness] = append(got[row.Harness], values)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%v (-want +got):\n%s", totals, diff)
	}
}

func TestStdoutAddsNothingToAnyRecordedSession(t *testing.T) {
	t.Parallel()
	glob := func(pattern string) []string {
		paths, err := filepath.Glob(shared(t, "recordings/*/*/"+pattern))
		check(t, err)
		return paths
	}
	transcripts, alone := append(glob("projects"), glob("sessions")...), newMachine(t)
	alone.run(append([]string{"import"}, transcripts...)...)
	bySession := func(rows []contracts.Attempt) map[string]map[string]int {
		all := map[string]map[string]int{}
		for _, row := range rows {
			all[row.Session] = counts(row, totals...)
		}
		return all
	}
	if diff := cmp.Diff(bySession(jsonRows[contracts.Attempt](alone, "attempts")), bySession(inEitherOrder(t, glob("*.jsonl"), transcripts))); diff != "" {
		t.Errorf("(-transcripts alone +with stdout):\n%s", diff)
	}
}

func TestSharedCodeNamesNoHarness(t *testing.T) {
	t.Parallel()
	var names, starts []string
	for _, name := range harness.Names() {
		if name == study.BrowserHarness {
			continue // an ordinary word, which agents' tools are named with too
		}
		starts = append(starts, strings.Split(name, "-")[0])
		name = strings.ReplaceAll(name, "-", "[-_ ]?")
		if len(name) > 4 {
			names = append(names, "(?i:"+name+")")
			continue
		}
		// A short name counts as a word, or a part of an identifier. It is also in "pipeline", and in Perl's flags.
		title := strings.ToUpper(name[:1]) + name[1:]
		names = append(names, `(?:^|[^a-zA-Z0-9-])`+name+`(?:[^a-z]|$)`, title+`(?:[^a-z]|$)`, `\b`+strings.ToUpper(name)+`(?:\b|_)`)
	}
	named := regexp.MustCompile(strings.Join(names, "|"))
	for _, use := range []string{`case "pi":`, "isPiSession", "cursorAt", "sweAgent", "ATIF"} {
		if !named.MatchString(use) {
			t.Errorf("%s would go unnoticed", use)
		}
	}
	root := os.DirFS(filepath.Join("..", ".."))
	for _, folder := range []string{"projectors", "streams", "store"} {
		check(t, fs.WalkDir(root, folder, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			text, err := fs.ReadFile(root, path)
			for number, line := range bytes.Split(append([]byte(path+"\n"), text...), []byte("\n")) {
				// The pattern is slow, and few lines have the start of a name.
				lower := strings.ToLower(string(line))
				if !slices.ContainsFunc(starts, func(start string) bool { return strings.Contains(lower, start) }) {
					continue
				}
				if name := named.Find(line); name != nil {
					t.Errorf("%s:%d names a harness: %q", path, number, name)
				}
			}
			return err
		}))
	}
}
