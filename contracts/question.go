package contracts

import (
	"fmt"
	"net/http"

	"github.com/go-json-experiment/json/jsontext"
)

// Question is what a judge is asked.
type Question struct {
	// Instructions are ebo's and the rubric's. Evidence is the only text from a transcript.
	Instructions, Evidence string
	// Schema, if set, is the JSON Schema of the reply.
	Schema          jsontext.Value
	Model, Effort   string
	MaxOutputTokens int
}

// Answer is what a judge's backend got, before anyone has read its text.
type Answer struct {
	Text string
	// Model is the one that the provider named, and Build the version of the program that asked it.
	Model, Build string
	Usage        Usage
	Failure      Failure
	Problem      string
}

// Failure is the kind of a failed judgment.
type Failure string

// The failures. In the first five there was no reply.
const (
	// FailureSetup is one that every further request would meet: a refused key, an unknown model.
	FailureSetup     Failure = "setup"
	FailureRateLimit Failure = "rate-limit"
	FailureProvider  Failure = "provider"
	FailureProgram   Failure = "program"
	FailureTimeout   Failure = "timeout"

	FailureRefusal   Failure = "refusal"
	FailureTruncated Failure = "truncated"
	FailureToolUse   Failure = "tool-use"
	FailureMalformed Failure = "malformed"
	// FailureIncomplete is a reply that lacks a part.
	FailureIncomplete Failure = "incomplete"
	// FailureCitation is a reply that cites what is not in its package.
	FailureCitation Failure = "citation"
)

// Fail marks the answer as failed, unless it is already.
func (a *Answer) Fail(kind Failure, format string, v ...any) {
	if a.Failure == "" {
		a.Failure, a.Problem = kind, fmt.Sprintf(format, v...)
	}
}

// FailWithStatus marks the answer as failed by a provider's HTTP status, which is 0 if there is none.
func (a *Answer) FailWithStatus(status int, message string) {
	kind := FailureProvider
	switch status {
	case http.StatusUnauthorized, http.StatusPaymentRequired, http.StatusForbidden, http.StatusNotFound:
		kind = FailureSetup
	case http.StatusTooManyRequests:
		kind = FailureRateLimit
	}
	if status != 0 {
		message = fmt.Sprintf("status %d: %s", status, message)
	}
	a.Fail(kind, "%s", message)
}

// Stopped fails the answer if the model stopped for a reason other than having finished.
// It knows the words of Anthropic's and of OpenAI's APIs.
func (a *Answer) Stopped(reason string) {
	switch reason {
	case "max_tokens", "max_output_tokens", "length", "model_context_window_exceeded":
		a.Fail(FailureTruncated, "the model stopped for want of room (%s); raise --max-output-tokens, or lower --max-package-bytes", reason)
	case "refusal", "content_filter":
		a.Fail(FailureRefusal, "the model declined to answer (%s)", reason)
	case "tool_use", "tool_calls", "function_call":
		a.Fail(FailureToolUse, "the model called a tool, though it has none")
	}
}

// Asker is a harness whose program can serve as a judge's backend.
type Asker interface {
	Adapter
	Launcher
	Backend() ProgramBackend
	// Ask plans one question, with the program's tools off. Of the request, only Workspace,
	// Home and Env are set. The launch has a Converse, which fills in the answer.
	Ask(*LaunchRequest, *Question, *Answer) (*Launch, error)
}

// ProgramBackend describes an [Asker].
type ProgramBackend struct {
	// Name is what --backend takes.
	Name string
	// BaseURL is the variable that points the program at a server, and Logins are those
	// that may give it credentials. The program gets these from ebo's environment.
	BaseURL string
	Logins  []string
	// Unbounded is set if the program cannot limit a reply's tokens.
	Unbounded bool
	// Continuations is how often it may ask for the rest of a truncated reply, which it does sooner than it can be stopped.
	Continuations int
}
