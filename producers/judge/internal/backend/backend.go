// Package backend sends questions to judges: a provider's API, a harness or a user's command.
// Only the backend that the user names is used, and none falls back to another.
package backend

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/secrets"
	"github.com/ebo/ebo/producers/internal/provider"
)

// The names of the backends that are not harnesses.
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
	// Timeout bounds one question with its retries. A wait that the server asks for does not count.
	Timeout time.Duration
}

// Request is a question for a model, together with the same question as the standard input of a command.
type Request struct {
	contracts.Question
	Input []byte
}

// Answer is the result of one question.
type Answer struct {
	contracts.Answer
	// Retryable marks a failed reply that the provider advises to request again. Each request is
	// paid for, so the retry is left to the caller, which knows the cap on spending.
	Retryable bool
}

// call is one question while it is being asked.
type call struct {
	*Request
	answer  Answer
	timeout *provider.Timeout
}

// Backend is a judge that is ready to be asked. It may be asked concurrently.
type Backend struct {
	// Evaluator has no ID yet, as that depends on the rubric too.
	Evaluator contracts.Evaluator
	// NotReady says what this machine lacks for sending questions, such as a key. A dry run ignores it.
	NotReady error
	// MaxReplyTokens is the most tokens that a reply can have, and Continuations is as in [contracts.ProgramBackend].
	MaxReplyTokens int
	Continuations  int

	ask func(context.Context, *call)
	// api is nil for a backend that runs a program.
	api      *provider.Client
	throttle *provider.Throttle
	timeout  time.Duration
	// credentials holds the values to mask, as a server may repeat them in an error.
	credentials []string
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
	b := &Backend{throttle: provider.NewThrottle(), timeout: s.Timeout, MaxReplyTokens: s.MaxOutputTokens, Evaluator: contracts.Evaluator{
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

// Ask sends one question. If ctx has ended, a failed answer means nothing.
//
// An error says that the run must stop and that the question was not answered: the account has no
// credit left, or the server asks for too long a wait. Every later call returns the same error.
func (b *Backend) Ask(ctx context.Context, request *Request) (Answer, error) {
	if err := b.throttle.Wait(ctx); err != nil {
		return Answer{}, errors.New(b.maskProblem(err.Error()))
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	c := &call{Request: request, timeout: provider.NewTimeout(b.timeout, cancel)}
	defer c.timeout.Stop()
	b.ask(ctx, c)

	answer := c.answer
	if answer.Failure == "" {
		return answer, nil
	}
	if ctx.Err() != nil {
		answer.Failure, answer.Retryable = contracts.FailureTimeout, false
		answer.Problem = fmt.Sprintf("no answer within %v; --timeout allows more", b.timeout)
	}
	if err := b.throttle.Err(); err != nil && GotNoReply(answer.Failure) {
		return Answer{}, errors.New(b.maskProblem(err.Error()))
	}
	answer.Problem = b.maskProblem(answer.Problem)
	answer.Text = b.maskCredentials(answer.Text)
	return answer, nil
}

// GotNoReply reports whether a failure means that the judge did not reply, and not that its reply was unusable.
func GotNoReply(failure contracts.Failure) bool {
	return slices.Contains([]contracts.Failure{
		contracts.FailureSetup, contracts.FailureRateLimit, contracts.FailureProvider, contracts.FailureProgram, contracts.FailureTimeout,
	}, failure)
}

// IsWaiting reports whether questions are held back because the server has asked for a wait.
func (b *Backend) IsWaiting() bool { return b.throttle.Remaining() > 0 }

// maskCredentials masks the credentials that this backend sends.
func (b *Backend) maskCredentials(text string) string {
	for _, value := range b.credentials {
		text = strings.ReplaceAll(text, value, "[secret]")
	}
	return text
}

// maskProblem also masks anything else that looks like a credential.
func (b *Backend) maskProblem(problem string) string {
	masked, _ := secrets.Mask(b.maskCredentials(problem))
	return masked
}

// minKeyLength is the length below which a key is taken for a placeholder. Masking so short a value would garble other words.
const minKeyLength = 8

// resolveServer returns the base URL from the settings or from urlVariable, and notes the credentials to mask.
// It returns "" for the provider's own server, which needs one of keyVariables to be set. Another server may need no key.
func (b *Backend) resolveServer(s Settings, urlVariable string, keyVariables ...string) (string, error) {
	base := cmp.Or(s.BaseURL, os.Getenv(urlVariable))
	hasKey := slices.ContainsFunc(keyVariables, func(name string) bool { return os.Getenv(name) != "" })
	if base == "" && !hasKey {
		b.NotReady = fmt.Errorf("the backend %s has no credentials; set %s, or give --base-url for a server that needs none",
			s.Backend, strings.Join(keyVariables, " or "))
	}
	for _, name := range keyVariables {
		// HTTP trims a header's value, so that is what a server would repeat.
		if value := strings.TrimSpace(os.Getenv(name)); len(value) >= minKeyLength {
			b.credentials = append(b.credentials, value)
		}
	}
	if base == "" {
		return "", nil
	}
	u, err := url.Parse(base)
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return "", contracts.Usagef("--base-url or %s must be a URL such as http://localhost:8080/v1", urlVariable)
	}
	b.credentials = append(b.credentials, credentialsInURL(u)...)
	b.Evaluator.Endpoint = u.Scheme + "://" + u.Host + strings.TrimRight(u.Path, "/")
	return base, nil
}

// credentialsInURL returns the parts of a URL that may be secret: the password, the query, and the query's values other than Azure's version.
func credentialsInURL(u *url.URL) (values []string) {
	if password, _ := u.User.Password(); password != "" {
		values = append(values, password)
	}
	if u.RawQuery != "" {
		values = append(values, u.RawQuery)
	}
	query := u.Query()
	for _, name := range slices.Sorted(maps.Keys(query)) {
		if value := query.Get(name); name != "api-version" && len(value) >= minKeyLength {
			values = append(values, value)
		}
	}
	return values
}
