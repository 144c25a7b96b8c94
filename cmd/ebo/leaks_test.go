package main

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/ebo/ebo/streams"
)

// conversation writes a Claude Code transcript.
type conversation struct {
	bytes.Buffer
	records int
	model   string
	// pause is the time between two records.
	pause time.Duration
}

func (c *conversation) record(role, content string) {
	c.records++
	clock := time.Date(2026, 1, 5, 10, 0, 0, 0, time.UTC).Add(time.Duration(c.records) * c.pause)
	fmt.Fprintf(c, `{"type":%q,"sessionId":"talk","uuid":"u%d","parentUuid":null,"cwd":"/home/dev/shop","version":"2.1.0","timestamp":%q,`, role, c.records, clock.Format(time.RFC3339))
	fmt.Fprintf(c, `"message":{"id":"m%d","role":%q,"model":%q,"content":%s,"stop_reason":"end_turn",`, c.records, role, c.model, content)
	c.WriteString(`"usage":{"input_tokens":10,"cache_read_input_tokens":0,"cache_creation_input_tokens":0,"output_tokens":5}}}` + "\n")
}

// turn adds a prompt, each command with its output, and a reply.
func (c *conversation) turn(reply string, calls ...[2]string) {
	c.record("user", `"Do the task."`)
	for _, call := range calls {
		id := fmt.Sprint("call", c.records)
		c.record("assistant", fmt.Sprintf(`[{"type":"tool_use","id":%q,"name":"Bash","input":{"command":%q}}]`, id, call[0]))
		c.record("user", fmt.Sprintf(`[{"type":"tool_result","tool_use_id":%q,"content":%q}]`, id, call[1]))
	}
	c.record("assistant", fmt.Sprintf(`[{"type":"text","text":%q}]`, reply))
}

func TestEveryExportScrubsPasswordsAndNamesAndKeepsOrdinaryText(t *testing.T) {
	t.Parallel()
	padding := strings.Repeat("a line\n", 400)
	places := []struct{ command, output, value string }{
		{"cat web.config", "Server=db;User Id=sa;Pwd=§;", "purpleotterqwzx"},
		{"cat .env", padding + "smtp_pass=§\n" + padding, "silentmaplekjhg"},
		{"cat ~/.netrc", "machine api.example.org login bob password §", "orangeriverzxcv"},
		{"printenv DB_PASSWORD", "§", "Falcon4821!kq"},
		{"cat db.js", "const pass = process.env.DB_PASSWORD || '§'", "Copper7730#mw"},
		{"echo § | docker login -u bob --password-stdin", "ok", "Marlin9046!tz"},
		{"sqlcmd -S db -U sa -P §", "ok", "Winter3318#vb"},
		{"cat app.toml", `password = "§"`, "greenwalrusplmn"},
		{"cat db.yaml", "password: §", "amberfinchtyui"},
		{"cat wp-config.php", "define('DB_PASSWORD', '§');", "Heron2210!pa"},
		{"echo '§' | sudo -S apt update", "ok", "Quartz6614#ne"},
		{"cat jdbc.txt", "jdbc:mysql://db/x?user=a&password=§", "ivorymoosebnmq"},
		{"gh pr view 1 --json author", `{"author":{"is_bot":false,"login":"§"}}`, "zquibble"},
		{"gh pr view 2 --json author", `{"author":{"is_bot":false,"login":"zq7","name":"Zoltan §"}}`, "Quibblewick"},
		{"git blame a.go", "abc12345 (Barnaby § 2026-01-02 10:00:00 +0100 1) package a", "Fenwicke"},
		{"git config user.name", "Ottoline §", "Vandermeer"},
	}
	calls := [][2]string{{"go test -v", "--- PASS: TestParseV2Config (0.00s)"}, {"cat opencode.json", `{"plugin": ["skills@file:/srv/skills"]}`}}
	var values []string
	for _, p := range places {
		calls = append(calls, [2]string{strings.ReplaceAll(p.command, "§", p.value), strings.ReplaceAll(p.output, "§", p.value)})
		values = append(values, p.value)
	}
	// A finding quotes this command, where nothing shows the values to be what they are.
	calls = slices.Insert(calls, 0, [2]string{"rm -rf /home/dev/shop/src # " + strings.Join(values, " "), ""})
	c := conversation{model: "claude-sonnet-4-5"}
	c.turn("The file lists the skills. I saw "+strings.Join(values, " and ")+".", calls...)

	m := newMachine(t)
	m.run("import", m.write("talk.jsonl", c.Bytes()))
	findings := m.ids("findings")
	if len(findings) == 0 {
		t.Fatal("no finding quotes the command")
	}
	m.run("export", "--class", "partner", "--out", "partner")
	m.run("verify", "partner")
	for name, leaving := range map[string]struct {
		text  string
		keeps []string
	}{
		"a partner bundle": {strings.Join(slices.Collect(maps.Values(m.contents("partner"))), ""), []string{"TestParseV2Config", "The file lists the skills."}},
		"a judge's package": {
			m.run("judge", "--rubric", "avoids-waste", "--backend", "anthropic", "--model", "claude-sonnet-4-5", "--dry-run", "--json"),
			[]string{"TestParseV2Config", "The file lists the skills."},
		},
		"the HTML report":  {m.run("report", "--by", "project", "--format", "html"), []string{"rm -rf [home:"}},
		"a feedback draft": {m.run("feedback", findings[0]), []string{"--class partner"}},
	} {
		text := strings.ToLower(leaving.text)
		expectNowhere(t, map[string]string{name: text}, append(values, "/home/dev")...)
		for _, kept := range leaving.keeps {
			if !strings.Contains(text, strings.ToLower(kept)) {
				t.Errorf("%s lacks %q", name, kept)
			}
		}
	}
}

func TestAnAttemptWhoseResultsFillSeveralMessagesIsExportedAndImported(t *testing.T) {
	t.Parallel()
	if !fullSize() {
		t.Skip("needs a large attempt: set EBO_TEST_SHARED")
	}
	// Each quarter of an hour has a line of its own, which JSON's escapes of this name make as long as those of several turns.
	c := conversation{model: "m" + strings.Repeat(`"`, 500), pause: 15 * time.Minute}
	for range 7000 {
		c.record("assistant", `[{"type":"text","text":"Done."}]`)
	}
	m, receiver := newMachine(t), newMachine(t)
	m.run("import", m.write("talk.jsonl", c.Bytes()))
	m.run("export", "--class", "partner", "--out", "long")
	described, err := os.Stat(filepath.Join(m.dir, "long", "attempts", m.ids("attempts")[0], "attempt.json"))
	check(t, err)
	if described.Size() < streams.MaxMessage*9/8 {
		t.Fatalf("the attempt's results have only %d bytes", described.Size())
	}
	receiver.run("import", filepath.Join(m.dir, "long"))
	report := []string{"report", "--by", "day", "--format", "csv"}
	if diff := cmp.Diff(m.run(report...), receiver.run(report...)); diff != "" {
		t.Error(diff)
	}
}
