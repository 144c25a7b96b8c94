package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/study"
)

func TestEachWayOfEndingIsToldApartAndLosesNoByte(t *testing.T) {
	t.Parallel()
	const garbage = "Error: {not json\n\x00\xff\x1b[31m\n"
	flood := strings.Repeat(`{"type":"noise","padding":"`+strings.Repeat("x", 1000)+`"}`+"\n", 12_000)
	fatal := string(newMachine(t).read(native("claude/provider-fatal-stream.jsonl")))
	cases := map[string]struct{ script, stdout, want string }{
		"natural":     {"opening; touch done; closing", opening + closing, "completed qualified true"},
		"wrong":       {"opening; closing", opening + closing, "completed qualified false"},
		"floods":      {`opening; cat "$LAB/flood"; touch done; closing`, opening + flood + closing, "completed qualified true"},
		"noisy":       {`opening; cat "$LAB/garbage"; touch done; closing`, opening + garbage + closing, "completed qualified-with-gaps true"},
		"garbage":     {`cat "$LAB/garbage"; touch done`, garbage, "failed infrastructure incomplete null"},
		"unfinished":  {"opening; costly; touch done", opening + costly, "failed infrastructure incomplete null"},
		"mute":        {"touch done", "", "failed infrastructure incomplete null"},
		"crashes":     {"opening; printf '{\"type\":\"assi'; kill -SEGV $$", opening + `{"type":"assi`, "failed infrastructure incomplete null"},
		"killed":      {"opening; kill -KILL $$", opening, "failed infrastructure incomplete null"},
		"exits-badly": {"opening; touch done; closing; exit 3", opening + closing, "failed infrastructure qualified null"},
		"gives-up":    {`cat "$LAB/fatal"; exit 1`, fatal, "failed infrastructure qualified null"},
		"signalled":   {"opening; kill -TERM $$", opening, "interrupted incomplete null"},
		"deletes":     {`opening; rm -r "$PWD"; closing`, opening + closing, "completed qualified false"},
	}
	l := newLab(t)
	l.write("flood", []byte(flood))
	l.write("garbage", []byte(garbage))
	l.write("fatal", []byte(fatal))
	script := "ulimit -c 0; echo \"said $EBO_CONDITION\" >&2\ncase $EBO_CONDITION in\n"
	for name, c := range cases {
		script += name + ") " + c.script + ";;\n"
	}
	l.study(script+"esac", "", slices.Sorted(maps.Keys(cases))...)
	l.runStudy("--parallel", "4")
	rows := l.rows()
	if len(rows) != len(cases) {
		t.Fatalf("%d attempts of %d runs", len(rows), len(cases))
	}
	sources := map[string]string{}
	for _, s := range jsonRows[contracts.Source](l.machine, "sources") {
		sources[s.Path] = s.SHA256
	}
	for _, row := range rows {
		name := *row.Condition
		if got := attemptOutcome(row); got != cases[name].want {
			t.Errorf("%s: got %s %q, want %s", name, got, row.Gaps, cases[name].want)
		}
		for stream, want := range map[string]string{"stdout": cases[name].stdout, "stderr": "said " + name + "\n"} {
			if got := sources["process:"+row.Session+"/"+stream]; got != digestOfText(want) {
				t.Errorf("%s: its %s is kept as %.300q", name, stream, l.sourceText(row.ID, stream))
			}
		}
	}
	l.run("replay", "--check")
	l.expectNothingLeft()
}

func TestAHarnessThatDoesNotEndIsStopped(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.study(`opening; costly; test $EBO_CONDITION = floods && exec yes "$(costly)"; touch done; trap '' TERM; hang`,
		"caps: {seconds: 2, outputBytes: 300000}", "hangs", "floods")
	l.runStudy("--parallel", "2")
	hangs, floods := l.rows("--where", "condition=hangs")[0], l.rows("--where", "condition=floods")[0]
	if got := attemptOutcome(hangs); got != "stopped budget incomplete true" || l.sourceText(hangs.ID, "stdout") != opening+costly || len(l.hanging()) != 2 {
		t.Errorf("the one that hangs is %s, with the output %q", got, l.sourceText(hangs.ID, "stdout"))
	}
	got := l.sourceText(floods.ID, "stdout")
	if attemptOutcome(floods) != "stopped budget incomplete false" || len(got) <= 300000 || !strings.HasPrefix(opening+strings.Repeat(costly, len(got)/len(costly)+1), got) {
		t.Errorf("the one that floods is %s, with %d bytes", attemptOutcome(floods), len(got))
	}
	l.expectNothingLeft()
}

