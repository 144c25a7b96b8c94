package main

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/ebo/ebo/contracts/query"
)

func TestBrowserSuggestsSidesThatCanBeCompared(t *testing.T) {
	t.Parallel()
	requireTool(t, chromiumVariable, "Chromium")
	m := newMachine(t)
	// The two commonest conditions belong to different studies, which share no task.
	var sessions bytes.Buffer
	labels := "session,study,condition,task\n"
	for _, group := range []struct {
		study, condition string
		tasks, calls     int
	}{{"first", "old", 7, 4}, {"first", "new", 5, 2}, {"second", "long", 6, 3}, {"second", "short", 2, 1}} {
		for task := range group.tasks {
			name := fmt.Sprint(group.condition, task)
			fakeSession{name: name, model: "claude-sonnet-4-5", started: time.Date(2026, 3, 1, task, 0, 0, 0, time.UTC), calls: group.calls}.write(&sessions)
			labels += fmt.Sprintf("%s,%s,%s,%[2]s%[4]d\n", name, group.study, group.condition, task)
		}
	}
	m.run("import", m.write("sessions.jsonl", sessions.Bytes()))
	m.run("label", "--from", m.write("labels.csv", []byte(labels)))
	b := m.atlas().browse()

	b.open("/compare")
	b.expect("#narrowed", "the study first")
	b.expect("#pairs", "Side by side")
	const sides = "compare --where study=first --left condition=new --right condition=old --match-by task"
	b.expect("#rates h2", jsonRows[query.RateComparison](m, strings.Fields(sides)...)[0].Summary)
	_, table, _ := strings.Cut(m.run(strings.Fields(sides)...), "right is\n")
	table, _, _ = strings.Cut(table, "\n\n")
	if shown := b.value(element("#rates tbody") + ".innerText"); strings.Join(strings.Fields(shown), " ") != strings.Join(strings.Fields(table), " ") {
		t.Errorf("the page has the table\n%s\nand the command\n%s", shown, table)
	}
	if got, want := b.get("/api/compare?study=first&left=condition=new&right=condition=old&match=task"), m.run(strings.Fields(sides+" --json")...); got != want {
		t.Errorf("the Atlas compares\n%sand the command\n%s", got, want)
	}

	// A row leads to its measure alone, for the same sides.
	b.click(`#rates a[href*="measure=tool_calls"]`)
	b.expect("#difference", "Compared with new, old had 2 more tool calls per attempt: 4 against 2.")

	// A new filter gets new sides.
	b.open("/compare")
	b.click("#menu-study summary")
	b.click(`#menu-study a[title="second"]`)
	b.expect("#rates .sides", "condition=long")
	b.open("/compare?where=condition%3Dold&where=condition%3Dlong")
	b.expect("#rates .sides", "condition=long 6 attempts")
	b.open("/compare?condition=old")
	b.expect(".empty", "Choose two sides")
}

func TestBrowserOffersToCountProposals(t *testing.T) {
	t.Parallel()
	requireTool(t, chromiumVariable, "Chromium")
	m := newMachine(t)
	for model, assessment := range map[string]string{"a": "adverse", "b": "constructive"} {
		m.run("import", m.write(model+".jsonl", []byte(judgedSession(model, assessment, "Done."))), "--label", "model="+model)
	}
	m.run("judge", "--rubric", "avoids-waste", "--backend", "command", "--executable", "oracle")
	const answer = "nobody has reviewed 2 proposals"
	printed := m.run("compare", "--left", "model=a", "--right", "model=b", "--measure", "rubric:avoids-waste")
	if words := strings.Join(strings.Fields(printed), " "); !strings.Contains(words, answer) || !strings.Contains(words, "--proposed also counts") {
		t.Errorf("the command prints\n%s", printed)
	}
	b := m.atlas().browse()
	b.open("/compare?measure=rubric:avoids-waste")
	b.expect("#difference", answer)
	b.click("#difference a")
	b.expect("#difference", "b was judged adverse on avoids-waste less often")
	b.expect("#difference", "may be chance")
}
