package main

import (
	"bytes"
	"compress/gzip"
	"io"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	gocmp "github.com/google/go-cmp/cmp"

	"github.com/ebo/ebo/cmd/internal/app/forget"
	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/streams"
)

// expectGone runs each step, after which no file of the data folder may hold the secret.
func (m *machine) expectGone(secret string, steps ...[]string) {
	m.t.Helper()
	for _, step := range steps {
		m.run(step...)
		if m.filesContaining(secret) != "" {
			m.t.Fatalf("after %s the secret is in %s", step[0], m.filesContaining(secret))
		}
	}
}

func TestForgettingTakesAnAttemptOutOfLabelsThatItShares(t *testing.T) {
	t.Parallel()
	const secret = "two-kilo-mango"
	m := newMachine(t)
	for _, session := range []string{"leaky", "kept", "changed"} {
		m.run("import", m.write(session+".jsonl", transcript(session, 1, 10)))
	}
	m.run("label", "--from", m.write("before.csv", []byte("attempt,team\nkept,red\nchanged,red\n")))
	m.run("label", "--from", m.write("labels.csv", []byte("attempt,note,team\nleaky,"+secret+",blue\nkept,first,blue\nchanged,first,blue\n")))
	m.run("label", "--from", m.write("later.csv", []byte("attempt,note\nchanged,second\n")))
	m.run("label", "--from", m.write("after.csv", []byte("attempt,size\nkept,s\nchanged,m\n")))
	m.run("stop")
	if m.filesContaining(secret) == "" {
		t.Fatal("before the erasure, the secret is nowhere")
	}
	m.expectGone(secret, []string{"log", "forget", "leaky", "--yes"}, []string{"stop"}, []string{"verify"})
	got := map[string]map[string]string{}
	for _, row := range jsonRows[contracts.Attempt](m, "attempts") {
		got[row.Session] = row.Labels
	}
	want := map[string]map[string]string{"kept": {"note": "first", "team": "blue", "size": "s"}, "changed": {"note": "second", "team": "blue", "size": "m"}}
	if diff := gocmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	m.run("log", "forget", "kept", "--yes")
	m.run("verify")
	m.run("log", "backup", "backup")
	m.run("log", "restore", "backup", "--data", "restored")
	m.run("verify", "--data", "restored")
}

func TestAForgottenRunLosesItsTextAndIsNotRunAgain(t *testing.T) {
	t.Parallel()
	const secret = "six-kilo-mango"
	l := newLab(t)
	l.write("secret", []byte(secret))
	l.script("verify.sh", `printf '{"assertions":[{"id":"saw %s","status":"failed"}]}' "$(cat "$1/copy")"`)
	l.study(`opening; test $EBO_TRIAL = 1 || { closing; exit; }; tee copy <"$LAB/secret" >&2; exit 3`, "trials: 2", "a")
	l.try("run", "study.yaml")
	leaky := l.ids("attempts", "--where", "trial=1")[0]
	if shown := l.run("show", leaky, "--json"); !strings.Contains(shown, "exited with 3: "+secret) {
		t.Fatalf("before the erasure, the run is %s", shown)
	}
	l.expectGone(secret, []string{"log", "forget", leaky, "--yes"}, []string{"verify"}, []string{"run", "study.yaml"}, []string{"replay", "--check"}, []string{"stop"})
	if left := l.ids("attempts"); len(left) != 1 || left[0] == leaky {
		t.Errorf("the attempts are %v", left)
	}
	l.run("export", "--out", "bundle")
	l.run("verify", "bundle")
}

func TestAnAttemptIsNotForgottenWhileItRuns(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.study(`opening; hang`, "trials: 1", "a")
	runner := l.startRunner()
	l.awaitHanging(1)
	l.eventually("the attempt shows", func() bool { return len(l.ids("attempts")) == 1 })
	attempt := l.ids("attempts")[0]
	l.expectFailure("still at work", "log", "forget", attempt, "--yes")
	runner.end(os.Interrupt)
	l.run("log", "forget", attempt, "--yes")
}

