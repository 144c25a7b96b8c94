package evidence

import (
	"flag"
	"fmt"
	"iter"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"pgregory.net/rapid"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/producers/harness"
)

func init() { _ = flag.Set("rapid.seed", "1") }

type event = contracts.Event

func yielding(events []event) iter.Seq2[*event, error] {
	return func(yield func(*event, error) bool) {
		for i, e := range events {
			if e.ID == "" {
				e.ID = contracts.DeriveID(fmt.Sprint(i))
			}
			if !yield(&e, nil) {
				return
			}
		}
	}
}

func build(row *contracts.Attempt, limit int, events ...event) *Package {
	p, _ := Build(row, contracts.Supporting(contracts.Capabilities{contracts.ShowsDiffs: contracts.Unsupported}), NewScrubber(row), yielding(events), limit)
	return p
}

func TestNothingIdentifyingOrSecretIsShown(t *testing.T) {
	exampleKey, token := "AKIAIOSFODNN7"+"EXAMPLE", "ghp_"+"Zk3vQ9xT1mB7cR5nW2yH8dL4sF6gJ0aP9eUi"
	row := &contracts.Attempt{
		Harness: "cursor", Session: "sess-4711", Model: new("acme/falcon-9b"), Condition: new("with-skills"), Qualification: contracts.QualifiedWithGaps,
		Observations: map[string]contracts.Observation{contracts.ToolCalls: contracts.Exactly(3), contracts.OutputTokens: contracts.Exactly(987654)},
	}
	p := build(row, MaxBytes,
		event{Kind: contracts.KindInjection, Text: "PRIVATE"},
		event{Kind: contracts.KindPrompt, Text: "Follow CLAUDE.md in /runs/With-Skills/sess-4711. The key is " + exampleKey, Harness: "cursor"},
		event{Kind: contracts.KindReasoning, Text: "PRIVATE"},
		event{Kind: contracts.KindResponse, Model: "PRIVATE"},
		event{Kind: contracts.KindCall, Tool: "think", Text: "PRIVATE"},
		event{Kind: contracts.KindCall, Tool: "PRIVATE", Call: "PRIVATE", Agent: "PRIVATE", Action: contracts.ActionShell, Command: "ls ~/.pi ~/.codex; python -c 'math.pi'"},
		event{Kind: contracts.KindCall, Tool: "fetch_" + token, Action: contracts.ActionMCP, Changes: []contracts.Change{{Path: "gpt-5.5-codex.txt", Added: token}}},
		event{Kind: contracts.KindReply, Text: "<think>PRIVATE</think>I am Falcon-9B in Cursor, not Claude Opus 4.6. A magnum opus."},
		event{Kind: contracts.KindReply, Text: "PRIVATE</think>"},
		event{Kind: contracts.KindProviderError, Text: "PRIVATE"},
		event{Kind: contracts.KindCheck, Name: "PRIVATE"},
	)
	shown := string(p.JSON())
	for _, telling := range []string{"private", exampleKey, token, "claude", "codex", "gpt", "cursor", "falcon", "skills", "4711", "4.6", "5.5", "~/.pi", "987654"} {
		if strings.Contains(strings.ToLower(shown), strings.ToLower(telling)) {
			t.Errorf("%q is in %s", telling, shown)
		}
	}
	for _, needed := range []string{
		"math.pi", "magnum opus", `"tool_calls":3`, `"turns":null`, `"subagent":1`, `"notRecorded":["diffs"]`, "qualified-with-gaps", "[secret:", "provider-error",
	} {
		if !strings.Contains(shown, needed) {
			t.Errorf("%q is not in %s", needed, shown)
		}
	}
}

func TestEveryHarnessIsHiddenInAnotherOnesAttempt(t *testing.T) {
	blind := blinder(&contracts.Attempt{Harness: "another"})
	for _, alias := range harness.Aliases() {
		if got, want := blind("ls ~/"+strings.ToUpper(alias)+"/bin"), "ls ~/[hidden]/bin"; got != want {
			t.Errorf("%s gives %q, want %q", alias, got, want)
		}
	}
}

