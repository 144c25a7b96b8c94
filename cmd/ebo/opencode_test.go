package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/ncruces/go-sqlite3"

	"github.com/ebo/ebo/cmd/internal/app/importing"
	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/producers/harness"
	"github.com/ebo/ebo/producers/modeltest"
)

const openCodeFolder = "home/.local/share/opencode"

// openCodeDatabase puts the recorded database into the usual folder, and returns a function that writes to it.
func (m *machine) openCodeDatabase() (exec func(sql string)) {
	conn, err := sqlite3.Open(m.write(openCodeFolder+"/opencode.db", nil))
	check(m.t, err)
	m.t.Cleanup(func() { _ = conn.Close() })
	exec = func(sql string) { check(m.t, conn.Exec(sql)) }
	exec("PRAGMA synchronous = OFF;" + string(m.read(native("../opencode/database.sql"))))
	return exec
}

// addPrompt returns the statements that add a user's message to a session of version 1.
func addPrompt(session, id, text string) string {
	return fmt.Sprintf(`INSERT INTO message VALUES ('%[2]s', '%[1]s', 1900000000000, 1900000000000, '{"role":"user"}');
		INSERT INTO part VALUES ('%[2]s', '%[2]s', '%[1]s', 1900000000000, 1900000000000, '{"type":"text","text":"%[3]s"}');`, session, id, text)
}

func TestOpenCodesDatabaseIsReadWithoutItsCredentials(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	exec := l.openCodeDatabase()
	exec(`INSERT INTO credential (id, label, value, time_created, time_updated) VALUES ('c', 'l', '` + modelKey + `', 1, 1)`)
	// Both would be recognised if they were opened.
	l.write(openCodeFolder+"/auth.json", transcript(modelKey, 1, 10))
	l.write(openCodeFolder+"/worktree/a/b.jsonl", transcript(modelKey, 1, 10))
	if said := l.run("import"); !strings.Contains(said, " from 15 sessions in a database.") {
		t.Error(said)
	}
	summary := func() (lines []string) {
		for _, row := range l.rows() {
			n := counts(row, contracts.Turns, contracts.ToolCalls, contracts.ToolFailures, contracts.ModelRequests, contracts.Compactions)
			lines = append(lines, fmt.Sprintf("%s %s: %s, %d turns, %d calls, %d failed, %d requests, %d compactions", *row.Version, row.Title, row.State,
				n[contracts.Turns], n[contracts.ToolCalls], n[contracts.ToolFailures], n[contracts.ModelRequests], n[contracts.Compactions]))
		}
		return lines
	}
	want := []string{
		"1.19.5 Fix the sum: completed, 2 turns, 5 calls, 1 failed, 5 requests, 0 compactions", // its second turn is of version 2
		"1.19.5 Fix the sum (fork #1): completed, 1 turns, 0 calls, 0 failed, 1 requests, 0 compactions",
		"1.19.5 Failures: stopped, 1 turns, 5 calls, 5 failed, 2 requests, 0 compactions",
		"1.19.5 Subagent: completed, 1 turns, 2 calls, 0 failed, 4 requests, 0 compactions",
		"1.19.5 Refused: failed, 1 turns, 0 calls, 0 failed, 0 requests, 0 compactions",
		"1.19.5 Compaction: completed, 1 turns, 1 calls, 0 failed, 3 requests, 1 compactions",
		"2.2.5 Fix the sum: completed, 1 turns, 5 calls, 1 failed, 4 requests, 0 compactions",
		"2.2.5 Fix the sum (fork #1): completed, 1 turns, 0 calls, 0 failed, 1 requests, 0 compactions",
		"2.2.5 Failures: completed, 1 turns, 5 calls, 5 failed, 3 requests, 0 compactions",
		"2.2.5 Subagent: completed, 1 turns, 2 calls, 0 failed, 4 requests, 0 compactions",
		"2.2.5 Refused: failed, 1 turns, 0 calls, 0 failed, 0 requests, 0 compactions",
		"2.2.5 Compaction: failed, 1 turns, 1 calls, 0 failed, 2 requests, 0 compactions",
		"2.2.5 Killed: unknown, 1 turns, 2 calls, 0 failed, 1 requests, 0 compactions",
	}
	if diff := cmp.Diff(want, summary()); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	l.expectNeverStored(modelKey)
	// These are the same sessions as exports, as a run's output, and as rows.
	l.run("import", native("opencode"))
	check(t, os.Rename(filepath.Join(l.dir, "home"), filepath.Join(l.dir, "away")))
	l.run("replay")
	if diff := cmp.Diff(want, summary()); diff != "" {
		t.Errorf("with the other channels, and replayed (-want +got):\n%s", diff)
	}
}

func TestWhatIsForgottenOfADatabaseStaysForgotten(t *testing.T) {
	t.Parallel()
	const failures, refused, leaked = "ses_d296d257effexYa5ewh90feQaU", "ses_d296c6a6fffeZ2uUdrxeRJ5l9P", "a leaked phrase"
	m := newMachine(t)
	exec := m.openCodeDatabase()
	exec(addPrompt(failures, "first", leaked))
	m.run("import")
	before := len(m.ids("attempts"))
	m.forgetText(leaked)
	exec(addPrompt(failures, "second", "More.") + addPrompt(refused, "third", "Once more."))
	added := jsonRows[importing.Result](m, "import")[0]
	if added.Sources != 1 || len(added.Skipped) != 1 || len(m.ids("attempts")) != before-1 {
		t.Errorf("%+v\n%s", added, m.run("attempts"))
	}
	m.run("verify")
}

