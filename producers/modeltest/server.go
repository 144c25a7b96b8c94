// Package modeltest lets tests run real harnesses without a provider. It has a scripted
// model server on loopback, and finds the programs that .ci/harnesses installed.
//
// The server speaks Anthropic's Messages, OpenAI's Responses and Chat Completions, and Gemini's generateContent,
// and only as far as those programs need. It takes any key.
//
// It is for ebo's own tests, and is not internal only because the tests of both cmd and producers use it.
package modeltest

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"

	"github.com/go-json-experiment/json"
)

// Step is one answer of the model.
type Step struct {
	Say   string
	Calls []Call
	// Usage is [DefaultUsage] if left out.
	Usage Usage
	// Status, if set, is the HTTP status of an error to answer with instead.
	Status int
	// ErrorType and ErrorMessage, if set, replace the error's defaults. RetryAfter is the header of a 429, and 0 by default.
	ErrorType, ErrorMessage, RetryAfter string
	// Ending, if set, is why the answer is incomplete.
	Ending Ending
}

// Usage counts tokens in disjoint buckets. Chat Completions and Gemini's API have no cache writes.
type Usage struct{ Input, CacheRead, CacheWrite, Output int }

// DefaultUsage has a different size in each bucket, so that a mix-up shows in a total.
var DefaultUsage = Usage{Input: 300, CacheRead: 2000, CacheWrite: 50, Output: 7}

// Server is a model server that lasts as long as a test.
type Server struct {
	// URL has no path. Any path that ends in an API's name is served.
	URL string

	answer   func(*Request) Step
	mu       sync.Mutex
	requests []*Request
}

// Serve answers every conversation with the steps in order, however many conversations run
// at once. A conversation that needs more steps gets an error.
func Serve(t testing.TB, steps ...Step) *Server {
	return ServeFunc(t, func(r *Request) Step {
		if r.Step >= len(steps) {
			return Step{Status: http.StatusBadRequest}
		}
		return steps[r.Step]
	})
}

// ServeFunc answers each request with what answer returns. It may be called concurrently.
func ServeFunc(t testing.TB, answer func(*Request) Step) *Server {
	s := &Server{answer: answer}
	server := httptest.NewServer(http.HandlerFunc(s.serve))
	t.Cleanup(server.Close)
	s.URL = server.URL
	return s
}

// Requests returns what the model has been asked so far.
func (s *Server) Requests() []*Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	encode := encoders[apiOf(r)]
	if encode == nil || r.Method != http.MethodPost {
		http.NotFound(w, r)
		return
	}
	request, err := readRequest(r)
	if err != nil {
		writeError(w, Step{Status: http.StatusBadRequest, ErrorMessage: err.Error()})
		return
	}
	s.mu.Lock()
	s.requests = append(s.requests, request)
	serial := len(s.requests)
	s.mu.Unlock()

	step := s.answer(request)
	if step.Status != 0 {
		writeError(w, step)
		return
	}
	w.Header().Set("Request-Id", fmt.Sprint("req_", serial))
	events := step.Ending.apply(request.API, encode(newReply(request, step, serial)))
	if !request.Stream {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, marshal(nonStreamingBody(request.API, events)))
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	for _, event := range events {
		if name, named := event["type"]; named {
			fmt.Fprintf(w, "event: %s\n", name)
		}
		fmt.Fprintf(w, "data: %s\n\n", marshal(event))
	}
	if request.API == Completions {
		fmt.Fprint(w, "data: [DONE]\n\n")
	}
}

func writeError(w http.ResponseWriter, step Step) {
	kind := "invalid_request_error"
	switch {
	case step.Status == http.StatusUnauthorized:
		kind = "authentication_error"
	case step.Status == http.StatusTooManyRequests:
		kind = "rate_limit_error"
		w.Header().Set("Retry-After", cmp.Or(step.RetryAfter, "0"))
	case step.Status >= http.StatusInternalServerError:
		kind = "api_error"
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(step.Status)
	message := cmp.Or(step.ErrorMessage, fmt.Sprint("scripted error ", step.Status))
	_, _ = io.WriteString(w, marshal(object{"type": "error", "error": object{"type": cmp.Or(step.ErrorType, kind), "message": message}}))
}

type object = map[string]any

func marshal(value any) string {
	data, err := json.Marshal(value, json.Deterministic(true))
	if err != nil {
		panic(err) // This is a bug in the test's script, and the HTTP server reports it.
	}
	return string(data)
}