func TestAVerifierWithoutAResultLeavesVerifiedNull(t *testing.T) {
	t.Parallel()
	const passes = `echo '{"assertions":[{"id":"a","status":"passed"}]}'`
	cases := map[string]struct{ script, want string }{
		"hangs":   {passes + "; hang", "error: the verifier ran for more than 1s"},
		"crashes": {"echo 'no such module' >&2; exit 2", "error: the verifier exited with 2: no such module"},
		"babbles": {"echo checking; " + passes, "error: the verifier printed something other than"},
		"empty":   {`echo '{"assertions":[]}'`, "error: the verifier made no assertion"},
		"fails":   {`echo '{"assertions":[{"id":"a","status":"failed"}]}'; exit 1`, "failed"},
		// It gets a copy, in which what the agent did is there, and neither the agent's HOME nor its own file.
		"copy": {`test "$1" != "$(cat "$1/where")" && test ! -e "$HOME/.profile" && ! grep -q verify "$1/seen" && rm "$1/notes.txt" && ` + passes, "passed"},
	}
	l := newLab(t)
	tasks := "tasks:\n  - {id: observed, prompt: Look.}\n"
	for name, c := range cases {
		l.script("task/verify-"+name, c.script)
		seconds := map[bool]int{true: 1, false: 60}[name == "hangs"]
		tasks += fmt.Sprintf("  - {id: %s, prompt: Do it., workspace: task, verifier: {file: task/verify-%[1]s, seconds: %d}}\n", name, seconds)
	}
	l.study(`opening; pwd >where; ls -a >seen; touch "$HOME/.profile"; closing`, tasks, "a")
	if status := l.runStudy("--parallel", "3"); status.Completed != 7 || status.Judged != 2 || status.Passed != 1 || status.VerifierErrors != 4 {
		t.Errorf("the tally is %+v", status.Tally)
	}
	for _, r := range l.results() {
		if r.Task == "observed" {
			if r.Verdict != nil || r.Verified != nil {
				t.Errorf("an observational task has the verdict %+v", r.Verdict)
			}
			continue
		}
		if got := fmt.Sprintf("%s: %s", r.Verdict.Status, r.Verdict.Reason); !strings.HasPrefix(got, cases[r.Task].want) || (r.Verified == nil) != (r.Verdict.Status == study.VerifierError) {
			t.Errorf("%s: got %s, verified %v; want %s", r.Task, got, r.Verified, cases[r.Task].want)
		}
		if r.Task == "crashes" && l.sourceText(r.ID, "verifier.err") != "no such module\n" || r.Task == "copy" && strings.Contains(l.sourceText(r.ID, "workspace.diff"), "deleted") {
			t.Errorf("%s: its evidence is wrong:\n%s", r.Task, l.run("show", r.ID))
		}
	}
	if unknown := l.rows("--where", "verified=null"); len(unknown) != 5 {
		t.Errorf("%d rows have no verdict, want 5", len(unknown))
	}
	l.expectNothingLeft()
}

