package backend

import (
	"context"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/producers/internal/provider"
)

// These tests run on synctest's clock, against a server in memory, so that no wait is real.

// reply is a scripted response. A status of 0 is a broken connection.
type reply struct {
	status int
	// header holds names and values in turn.
	header []string
	body   string
	takes  time.Duration
}

// goodBody is a valid response of both APIs.
const goodBody = `{"content":[{"type":"text","text":"fine"}],"choices":[{"message":{"content":"fine"}}]}`

var success = reply{status: http.StatusOK, body: goodBody}

func rateLimited(header ...string) reply {
	return reply{status: http.StatusTooManyRequests, header: header, body: `{"error":{"message":"slow down"}}`}
}

// scriptedServer gives its replies in turn, and then the last one again.
type scriptedServer struct {
	replies []reply
	started time.Time

	mu sync.Mutex
	// arrivals holds the time from the start to each request.
	arrivals []time.Duration
}

func (s *scriptedServer) RoundTrip(request *http.Request) (*http.Response, error) {
	s.mu.Lock()
	s.arrivals = append(s.arrivals, time.Since(s.started))
	next := s.replies[min(len(s.arrivals), len(s.replies))-1]
	s.mu.Unlock()
	if body, _ := io.ReadAll(request.Body); !strings.Contains(string(body), testRequest.Evidence) {
		next = reply{status: http.StatusBadRequest, body: "the request has lost its body"}
	}
	select {
	case <-time.After(next.takes):
	case <-request.Context().Done():
		return nil, request.Context().Err()
	}
	if next.status == 0 {
		return nil, errors.New("connection reset")
	}
	header := http.Header{}
	for pair := range slices.Chunk(next.header, 2) {
		header.Set(pair[0], pair[1])
	}
	return &http.Response{StatusCode: next.status, Header: header, Body: io.NopCloser(strings.NewReader(next.body)), Request: request}, nil
}

// withScript runs a test for both API backends, each with a timeout of 10 seconds.
func withScript(t *testing.T, replies []reply, test func(*testing.T, *Backend, *scriptedServer)) {
	t.Helper()
	for _, name := range []string{Anthropic, OpenAI} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				b := open(t, name, "http://localhost")
				server := &scriptedServer{replies: replies, started: time.Now()}
				b.api.HTTP.Transport = server
				test(t, b, server)
			})
		})
	}
}

func TestWhichResponsesAreRetried(t *testing.T) {
	for name, c := range map[string]struct {
		reply    reply
		requests int
	}{
		"400": {reply{status: 400}, 1}, "401": {reply{status: 401}, 1}, "404": {reply{status: 404}, 1}, "413": {reply{status: 413}, 1},
		"408": {reply{status: 408}, 3}, "409": {reply{status: 409}, 3}, "429": {reply{status: 429}, 3},
		"500": {reply{status: 500}, 3}, "503": {reply{status: 503}, 3}, "529": {reply{status: 529}, 3},
		"broken connection":         {reply{}, 3},
		"400 that should retry":     {reply{status: 400, header: []string{"x-should-retry", "true"}}, 3},
		"500 that should not retry": {reply{status: 500, header: []string{"x-should-retry", "false"}}, 1},
		"400 with a wait":           {reply{status: 400, header: []string{"Retry-After", "9999"}}, 1},
		"429 without a wait":        {rateLimited("Retry-After", "0"), 3},
		"429 with a wait":           {rateLimited("Retry-After", "60"), 6},
		"quota for a minute":        {reply{status: 429, body: `{"error":{"code":429,"message":"You exceeded your current quota"}}`}, 3},
	} {
		t.Run(name, func(t *testing.T) {
			withScript(t, []reply{c.reply}, func(t *testing.T, b *Backend, server *scriptedServer) {
				answer, err := b.Ask(t.Context(), testRequest)
				if err != nil || answer.Failure == "" || answer.Failure == contracts.FailureTimeout || len(server.arrivals) != c.requests {
					t.Errorf("after %d requests, want %d: %+v, %v", len(server.arrivals), c.requests, answer, err)
				}
			})
		})
	}
}

func TestBackoffIsExponentialWithJitter(t *testing.T) {
	withScript(t, []reply{rateLimited("Retry-After", "soon")}, func(t *testing.T, b *Backend, server *scriptedServer) {
		firstWaits := map[time.Duration]bool{}
		for range 10 {
			server.arrivals = nil
			_, _ = b.Ask(t.Context(), testRequest)
			first, second := server.arrivals[1]-server.arrivals[0], server.arrivals[2]-server.arrivals[1]
			if first <= 375*time.Millisecond || first > 500*time.Millisecond || second <= 750*time.Millisecond || second > time.Second {
				t.Errorf("waited %v and %v", first, second)
			}
			firstWaits[first] = true
		}
		if len(firstWaits) == 1 {
			t.Error("every first wait was the same")
		}
	})
}

