package backend

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"os"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
)

const (
	maxBody      = 16 << 20
	maxRedirects = 10
)

type object = map[string]any

// apiClient posts requests to one endpoint of a provider's HTTP API.
type apiClient struct {
	url      *url.URL
	header   http.Header
	http     *http.Client
	throttle *throttle
}

// newAPIClient returns a client for a path below the base URL. The base URL's query is kept, as Azure's api-version must be.
func newAPIClient(baseURL, path string, t *throttle) (*apiClient, error) {
	base, err := url.Parse(baseURL)
	if err != nil {
		return nil, err
	}
	return &apiClient{
		url:    base.JoinPath(path),
		header: http.Header{"Accept": {"application/json"}, "Content-Type": {"application/json"}, "User-Agent": {"ebo"}},
		// The default transport takes proxies and certificates from the environment.
		http:     &http.Client{Transport: http.DefaultTransport.(*http.Transport).Clone(), CheckRedirect: stayOnServer},
		throttle: t,
	}, nil
}

// setHeaderFromEnv sets a header to the prefix and a variable's value, unless the variable is empty.
func (api *apiClient) setHeaderFromEnv(header, prefix, variable string) {
	if value := os.Getenv(variable); value != "" {
		api.header.Set(header, prefix+value)
	}
}

// stayOnServer refuses a redirect that would take the key and the evidence to another host or port, or from HTTPS to HTTP.
func stayOnServer(next *http.Request, via []*http.Request) error {
	previous := via[len(via)-1].URL
	downgrade := previous.Scheme == "https" && next.URL.Scheme != "https"
	if next.URL.Host != previous.Host || downgrade || len(via) >= maxRedirects {
		return http.ErrUseLastResponse
	}
	return nil
}

// post sends a request and decodes the response. If it returns false, it has marked the call's answer as failed.
func (api *apiClient) post(ctx context.Context, c *call, request object, decoded any) bool {
	answer := &c.answer
	body, err := json.Marshal(request, json.Deterministic(true))
	var last response
	if err == nil {
		last, err = api.sendWithRetries(ctx, body, c.timeout)
	}
	if urlErr, ok := errors.AsType[*url.Error](err); ok {
		// The URL's user and query may hold credentials.
		urlErr.URL = endpointOf(api.url)
	}
	switch {
	case err != nil:
		answer.Fail(contracts.FailureProvider, "%v", err)
	case last.redirect != nil:
		answer.Fail(contracts.FailureSetup, "status %d: the server redirects to %s, where ebo does not follow; give --base-url the address that it should use",
			last.status, endpointOf(last.redirect))
	case last.status != http.StatusOK:
		answer.FailWithStatus(last.status, parseError(last.body).message)
	case jsonl.Decode(last.body, decoded) != nil:
		answer.Fail(contracts.FailureProvider, "the server's response is not JSON: %s", last.body)
	}
	answer.Text = string(last.body)
	return answer.Failure == ""
}

// endpointOf returns a URL without its user and its query.
func endpointOf(u *url.URL) string {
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
