package backend

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
)

// The SDKs give credentials, headers and the rules for retrying. Their typed requests are
// not used, and go.mod holds them at early releases: each type that they declare is
// linked, and so weighs on every command of ebo. docs/judging.md has the figures.

const maxBody = 16 << 20

type object = map[string]any

// poster sends a body through an SDK, and stores the last response even if it is an error.
type poster func(ctx context.Context, body []byte, last **http.Response) error

// exchange posts a request and decodes the response, or else fails the answer.
func exchange(ctx context.Context, post poster, request object, response any, answer *contracts.Answer) bool {
	type outcome struct {
		status int
		body   []byte
		err    error
	}
	done := make(chan outcome, 1)
	// The SDKs sleep between tries whether or not the context has ended.
	go func() {
		var last *http.Response
		body, err := json.Marshal(request, json.Deterministic(true))
		if err == nil {
			err = post(ctx, body, &last)
		}
		if last == nil {
			done <- outcome{err: cmp.Or(err, errors.New("no response"))}
			return
		}
		defer func() { _ = last.Body.Close() }()
		body, err = io.ReadAll(io.LimitReader(last.Body, maxBody))
		done <- outcome{last.StatusCode, body, err}
	}()
	var got outcome
	select {
	case got = <-done:
	case <-ctx.Done():
		got.err = ctx.Err()
	}
	switch {
	case got.err != nil:
		answer.Fail(contracts.FailureProvider, "%v", got.err)
	case got.status != http.StatusOK:
		answer.FailWithStatus(got.status, complaint(got.body))
	case jsonl.Decode(got.body, response) != nil:
		answer.Fail(contracts.FailureProvider, "the server's response is not JSON: %s", got.body)
	}
	answer.Text = string(got.body)
	return answer.Failure == ""
}

// complaint finds the message in the body of an error.
func complaint(body []byte) string {
	type holder struct {
		Error   jsonl.Raw `json:"error"`
		Message string    `json:"message"`
	}
	outer := jsonl.As[holder](body)
	return cmp.Or(jsonl.As[holder](outer.Error).Message, outer.Error.String(), outer.Message, strings.TrimSpace(string(body)))
}
