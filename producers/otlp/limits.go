package otlp

import (
	"bytes"

	"github.com/go-json-experiment/json/jsontext"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"
)

const (
	// maxExportSize bounds a request's body, as sent and as decompressed. It is the OpenTelemetry Collector's default.
	maxExportSize = 20 << 20
	// maxObjects bounds the number of JSON objects or protobuf messages in an export. An empty object takes two bytes to
	// send and hundreds of bytes in memory, so the size limit alone does not bound memory.
	maxObjects = 500_000
	// maxDepth is how deep protobuf messages may nest. An attribute's own values take two levels each.
	maxDepth = 100
	// maxConcurrentExports bounds the number of exports in memory. Further requests wait.
	maxConcurrentExports = 4
)

// countObjects counts the JSON objects or protobuf messages in an export, up to the first malformed one.
func countObjects(signal, mediaType string, body []byte) (n int) {
	if mediaType == typeProtobuf {
		return countSubmessages(messageTypes[signal].ProtoReflect().Descriptor(), body, maxDepth)
	}
	dec := jsontext.NewDecoder(bytes.NewBuffer(body), lenient)
	for {
		if _, err := dec.ReadToken(); err != nil {
			return n
		}
		// Every element of an array is decoded into an object, even if it is another kind of value.
		next := dec.PeekKind()
		container, _ := dec.StackIndex(dec.StackDepth())
		isElement := container == '[' && next != ']'
		if next == '{' || isElement {
			n++
		}
	}
}

func countSubmessages(descriptor protoreflect.MessageDescriptor, data []byte, depth int) (n int) {
	for len(data) > 0 && depth > 0 {
		number, wire, length := protowire.ConsumeField(data)
		if length < 0 {
			break
		}
		if field := descriptor.Fields().ByNumber(number); field != nil && field.Message() != nil && wire == protowire.BytesType {
			_, _, tag := protowire.ConsumeTag(data)
			inner, _ := protowire.ConsumeBytes(data[tag:])
			n += 1 + countSubmessages(field.Message(), inner, depth-1)
		}
		data = data[length:]
	}
	return n
}
