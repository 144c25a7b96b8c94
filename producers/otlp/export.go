package otlp

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	logs "go.opentelemetry.io/proto/slim/otlp/logs/v1"
	metrics "go.opentelemetry.io/proto/slim/otlp/metrics/v1"
	trace "go.opentelemetry.io/proto/slim/otlp/trace/v1"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
	"github.com/ebo/ebo/producers/internal/otel"
)

// messageTypes holds, for each signal, a message with the fields of its request. The
// requests' own packages would bring in gRPC.
var messageTypes = map[string]proto.Message{otel.Logs: &logs.LogsData{}, otel.Traces: &trace.TracesData{}, otel.Metrics: &metrics.MetricsData{}}

var lenient = json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))

// unknownHarness is the harness name for an export that no adapter claims.
const unknownHarness = "otlp"

// export is the body of one request.
type export struct {
	otel.Export
	digest string
	// json is the export in JSON. If the request was sent as protobuf, protobuf holds its body.
	json, protobuf []byte
}

// decode parses a request's body. Its errors never quote the body, which may hold secrets.
func decode(signal, mediaType string, body []byte) (e *export, err error) {
	e = &export{json: body}
	if mediaType == typeProtobuf {
		if e.json, err = transcode(signal, body); err != nil {
			return nil, errors.New("it cannot be decoded, or is nested too deeply")
		}
		e.protobuf = body
	}
	if len(e.json) > 0 {
		err = json.Unmarshal(e.json, &e.Export, lenient)
	}
	if mismatch, ok := errors.AsType[*json.SemanticError](err); ok {
		return nil, errors.New("the value at " + contracts.Clip("#"+string(mismatch.JSONPointer), 200) + " is of the wrong type")
	} else if err != nil {
		return nil, jsonl.ErrSyntax
	}
	sum := sha256.Sum256(body)
	e.digest = hex.EncodeToString(sum[:])
	return e, nil
}

// transcode converts a protobuf export to OTLP's JSON, so that a citation leads to readable text.
func transcode(signal string, body []byte) ([]byte, error) {
	message := messageTypes[signal].ProtoReflect().New()
	if err := (proto.UnmarshalOptions{RecursionLimit: maxDepth}).Unmarshal(body, message.Interface()); err != nil {
		return nil, err
	}
	encodeIDsAsHex(message)
	text, err := protojson.MarshalOptions{UseEnumNumbers: true}.Marshal(message.Interface())
	// The library varies its white space from build to build.
	return jsonl.Compact(text), err
}

// encodeIDsAsHex makes protojson write trace and span ids in hex, as OTLP requires. Because protojson writes bytes in
// base64, each id is replaced by the bytes whose base64 encoding equals the id's hex encoding.
func encodeIDsAsHex(m protoreflect.Message) {
	m.Range(func(field protoreflect.FieldDescriptor, value protoreflect.Value) bool {
		switch {
		case field.Message() != nil && field.IsList():
			for i := range value.List().Len() {
				encodeIDsAsHex(value.List().Get(i).Message())
			}
		case field.Message() != nil:
			encodeIDsAsHex(value.Message())
		case slices.Contains([]protoreflect.Name{"trace_id", "span_id", "parent_span_id"}, field.Name()):
			if encoded, err := base64.StdEncoding.DecodeString(hex.EncodeToString(value.Bytes())); err == nil {
				m.Set(field, protoreflect.ValueOfBytes(encoded))
			}
		}
		return true
	})
}

// destination names the source that an export goes to.
type destination struct{ harness, session, signal string }

// destinations returns a destination for each harness that has items in the export. There is only one unless a
// collector joined several exports, and none for an empty export. The session is the first one that the harness's items
// name. It only keeps sources apart, and does not affect how the items are normalized.
func (e *export) destinations(adapters []contracts.Adapter) (all []destination) {
	var unclaimed []destination
	for item := range e.Items() {
		if unclaimed == nil {
			unclaimed = []destination{{harness: unknownHarness, signal: item.Signal}}
		}
		for _, adapter := range adapters {
			h := adapter.Harness()
			if h.Telemetry == nil || !item.IsFrom(h.Telemetry) {
				continue
			}
			i := slices.IndexFunc(all, func(d destination) bool { return d.harness == h.Name })
			if i < 0 {
				i = len(all)
				all = append(all, destination{harness: h.Name, signal: item.Signal})
			}
			if all[i].session == "" {
				all[i].session = contracts.Clip(item.SessionID(h.Telemetry, item.Attributes), 100)
			}
		}
	}
	if all == nil {
		return unclaimed
	}
	return all
}
