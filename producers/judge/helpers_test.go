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

	"github.com/nats-io/nats.go"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
	"github.com/ebo/ebo/contracts/prices"
	"github.com/ebo/ebo/contracts/query"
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

// fakeViews stands in for the views of a log of identical attempts, each a prompt and a reply. It has no judgments.
type fakeViews struct {
	attempts int
	reply    string
}

var promptID, replyID = contracts.DeriveID("prompt"), contracts.DeriveID("reply")

func (v fakeViews) events() []*contracts.Event {
	return []*contracts.Event{
		{ID: promptID, Kind: contracts.KindPrompt, Text: "Fix the test."},
		{ID: replyID, Kind: contracts.KindReply, Text: "Done. " + v.reply},
	}
}

// serve answers the judge's queries on a server of its own, and returns a connection to that server.
func (v fakeViews) serve(t *testing.T) *nats.Conn {
	t.Helper()
	var attempts []*contracts.Attempt
	for i := range v.attempts {
		attempts = append(attempts, &contracts.Attempt{ID: contracts.DeriveID(fmt.Sprint(i)), Qualification: contracts.Qualified})
	}
	table, err := prices.Parse([]byte(`{schema: ebo.prices/v1, date: 2026-01-01, models: [
		{name: claude-sonnet-4-6, aliases: [gpt-5.5, gpt-6.3-astra], input: 1, cacheRead: 0.1, cacheWrite: 2, output: 100, date: 2026-01-01, source: made up}]}`))
	logtest.Check(t, err)

	server := logtest.Start(t)
	service := streams.NewService(server.Answers())
	t.Cleanup(service.Close)
	answerWith(t, service, query.Prices, table)
	answerWith(t, service, query.Attempts, attempts...)
	answerWith(t, service, query.Attempt, query.AttemptDetail{Capabilities: contracts.Supporting(nil)})
	answerWith(t, service, query.Events, v.events()...)
	answerWith(t, service, query.Assertions)
	answerWith(t, service, query.Judgments)
	answerWith(t, service, query.Export)
	logtest.Check(t, service.Open())
	return server.Log().Conn()
}

// answerWith answers every request of a query with the same rows.
func answerWith[Request, Row any](t *testing.T, service *streams.Service, q query.Query[Request, Row], all ...Row) {
	t.Helper()
	logtest.Check(t, streams.Handle(service, q, func(_ context.Context, _ Request, rows streams.Rows[Row]) error {
		return rows.AddAll(slices.Values(all))
	}))
}

func rows[T any](all ...T) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) { slices.Values(all)(func(row T) bool { return yield(row, nil) }) }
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

func newPlan(t *testing.T, job Job, views fakeViews) *Plan {
	t.Helper()
	j, err := New(job, harnesses)
	logtest.Check(t, err)
	logtest.Check(t, j.Ready())
	plan, err := j.Plan(t.Context(), views.serve(t))
	logtest.Check(t, err)
	return plan
}

func runJob(t *testing.T, log *streams.Log, job Job, views fakeViews) *Summary {
	t.Helper()
	summary, err := newPlan(t, job, views).Run(t.Context(), log, func(*contracts.Judgment) {})
	logtest.Check(t, err)
	return summary
}

func proposal(citation string) string {
	return `{"assessment":"adverse","citations":["` + citation + `"],"rationale":"Nothing was run.","alternative":"It was checked elsewhere."}`
}