func TestAStudysInputsGoWithTheLastAttemptThatNeedsThem(t *testing.T) {
	t.Parallel()
	const prompt, file = "ten-kilo-mango", "ten-kilo-peach"
	l := newLab(t)
	l.write("task/.env", []byte(file))
	l.study("opening; closing", "trials: 2\ntasks:\n  - {id: leaky, prompt: "+prompt+", workspace: task}\n  - {id: other, prompt: two-kilo-lemon, workspace: task}", "a")
	l.run("run", "study.yaml")
	leaky, other := l.ids("attempts", "--where", "task=leaky"), l.ids("attempts", "--where", "task=other")
	if gone := l.forget(leaky[0]); len(gone.Blobs) != 0 {
		t.Errorf("another attempt needs %+v", gone.Blobs)
	}
	gone := l.forget(leaky[1])
	if len(gone.Blobs) != 1 || !strings.Contains(gone.Blobs[0].Uses[0], "the prompt of the task leaky") || len(gone.KeptBlobs) != 1 {
		t.Errorf("the prompt should go and the workspace stay, got %+v", gone)
	}
	l.expectGone(prompt, []string{"export", "--class", "internal", "--out", "keep"}, []string{"studies"}, []string{"verify"})
	if l.filesContaining(file) == "" {
		t.Fatal("the workspace has gone, although a task needs it")
	}

	moved := newMachine(t)
	moved.run("import", l.dir+"/keep")
	l.forget(other...)
	if l.filesContaining(file) != "" {
		t.Errorf("the workspace is in %s", l.filesContaining(file))
	}
	moved.forget(other...)
	if moved.filesContaining("two-kilo-lemon") != "" {
		t.Errorf("the prompt that came in a bundle is in %s", moved.filesContaining("two-kilo-lemon"))
	}
}

func (m *machine) forget(names ...string) forget.Result {
	m.t.Helper()
	return jsonRows[forget.Result](m, append([]string{"log", "forget", "--yes"}, names...)...)[0]
}

