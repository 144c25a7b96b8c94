// Package otlp receives telemetry over OTLP/HTTP, and appends it to the log.
//
// An export is on disk before it is acknowledged. One that is sent again is stored
// once while the receiver remembers it, and its events count once in any case.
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
	// DefaultPort is OTLP/HTTP's own.
	DefaultPort = 4318

	typeJSON     = "application/json"
	typeProtobuf = "application/x-protobuf"
)

// Config says where a receiver stores exports, and whose.
type Config struct {
	Log *streams.Log
	// Adapters say which harness an export comes from.
	Adapters []contracts.Adapter
	// Origin tells this receiver's sources from another's.
	Origin string
	// Token is what a sender must give as its bearer token.
	Token string
	// Refused is told why a request failed, as exporters keep that to themselves.
	Refused func(reason string)
}

// Receiver is an OTLP/HTTP endpoint.
type Receiver struct {
	config  Config
	slots   chan struct{}
	sources *sources
}

// New returns a receiver.
func New(config Config) *Receiver {
	return &Receiver{config: config, slots: make(chan struct{}, maxAtOnce), sources: newSources(config.Log, config.Origin)}
}

// refusal is a failure with its HTTP status. Only 429, 502, 503 and 504 make a sender retry.
type refusal struct {
	status int
	reason string
}

func refuse(status int, format string, v ...any) *refusal {
	return &refusal{status, fmt.Sprintf(format, v...)}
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

// encodeStatus writes a google.rpc.Status. Without a message it is empty, and so also
// the response to any signal's successful export.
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

func (r *Receiver) receive(w http.ResponseWriter, request *http.Request, mediaType string) *refusal {
	scheme, token, _ := strings.Cut(request.Header.Get("Authorization"), " ")
	signal := strings.TrimPrefix(request.URL.Path, "/v1/")
	switch {
	case request.ProtoMajor > 1 || strings.HasPrefix(mediaType, "application/grpc"):
		return refuse(http.StatusUnsupportedMediaType, "this is OTLP over HTTP, not gRPC; set the protocol to http/json")
	case !strings.EqualFold(scheme, "Bearer") || subtle.ConstantTimeCompare([]byte(token), []byte(r.config.Token)) != 1:
		return refuse(http.StatusUnauthorized, "the bearer token is missing or wrong; 'ebo harnesses --telemetry NAME' prints the settings")
	case messages[signal] == nil:
		return refuse(http.StatusNotFound, "the path is none of /v1/logs, /v1/metrics and /v1/traces")
	case request.Method != http.MethodPost:
		return refuse(http.StatusMethodNotAllowed, "an export is sent with POST")
	case mediaType != typeJSON && mediaType != typeProtobuf:
		return refuse(http.StatusUnsupportedMediaType, "the Content-Type is neither %s nor %s", typeJSON, typeProtobuf)
	case request.ContentLength > maxExport:
		return tooLarge()
	}
	select {
	case r.slots <- struct{}{}:
		defer func() { <-r.slots }()
	case <-request.Context().Done():
		return refuse(http.StatusServiceUnavailable, "the receiver is busy or leaving")
	}
	body, failed := readBody(w, request)
	if failed != nil {
		return failed
	}
	if parts(signal, mediaType, body) > maxParts {
		return refuse(http.StatusRequestEntityTooLarge, "an export may have %d records, attributes and values; send smaller batches", maxParts)
	}
	e, err := decode(signal, mediaType, body)
	if err != nil {
		return refuse(http.StatusBadRequest, "the body is no export of %s in %s: %v", signal, mediaType, err)
	}
	for _, to := range e.destinations(r.config.Adapters) {
		if err := r.sources.store(request.Context(), to, e); err != nil {
			return refuse(http.StatusServiceUnavailable, "the export could not be stored: %v", err)
		}
	}
	return nil
}

func tooLarge() *refusal {
	return refuse(http.StatusRequestEntityTooLarge, "an export may have %d MiB, also when decompressed; send smaller batches", maxExport>>20)
}

func readBody(w http.ResponseWriter, request *http.Request) ([]byte, *refusal) {
	body := http.MaxBytesReader(w, request.Body, maxExport)
	sent := &transport{Reader: body}
	var data []byte
	var err error
	switch strings.ToLower(request.Header.Get("Content-Encoding")) {
	case "", "identity":
		data, err = io.ReadAll(sent)
	case "gzip":
		if body, err = gzip.NewReader(sent); err == nil {
			data, err = io.ReadAll(http.MaxBytesReader(w, body, maxExport))
		}
	default:
		return nil, refuse(http.StatusUnsupportedMediaType, "the only Content-Encoding is gzip")
	}
	switch _, large := errors.AsType[*http.MaxBytesError](err); {
	case err == nil:
		return data, nil
	case large:
		return nil, tooLarge()
	case sent.failed:
		return nil, refuse(http.StatusServiceUnavailable, "the body did not arrive whole")
	}
	return nil, refuse(http.StatusBadRequest, "the body cannot be decompressed: %v", err)
}

// transport tells a connection that failed, which is worth a retry, from bad gzip, which is not.
type transport struct {
	io.Reader
	failed bool
}

func (t *transport) Read(p []byte) (int, error) {
	n, err := t.Reader.Read(p)
	t.failed = err != nil && !errors.Is(err, io.EOF)
	return n, err
}
