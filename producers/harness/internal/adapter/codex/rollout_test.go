package codex_test

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/producers/harness/internal/adaptertest"
)

func TestUsage(t *testing.T) {
	check(t, map[string]testCase{
		"a total that repeats, and starts over": {
			[]string{event("token_count", `,"info":null`), tokenCount(5, 5), tokenCount(5, 5), tokenCount(10, 5), tokenCount(3, 3)},
			[]string{"response 5", "response 5", "response 3"},
		},
		"an earlier total that comes again": {
			[]string{tokenCount(5, 5), tokenCount(12, 7), tokenCount(20, 8), tokenCount(5, 5), tokenCount(12, 7), tokenCount(20, 8), tokenCount(21, 1)},
			[]string{"response 5", "response 7", "response 8", "response 1"},
		},
		"a resume from an earlier total": {
			[]string{tokenCount(5, 5), tokenCount(12, 7), tokenCount(8, 3), tokenCount(14, 6)},
			[]string{"response 5", "response 7", "response 3", "response 6"},
		},
		"a total with responses that have no record": {
			[]string{tokenCount(5, 5), tokenCount(20, 7), tokenCount(21, 1)}, []string{"response 5", "response 7", "response 1", "total 21"},
		},
		"a fork's total, less its parent's": {
			[]string{header(threadID, `,"history_base":{}`), message("assistant", "Yes."), tokenCount(100, 2), tokenCount(110, 3)},
			[]string{"reply Yes.", "response 2", "response 3", "total 12"},
		},
		"a tier that Codex sends only for models of its catalogue": {
			[]string{
				event("thread_settings_applied", `,"thread_settings":{"model":"gpt-5.5","service_tier":"priority"}`), tokenCount(1, 1),
				line("turn_context", `"model":"gpt-4.1"`), tokenCount(3, 2),
				event("thread_settings_applied", `,"thread_settings":{"service_tier":"default"}`), tokenCount(6, 3),
			},
			[]string{"response priority 1", "response priority perhaps 2", "response 3"},
		},
		"an estimate of the context": {[]string{tokenCount(5, 5), tokenCount(0, 0)}, []string{"response 5"}},
		"a record that token_count repeats": {
			[]string{
				event("thread_settings_applied", `,"thread_settings":{"service_tier":"priority"}`),
				line("token_usage_record", `"usage":{"input_tokens":10,"cached_input_tokens":6,"cache_write_input_tokens":1}`), tokenCount(10, 10),
			},
			[]string{"response priority perhaps 3"},
		},
		"a fork that starts from its parent's total": {
			[]string{header(threadID, `,"forked_from_id":"p"`), tokenCount(9, 4), message("assistant", "Yes."), tokenCount(11, 2)},
			[]string{"reply Yes.", "response 2"},
		},
	})
	if usage := read(t, "", tokenCount(5, 5)).Events()[0].Usage; usage.CacheWrite.Known || !usage.CacheRead.Known {
		t.Errorf("only the count that is absent should be unknown: %+v", usage)
	}
}

func TestACompactionWithoutUsageIsASideRequest(t *testing.T) {
	remote, local := line("compacted", `"message":""`), line("compacted", `"message":"So far."`)
	var got []bool
	for _, e := range read(t, "", remote, local, line("token_usage_record", `"usage":{}`), remote).OfKind(contracts.KindCompaction) {
		got = append(got, e.SideRequest)
	}
	if !slices.Equal(got, []bool{true, false, false}) {
		t.Errorf("side requests: %v", got)
	}
}

func TestCopiedHistory(t *testing.T) {
	fork := header(threadID, `,"forked_from_id":"`+parentID+`"`)
	old, own := message("assistant", "old"), message("assistant", "own")
	check(t, map[string]testCase{
		"by turn ids":                 {[]string{fork, header(parentID, ""), turn(oldTurn), halfAMinuteLater(old), turn(newTurn), own}, []string{"reply own"}},
		"without the parent's header": {[]string{fork, turn(oldTurn), old, turn(newTurn), own}, []string{"reply own"}},
		"without turn ids":            {[]string{header(threadID, ""), header(parentID, ""), old, halfAMinuteLater(own)}, []string{"reply own"}},
		"its own header again":        {[]string{header(threadID, ""), header(threadID, ""), own}, []string{"reply own"}},
		"the output of a copied call": {
			[]string{fork, turn(oldTurn), call("a", "spawn_agent", "{}"), turn(newTurn), output("a", "You are the new agent."), own},
			[]string{"reply own"},
		},
	})
}