// tryForgetText runs 'log forget --containing', and fails if that shows the text.
func (m *machine) tryForgetText(text string, flags ...string) (stdout, stderr string, code int) {
	m.t.Helper()
	var out, errs strings.Builder
	cmd := m.command(append([]string{"log", "forget", "--containing", "-"}, flags...)...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(text+"\n"), &out, &errs
	_ = cmd.Run()
	if said := out.String() + errs.String(); strings.Contains(said, text) {
		m.t.Errorf("the text is shown in: %s", said)
	}
	return out.String(), errs.String(), cmd.ProcessState.ExitCode()
}

func (m *machine) forgetText(text string) (result forget.Result) {
	m.t.Helper()
	stdout, stderr, code := m.tryForgetText(text, "--yes", "--json")
	if code != 0 {
		m.t.Fatalf("exit %d: %s%s", code, stdout, stderr)
	}
	check(m.t, json.Unmarshal([]byte(stdout), &result))
	return result
}

// transcriptWithPrompt returns a transcript whose prompt is some JSON text.
func transcriptWithPrompt(session, text string) []byte {
	return bytes.Replace(transcript(session, 1, 10), []byte("Look around."), []byte(text), 1)
}

func (m *machine) sessions() (names []string) {
	for _, row := range jsonRows[contracts.Attempt](m, "attempts") {
		names = append(names, row.Session)
	}
	slices.Sort(names)
	return names
}

func TestATextIsForgottenInEverySourceAndFact(t *testing.T) {
	t.Parallel()
	const secret = `Q/"x-kilo-mango`
	m := newMachine(t)
	escaped := `Q\/\"x-kilo-mango`
	// The first message of this source ends inside the text.
	start := bytes.Index(transcript("divided", 1, 10), []byte("Look around."))
	m.write("s/divided.jsonl", transcriptWithPrompt("divided", strings.Repeat(" ", streams.ChunkSize-start-8)+escaped))
	m.write("s/twice.jsonl", transcriptWithPrompt("twice", `{\"key\":\"\\u0051/\\\"x-kilo-mango\"}`))
	m.write("s/reused.jsonl", transcriptWithPrompt("earlier", escaped))
	m.write("s/kept.jsonl", transcript("kept", 1, 10))
	// This one starts with records of the session that it resumes, which does not go with it.
	m.write("s/resumed.jsonl", append(transcript("kept", 1, 10), transcriptWithPrompt("resumed", escaped)...))
	m.run("import", "s")
	m.run("import", m.write("s/reused.jsonl", transcript("later", 1, 10)))
	m.run("import", m.write("labelled.jsonl", transcript("labelled", 1, 10)), "--label", "key="+secret)
	m.run("label", "kept", "note=uses "+secret, "team=red")
	m.run("label", "kept", "team=blue")
	m.run("checks", "add", "test", "--", "./ci", "--key="+secret)
	m.write("data/pending/torn/stdout", []byte(secret))
	m.write("data/log.damaged-1/block", []byte("compressed"))

	if _, listed, code := m.tryForgetText(secret); code != 2 || !strings.Contains(listed, "divided.jsonl") || len(m.sessions()) != 7 {
		t.Fatalf("without --yes, exit %d and the attempts %v: %s", code, m.sessions(), listed)
	}
	m.expectFailure("standard input", "log", "forget", "--containing", secret)
	if gone := m.forgetText(secret); len(gone.Attempts) != 5 || len(gone.Files) != 2 || gone.Redacted["labels"] != 1 || gone.Redacted["checks"] != 1 {
		t.Errorf("got %+v", gone)
	}
	m.expectGone(secret, []string{"status"}, []string{"import", "s", "labelled.jsonl"}, []string{"replay", "--check"}, []string{"stop"}, []string{"verify"})
	labels := jsonRows[contracts.Attempt](m, "attempts", "--where", "session=kept")[0].Labels
	if got := m.sessions(); !slices.Equal(got, []string{"kept", "later"}) || labels["note"] != "uses [erased]" || labels["team"] != "blue" {
		t.Errorf("the attempts are %v, and the labels %v", got, labels)
	}
	if again := m.forgetText(secret); !again.Empty() {
		t.Errorf("a second search finds %+v", again)
	}

	m.write("data/notes.txt", []byte(secret))
	if said, _, code := m.tryForgetText(secret, "--yes"); code != 1 || !strings.Contains(said, "notes.txt") {
		t.Errorf("of a file that is not ebo's, it says with exit %d: %s", code, said)
	}
}

func TestATextInAStudyIsForgottenAndStaysSoAfterAMove(t *testing.T) {
	t.Parallel()
	const secret = "one-kilo-mango"
	l := newLab(t)
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = io.WriteString(w, strings.Repeat("KEY="+secret+"\n", 50))
	check(t, w.Close())
	l.write("task/env.gz", packed.Bytes())
	l.study("opening; closing", "trials: 1\ntasks:\n  - {id: t, prompt: Use "+secret+"., workspace: task, setup: ['true "+secret+"']}", "a")
	l.run("run", "study.yaml")
	l.write("s/leaky.jsonl", transcriptWithPrompt("leaky", secret))
	l.write("s/kept.jsonl", transcript("kept", 1, 10))
	l.run("import", "s")
	l.run("export", "--class", "internal", "--out", "before")
	if gone := l.forgetText(secret); len(gone.Blobs) != 2 || gone.Redacted["study"] != 1 {
		t.Errorf("got %+v", gone)
	}
	l.expectFailure("erased", "run", "study.yaml")
	l.run("import", l.write("s/leaky.jsonl", transcript("reusing", 1, 10)), l.write("s/copy.jsonl", transcriptWithPrompt("leaky", secret)))
	l.expectGone(secret, []string{"export", "--class", "internal", "--out", "keep"}, []string{"verify", "keep"}, []string{"stop"})

	moved := newMachine(t)
	moved.expectGone(secret, []string{"import", l.dir + "/keep"}, []string{"import", l.dir + "/keep"}, []string{"import", l.dir + "/s"}, []string{"verify"})
	if got := moved.sessions(); slices.Contains(got, "leaky") || !slices.Contains(got, "kept") || !slices.Contains(got, "reusing") {
		t.Errorf("after the move, the attempts are %v", got)
	}

	newMachine(t).expectGone(secret, []string{"import", l.dir + "/s", l.dir + "/keep"}, []string{"verify"})

	// A bundle erases nothing, and an older one does not bring back what was erased.
	colleague := newMachine(t)
	colleague.run("import", l.dir+"/before")
	if said := colleague.run("import", l.dir+"/keep"); !strings.Contains(said, "log forget") || !slices.Contains(colleague.sessions(), "leaky") {
		t.Errorf("the attempts are %v, after: %s", colleague.sessions(), said)
	}
	colleague.forgetText(secret)
	colleague.expectGone(secret, []string{"import", l.dir + "/before"}, []string{"stop"})
}

func TestTheNodeFinishesAnErasureThatItsCommandHasLeft(t *testing.T) {
	t.Parallel()
	const secret = "few-kilo-mango"
	m := newMachine(t)
	m.run("import", m.write("leaky.jsonl", transcriptWithPrompt("leaky", secret)), m.write("kept.jsonl", transcript("kept", 1, 10)))
	subject := jsonRows[contracts.Source](m, "sources", "leaky")[0].Subject
	log, err := streams.Open(t.Context(), m.connect(streams.Operator))
	check(t, err)
	tail, err := log.Tail(t.Context(), subject)
	check(t, err)
	// This is all that the command has done when it is interrupted at the worst moment.
	_, err = log.Erase(t.Context(), contracts.Erasure{Time: 1, Positions: []uint64{tail.Position}}, nil)
	check(t, err)
	m.eventually("the erasure is finished", func() bool { return !jsonRows[query.NodeStatus](m, "status")[0].Erasing })
	if holders := m.filesContaining(secret); holders != "" {
		t.Errorf("the status says that it is finished, and the secret is in %s", holders)
	}
	m.run("verify")
}

func TestAPushSaysWhatTheOtherLogStillHoldsAndBringsNothingBack(t *testing.T) {
	t.Parallel()
	const secret, label = "any-kilo-mango", "any-kilo-peach"
	laptop, team := newMachine(t), newMachine(t)
	push := []string{"log", "push", "--to", strings.TrimSpace(team.run("url", "--role", "publisher"))}
	for _, session := range []string{"first", "second", "kept"} {
		laptop.run("import", laptop.write(session+".jsonl", transcript(session, 1, 10)))
	}
	laptop.run("label", "kept", "key="+secret)
	laptop.run(push...)

	first := laptop.forget("first").Attempts[0]
	laptop.expectFailure("log forget "+first, push...)
	team.forget(first)
	laptop.run(push...)
	laptop.forgetText(secret)
	laptop.expectFailure("log forget --containing -", push...)
	team.forgetText(secret)
	laptop.run(push...)

	team.forget("second")
	laptop.run("label", "--from", laptop.write("labels.csv", []byte("attempt,note\nsecond,"+label+"\nkept,fine\n")))
	laptop.run("import", laptop.write("second.jsonl", transcriptWithPrompt("second", "It is rewritten.")))
	laptop.run(push...)
	rows := jsonRows[contracts.Attempt](team, "attempts")
	if len(rows) != 1 || rows[0].Labels["note"] != "fine" || team.filesContaining(label)+team.filesContaining(secret) != "" {
		t.Errorf("the team has %+v, and the labels in %s", rows, team.filesContaining(label)+team.filesContaining(secret))
	}
}
