package judge

import (
	"context"
	"fmt"
	"io"
	"iter"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/export"
	"github.com/ebo/ebo/contracts/parse/jsonl"
	"github.com/ebo/ebo/contracts/prices"
	"github.com/ebo/ebo/producers/harness"
	"github.com/ebo/ebo/producers/internal/logtest"
	"github.com/ebo/ebo/producers/modeltest"
	"github.com/ebo/ebo/streams"
)

const key = "key-for-the-scripted-server"

var harnesses = harness.Askers()

// TestMain keeps the developer's own credentials from every test. When this binary is started as a command
// backend, it forwards the question to the server whose URL it gets as the model.
func TestMain(m *testing.M) {
	if server := os.Getenv("EBO_JUDGE_MODEL"); server != "" {
		os.Exit(forwardQuestion(server))
	}
	for _, pair := range os.Environ() {
		name, _, _ := strings.Cut(pair, "=")
		if slices.ContainsFunc([]string{"ANTHROPIC_", "OPENAI_", "CLAUDE_", "CODEX_"}, func(prefix string) bool { return strings.HasPrefix(name, prefix) }) ||
			strings.HasSuffix(strings.ToUpper(name), "_PROXY") {
			_ = os.Unsetenv(name)
		}
	}
	_, _ = os.Setenv("ANTHROPIC_API_KEY", key), os.Setenv("OPENAI_API_KEY", key)
	_ = os.Setenv("CLAUDE_CODE_MAX_RETRIES", "1")
	if dir := os.Getenv("EBO_TEST_HARNESSES"); dir != "" {
		_ = os.Setenv("PATH", dir+"/bin"+string(os.PathListSeparator)+os.Getenv("PATH"))
	}
	os.Exit(m.Run())
}

func forwardQuestion(server string) int {
	response, err := http.Post(server+"/messages", "application/json", os.Stdin)
	if err != nil {
		return 2
	}
	defer func() { _ = response.Body.Close() }()
	body, _ := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		fmt.Fprintln(os.Stderr, response.Status)
		return 1
	}
	fmt.Print(jsonl.As[struct {
		Content jsonl.Raw `json:"content"`
	}](body).Content.Text())
	return 0
}

// fakeArchive has a number of equal attempts, each with a prompt and a reply. It has no judgments.
type fakeArchive struct {
	attempts int
	reply    string
}

var promptID, replyID = contracts.DeriveID("prompt"), contracts.DeriveID("reply")

func rows[T any](all ...T) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) { slices.Values(all)(func(row T) bool { return yield(row, nil) }) }
}

func (s fakeArchive) Attempts(context.Context, contracts.Filter) iter.Seq2[*contracts.Attempt, error] {
	var all []*contracts.Attempt
	for i := range s.attempts {
		all = append(all, &contracts.Attempt{ID: contracts.DeriveID(fmt.Sprint(i)), Qualification: contracts.Qualified})
	}
	return rows(all...)
}

func (fakeArchive) Judgments(context.Context, contracts.Filter) iter.Seq2[contracts.Judgment, error] {
	return rows[contracts.Judgment]()
}

func (fakeArchive) Assertions(context.Context, contracts.Filter) iter.Seq2[*contracts.Assertion, error] {
	return rows[*contracts.Assertion]()
}

func (fakeArchive) Capabilities(context.Context, string) (contracts.Capabilities, error) {
	return contracts.Supporting(nil), nil
}

func (s fakeArchive) Events(context.Context, string) iter.Seq2[*contracts.Event, error] {
	return rows(&contracts.Event{ID: promptID, Kind: contracts.KindPrompt, Text: "Fix the test."},
		&contracts.Event{ID: replyID, Kind: contracts.KindReply, Text: "Done. " + s.reply})
}

func (fakeArchive) Texts(context.Context, string) iter.Seq2[export.Piece, error] {
	return rows[export.Piece]()
}

func (fakeArchive) Prices(context.Context) (*prices.Table, error) {
	return prices.Parse([]byte(`{schema: ebo.prices/v1, date: 2026-01-01, models: [
		{name: claude-sonnet-4-6, aliases: [gpt-5.5, gpt-6.3-astra], input: 1, cacheRead: 0.1, cacheWrite: 2, output: 100, date: 2026-01-01, source: made up}]}`))
}

// jobFor returns a job that points a backend at a server. It skips the test if the backend needs a program that is not installed.
func jobFor(t *testing.T, backend string, server *modeltest.Server) Job {
	job := DefaultJob()
	job.Backend, job.Timeout = backend, 2*time.Minute
	job.Rubric = contracts.Rubric{ID: "r", Version: "1", Instructions: "Was the claim checked?"}
	switch backend {
	case "claude-agent-sdk":
		job.Executable, job.Env = modeltest.Program(t, "claude"), []string{"CLAUDE_CODE_MAX_RETRIES"}
		fallthrough
	case "anthropic":
		job.Model, job.BaseURL = "claude-sonnet-4-6", server.URL
	case "codex-app-server":
		// Its longest reply would pass the default cap.
		job.Executable, job.MaxUSD = modeltest.Program(t, "codex"), new(100.0)
		fallthrough
	case "openai":
		job.Model, job.BaseURL = "gpt-5.5", server.URL+"/v1"
	default:
		job.Model, job.Executable = server.URL, os.Args[0]
	}
	return job
}

func newPlan(t *testing.T, job Job, archive Archive) *Plan {
	t.Helper()
	j, err := New(job, harnesses)
	logtest.Check(t, err)
	logtest.Check(t, j.Ready())
	plan, err := j.Plan(t.Context(), archive)
	logtest.Check(t, err)
	return plan
}

func runJob(t *testing.T, log *streams.Log, job Job, archive Archive) *Summary {
	t.Helper()
	summary, err := newPlan(t, job, archive).Run(t.Context(), log, func(*contracts.Judgment) {})
	logtest.Check(t, err)
	return summary
}

func proposal(citation string) string {
	return `{"assessment":"adverse","citations":["` + citation + `"],"rationale":"Nothing was run.","alternative":"It was checked elsewhere."}`
}