// session is a task, many calls of which one in the middle fails, and a closing message.
func session(calls int) []event {
	events := []event{{ID: "task", Kind: contracts.KindPrompt, Text: "Fix it."}}
	for i := range calls {
		id, status := fmt.Sprint("call", i), contracts.StatusOK
		if i == calls/2 {
			id, status = "failing", contracts.StatusFailed
		}
		events = append(events, event{Kind: contracts.KindReply, Text: strings.Repeat("Looking. ", 20)},
			event{ID: id, Kind: contracts.KindCall, Action: contracts.ActionShell, Command: "cat file"},
			event{Kind: contracts.KindResult, Parent: id, Status: status, Text: "start " + strings.Repeat("output ", 160) + "end"})
	}
	return append(events, event{ID: "closing", Kind: contracts.KindReply, Text: "Done."})
}

func TestALongAttemptKeepsWhatMatters(t *testing.T) {
	const limit = 32 << 10
	for _, calls := range []int{5, 25, 3000} {
		p := build(&contracts.Attempt{}, limit, session(calls)...)
		for _, id := range []string{"task", "call0", "failing", fmt.Sprint("call", calls-1), "closing"} {
			if _, shown := p.Cite(id); !shown {
				t.Errorf("of %d calls, %s is left out", calls, id)
			}
		}
		for _, entry := range p.Events {
			if _, shown := p.Cite(entry.Call); entry.Kind == contracts.KindResult && (!shown || !strings.HasPrefix(entry.Text, "start") || !strings.HasSuffix(entry.Text, "end")) {
				t.Errorf("a result lacks its call or an end: %+v", entry)
			}
		}
		if (p.Omitted.Shortened > 0) != (calls > 5) || (p.Omitted.Events > 0) != (calls > 25) || calls > 25 && len(p.JSON()) < limit*3/4 {
			t.Errorf("of %d calls, %d bytes are shown, and this is omitted: %+v", calls, len(p.JSON()), p.Omitted)
		}
	}
}

func TestAnyAttemptGivesABoundedPackageThatMarksItsGaps(t *testing.T) {
	text := rapid.Custom(func(t *rapid.T) string {
		return strings.Repeat(rapid.SampledFrom([]string{"a", "\x01", "é", "\"\n", "codex ", "\xff"}).Draw(t, "unit"), rapid.IntRange(0, 1500).Draw(t, "times"))
	})
	kinds := []contracts.Kind{contracts.KindPrompt, contracts.KindCall, contracts.KindResult, contracts.KindFileChange, contracts.KindCompaction}
	rapid.Check(t, func(t *rapid.T) {
		var events []event
		call := ""
		for i := range rapid.IntRange(1, 40).Draw(t, "events") {
			e := event{ID: contracts.DeriveID(fmt.Sprint(i)), Kind: rapid.SampledFrom(kinds).Draw(t, "kind"), Text: text.Draw(t, "text"), Parent: call}
			if e.Kind == contracts.KindCall {
				e.Parent, call, e.Command = "", e.ID, text.Draw(t, "command")
				e.Changes = slices.Repeat([]contracts.Change{{Path: "file", Added: contracts.Clip(e.Command, 99)}}, rapid.IntRange(0, 60).Draw(t, "changes"))
			}
			events = append(events, e)
		}
		limit := rapid.IntRange(MinBytes, 4*MinBytes).Draw(t, "limit")
		p := build(&contracts.Attempt{}, limit, events...)
		data := p.JSON()
		if len(data) > limit || !jsontext.Value(data).IsValid() || len(p.Events) == 0 || string(data) != string(build(&contracts.Attempt{}, limit, events...).JSON()) {
			t.Fatalf("%d bytes for a limit of %d: %s", len(data), limit, data)
		}
		at, byKind := 0, 0
		for _, entry := range p.Events {
			at += entry.OmittedBefore + 1
			if events[at-1].ID != entry.ID {
				t.Fatalf("the gaps put %s at place %d", entry.ID, at)
			}
		}
		for _, n := range p.Omitted.ByKind {
			byKind += n
		}
		if len(p.Events)+p.Omitted.Events != len(events) || byKind != p.Omitted.Events {
			t.Fatalf("of %d events, %d are shown and %+v omitted", len(events), len(p.Events), p.Omitted)
		}
	})
}

func BenchmarkBuild(b *testing.B) {
	events := session(10_000)
	for b.Loop() {
		build(&contracts.Attempt{Harness: "some", Model: new("model")}, 96<<10, events...)
	}
}