func TestRealOpenCodesDatabaseIsFollowedWhileItRuns(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	server := modeltest.Serve(t,
		modeltest.Step{Calls: []modeltest.Call{{Shell: "while test -f notes.txt; do sleep 0.1; done; false"}}},
		modeltest.Step{Say: "Done."})
	follower := l.start(l.command("import", "--follow"), "following")
	launch, err := harness.Named("opencode").(contracts.Launcher).Launch(&contracts.LaunchRequest{
		LaunchSettings: contracts.LaunchSettings{Model: "anthropic/claude-sonnet-4-5"},
		Home:           filepath.Join(l.dir, "home"), Workspace: filepath.Join(l.dir, "task"), Env: server.Env("opencode", modelKey),
	})
	check(t, err)
	for _, file := range launch.Files {
		l.write("home/"+file.Path, file.Content)
	}
	agent := *l.machine
	agent.env = append(slices.Clone(l.env), "ANTHROPIC_API_KEY="+modelKey)
	agent.setenv(agent.withoutOutsideRequests())
	agent.setenv(launch.Env)
	run := agent.program(modeltest.Program(t, "opencode"), append(launch.Args, "Wait.")...)
	run.Dir = filepath.Join(l.dir, "task")
	check(t, run.Start())
	// The call can only end once it has been seen.
	l.eventually("OpenCode has asked the model", func() bool { return len(server.Requests()) > 0 })
	l.awaitCalls(1)
	check(t, os.Remove(filepath.Join(run.Dir, "notes.txt")))
	check(t, run.Wait())
	l.eventually("the session has ended", func() bool { return l.rows()[0].State == contracts.StateCompleted })
	follower.end(os.Interrupt)
	if row := l.rows()[0]; row.Qualification != contracts.Qualified {
		t.Error(l.run("show", row.ID))
	}
	expectScriptedCounts(t, l.rows()[0], 1, 1, 2)
	if left, _ := filepath.Glob(filepath.Join(l.dir, openCodeFolder, "opencode.db-*")); len(left) > 0 {
		t.Errorf("OpenCode could not remove %v", left)
	}
}

// BenchmarkDatabase imports one new message from a database of 2 GB, and from one of 20 MB with sessions of the same size.
func BenchmarkDatabase(b *testing.B) {
	const maxRatio, maxBytes, rounds = 3, 1000, 7
	var medians []time.Duration
	for _, sessions := range []int{20, 2000} {
		m := newMachine(b)
		exec := m.openCodeDatabase()
		exec(fmt.Sprintf(generatedSessions, sessions))
		began := time.Now()
		m.run("import")
		b.ReportMetric(time.Since(began).Seconds(), fmt.Sprintf("s/first-import-of-%d-MB", sessions))
		var times []time.Duration
		for i := range rounds {
			exec(addPrompt(fmt.Sprint("ses_", i+1), fmt.Sprint("new", i), "One more thing."))
			began := time.Now()
			added := jsonRows[importing.Result](m, "import")[0]
			times = append(times, time.Since(began))
			if added.Sources != 1 || added.Bytes > maxBytes {
				b.Errorf("one message added %+v", added)
			}
		}
		slices.Sort(times)
		medians = append(medians, times[rounds/2])
		b.ReportMetric(times[rounds/2].Seconds()*1000, fmt.Sprintf("ms/message-in-%d-MB", sessions))
		m.run("stop")
	}
	if ratio := medians[1].Seconds() / medians[0].Seconds(); ratio > maxRatio {
		b.Errorf("a hundred times the database takes %.1f times as long", ratio)
	}
}

// generatedSessions adds sessions of 1 MB: 50 responses, each with a call that has 20 kB of output.
const generatedSessions = `PRAGMA foreign_keys = OFF;
CREATE TEMP TABLE steps AS
	WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i + 1 < 50 * %d)
	SELECT 'ses_' || (i / 50) AS session, printf('%%09d', i) AS id, 1700000000000 + 1000 * i AS at FROM n;
INSERT INTO session (id, project_id, slug, directory, title, version, time_created, time_updated)
	SELECT session, 'global', session, '/work', session, '1.19.5', min(at), max(at) FROM steps GROUP BY session;
INSERT INTO message SELECT 'msg_' || id, session, at, at,
	json_object('role', 'assistant', 'modelID', 'claude-sonnet-4-5', 'tokens', json_object('input', 300, 'output', 7)) FROM steps;
INSERT INTO part SELECT 'prt_' || id, 'msg_' || id, session, at, at, json_object('type', 'tool', 'tool', 'read', 'callID', id, 'state',
	json_object('status', 'completed', 'input', json_object('filePath', id), 'output', replace(hex(zeroblob(500)), '00', 'a line of text, which is number ' || substr(id, 2))))
	FROM steps;
PRAGMA wal_checkpoint(TRUNCATE);`
