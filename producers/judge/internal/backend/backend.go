// Package backend puts questions to judges. A backend is used only where it was named,
// and none stands in for another.
package backend

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/secrets"
)

// The backends that are no harness.
const (
	Anthropic = "anthropic"
	OpenAI    = "openai"
	Command   = "command"
)

// Settings choose a judge.
type Settings struct {
	Backend, Model, Effort, BaseURL, Executable string
	// Env names further variables that a harness's program gets.
	Env             []string
	NoSchema        bool
	MaxOutputTokens int
	// Timeout bounds one question, with its retries.
	Timeout time.Duration
}

// Request is a question in both of its forms: for a model, and as a command's input.
type Request struct {
	contracts.Question
	Input []byte
}

// Backend is a judge that is ready to be asked.
type Backend struct {
	// Evaluator has no ID yet, as that depends on the rubric too.
	Evaluator contracts.Evaluator
	// Unready says what this machine lacks for asking. A dry run can do without it.
	Unready error
	// LongestReply is the most tokens that a reply can have, and Continues is as in [contracts.ProgramBackend].
	LongestReply int
	Continues    bool

	ask     func(context.Context, *Request, *contracts.Answer)
	timeout time.Duration
	// private holds the values of credentials, which a server may repeat in an error.
	private []string
}

// Names lists the backends.
func Names(harnesses []contracts.Asker) []string {
	names := []string{Anthropic, OpenAI}
	for _, harness := range harnesses {
		names = append(names, harness.Backend().Name)
	}
	return append(names, Command)
}

// Open checks the settings, and sends nothing.
func Open(s Settings, harnesses []contracts.Asker) (*Backend, error) {
	b := &Backend{timeout: s.Timeout, LongestReply: s.MaxOutputTokens, Evaluator: contracts.Evaluator{
		Backend: s.Backend, Model: s.Model, Effort: s.Effort, MaxOutputTokens: s.MaxOutputTokens, NoSchema: s.NoSchema,
	}}
	harness := slices.IndexFunc(harnesses, func(h contracts.Asker) bool { return h.Backend().Name == s.Backend })
	switch {
	case !slices.Contains(Names(harnesses), s.Backend):
		return nil, contracts.Usagef("give --backend, one of %s", strings.Join(Names(harnesses), ", "))
	case len(s.Model) > 200 || len(s.Effort) > 40:
		return nil, contracts.Usagef("the name of the model or of the effort is too long")
	case s.Backend == Command:
		return b, b.useCommand(s)
	case s.Model == "":
		return nil, contracts.Usagef("the backend %s needs --model, since judgments of different models are kept apart", s.Backend)
	case harness >= 0:
		return b, b.useHarness(s, harnesses[harness])
	case s.Executable != "" || len(s.Env) > 0:
		return nil, contracts.Usagef("the backend %s runs no program; leave out --executable and --env", s.Backend)
	case s.Backend == Anthropic:
		return b, b.useAnthropic(s)
	}
	return b, b.useOpenAI(s)
}

// Ask puts one question. The answer means nothing if ctx has ended and it is a failure.
func (b *Backend) Ask(ctx context.Context, request *Request) (answer contracts.Answer) {
	ctx, cancel := context.WithTimeout(ctx, b.timeout)
	defer cancel()
	if b.ask(ctx, request, &answer); answer.Failure != "" && ctx.Err() != nil {
		answer.Failure, answer.Problem = contracts.FailureTimeout, fmt.Sprintf("no answer within %v; --timeout allows more", b.timeout)
	}
	for _, value := range b.private {
		if answer.Failure != "" {
			answer.Problem, answer.Text = strings.ReplaceAll(answer.Problem, value, "[secret]"), strings.ReplaceAll(answer.Text, value, "[secret]")
		}
	}
	answer.Problem, _ = secrets.Mask(answer.Problem)
	return answer
}

// locate settles the server and the credentials. It returns "" for the provider's own
// server, which needs one of the logins; another may need none.
func (b *Backend) locate(s Settings, variable string, logins ...string) (string, error) {
	base := cmp.Or(s.BaseURL, os.Getenv(variable))
	if base == "" && !slices.ContainsFunc(logins, func(name string) bool { return os.Getenv(name) != "" }) {
		b.Unready = fmt.Errorf("the backend %s has no credentials; set %s, or give --base-url for a server that needs none", s.Backend, strings.Join(logins, " or "))
	}
	for _, name := range logins {
		// A shorter one is a placeholder, and part of too many words.
		if value := os.Getenv(name); len(value) >= 8 {
			b.private = append(b.private, value)
		}
	}
	if base == "" {
		return "", nil
	}
	u, err := url.Parse(base)
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return "", contracts.Usagef("--base-url or %s must be a URL such as http://localhost:8080/v1", variable)
	}
	if password, _ := u.User.Password(); password != "" {
		b.private = append(b.private, password)
	}
	if u.RawQuery != "" {
		b.private = append(b.private, u.RawQuery)
	}
	b.Evaluator.Endpoint = u.Scheme + "://" + u.Host + strings.TrimRight(u.Path, "/")
	return base, nil
}