// Most of these waits are longer than the timeout. The test's clock starts at midnight on 1 January 2000.
func TestARequestedWaitIsObeyed(t *testing.T) {
	for name, c := range map[string]struct {
		header []string
		want   time.Duration
	}{
		"seconds":       {[]string{"Retry-After", "60"}, time.Minute},
		"a fraction":    {[]string{"Retry-After", "2.5"}, 2500 * time.Millisecond},
		"the limit":     {[]string{"Retry-After", "600"}, provider.MaxRetryAfter},
		"milliseconds":  {[]string{"retry-after-ms", "30500", "Retry-After", "31"}, 30500 * time.Millisecond},
		"a date":        {[]string{"Retry-After", "Sat, 01 Jan 2000 00:01:30 GMT"}, 90 * time.Second},
		"a past date":   {[]string{"Retry-After", "Fri, 31 Dec 1999 00:00:00 GMT"}, 0},
		"another clock": {[]string{"Retry-After", "Sat, 01 Jan 2000 05:00:20 GMT", "Date", "Sat, 01 Jan 2000 05:00:00 GMT"}, 20 * time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			withScript(t, []reply{rateLimited(c.header...), success}, func(t *testing.T, b *Backend, server *scriptedServer) {
				answer, err := b.Ask(t.Context(), testRequest)
				if err != nil || answer.Failure != "" || !slices.Equal(server.arrivals, []time.Duration{0, c.want}) {
					t.Errorf("requests at %v, want a wait of %v: %+v, %v", server.arrivals, c.want, answer, err)
				}
			})
		})
	}
}

func TestOtherQuestionsWaitToo(t *testing.T) {
	// The first question is in flight while the second is told to wait, and the third starts during the wait.
	replies := []reply{{status: 500, takes: 2 * time.Second}, rateLimited("Retry-After", "60"), success}
	withScript(t, replies, func(t *testing.T, b *Backend, server *scriptedServer) {
		var questions sync.WaitGroup
		for range 3 {
			questions.Go(func() {
				if answer, err := b.Ask(t.Context(), testRequest); err != nil || answer.Failure != "" {
					t.Errorf("got %+v, %v", answer, err)
				}
			})
			time.Sleep(time.Second)
		}
		if !b.IsWaiting() {
			t.Error("the backend does not say that it waits")
		}
		questions.Wait()
		const resumed = 61 * time.Second
		if want := []time.Duration{0, time.Second, resumed, resumed, resumed}; !slices.Equal(server.arrivals, want) {
			t.Errorf("requests at %v, want %v", server.arrivals, want)
		}
	})
}

func TestTheTimeoutCountsAllButTheWait(t *testing.T) {
	slowRefusal := rateLimited("Retry-After", "60")
	slowRefusal.takes = 4 * time.Second
	withScript(t, []reply{slowRefusal, {status: 200, takes: time.Hour}}, func(t *testing.T, b *Backend, server *scriptedServer) {
		answer, _ := b.Ask(t.Context(), testRequest)
		if took := time.Since(server.started); answer.Failure != contracts.FailureTimeout || took != 70*time.Second {
			t.Errorf("after %v: %+v", took, answer)
		}
	})
}

func TestAnInterruptEndsAWait(t *testing.T) {
	withScript(t, []reply{rateLimited("Retry-After", "60")}, func(t *testing.T, b *Backend, server *scriptedServer) {
		// The first question waits to retry, and the second to start.
		for range 2 {
			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			_, _ = b.Ask(ctx, testRequest)
			cancel()
		}
		if took := time.Since(server.started); took != 2*time.Second || len(server.arrivals) != 1 {
			t.Errorf("%d requests in %v", len(server.arrivals), took)
		}
	})
}

func TestSomeErrorsStopEveryQuestion(t *testing.T) {
	const noCredit = "no credit or quota left"
	for name, c := range map[string]struct {
		reply reply
		want  string
	}{
		"a long wait":      {rateLimited("Retry-After", "3600"), "a wait of 1h0m0s, and ebo waits at most 10m0s"},
		"an endless wait":  {rateLimited("Retry-After", "1e30"), "at most 10m0s"},
		"402":              {reply{status: 402, body: "pay for " + testKey}, noCredit + ": status 402: pay for [secret]"},
		"no quota":         {reply{status: 429, body: `{"error":{"type":"insufficient_quota","code":null}}`}, noCredit},
		"a project limit":  {reply{status: 429, body: `{"error":{"code":"project_spend_limit_exceeded"}}`}, noCredit},
		"a hard limit":     {reply{status: 400, body: `{"error":{"code":"billing_hard_limit_reached"}}`}, noCredit},
		"a low balance":    {reply{status: 400, body: `{"error":{"message":"Your credit balance is too low to access the API."}}`}, noCredit},
		"one's own limit":  {reply{status: 400, body: `{"error":{"message":"You have reached your specified API usage limits."}}`}, noCredit},
		"the tier's limit": {reply{status: 429, body: `{"error":{"type":"rate_limit_error","details":{"error_code":"enforced_spend_limit_reached"}}}`}, noCredit},
	} {
		t.Run(name, func(t *testing.T) {
			// The first question gets the error while the second waits to retry, and the third waits to start.
			c.reply.takes = 3 * time.Second
			withScript(t, []reply{c.reply, rateLimited("Retry-After", "60")}, func(t *testing.T, b *Backend, server *scriptedServer) {
				var questions sync.WaitGroup
				for range 3 {
					questions.Go(func() {
						if _, err := b.Ask(t.Context(), testRequest); err == nil || !strings.Contains(err.Error(), c.want) {
							t.Errorf("got %v, want %q", err, c.want)
						}
					})
					time.Sleep(time.Second)
				}
				questions.Wait()
				if took := time.Since(server.started); took != c.reply.takes || len(server.arrivals) != 2 {
					t.Errorf("%d requests in %v", len(server.arrivals), took)
				}
			})
		})
	}
}
