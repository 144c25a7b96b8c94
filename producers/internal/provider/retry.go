package provider

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/hashicorp/go-retryablehttp"
)

// The number of retries and the backoff are those of Anthropic's and OpenAI's own SDKs.
const (
	maxRetries   = 2
	firstBackoff = 500 * time.Millisecond
)

const (
	// maxDelayedRetries bounds the further retries that follow a wait which the server asked for. They are
	// counted apart, because parallel requests compete for a rate limit, and one may lose several times.
	maxDelayedRetries = 5
	// MaxRetryAfter is the longest wait that a server may ask for. A longer one stops the run.
	MaxRetryAfter = 10 * time.Minute
)

// response is an HTTP response that has been read to its end.
type response struct {
	status int
	body   []byte
	// redirect is the target of a redirect that was not followed.
	redirect *url.URL
}

// retrier is the retry policy and state of one request.
type retrier struct {
	throttle *Throttle
	last     response
	// retries counts the ordinary retries so far, and delayedRetries those after a wait that the server asked for.
	retries, delayedRetries int
	nextBackoff             time.Duration
}

// sendWithRetries posts a body, and returns the last response whatever its status.
func (api *Client) sendWithRetries(ctx context.Context, body []byte, timeout *Timeout) (response, error) {
	request, err := retryablehttp.NewRequestWithContext(ctx, http.MethodPost, api.URL.String(), body)
	if err != nil {
		return response{}, err
	}
	request.Header = api.Header.Clone()
	r := &retrier{throttle: api.throttle}
	client := &retryablehttp.Client{
		HTTPClient:   api.HTTP,
		RetryMax:     maxRetries + maxDelayedRetries,
		CheckRetry:   r.shouldRetry,
		Backoff:      func(_, _ time.Duration, _ int, _ *http.Response) time.Duration { return r.nextBackoff },
		ErrorHandler: retryablehttp.PassthroughErrorHandler,
		PrepareRetry: func(*http.Request) error {
			timeout.pause()
			defer timeout.resume()
			return api.throttle.Wait(ctx)
		},
	}
	_, err = client.Do(request) //nolint:bodyclose // shouldRetry reads and closes each body.
	return r.last, err
}

// shouldRetry is called after each try. It keeps the response, and passes on to the throttle what concerns all requests.
func (r *retrier) shouldRetry(ctx context.Context, resp *http.Response, err error) (bool, error) {
	r.last = response{}
	if err != nil {
		// The library knows the connection errors that no retry mends, such as an untrusted certificate.
		retryable, ctxErr := retryablehttp.DefaultRetryPolicy(ctx, nil, err)
		return retryable && r.takeRetry(), ctxErr
	}
	r.last, err = readResponse(resp)
	if resp.StatusCode == http.StatusOK {
		// A reply that broke off has been paid for, so it is not requested again.
		return false, err
	}
	problem := parseError(r.last.body)
	if isOutOfCredit(resp.StatusCode, problem) {
		r.throttle.Stop(fmt.Errorf("%w: status %d: %s", ErrNoCredit, resp.StatusCode, problem.message))
		return false, nil
	}
	override := resp.Header.Get("X-Should-Retry")
	if !isRetryableStatus(resp.StatusCode) && override != "true" {
		return false, nil
	}
	delay, requested := retryAfter(resp.Header)
	if delay > MaxRetryAfter {
		r.throttle.Stop(fmt.Errorf("the server asks for a wait of %v, and ebo waits at most %v; run again later: status %d: %s",
			delay.Round(time.Second), MaxRetryAfter, resp.StatusCode, problem.message))
		return false, nil
	}
	// The other requests wait too, even if this one has no retry left.
	r.throttle.delay(delay)
	switch {
	case override == "false":
		return false, nil
	case delay > 0:
		r.delayedRetries++
		r.nextBackoff = 0
		return r.delayedRetries <= maxDelayedRetries, nil
	case requested:
		// The server asks for a retry at once.
		retry := r.takeRetry()
		r.nextBackoff = 0
		return retry, nil
	}
	return r.takeRetry(), nil
}

// takeRetry reports whether an ordinary retry is left, and sets its backoff: exponential, less up to a quarter as jitter.
func (r *retrier) takeRetry() bool {
	backoff := firstBackoff << r.retries
	r.nextBackoff = backoff - rand.N(backoff/4)
	r.retries++
	return r.retries <= maxRetries
}

func readResponse(resp *http.Response) (response, error) {
	defer func() { _ = resp.Body.Close() }()
	body, err := io.ReadAll(io.LimitReader(resp.Body, MaxBody))
	read := response{status: resp.StatusCode, body: body}
	if resp.StatusCode/100 == 3 {
		read.redirect, _ = resp.Location() // Without a location, it is an error like any other.
	}
	return read, err
}

// isRetryableStatus accepts every server error, and so also Anthropic's 529 for an overloaded API.
func isRetryableStatus(status int) bool {
	return status == http.StatusRequestTimeout || status == http.StatusConflict || status == http.StatusTooManyRequests ||
		status >= http.StatusInternalServerError
}

// retryAfter returns the wait that a response asks for, and whether it asks for one.
func retryAfter(header http.Header) (time.Duration, bool) {
	if delay, ok := parseDelay(header.Get("Retry-After-Ms"), time.Millisecond); ok {
		return delay, true
	}
	if delay, ok := parseDelay(header.Get("Retry-After"), time.Second); ok {
		return delay, true
	}
	until, err := http.ParseTime(header.Get("Retry-After"))
	if err != nil {
		return 0, false
	}
	// The date is by the server's clock, which may differ from this machine's.
	now, err := http.ParseTime(header.Get("Date"))
	if err != nil {
		now = time.Now()
	}
	return max(until.Sub(now), 0), true
}

func parseDelay(text string, unit time.Duration) (time.Duration, bool) {
	// A larger number would overflow a duration.
	const longest = float64(1 << 62)
	if n, err := strconv.ParseFloat(text, 64); err == nil && n >= 0 {
		return time.Duration(min(n*float64(unit), longest)), true
	}
	return 0, false
}