func TestMigratedSubagent(t *testing.T) {
	const subagent = `,"parent_thread_id":"` + parentID + `","history_mode":"paginated","subagent_history_start_ordinal":5`
	fresh, forked := header(threadID, subagent), header(threadID, subagent+`,"forked_from_id":"`+parentID+`"`)
	old, own := message("assistant", "old"), message("assistant", "own")
	check(t, map[string]testCase{
		"no fork":                     {withOrdinals(fresh, turn(newTurn), own), []string{"reply own"}},
		"no fork, or ids of turns":    {withOrdinals(fresh, turn("rollout-2"), own), []string{"reply own"}},
		"a fork":                      {withOrdinals(forked, turn(oldTurn), old, turn(newTurn), own), []string{"reply own"}},
		"a fork that did nothing":     {withOrdinals(forked, old, turn(oldTurn), halfAMinuteLater(old), tokenCount(5, 5)), nil},
		"a fork without ids of turns": {withOrdinals(forked, turn("rollout-2"), old, halfAMinuteLater(own)), []string{"reply own"}},
		"resumed since":               {withOrdinals(forked, turn(oldTurn), old, old, old, own), []string{"reply own"}},
		"cut down to its last turn":   {withOrdinals(fresh, turn(newTurn), own, tokenCount(50, 5)), []string{"reply own", "response 5", "total 50"}},
	})
}

func TestMigrationDoesNotMakeCacheWritesKnown(t *testing.T) {
	zero := strings.ReplaceAll(tokenCount(5, 5), `"output_tokens"`, `"cache_write_input_tokens":0,"output_tokens"`)
	for version, want := range map[string]bool{"0.144.3": false, "0.145.0-alpha.18": true} {
		normalized := read(t, "", header(threadID, `,"history_mode":"paginated","cli_version":"`+version+`"`), zero)
		if got := normalized.OfKind(contracts.KindResponse)[0].Usage.CacheWrite.Known; got != want {
			t.Errorf("in a file of %s, cache writes are known: %t", version, got)
		}
	}
}

func TestMigrationDoesNotCountEventsTwice(t *testing.T) {
	const subagent = `,"parent_thread_id":"` + parentID + `"`
	done := event("task_complete", "")
	work := func(echo string, total int) []string {
		return []string{
			message("user", "Go."), echo, call("a", "exec_command", `{"cmd":"ls"}`), output("a", "x"),
			script("b", `tools.exec_command({cmd:"pwd"})`), commandItem("exec-1", "pwd", 0), output("b", "y"),
			message("assistant", "Yes."), tokenCount(total, 5), done,
		}
	}
	const lastTurn = "05000000-0000-7000-8000-000000000000"
	echo := event("user_message", `,"message":"Go."`)
	legacy := slices.Concat([]string{turn(newTurn)}, work(echo, 5), []string{turn(lastTurn)}, work(echo, 10))
	for i := range legacy {
		legacy[i] = halfAMinuteLater(legacy[i])
	}
	migrated := withOrdinals(slices.Concat(
		[]string{header(threadID, subagent+`,"subagent_history_start_ordinal":12`), turn(lastTurn)},
		work(event("item_completed", `,"item":{"type":"UserMessage","content":[{"text":"Go."}]}`), 10))...)

	before := read(t, "", slices.Concat([]string{header(threadID, subagent)}, legacy)...).Events()
	both := adaptertest.Counted(slices.Concat(read(t, "", migrated...).Events(), before))
	both = slices.DeleteFunc(both, func(e contracts.Event) bool { return e.Kind == contracts.KindTotal || e.Kind == contracts.KindStart })
	if want := adaptertest.Counted(before)[1:]; !reflect.DeepEqual(both, want) {
		t.Errorf("both files give %d events, which are not the %d of the first", len(both), len(want))
	}
}

