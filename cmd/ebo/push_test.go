package main

import (
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/producers/modeltest"
)

func (m *machine) pushTo(other *machine) {
	m.t.Helper()
	m.run("log", "push", "--to", strings.TrimSpace(other.run("url", "--role", "publisher")))
}

func TestTheLaterLabelAndReviewWinWhicheverLogIsPushed(t *testing.T) {
	t.Parallel()
	earlier, later := newMachine(t), newMachine(t)
	files := []string{earlier.write("a.jsonl", transcript("a", 1, 10)), earlier.write("b.jsonl", transcript("b", 1, 10)), filepath.Join("..", "internal", "demo", "samples")}
	files[2], _ = filepath.Abs(files[2])
	for _, m := range []*machine{earlier, later} {
		m.run(append([]string{"import"}, files...)...)
	}
	finding := earlier.ids("assertions")[0]
	// Labels of several attempts lie under another key than those of one.
	earlier.run("label", "a", "b", "verified=true", "model=claude-opus-4-5", "removed=soon", "only=here")
	earlier.run("review", "add", finding, "--decision", "confirmed", "--reviewer", "first")
	later.run("label", "a", "removed=soon")
	later.run("label", "a", "verified=false", "model=claude-haiku-4-5", "removed=")
	later.run("review", "add", finding, "--decision", "rejected", "--reviewer", "first")
	earlier.pushTo(later)
	later.pushTo(earlier)
	for _, m := range []*machine{earlier, later} {
		labels := jsonRows[contracts.Attempt](m, "attempts", "--where", "model=claude-haiku-4-5", "--where", "only=here")
		if len(labels) != 1 || labels[0].Labels["verified"] != "false" || labels[0].Labels["removed"] != "" {
			t.Errorf("the attempts are %+v", labels)
		}
		if got := jsonRows[contracts.Assertion](m, "assertions")[0]; got.ID != finding || got.Review != contracts.ReviewRejected {
			t.Errorf("the finding is %+v", got)
		}
	}
}

func TestAnOlderBundleReplacesNoLaterLabelOrReview(t *testing.T) {
	t.Parallel()
	sender, receiver := newMachine(t), newMachine(t)
	samples, err := filepath.Abs(filepath.Join("..", "internal", "demo", "samples"))
	check(t, err)
	sender.run("import", samples)
	finding := jsonRows[contracts.Assertion](sender, "assertions")[0]
	sender.run("label", finding.Attempt, "verified=true", "removed=soon", "kept=yes")
	sender.run("review", "add", finding.ID, "--decision", "confirmed", "--reviewer", "first")
	sender.run("export", finding.Attempt, "--class", "internal", "--out", "older")
	sender.run("label", finding.Attempt, "verified=false", "removed=")
	receiver.run("import", samples)
	receiver.run("review", "add", finding.ID, "--decision", "rejected", "--reviewer", "first")
	receiver.run("import", filepath.Join(sender.dir, "older"))
	if got := jsonRows[contracts.Assertion](receiver, "assertions")[0]; got.ID != finding.ID || got.Review != contracts.ReviewRejected {
		t.Errorf("the finding is %+v", got)
	}
	sender.pushTo(receiver)
	got := jsonRows[contracts.Attempt](receiver, "attempts", "--where", "kept=yes")
	if len(got) != 1 || got[0].Labels["verified"] != "false" || got[0].Labels["removed"] != "" {
		t.Errorf("the attempts are %+v", got)
	}
}

// The same question gets the same id in both logs.
func TestTheLaterJudgmentWinsWhicheverLogIsPushed(t *testing.T) {
	t.Parallel()
	var assessment atomic.Value
	server := modeltest.ServeFunc(t, func(r *modeltest.Request) modeltest.Step {
		text := r.Prompts[0]
		reply := verdict([]byte(text[strings.Index(text, "{"):strings.LastIndex(text, "\nEND")]))
		return modeltest.Step{Say: strings.Replace(reply, "adverse", assessment.Load().(string), 1)}
	})
	earlier, later := newMachine(t), newMachine(t)
	session := earlier.write("s.jsonl", []byte(judgedSession("s", "adverse", "Done.")))
	for i, m := range []*machine{earlier, later} {
		assessment.Store([]string{"adverse", "constructive"}[i])
		m.env = append(m.env, "ANTHROPIC_API_KEY=made-up")
		m.run("import", session)
		m.run("judge", "--rubric", "avoids-waste", "--backend", "anthropic", "--model", "claude-sonnet-4-6", "--base-url", server.URL)
	}
	earlier.pushTo(later)
	later.pushTo(earlier)
	for _, m := range []*machine{earlier, later} {
		if all := jsonRows[contracts.Assertion](m, "assertions"); len(all) != 1 || all[0].Assessment != "constructive" {
			t.Errorf("the assertions are %+v", all)
		}
	}
}

func TestAPushCarriesASessionThatTheOtherLogsFileNoLongerHad(t *testing.T) {
	t.Parallel()
	laptop, team := newMachine(t), newMachine(t)
	to := strings.TrimSpace(team.run("url", "--role", "publisher"))
	laptop.run("import", laptop.write("out.jsonl", transcript("first", 1, 10)))
	laptop.run("import", laptop.write("out.jsonl", transcript("second", 2, 10)), "--server", to)
	laptop.run("import", laptop.write("out.jsonl", transcript("third", 4, 10)), "--server", to)
	laptop.pushTo(team)
	team.run("log", "backup", "backup")
	restored := newMachine(t)
	restored.run("log", "restore", filepath.Join(team.dir, "backup"))
	for _, m := range []*machine{team, restored} {
		if calls := m.total(contracts.ToolCalls); calls != 7 {
			t.Errorf("there are %d calls, want the 7 of three sessions", calls)
		}
	}
}
