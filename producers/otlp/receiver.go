// Package otlp receives telemetry over OTLP/HTTP, and appends it to the log.
//
// An export is on disk before it is acknowledged. A repeated export is stored only once if the receiver still remembers
// it, and its events count once in any case.
package otlp

import (
	"compress/gzip"
	"crypto/subtle"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"strings"

	"github.com/go-json-experiment/json"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/streams"
)

const (
	// DefaultPort is the standard port of OTLP/HTTP.
	DefaultPort = 4318

	typeJSON     = "application/json"
	typeProtobuf = "application/x-protobuf"
)

// Config configures a [Receiver].
type Config struct {
	Log *streams.Log
	// Adapters are used to find the harness that an export comes from.
	Adapters []contracts.Adapter
	// Origin distinguishes this receiver's sources from those of another receiver.
	Origin string
	// Token is the bearer token that a sender must present.
	Token string
	// Refused is called with the reason when a request fails, because exporters do not show it to the user.
	Refused func(reason string)
}

// Receiver is an OTLP/HTTP endpoint.
type Receiver struct {
	config  Config
	slots   chan struct{}
	sources *sourceCache
}

// New returns a receiver.
func New(config Config) *Receiver {
	return &Receiver{config: config, slots: make(chan struct{}, maxConcurrentExports), sources: newSourceCache(config.Log, config.Origin)}
}

// httpError is a failure with its HTTP status. Only 429, 502, 503 and 504 make a sender retry.
type httpError struct {
	status int
	reason string
}

func newHTTPError(status int, format string, v ...any) *httpError {
	return &httpError{status, fmt.Sprintf(format, v...)}
}

func (r *Receiver) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	mediaType, _, _ := mime.ParseMediaType(request.Header.Get("Content-Type"))
	failed := r.receive(w, request, mediaType)
	if mediaType != typeProtobuf {
		mediaType = typeJSON
	}
	w.Header().Set("Content-Type", mediaType)
	if failed == nil {
		_, _ = w.Write(encodeStatus(mediaType, ""))
		return
	}
	switch failed.status {
	case http.StatusUnauthorized:
		w.Header().Set("WWW-Authenticate", "Bearer")
	case http.StatusMethodNotAllowed:
		w.Header().Set("Allow", http.MethodPost)
	case http.StatusServiceUnavailable:
		w.Header().Set("Retry-After", "1")
	}
	r.config.Refused(failed.reason)
	w.WriteHeader(failed.status)
	_, _ = w.Write(encodeStatus(mediaType, failed.reason))
}

// encodeStatus encodes a google.rpc.Status. Without a message the status is empty, so it also serves as the response to
// a successful export of any signal.
func encodeStatus(mediaType, message string) []byte {
	if mediaType == typeJSON {
		text, _ := json.Marshal(struct {
			Message string `json:"message,omitzero"`
		}{strings.ToValidUTF8(message, "?")})
		return text
	}
	if message == "" {
		return nil
	}
	const messageField = 2
	return protowire.AppendString(protowire.AppendTag(nil, messageField, protowire.BytesType), message)
}

func (r *Receiver) receive(w http.ResponseWriter, request *http.Request, mediaType string) *httpError {
	scheme, token, _ := strings.Cut(request.Header.Get("Authorization"), " ")
	signal := strings.TrimPrefix(request.URL.Path, "/v1/")
	switch {
	case request.ProtoMajor > 1 || strings.HasPrefix(mediaType, "application/grpc"):
		return newHTTPError(http.StatusUnsupportedMediaType, "this is OTLP over HTTP, not gRPC; set the protocol to http/json")
	case !strings.EqualFold(scheme, "Bearer") || subtle.ConstantTimeCompare([]byte(token), []byte(r.config.Token)) != 1:
		return newHTTPError(http.StatusUnauthorized, "the bearer token is missing or wrong; 'ebo harnesses --telemetry NAME' prints the settings")
	case messageTypes[signal] == nil:
		return newHTTPError(http.StatusNotFound, "the path is none of /v1/logs, /v1/metrics and /v1/traces")
	case request.Method != http.MethodPost:
		return newHTTPError(http.StatusMethodNotAllowed, "an export is sent with POST")
	case mediaType != typeJSON && mediaType != typeProtobuf:
		return newHTTPError(http.StatusUnsupportedMediaType, "the Content-Type is neither %s nor %s", typeJSON, typeProtobuf)
	case request.ContentLength > maxExportSize:
		return tooLarge()
	}
	select {
	case r.slots <- struct{}{}:
		defer func() { <-r.slots }()
	case <-request.Context().Done():
		return newHTTPError(http.StatusServiceUnavailable, "the receiver is busy or leaving")
	}
	body, failed := readBody(w, request)
	if failed != nil {
		return failed
	}
	if countObjects(signal, mediaType, body) > maxObjects {
		return newHTTPError(http.StatusRequestEntityTooLarge, "an export may have %d records, attributes and values; send smaller batches", maxObjects)
	}
	e, err := decode(signal, mediaType, body)
	if err != nil {
		return newHTTPError(http.StatusBadRequest, "the body is no export of %s in %s: %v", signal, mediaType, err)
	}
	for _, to := range e.destinations(r.config.Adapters) {
		if err := r.sources.store(request.Context(), to, e); err != nil {
			return newHTTPError(http.StatusServiceUnavailable, "the export could not be stored: %v", err)
		}
	}
	return nil
}

func tooLarge() *httpError {
	return newHTTPError(http.StatusRequestEntityTooLarge, "an export may have %d MiB, also when decompressed; send smaller batches", maxExportSize>>20)
}

func readBody(w http.ResponseWriter, request *http.Request) ([]byte, *httpError) {
	body := http.MaxBytesReader(w, request.Body, maxExportSize)
	sent := &errorTrackingReader{Reader: body}
	var data []byte
	var err error
	switch strings.ToLower(request.Header.Get("Content-Encoding")) {
	case "", "identity":
		data, err = io.ReadAll(sent)
	case "gzip":
		if body, err = gzip.NewReader(sent); err == nil {
			data, err = io.ReadAll(http.MaxBytesReader(w, body, maxExportSize))
		}
	default:
		return nil, newHTTPError(http.StatusUnsupportedMediaType, "the only Content-Encoding is gzip")
	}
	_, large := errors.AsType[*http.MaxBytesError](err)
	switch {
	case err == nil:
		return data, nil
	case large:
		return nil, tooLarge()
	case sent.failed:
		return nil, newHTTPError(http.StatusServiceUnavailable, "the body did not arrive whole")
	}
	return nil, newHTTPError(http.StatusBadRequest, "the body cannot be decompressed: %v", err)
}

// errorTrackingReader notes whether reading from the connection failed. That failure is retryable, whereas invalid gzip
// is not.
type errorTrackingReader struct {
	io.Reader
	failed bool
}

func (t *errorTrackingReader) Read(p []byte) (int, error) {
	n, err := t.Reader.Read(p)
	t.failed = err != nil && !errors.Is(err, io.EOF)
	return n, err
}