func TestTurnsFromAnotherHarnessAreContext(t *testing.T) {
	check(t, map[string]testCase{"and Codex goes on": {
		[]string{
			header(threadID, ""), turn("external-import-turn-1"), event("user_message", `,"message":"Theirs."`), message("user", "Theirs."),
			message("assistant", "Done."), tokenCount(40, 40), event("task_complete", ""),
			turn(newTurn), message("user", "Ours."), event("user_message", `,"message":"Ours."`), message("assistant", "Yes."), tokenCount(47, 7),
		},
		[]string{"injection imported", "injection imported", "prompt Ours.", "reply Yes.", "response 7"},
	}})
}

func TestASpawnThatNoItemShows(t *testing.T) {
	spawnCall, spawnOutput := call("a", "spawn_agent", "{}"), output("a", `{"task_name":"/root/x"}`)
	started := event("sub_agent_activity", `,"event_id":"a","kind":"started","agent_thread_id":"child","agent_path":"/root/x"`)
	check(t, map[string]testCase{
		"alone":        {[]string{spawnCall, spawnOutput}, []string{"call a delegate", "result a ok", "spawn a /root/x"}},
		"with an item": {[]string{spawnCall, started, spawnOutput}, []string{"call a delegate", "spawn a child /root/x", "result a ok"}},
	})
}

func TestPrompts(t *testing.T) {
	echo := func(text string) string { return event("user_message", `,"message":"`+text+`"`) }
	check(t, map[string]testCase{
		"the same one twice": {
			[]string{message("user", "Go."), echo("Go."), message("user", "Go."), echo("Go.")}, []string{"prompt Go.", "prompt Go."},
		},
		"context in the user's role": {
			[]string{message("user", "# AGENTS.md instructions for /x"), message("user", "<turn_aborted>x</turn_aborted>")},
			[]string{"injection user_instructions", "injection turn_aborted"},
		},
		"one that looks like context": {
			[]string{message("user", "<task>Go.</task>"), echo("<task>Go.</task>")}, []string{"injection task", "prompt <task>Go.</task>"},
		},
		"a compaction's summary": {
			[]string{
				`{"type":"response_item","payload":{"type":"message","role":"assistant","content":"Sum."},"metadata":{"compaction_output":true}}`,
				line("compacted", ""), event("context_compacted", ""), event("item_completed", `,"item":{"type":"ContextCompaction"}`),
			},
			[]string{"compaction"},
		},
	})
}

func TestOutcomes(t *testing.T) {
	check(t, map[string]testCase{
		"a fatal error": {
			[]string{event("task_complete", `,"error":{"message":"x","codex_error_info":"context_window_exceeded"}`)},
			[]string{"provider-error", "outcome failed budget"},
		},
		"an error in an event of its own": {
			[]string{event("error", `,"message":"x"`), event("task_complete", ""), event("task_started", ""), event("task_complete", "")},
			[]string{"provider-error", "outcome failed infrastructure", "outcome completed"},
		},
	})
}

func TestSession(t *testing.T) {
	for name, c := range map[string]struct {
		record string
		want   contracts.Session
	}{
		"a fork": {header("a", `,"forked_from_id":"p"`), contracts.Session{ID: "a", ForkOf: "p"}},
		"a subagent that only its source names": {
			header("a", `,"forked_from_id":"p","source":{"subagent":{"thread_spawn":{"parent_thread_id":"p"}}}`), contracts.Session{ID: "a", Parent: "p"},
		},
		"a lost header": {message("assistant", "Yes."), contracts.Session{ID: threadID}},
	} {
		c.want.Channel = "rollout"
		if got := read(t, "/x/"+threadID+".jsonl", c.record).Records[0].Session; got != c.want {
			t.Errorf("%s, in a file named by its id alone: got %+v, want %+v", name, got, c.want)
		}
		if got := read(t, "/x/rollout-2026-05-01T10-00-00-"+threadID+".jsonl.zst", c.record).Records[0].Session; got != c.want {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}
