// Package provider posts requests to a model provider's HTTP API, and retries them by the rules that Anthropic and OpenAI document.
package provider

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/ebo/ebo/contracts/parse/jsonl"
)

const (
	// MaxBody is how many bytes of a response are read.
	MaxBody      = 16 << 20
	maxRedirects = 10
)

// Client posts requests to one endpoint of a provider's HTTP API.
type Client struct {
	URL      *url.URL
	Header   http.Header
	HTTP     *http.Client
	throttle *Throttle
}

// NewClient returns a client for a path below the base URL. The base URL's query is kept, as Azure's api-version must be.
func NewClient(baseURL, path string, t *Throttle) (*Client, error) {
	base, err := url.Parse(baseURL)
	if err != nil {
		return nil, err
	}
	return &Client{
		URL:    base.JoinPath(path),
		Header: http.Header{"Accept": {"application/json"}, "Content-Type": {"application/json"}, "User-Agent": {"ebo"}},
		// The default transport takes proxies and certificates from the environment.
		HTTP:     &http.Client{Transport: http.DefaultTransport.(*http.Transport).Clone(), CheckRedirect: stayOnServer},
		throttle: t,
	}, nil
}

// SetHeaderFromEnv sets a header to the prefix and a variable's value, unless the variable is empty.
func (api *Client) SetHeaderFromEnv(header, prefix, variable string) {
	if value := os.Getenv(variable); value != "" {
		api.Header.Set(header, prefix+value)
	}
}

// stayOnServer refuses a redirect that would take the key and the request to another host or port, or from HTTPS to HTTP.
func stayOnServer(next *http.Request, via []*http.Request) error {
	previous := via[len(via)-1].URL
	downgrade := previous.Scheme == "https" && next.URL.Scheme != "https"
	if next.URL.Host != previous.Host || downgrade || len(via) >= maxRedirects {
		return http.ErrUseLastResponse
	}
	return nil
}

// NewOpenAIClient is [NewClient] with the default address and the variables of OpenAI's own SDKs.
func NewOpenAIClient(baseURL, path string, t *Throttle) (*Client, error) {
	api, err := NewClient(cmp.Or(baseURL, "https://api.openai.com/v1"), path, t)
	if err != nil {
		return nil, err
	}
	api.SetHeaderFromEnv("Authorization", "Bearer ", "OPENAI_API_KEY")
	api.SetHeaderFromEnv("OpenAI-Organization", "", "OPENAI_ORG_ID")
	api.SetHeaderFromEnv("OpenAI-Project", "", "OPENAI_PROJECT_ID")
	return api, nil
}

// StatusError is a response with another status than 200.
type StatusError struct {
	Status  int
	Message string
	// Redirect is set for a redirect that was not followed.
	Redirect bool
}

func (e *StatusError) Error() string { return fmt.Sprintf("status %d: %s", e.Status, e.Message) }

// Post sends a request as JSON, and decodes the response. It returns the response's body also with an error.
func (api *Client) Post(ctx context.Context, timeout *Timeout, request, decoded any) ([]byte, error) {
	body, err := json.Marshal(request, json.Deterministic(true))
	var last response
	if err == nil {
		last, err = api.sendWithRetries(ctx, body, timeout)
	}
	if urlErr, ok := errors.AsType[*url.Error](err); ok {
		// The URL's user and query may hold credentials.
		urlErr.URL = Endpoint(api.URL)
	}
	switch {
	case err != nil:
	case last.redirect != nil:
		err = &StatusError{last.status, "the server redirects to " + Endpoint(last.redirect) + ", where ebo does not follow", true}
	case last.status != http.StatusOK:
		err = &StatusError{Status: last.status, Message: ErrorMessage(last.body)}
	case jsonl.Decode(last.body, decoded) != nil:
		err = fmt.Errorf("the server's response is not JSON: %s", last.body)
	}
	return last.body, err
}

// ErrorMessage returns what the body of an error response says.
func ErrorMessage(body []byte) string { return parseError(body).message }

// Endpoint returns a URL without its user and its query.
func Endpoint(u *url.URL) string {
	return u.Scheme + "://" + u.Host + "/" + strings.TrimPrefix(u.Path, "/")
}

// apiError is what the body of an error response says.
type apiError struct {
	message string
	// codes holds the error's type and its codes, some of which may be empty.
	codes []string
}

// parseError reads the error bodies of both providers, and the looser ones of servers that imitate them.
func parseError(body []byte) apiError {
	outer := jsonl.As[struct {
		Error   jsonl.Raw `json:"error"`
		Message string    `json:"message"`
	}](body)
	inner := jsonl.As[struct {
		Message string    `json:"message"`
		Type    jsonl.Raw `json:"type"`
		Code    jsonl.Raw `json:"code"`
		Details jsonl.Raw `json:"details"`
	}](outer.Error)
	details := jsonl.As[struct {
		Code string `json:"error_code"`
	}](inner.Details)
	return apiError{
		message: cmp.Or(inner.Message, outer.Error.String(), outer.Message, strings.TrimSpace(string(body))),
		codes:   []string{inner.Type.String(), inner.Code.String(), details.Code},
	}
}
