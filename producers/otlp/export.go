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

// messages holds, for each signal, a message with the fields of its request. The
// requests' own packages would bring in gRPC.
var messages = map[string]proto.Message{otel.Logs: &logs.LogsData{}, otel.Traces: &trace.TracesData{}, otel.Metrics: &metrics.MetricsData{}}

var lenient = json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))

// unknownSender stands for the harness of an export that none claims.
const unknownSender = "otlp"

// export is the body of one request.
type export struct {
	otel.Export
	digest string
	// text is the export in JSON, and binary is the protobuf that it was made from, if any.
	text, binary []byte
}

// decode's errors never quote the body, which may hold secrets.
func decode(signal, mediaType string, body []byte) (e *export, err error) {
	e = &export{text: body}
	if mediaType == typeProtobuf {
		if e.text, err = transcode(signal, body); err != nil {
			return nil, errors.New("it cannot be decoded, or is nested too deeply")
		}
		e.binary = body
	}
	if len(e.text) > 0 {
		err = json.Unmarshal(e.text, &e.Export, lenient)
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

// transcode writes a protobuf export in OTLP's JSON, so that a citation leads to readable text.
func transcode(signal string, body []byte) ([]byte, error) {
	message := messages[signal].ProtoReflect().New()
	if err := (proto.UnmarshalOptions{RecursionLimit: maxDepth}).Unmarshal(body, message.Interface()); err != nil {
		return nil, err
	}
	respellIDs(message)
	text, err := protojson.MarshalOptions{UseEnumNumbers: true}.Marshal(message.Interface())
	// The library varies its white space from build to build.
	return jsonl.Compact(text), err
}

// respellIDs makes trace and span ids come out in hex, as OTLP has it, from an encoder
// that writes base64. Each becomes the bytes whose base64 is its hex.
func respellIDs(m protoreflect.Message) {
	m.Range(func(field protoreflect.FieldDescriptor, value protoreflect.Value) bool {
		switch {
		case field.Message() != nil && field.IsList():
			for i := range value.List().Len() {
				respellIDs(value.List().Get(i).Message())
			}
		case field.Message() != nil:
			respellIDs(value.Message())
		case slices.Contains([]protoreflect.Name{"trace_id", "span_id", "parent_span_id"}, field.Name()):
			if respelled, err := base64.StdEncoding.DecodeString(hex.EncodeToString(value.Bytes())); err == nil {
				m.Set(field, protoreflect.ValueOfBytes(respelled))
			}
		}
		return true
	})
}

// destination names the source that an export goes to.
type destination struct{ harness, session, signal string }

// destinations returns one for each harness that has items in the export, which is one
// unless a collector joined them, and none for an empty export. The session is the
// first that they name: it keeps sources apart, and decides nothing of what they mean.
func (e *export) destinations(adapters []contracts.Adapter) (all []destination) {
	var foreign []destination
	for item := range e.Items() {
		if foreign == nil {
			foreign = []destination{{harness: unknownSender, signal: item.Signal}}
		}
		for _, adapter := range adapters {
			h := adapter.Harness()
			if h.Telemetry == nil || !item.From(h.Telemetry) {
				continue
			}
			i := slices.IndexFunc(all, func(d destination) bool { return d.harness == h.Name })
			if i < 0 {
				i, all = len(all), append(all, destination{harness: h.Name, signal: item.Signal})
			}
			if all[i].session == "" {
				all[i].session = contracts.Clip(item.Session(h.Telemetry, item.Attributes), 100)
			}
		}
	}
	if all == nil {
		return foreign
	}
	return all
}