func TestCapsStopAttemptsAndSkipTheRest(t *testing.T) {
	t.Parallel()
	const spends = "opening; costly; touch done; "
	// Codex's output has tokens and names no model.
	const codex = `echo '{"type":"thread.started","thread_id":"t"}'; echo '{"type":"turn.completed","usage":{"input_tokens":100000,"cached_input_tokens":0,"output_tokens":0}}'; hang`
	// The advisor's tokens cost $0.50, and lie only in the list of passes.
	const advised = `costly | sed 's/"usage":{/&"iterations":[{"type":"advisor_message","model":"claude-opus-4-7","input_tokens":100000,"output_tokens":0}],/'; `
	const unpriced = `costly | sed 's/claude-sonnet-4-5/home-made/; s/"id":"/&other-/; s/"uuid":"/&other-/'; `
	for name, c := range map[string]struct {
		harness, script, caps string
		want                  []string
		skipReason, statement string
	}{
		"of an attempt":                 {"claude", spends + "hang", "usd: 0.25", slices.Repeat([]string{"stopped budget incomplete true"}, 3), "", "$0.9000"},
		"with no model in the records":  {"codex", codex, "usd: 0.25", slices.Repeat([]string{"stopped budget qualified false"}, 3), "", "$0.9000"},
		"that an advisor crosses":       {"claude", "opening; " + advised + "touch done; hang", "usd: 0.5", slices.Repeat([]string{"stopped budget incomplete true"}, 3), "", "$2.4000"},
		"that are not reached":          {"claude", spends + "closing", "usd: 0.35, totalUsd: 1", slices.Repeat([]string{"completed qualified true"}, 3), "", "$0.9000"},
		"of the study":                  {"claude", spends + "test $EBO_TRIAL = 1 || hang; closing", "totalUsd: 0.5", []string{"completed qualified true", "stopped budget incomplete null"}, "$0.6000 crossed its cap of $0.5", "$0.6000"},
		"of the study's time":           {"claude", "opening; hang", "totalSeconds: 1", []string{"stopped budget incomplete null"}, "crossed its cap of 1s", "unknown"},
		"on spend that is not recorded": {"claude", "opening; closing", "totalUsd: 0", []string{"completed qualified false", "completed qualified false"}, "its records do not show what it spent", "unmeasured for 2 of the 2"},
		"on a model without a price":    {"claude", "opening; costly; " + unpriced + "hang", "usd: 5", []string{"failed infrastructure incomplete null", "failed infrastructure incomplete null"}, `"home-made", which has no price`, "at least $0.6000"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			l := newLab(t)
			l.study(c.script, "trials: 3\ncaps: {"+c.caps+"}", "a")
			l.write("study.yaml", []byte(strings.Replace(string(l.read(l.dir+"/study.yaml")), "harness: claude", "harness: "+c.harness, 1)))
			l.runStudy()
			// A cap that was crossed also stops a later runner. If it did not, there would be one more attempt.
			status := l.runStudy()
			var got []string
			for _, row := range l.rows() {
				got = append(got, attemptOutcome(row))
			}
			if !slices.Equal(got, c.want) || status.Skipped != 3-len(c.want) || status.Waiting != 0 {
				t.Errorf("got %q and %+v, want %q", got, status.Tally, c.want)
			}
			if skip := status.Cells[0].Skip; !strings.Contains(skip, c.skipReason) || !strings.Contains(status.Ledger.Statement, c.statement) {
				t.Errorf("runs were skipped as %q, and the ledger says %q", skip, status.Ledger.Statement)
			}
			l.expectNothingLeft()
		})
	}
}

func TestACapDoesNotTakeALowerBoundForTheCost(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.study("opening; costly; touch done", "trials: 1\ncaps: {usd: 0.35}", "a")
	stdout, stderr, _ := l.try("run", "study.yaml")
	for _, want := range []string{"may have passed a cap on spend", "at least $0.3000"} {
		if !strings.Contains(stdout+stderr, want) {
			t.Errorf("%q is not in %s%s", want, stdout, stderr)
		}
	}
}

func TestAHarnessThatReportsItsTokensLateDoesNotPassTheCapTwice(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.study(`echo '{"type":"system","subtype":"init","session_id":"s","model":"claude-sonnet-4-5","apiKeySource":"env","cwd":"/w","permissionMode":"default"}'
echo '{"type":"result","subtype":"success","session_id":"s","is_error":false,"result":"Done.","request_id":"r","usage":{"inputTokens":100000,"outputTokens":0,"cacheReadTokens":0,"cacheWriteTokens":0}}'`,
		"trials: 3\ncaps: {usd: 0.25}", "a")
	l.write("study.yaml", []byte(strings.Replace(string(l.read(l.dir+"/study.yaml")), "harness: claude", "harness: cursor", 1)))
	status := l.runStudy()
	if skip := status.Cells[0].Skip; status.Skipped != 2 || !strings.Contains(skip, "$0.3000 crossed the cap of $0.25 before its harness reported any") {
		t.Errorf("got %+v, and runs skipped as %q", status.Tally, skip)
	}
}
