package observatory

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
	"github.com/ebo/ebo/producers/harness/internal/adapter/claude"
	"github.com/ebo/ebo/producers/harness/internal/adapter/codex"
	"github.com/ebo/ebo/producers/harness/internal/adapter/deepseek"
	"github.com/ebo/ebo/producers/harness/internal/adapter/openhands"
)

// record has the fields of every envelope.
type record struct {
	Schema  string `json:"schemaVersion"`
	Kind    string `json:"kind"`
	Channel string `json:"channel"`
	Source  string `json:"source"`
	// Conversation is the conversation of an OpenHands event, which does not name it itself.
	Conversation string    `json:"session_id"`
	Method       jsonl.Raw `json:"method"`
	Observed     jsonl.Raw `json:"observedAt"`
	Captured     jsonl.Raw `json:"capturedAt"`
	Payload      jsonl.Raw `json:"payload"`
	Message      jsonl.Raw `json:"message"`
}

// envelope describes how the observatory wraps one harness's records.
type envelope struct {
	schema string
	// kinds lists the envelope's kinds of record, where it has several.
	kinds   []string
	adapter contracts.Adapter
	channel string
	// source is set if other harnesses share the schema. A record's source must then contain it.
	source string
	// unwrap returns the harness's own record, or nil if r has none or repeats one.
	unwrap func(r *record) []byte
}

func envelopes() []envelope {
	return []envelope{{
		schema: "ebo.protocol-observation/v1", adapter: codex.New(), channel: "app-server", source: "codex",
		kinds: strings.Fields("frame request response notification completion capability error process"),
		unwrap: func(r *record) []byte {
			if r.Kind != "frame" { // each frame is there again as a notification or a response
				return nil
			}
			return withTime(r.Payload, "emittedAtMs", r.Observed)
		},
	}, {
		schema: "ebo.agent-sdk-message/v1", adapter: claude.New(), channel: "stream", kinds: []string{""},
		unwrap: func(r *record) []byte { return withTime(r.Message, "timestamp", r.Captured) },
	}, {
		schema: "ebo.deepseek-native-observation/v1", adapter: deepseek.New(), channel: "rpc",
		kinds: strings.Fields("composition capability request response notification diagnostic error"),
		unwrap: func(r *record) []byte {
			if r.Kind != "notification" || !r.Method.IsString() || !r.Payload.IsObject() {
				return nil
			}
			return fmt.Appendf(nil, `{"jsonrpc":"2.0","method":%s,"params":%s}`, []byte(r.Method), []byte(r.Payload))
		},
	}, {
		schema: "ebo.openhands-native-record/v1", adapter: openhands.New(), channel: "stream",
		kinds: strings.Fields("websocket-event rest-event conversation-final conversation-created server-info websocket-status capture-error cleanup"),
		unwrap: func(r *record) []byte {
			// The final fetch of the conversation repeats the events that were streamed. They have the same ids, so
			// they count once.
			if !strings.HasSuffix(r.Channel, "-event") && r.Channel != "conversation-final" {
				return nil
			}
			return r.Payload
		},
	}}
}

func (e envelope) nativeType(kind string) string { return strings.TrimSuffix(e.schema+"/"+kind, "/") }

// withTime adds the time at which an object was received, as its first member. If the object has its own time in that
// field, that member comes later and wins.
func withTime(object jsonl.Raw, field string, at jsonl.Raw) []byte {
	if !object.IsObject() || !at.IsString() {
		return object
	}
	if isEmpty := len(bytes.TrimSpace(object[1:])) == len("}"); isEmpty {
		return object
	}
	return slices.Concat([]byte(`{"`+field+`":`), at, []byte(","), object[1:])
}

func (n *normalizer) unwrap(r *record, out *contracts.Output) error {
	for _, e := range n.envelopes {
		if e.schema != r.Schema {
			continue
		}
		if !strings.Contains(r.Source, e.source) {
			out.Type(r.Source)
			return nil
		}
		out.Type(e.nativeType(cmp.Or(r.Kind, r.Channel)))
		var err error
		if native := e.unwrap(r); jsonl.Raw(native).IsObject() {
			err = n.Inner[e.schema].Normalize(native, out)
		}
		out.Session(contracts.Session{ID: r.Conversation, Channel: e.adapter.Harness().Name})
		return err
	}
	out.Type(r.Schema)
	return nil
}
