package judge

import (
	"context"
	"errors"
	"math"
	"net/http"
	"strings"
	"testing"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/producers/internal/logtest"
	"github.com/ebo/ebo/producers/modeltest"
	"github.com/ebo/ebo/streams"
)

func TestAnAccountWithoutCreditStopsTheRunAndStoresNothing(t *testing.T) {
	t.Parallel()
	noCredit := step{Status: http.StatusBadRequest, ErrorMessage: "Your credit balance is too low to access the Anthropic API."}
	noQuota := step{Status: http.StatusTooManyRequests, ErrorType: "insufficient_quota"}
	for backend, refusal := range map[string]step{"anthropic": noCredit, "claude-agent-sdk": noCredit, "openai": noQuota, "codex-app-server": noQuota} {
		t.Run(backend, func(t *testing.T) {
			t.Parallel()
			log := logtest.Start(t).Log()
			server := script(t, refusal)
			job := jobFor(t, backend, server)
			job.Parallel = 2
			s := runJob(t, log, job, fakeViews{attempts: 13})
			if sent := len(server.Requests()); sent > job.Parallel || len(s.Judgments) > 0 || s.Left != 13 || !strings.Contains(s.Stopped, "no credit or quota") {
				t.Errorf("after %d requests: %+v", sent, s)
			}
			for m, err := range log.On(t.Context(), contracts.FactSubject(contracts.FactJudgment, contracts.DeriveID("0"))) {
				t.Errorf("the log has %+v (%v)", m, err)
			}
		})
	}
}

func TestAWaitShowsInTheProgressAndCanBeInterrupted(t *testing.T) {
	t.Parallel()
	ctx, interrupt := context.WithCancel(t.Context())
	ctx = streams.WithProgress(ctx, func(p streams.Progress) {
		if strings.HasPrefix(p.Task, "waiting") {
			interrupt()
		}
	})
	server := script(t, step{Status: http.StatusTooManyRequests, RetryAfter: "60"})
	job := jobFor(t, "openai", server)
	s, err := newPlan(t, job, fakeViews{attempts: 13}).Run(ctx, logtest.Start(t).Log(), nil)
	if sent := len(server.Requests()); !errors.Is(err, context.Canceled) || sent > job.Parallel || s.Left != 13 || s.Stopped != "" {
		t.Errorf("after %d requests: %v, %+v", sent, err, s)
	}
}

func TestAReplyThatMissesTheSchemaIsRequestedOnceMore(t *testing.T) {
	t.Parallel()
	log := logtest.Start(t).Log()
	// Each reply is of the longest length, and costs ten cents.
	usage := modeltest.Usage{Output: 1000}
	missed := step{Say: "{", Ending: modeltest.SchemaFailed, Usage: usage}
	good := step{Say: proposal(replyID), Usage: usage}
	for name, c := range map[string]struct {
		steps    []step
		cap      float64
		requests int
		want     contracts.Failure
	}{
		"the retry succeeds":  {[]step{missed, good}, 0.25, 2, ""},
		"the retry fails too": {[]step{missed}, 0.25, 2, contracts.FailureMalformed},
		"the cap has no room": {[]step{missed, good}, 0.15, 1, contracts.FailureMalformed},
	} {
		server := script(t, c.steps...)
		job := jobFor(t, "anthropic", server)
		job.MaxOutputTokens, job.MaxUSD, job.Parallel = 1000, &c.cap, 1
		// No cap has room for the second attempt.
		s := runJob(t, log, job, fakeViews{attempts: 2})
		j := s.Judgments[0]
		if len(server.Requests()) != c.requests || len(s.Judgments) != 1 || j.Failure != c.want {
			t.Errorf("%s: after %d requests: %+v", name, len(server.Requests()), j)
		}
		if j.Usage.Output.N != int64(1000*c.requests) || math.Abs(*s.EstimatedUSD-0.1*float64(c.requests)) > 1e-9 {
			t.Errorf("%s: counted %+v and $%v", name, j.Usage, *s.EstimatedUSD)
		}
	}
}
