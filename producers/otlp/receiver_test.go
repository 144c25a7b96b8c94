package otlp

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	common "go.opentelemetry.io/proto/slim/otlp/common/v1"
	logs "go.opentelemetry.io/proto/slim/otlp/logs/v1"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/streams"
	"github.com/ebo/ebo/streams/server"
)

const token = "the-token"

// exporter is a harness whose event names start with the harness's name.
type exporter struct {
	contracts.Adapter
	name string
}

func (e exporter) Harness() *contracts.Harness {
	return &contracts.Harness{Name: e.name, Telemetry: &contracts.Telemetry{Names: []string{e.name}, Session: []string{"session"}}}
}

type fixture struct {
	*testing.T
	log      *streams.Log
	receiver *Receiver
	refusals []string
}

func newFixture(t *testing.T) *fixture {
	t.Parallel()
	srv, err := server.Start(t.Context(), server.Config{Dir: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(srv.Close)
	f := &fixture{T: t, log: srv.Log}
	f.restart()
	return f
}

func (f *fixture) restart() {
	f.receiver = New(Config{
		Log: f.log, Adapters: []contracts.Adapter{exporter{name: "ant"}, exporter{name: "bee"}}, Origin: "here", Token: token,
		Refused: func(reason string) { f.refusals = append(f.refusals, reason) },
	})
}

func request(mediaType string, body []byte) *http.Request {
	r := httptest.NewRequest(http.MethodPost, "/v1/logs", bytes.NewReader(body))
	r.Header.Set("Authorization", "Bearer "+token)
	r.Header.Set("Content-Type", mediaType)
	return r
}

func gzipped(r *http.Request) *http.Request {
	var body bytes.Buffer
	w := gzip.NewWriter(&body)
	_, _ = io.Copy(w, r.Body)
	_ = w.Close()
	r.Body, r.ContentLength = io.NopCloser(&body), int64(body.Len())
	return withHeader(r, "Content-Encoding", "gzip")
}

func withHeader(r *http.Request, header, value string) *http.Request {
	r.Header.Set(header, value)
	return r
}

func (f *fixture) send(r *http.Request, status int) string {
	f.Helper()
	w := httptest.NewRecorder()
	f.receiver.ServeHTTP(w, r)
	if w.Code != status {
		f.Errorf("status %d, want %d: %s", w.Code, status, w.Body)
	}
	return w.Body.String()
}

// stored returns what the log holds, by harness and path.
func (f *fixture) stored() map[string]string {
	f.Helper()
	state, err := f.log.State(f.Context())
	if err != nil {
		f.Fatal(err)
	}
	all := map[string]string{}
	for position := range state.Position {
		message, err := f.log.Get(f.Context(), position+1)
		if err != nil {
			f.Fatal(err)
		}
		data, err := message.Bytes(nil)
		if err != nil {
			f.Fatal(err)
		}
		tail, err := f.log.Tail(f.Context(), message.Subject)
		if err != nil {
			f.Fatal(err)
		}
		all[strings.Split(message.Subject, ".")[2]+" "+tail.Path] += string(data)
	}
	return all
}

func (f *fixture) expect(want map[string]string) {
	f.Helper()
	if diff := cmp.Diff(want, f.stored()); diff != "" {
		f.Errorf("the log (-want +got):\n%.3000s", diff)
	}
}

func event(name, session string) string {
	return fmt.Sprintf(`{"attributes":[{"key":"session","value":{"stringValue":%q}}],"eventName":%q}`, session, name)
}

func exportOf(events ...string) string {
	return `{"resourceLogs":[{"scopeLogs":[{"logRecords":[` + strings.Join(events, ",") + `]}]}]}`
}

func binaryExport(records ...*logs.LogRecord) []byte {
	data, _ := proto.Marshal(&logs.LogsData{ResourceLogs: []*logs.ResourceLogs{{ScopeLogs: []*logs.ScopeLogs{{LogRecords: records}}}}})
	return data
}

func TestExportsAreStoredAsSentByHarnessAndSession(t *testing.T) {
	f := newFixture(t)
	first, second := " "+exportOf(event("ant.start", "a")), exportOf(event("ant.end", "a"))
	joined, unclaimed := exportOf(event("bee.start", "b"), event("ant.start", "c")), exportOf(event("other", "d"))
	if answer := f.send(request(typeJSON+"; charset=utf-8", []byte(first)), http.StatusOK); answer != "{}" {
		t.Errorf("the answer is %q", answer)
	}
	for _, body := range []string{second, joined, unclaimed, "{}", ""} {
		f.send(gzipped(request(typeJSON, []byte(body))), http.StatusOK)
	}
	f.expect(map[string]string{
		"ant otlp:a/logs": first + "\n" + second + "\n", "bee otlp:b/logs": joined + "\n", "ant otlp:c/logs": joined + "\n",
		"otlp otlp:-/logs": unclaimed + "\n",
	})
}

func TestProtobufIsKeptBesideItsJSON(t *testing.T) {
	f := newFixture(t)
	session := &common.KeyValue{Key: "session", Value: &common.AnyValue{Value: &common.AnyValue_StringValue{StringValue: "a"}}}
	body := binaryExport(&logs.LogRecord{EventName: "ant.start", Attributes: []*common.KeyValue{session}, SpanId: []byte("\x01\x23\x45\x67\x89\xab\xcd\xef")})
	body = protowire.AppendString(protowire.AppendTag(body, 99, protowire.BytesType), "a field from the future")
	if answer := f.send(gzipped(request(typeProtobuf, body)), http.StatusOK); answer != "" {
		t.Errorf("the answer is %q", answer)
	}
	f.expect(map[string]string{
		"ant otlp:a/logs":    exportOf(strings.Replace(event("ant.start", "a"), `"eventName"`, `"spanId":"0123456789abcdef","eventName"`, 1)) + "\n",
		"ant otlp:a/logs.pb": string(protowire.AppendBytes(nil, body)),
	})
}

func TestARetryIsStoredOnce(t *testing.T) {
	for name, padding := range map[string]int{"small": 0, "larger than a message": streams.MaxMessage + 1} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			body := exportOf(event("ant."+strings.Repeat("x", padding), "a"))
			var senders sync.WaitGroup
			for range 2 * maxConcurrentExports {
				senders.Go(func() { f.send(request(typeJSON, []byte(body)), http.StatusOK) })
			}
			senders.Wait()
			f.restart()
			f.send(request(typeJSON, []byte(body)), http.StatusOK)
			f.expect(map[string]string{"ant otlp:a/logs": body + "\n"})
		})
	}
}

