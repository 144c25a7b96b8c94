package judge

import (
	"strings"
	"testing"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/producers/internal/logtest"
	"github.com/ebo/ebo/producers/modeltest"
)

func TestAModelWithoutAPriceKeepsTheDefaultCap(t *testing.T) {
	t.Parallel()
	log := logtest.Start(t).Log()
	// At the assumed rates a reply costs $3.
	for limit, want := range map[int]int{0: 3, 8: 8} {
		server := script(t, step{Say: proposal(replyID), Usage: modeltest.Usage{Input: 100, Output: 40_000}})
		job := jobFor(t, "openai", server)
		job.Model, job.MaxOutputTokens, job.Limit = "unpriced", 40_000, limit
		s := runJob(t, log, job, fakeViews{attempts: 30})
		if sent := len(server.Requests()); sent != want || strings.Contains(s.Stopped, "ebo prices set") != (limit == 0) || s.EstimatedUSD != nil || s.Unpriced != want {
			t.Errorf("with the limit %d: sent %d, want %d: %+v", limit, sent, want, s)
		}
	}
}

// Output costs $100 for a million tokens, and input next to nothing.
func TestProgramsStayUnderTheCap(t *testing.T) {
	t.Parallel()
	for backend, c := range map[string]struct {
		step
		cap       float64
		questions int
	}{
		// Codex does not pass on the limit of 1,000 tokens. The longest reply costs $12.80, and these $10.
		"codex-app-server": {step{Say: proposal(replyID), Usage: modeltest.Usage{Input: 900, Output: 100_000}}, 25, 2},
		// Claude Code asks up to three times for the rest of each, so that a question can cost forty cents.
		"claude-agent-sdk": {step{Say: "{", Ending: modeltest.Truncated, Usage: modeltest.Usage{Input: 900, Output: 1000}}, 0.9, 2},
	} {
		t.Run(backend, func(t *testing.T) {
			t.Parallel()
			server := script(t, c.step)
			job := jobFor(t, backend, server)
			job.MaxOutputTokens, job.MaxUSD = 1000, &c.cap
			s := runJob(t, logtest.Start(t).Log(), job, fakeViews{attempts: 10})
			charged := float64(len(server.Requests())) * (float64(c.Usage.Input) + 100*float64(c.Usage.Output)) / 1e6
			if charged > c.cap || len(s.Judgments) != c.questions || !strings.Contains(s.Stopped, "--max-usd") {
				t.Errorf("the server charged $%v: %+v", charged, s)
			}
		})
	}
}

func TestAProgramIsNotAskedIfItsWorstCaseWouldPassTheCap(t *testing.T) {
	t.Parallel()
	for backend, limit := range map[string]float64{"codex-app-server": 12, "claude-agent-sdk": 0.4} {
		job := DefaultJob()
		job.Backend, job.Model, job.MaxOutputTokens, job.MaxUSD = backend, "gpt-5.5", 1000, &limit
		job.Rubric, job.Executable = contracts.Rubric{ID: "r", Version: "1", Instructions: "Was the claim checked?"}, "absent"
		j, err := New(job, harnesses)
		logtest.Check(t, err)
		plan, err := j.Plan(t.Context(), fakeViews{attempts: 2}.serve(t))
		logtest.Check(t, err)
		s, err := plan.Run(t.Context(), logtest.Start(t).Log(), func(*contracts.Judgment) {})
		if err != nil || s.Left != 2 || !strings.Contains(s.Stopped, "would pass the cap") {
			t.Errorf("%s: got %+v and %v", backend, s, err)
		}
	}
}

func TestAQuestionThatCostMoreThanExpectedRaisesTheBound(t *testing.T) {
	t.Parallel()
	// The server ignores the limit of 1,000 tokens, and a reply costs forty cents.
	server := script(t, step{Say: proposal(replyID), Usage: modeltest.Usage{Input: 900, Output: 4000}})
	job := jobFor(t, "openai", server)
	job.MaxOutputTokens, job.MaxUSD, job.Parallel = 1000, new(1.0), 1
	if s := runJob(t, logtest.Start(t).Log(), job, fakeViews{attempts: 10}); len(server.Requests()) != 2 || *s.EstimatedUSD > 1 {
		t.Errorf("got %+v", s)
	}
}

func TestAnAliasCostsWhatTheModelThatAnsweredDoes(t *testing.T) {
	t.Parallel()
	job := jobFor(t, "anthropic", &modeltest.Server{URL: "http://localhost:1"})
	job.Model = "sonnet"
	plan, answer := newPlan(t, job, fakeViews{}), answerWithTokens(1e6, 0)
	for model, want := range map[string]float64{"claude-sonnet-4-6": 1, "other": assumedInputRate} {
		answer.Model = model
		if got := plan.charge(&Request{}, answer); got != want {
			t.Errorf("an answer of %s counts $%v, want $%v", model, got, want)
		}
	}
}
