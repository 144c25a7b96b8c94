package otlp

import (
	"bytes"

	"github.com/go-json-experiment/json/jsontext"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"
)

const (
	// maxExport bounds a request's body, as sent and as decompressed. It is the OpenTelemetry Collector's default.
	maxExport = 20 << 20
	// maxParts bounds the objects, or messages, of an export. An empty one takes two
	// bytes to send and hundreds to hold, so the size alone does not bound memory.
	maxParts = 500_000
	// maxDepth is how deep protobuf messages may nest. An attribute's own values take two levels each.
	maxDepth = 100
	// maxAtOnce bounds the exports in memory. Further ones wait.
	maxAtOnce = 4
)

// parts counts what an export is made of, as far as it is well formed.
func parts(signal, mediaType string, body []byte) (n int) {
	if mediaType == typeProtobuf {
		return submessages(messages[signal].ProtoReflect().Descriptor(), body, maxDepth)
	}
	dec := jsontext.NewDecoder(bytes.NewBuffer(body), lenient)
	for {
		if _, err := dec.ReadToken(); err != nil {
			return n
		}
		// Whatever is in an array becomes a part, also if it is no object.
		next := dec.PeekKind()
		if within, _ := dec.StackIndex(dec.StackDepth()); next == '{' || within == '[' && next != ']' {
			n++
		}
	}
}

func submessages(of protoreflect.MessageDescriptor, data []byte, depth int) (n int) {
	for len(data) > 0 && depth > 0 {
		number, wire, length := protowire.ConsumeField(data)
		if length < 0 {
			break
		}
		if field := of.Fields().ByNumber(number); field != nil && field.Message() != nil && wire == protowire.BytesType {
			_, _, tag := protowire.ConsumeTag(data)
			inner, _ := protowire.ConsumeBytes(data[tag:])
			n += 1 + submessages(field.Message(), inner, depth-1)
		}
		data = data[length:]
	}
	return n
}