func TestRefusalsNameTheCauseAndStoreNothing(t *testing.T) {
	f := newFixture(t)
	body := []byte(exportOf(event("ant.secret", "a")))
	good := func() *http.Request { return request(typeJSON, body) }
	elsewhere, get := good(), good()
	elsewhere.URL.Path, get.Method = "/v1/profiles", http.MethodGet
	deep := &common.AnyValue{}
	for range maxDepth {
		deep = &common.AnyValue{Value: &common.AnyValue_ArrayValue{ArrayValue: &common.ArrayValue{Values: []*common.AnyValue{deep}}}}
	}
	cases := []struct {
		request *http.Request
		status  int
		cause   string
	}{
		{withHeader(good(), "Authorization", ""), http.StatusUnauthorized, "token"},
		{withHeader(good(), "Authorization", "Bearer "+token+"x"), http.StatusUnauthorized, "token"},
		{withHeader(good(), "Authorization", "Basic "+token), http.StatusUnauthorized, "token"},
		{elsewhere, http.StatusNotFound, "/v1/logs"},
		{get, http.StatusMethodNotAllowed, "POST"},
		{request("application/grpc", body), http.StatusUnsupportedMediaType, "gRPC"},
		{request("text/plain", body), http.StatusUnsupportedMediaType, "Content-Type"},
		{withHeader(good(), "Content-Encoding", "br"), http.StatusUnsupportedMediaType, "gzip"},
		{withHeader(good(), "Content-Encoding", "gzip"), http.StatusBadRequest, "decompressed"},
		{request(typeJSON, body[:len(body)-1]), http.StatusBadRequest, "JSON"},
		{request(typeJSON, []byte(`{"resourceLogs":"secret"}`)), http.StatusBadRequest, "#/resourceLogs"},
		{request(typeProtobuf, body), http.StatusBadRequest, "decoded"},
		{request(typeProtobuf, binaryExport(&logs.LogRecord{Body: deep})), http.StatusBadRequest, "nested"},
		{request(typeJSON, make([]byte, maxExportSize+1)), http.StatusRequestEntityTooLarge, "20 MiB"},
		{gzipped(request(typeJSON, make([]byte, maxExportSize+1))), http.StatusRequestEntityTooLarge, "20 MiB"},
		{request(typeJSON, []byte(exportOf(strings.Repeat("null,", maxObjects)+"{}"))), http.StatusRequestEntityTooLarge, "records"},
		{request(typeProtobuf, bytes.Repeat(binaryExport(&logs.LogRecord{}), maxObjects/2)), http.StatusRequestEntityTooLarge, "records"},
	}
	for i, c := range cases {
		if answer := f.send(c.request, c.status); !strings.Contains(answer, c.cause) || strings.Contains(answer, "secret") {
			t.Errorf("case %d: the answer %q should name %q, and quote nothing", i, answer, c.cause)
		}
	}
	if len(f.refusals) != len(cases) {
		t.Errorf("%d of %d refusals were reported", len(f.refusals), len(cases))
	}
	f.expect(map[string]string{})
}

func TestAStorageFailureIsRetryable(t *testing.T) {
	f := newFixture(t)
	f.log.Conn().Close()
	f.send(request(typeJSON, []byte(exportOf(event("ant.start", "a")))), http.StatusServiceUnavailable)
}
