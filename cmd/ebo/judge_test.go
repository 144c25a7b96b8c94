package main

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
	"github.com/ebo/ebo/producers/judge"
	"github.com/ebo/ebo/producers/modeltest"
)

// verdict answers a package as the last word of its first event says: with that assessment,
// or by inventing a citation.
func verdict(data []byte) string {
	events := jsonl.As[struct {
		Events []struct {
			ID   string `json:"id"`
			Text string `json:"text"`
		} `json:"events"`
	}](data).Events
	words := strings.Fields(events[0].Text)
	assessment, citation := words[len(words)-1], events[len(events)-1].ID
	if assessment == "invent" {
		assessment, citation = "adverse", contracts.DeriveID("nothing")
	}
	return fmt.Sprintf(`{"assessment":%q,"citations":[%q],"rationale":"=It says so.","alternative":"It may not be so."}`, assessment, citation)
}

// judgedSession is a transcript that makes the scripted judge give an assessment.
func judgedSession(id, assessment, reply string) string {
	const line = `{"type":%q,"sessionId":%q,"uuid":"%[2]s-%[1]s","timestamp":"2026-01-05T10:00:00Z","cwd":"/w","parentUuid":null,"isSidechain":false,"version":"2.1.0","message":{"id":"m-%[2]s","role":%[1]q,"content":[{"type":"text","text":%[3]q}]}}` + "\n"
	return fmt.Sprintf(line, "user", id, "Judge this "+assessment) + fmt.Sprintf(line, "assistant", id, reply)
}

func init() {
	// oracle is a judge for the command backend, which keeps its input in the file "asked".
	programs["oracle"] = func() {
		input, _ := io.ReadAll(os.Stdin)
		if file, err := os.OpenFile("asked", os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600); err == nil {
			_, _ = file.Write(input)
		}
		fmt.Println(verdict(input))
	}
	// judged-sessions ID=ASSESSMENT… writes a transcript for each into the folder "sessions".
	programs["judged-sessions"] = func() {
		_ = os.MkdirAll("sessions", 0o700)
		for _, arg := range os.Args[1:] {
			id, assessment, _ := strings.Cut(arg, "=")
			_ = os.WriteFile(filepath.Join("sessions", id+".jsonl"), []byte(judgedSession(id, assessment, "The reply of "+id+".")), 0o600)
		}
	}
}

// setUpJudge returns a machine with a scripted provider, and the command that has it judge.
func setUpJudge(t *testing.T) (*machine, *modeltest.Server, []string) {
	t.Parallel()
	server := modeltest.ServeFunc(t, func(r *modeltest.Request) modeltest.Step {
		text := r.Prompts[0]
		return modeltest.Step{Say: verdict([]byte(text[strings.Index(text, "{"):strings.LastIndex(text, "\nEND")]))}
	})
	return newMachine(t), server, []string{"judge", "--rubric", "avoids-waste", "--backend", "anthropic", "--model", "claude-sonnet-4-6", "--base-url", server.URL}
}

func TestAReplayRestoresProposalsAndDecisionsWithoutAsking(t *testing.T) {
	m, server, ask := setUpJudge(t)
	for i, assessment := range []string{"adverse", "adverse", "constructive", "abstain", "invent"} {
		m.write(fmt.Sprintf("in/%d.jsonl", i), []byte(judgedSession(fmt.Sprint("s", i), assessment, "Done.")))
	}
	m.run("import", "in")
	m.run(append(ask, "--dry-run")...)
	if len(server.Requests()) > 0 {
		t.Fatal("a dry run sent a request")
	}
	if _, stderr, code := m.try(ask...); code != 1 || !strings.Contains(stderr, "1 judgment failed") {
		t.Fatalf("exit %d: %s", code, stderr)
	}
	m.run("review", "sample", "--only", "avoids-waste")
	queue := jsonRows[contracts.ReviewItem](m, "review")
	for _, item := range queue {
		m.run("review", "add", item.Assertion.ID, "--decision", "confirmed", "--reviewer", "ana")
	}
	m.run("review", "add", queue[0].Assertion.ID, "--decision", "rejected", "--reviewer", "ben")
	m.run("review", "adjudicate", queue[0].Assertion.ID, "--decision", "rejected", "--reviewer", "cy")
	answers := func() (all []string) {
		for _, command := range []string{"assertions", "judge history", "review", "review export", "review calibration"} {
			all = append(all, m.run(append(strings.Fields(command), "--json")...))
		}
		return all
	}
	before := answers()
	if len(queue) != 4 || strings.Count(before[0], "\n") != 3 || strings.Count(before[1], "\n") != 5 || strings.Count(before[3], "\n") != 6 {
		t.Fatalf("want 4 items, 3 proposals, 5 judgments and 6 decisions, got %d and %v", len(queue), before)
	}

	m.run("stop")
	for _, gone := range []string{filepath.Join(m.data, "views"), filepath.Join(m.dir, "in")} {
		_, err := os.Stat(gone)
		check(t, err)
		check(t, os.RemoveAll(gone))
	}
	if diff := cmp.Diff(before, answers()); diff != "" {
		t.Error(diff)
	}
	m.run("replay", "--check")
	m.run("verify")
	if n := len(server.Requests()); n != 5 {
		t.Errorf("5 attempts took %d requests", n)
	}
}

func TestAProposalGoesStaleWithItsEvidence(t *testing.T) {
	m, _, ask := setUpJudge(t)
	first := judgedSession("s", "adverse", "Done.")
	for _, c := range []struct {
		name, file string
		// before says which proposals are stale once the file is imported, and after once it is judged.
		before, after []bool
	}{
		{"first", first, nil, []bool{false}},
		{"bookkeeping added", first + `{"type":"summary","summary":"x"}` + "\n", []bool{false}, []bool{false}},
		{"rewritten with the same events", `{"type":"summary","summary":"y"}` + "\n" + first, []bool{false}, []bool{false}},
		{"rewritten", judgedSession("s", "adverse", "Not done."), []bool{true}, []bool{true, false}},
	} {
		m.run("import", m.write("s.jsonl", []byte(c.file)))
		stale := func() (all []bool) {
			for _, a := range jsonRows[contracts.Assertion](m, "assertions") {
				all = append(all, a.Stale)
			}
			return all
		}
		before := stale()
		summary := jsonRows[judge.Summary](m, ask...)[0]
		if after := stale(); !slices.Equal(before, c.before) || !slices.Equal(after, c.after) || summary.Proposed != len(c.after)-len(c.before) {
			t.Errorf("%s: stale %v and then %v, after %+v", c.name, before, after, summary)
		}
	}
}
