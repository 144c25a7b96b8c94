package openhands

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
	"github.com/ebo/ebo/producers/internal/clock"
)

// server is one attempt's agent server, with the conversation and the prompt to send to it.
type server struct {
	address, key string
	conversation object
	prompt       string
}

// directClient ignores any proxy that the environment names, so that the model's key is never sent to one.
var directClient = &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}

// awaitReady reports whether the server became ready before ctx ended.
func (s *server) awaitReady(ctx context.Context) bool {
	for s.request(ctx, "/ready", nil, &struct{}{}) != nil {
		if !clock.Pause(ctx, 50*time.Millisecond) {
			return false
		}
	}
	return true
}

// request sends a POST with the body, or a GET if the body is nil, and decodes the response into reply.
func (s *server) request(ctx context.Context, path string, body object, reply any) error {
	method, data := http.MethodGet, []byte(nil)
	if body != nil {
		var err error
		if data, err = json.Marshal(body, jsontext.AllowInvalidUTF8(true)); err != nil {
			return err
		}
		method = http.MethodPost
	}
	request, err := http.NewRequestWithContext(ctx, method, "http://"+s.address+path, bytes.NewReader(data))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("X-Session-API-Key", s.key)
	response, err := directClient.Do(request)
	if err != nil {
		return fmt.Errorf("agent-server: %w", err)
	}
	defer response.Body.Close() //nolint:errcheck // only read
	data, err = io.ReadAll(io.LimitReader(response.Body, jsonl.MaxRecord))
	if err == nil && response.StatusCode >= http.StatusMultipleChoices {
		err = fmt.Errorf("%s%s", response.Status, errorDetail(data))
	}
	if err == nil {
		err = jsonl.Decode(data, reply)
	}
	if err != nil {
		return fmt.Errorf("agent-server: %s %s: %w", method, path, err)
	}
	return nil
}

// errorDetail returns the reasons in the body of an error response. It leaves out the request that the body may repeat,
// because the request contains the model's key.
func errorDetail(body []byte) string {
	detail := jsonl.As[jsonl.Fields](body)["detail"]
	reasons := detail.String()
	for _, problem := range jsonl.As[[]jsonl.Fields](detail) {
		reasons += fmt.Sprintf("%s %s. ", problem["loc"], problem["msg"].String())
	}
	if reasons == "" {
		return ""
	}
	return ": " + contracts.Clip(reasons, 500)
}
