package judge

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/producers/internal/logtest"
	"github.com/ebo/ebo/producers/modeltest"
)

func TestConcurrencyIsBounded(t *testing.T) {
	t.Parallel()
	var mu sync.Mutex
	now, most, full := 0, 0, make(chan struct{})
	open := sync.OnceFunc(func() { time.AfterFunc(50*time.Millisecond, func() { close(full) }) })
	server := modeltest.ServeFunc(t, func(*modeltest.Request) step {
		mu.Lock()
		now++
		most = max(most, now)
		if now == 3 {
			open()
		}
		mu.Unlock()
		<-full
		mu.Lock()
		defer mu.Unlock()
		now--
		return step{Say: proposal(replyID)}
	})
	job := jobFor(t, "openai", server)
	job.Parallel, job.Limit = 3, 10
	if s := runJob(t, logtest.Start(t).Log(), job, fakeViews{attempts: 12}); s.Proposed != 10 || s.Left != 2 || s.Stopped != "" || most != 3 {
		t.Errorf("with %d at once: %+v", most, s)
	}
}

func TestSpendingStaysUnderTheCap(t *testing.T) {
	t.Parallel()
	log := logtest.Start(t).Log()
	// A reply of the longest length costs ten cents, and the question a tenth of one.
	for name, c := range map[string]struct {
		step
		cap  float64
		sent int
	}{
		"long replies":         {step{Say: proposal(replyID), Usage: modeltest.Usage{Input: 900, Output: 1000}}, 0.55, 5},
		"short replies":        {step{Say: proposal(replyID), Usage: modeltest.Usage{Input: 900, Output: 100}}, 0.205, 10},
		"unreported tokens":    {step{Status: http.StatusBadRequest}, 0.35, 3},
		"not enough for one":   {step{}, 0.05, 0},
		"a cap of zero is one": {step{}, 0, 0},
	} {
		server := script(t, c.step)
		job := jobFor(t, "anthropic", server)
		job.MaxOutputTokens, job.MaxUSD, job.Parallel = 1000, &c.cap, 8
		s := runJob(t, log, job, fakeViews{attempts: 30})
		if sent := len(server.Requests()); sent != c.sent || s.Left != 30-sent || !strings.Contains(s.Stopped, "--max-usd") || s.EstimatedUSD != nil && *s.EstimatedUSD > c.cap {
			t.Errorf("%s: sent %d, want %d: %+v", name, sent, c.sent, s)
		}
	}
}

func TestARunGivesUpOnAServerThatCannotAnswer(t *testing.T) {
	t.Parallel()
	log := logtest.Start(t).Log()
	for status, want := range map[int]int{http.StatusUnauthorized: 1, http.StatusBadRequest: maxUnanswered} {
		job := jobFor(t, "openai", script(t, step{Status: status}))
		job.Parallel = 1
		if s := runJob(t, log, job, fakeViews{attempts: 30}); s.Failed != want || !strings.Contains(s.Stopped, "scripted error") {
			t.Errorf("after status %d: %+v", status, s)
		}
	}
}

func TestAnInterruptedQuestionIsNoFailure(t *testing.T) {
	t.Parallel()
	ctx, interrupt := context.WithCancel(t.Context())
	server := modeltest.ServeFunc(t, func(r *modeltest.Request) step {
		interrupt()
		<-r.Context.Done()
		return step{}
	})
	s, err := newPlan(t, jobFor(t, "anthropic", server), fakeViews{attempts: 9}).Run(ctx, logtest.Start(t).Log(), nil)
	if !errors.Is(err, context.Canceled) || len(s.Judgments) != 0 || s.Left != 9 {
		t.Errorf("got %v and %+v", err, s)
	}
}

func TestEvaluatorsDifferInWhatDecidesAReply(t *testing.T) {
	t.Parallel()
	base := jobFor(t, "openai", &modeltest.Server{URL: "http://localhost:1"})
	id := func(change func(*Job)) string {
		job := base
		change(&job)
		j, err := New(job, harnesses)
		logtest.Check(t, err)
		return j.Evaluator.ID
	}
	seen := map[string]bool{id(func(*Job) {}): true}
	if !seen[id(func(j *Job) {
		j.Parallel, j.Timeout, j.Repeat, j.BaseURL = 1, time.Hour, true, "http://me:password@localhost:1/v1/?key=k"
	})] {
		t.Error("bounds or credentials change the evaluator")
	}
	for i, change := range []func(*Job){
		func(j *Job) { j.Backend = "codex-app-server" }, func(j *Job) { j.Model = "other" }, func(j *Job) { j.Effort = "low" },
		func(j *Job) { j.BaseURL += "2" }, func(j *Job) { j.MaxPackageBytes++ }, func(j *Job) { j.MaxOutputTokens++ },
		func(j *Job) { j.NoSchema = true }, func(j *Job) { j.Rubric.Instructions += "!" }, func(j *Job) { j.Rubric.Category = contracts.CategoryWaste },
	} {
		if seen[id(change)] {
			t.Errorf("change %d makes no new evaluator", i)
		}
		seen[id(change)] = true
	}
}
