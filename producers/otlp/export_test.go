package otlp

import (
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/ebo/ebo/producers/harness"
	"github.com/ebo/ebo/producers/internal/otel"
)

func FuzzExport(f *testing.F) {
	const attributes = `"attributes":[{"key":"session.id","value":{"stringValue":"s"}},{"key":"n","value":{"arrayValue":{"values":[{"intValue":"3"}]}}}]`
	signals := []string{otel.Logs, otel.Traces, otel.Metrics}
	for i, text := range []string{
		`{"resourceLogs":[{"scopeLogs":[{"logRecords":[{"timeUnixNano":"5","body":{"stringValue":"claude_code.user_prompt"},` + attributes + `}]}]}]}`,
		`{"resourceSpans":[{"scopeSpans":[{"spans":[{"name":"turn","spanId":"AAAAAAAAAAE=",` + attributes + `}]}]}]}`,
		`{"resourceMetrics":[{"scopeMetrics":[{"metrics":[{"name":"m","sum":{"dataPoints":[{"asDouble":1.5,` + attributes + `}]}}]}]}]}`,
	} {
		message := messageTypes[signals[i]].ProtoReflect().New().Interface()
		if err := protojson.Unmarshal([]byte(text), message); err != nil {
			f.Fatal(err)
		}
		binary, _ := proto.Marshal(message)
		f.Add(uint8(i), false, []byte(text))
		f.Add(uint8(i), true, binary)
	}
	adapters := harness.All()
	f.Fuzz(func(t *testing.T, signal uint8, isProtobuf bool, body []byte) {
		mediaType := typeJSON
		if isProtobuf {
			mediaType = typeProtobuf
		}
		e, err := decode(signals[int(signal)%len(signals)], mediaType, body)
		if err != nil {
			return
		}
		if len(e.json) > 0 && !jsontext.Value(e.json).IsValid(lenient) {
			t.Errorf("%q would be stored as JSON", e.json)
		}
		items := 0
		for range e.Items() {
			items++
		}
		if got := e.destinations(adapters); (len(got) == 0) != (items == 0) {
			t.Errorf("%d items go to %v", items, got)
		}
	})
}
