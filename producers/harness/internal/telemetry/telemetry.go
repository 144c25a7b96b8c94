// Package telemetry holds the code that adapters share for reading OTLP exports.
package telemetry

import (
	"cmp"
	"strconv"

	"github.com/cespare/xxhash/v2"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
	"github.com/ebo/ebo/producers/internal/otel"
)

// otherService is the native type of an item from another service, which a collector put into the same export.
const otherService = "other-service"

// Channel describes the channel of one signal. Each signal is a separate channel, because the signals repeat each
// other's content.
func Channel(signal string, c contracts.Channel) contracts.Channel {
	c.Name, c.Signal = channelName(signal), signal
	return c
}

func channelName(signal string) string { return "otlp-" + signal }

// Types returns the native types of a signal's items. A final * matches any ending.
func Types(signal string, names ...string) []string {
	types := []string{otherService}
	for _, name := range names {
		types = append(types, signal+"/"+name)
	}
	return types
}

// Reader is the part of a normalizer that reads exports.
type Reader struct {
	// Signal is the first signal in the source. A source belongs to one channel, so items of other signals are not
	// read.
	Signal string `json:",omitzero"`
}

// Item is one log record, span or metric that is being normalized.
type Item struct {
	*otel.Item
	Out *contracts.Output
	// Session is empty if the item names no session. Such an item must not emit an event.
	Session string
}

// Read makes a record of each item in the export, and calls handle for the items that come from the harness.
func (r *Reader) Read(export *otel.Export, config *contracts.Telemetry, out *contracts.Output, handle func(Item)) {
	for item := range export.Items() {
		out.Element(item.Raw)
		if !item.IsFrom(config) {
			out.Type(otherService)
			continue
		}
		r.Signal = cmp.Or(r.Signal, item.Signal)
		if r.Signal != item.Signal {
			out.Type(item.Signal + " among " + r.Signal)
			continue
		}
		it := Item{Item: item, Out: out, Session: item.SessionID(config, item.Attributes)}
		out.Type(item.Signal + "/" + item.Name)
		out.Session(contracts.Session{ID: it.Session, Channel: channelName(item.Signal), Version: item.Resource.Text("service.version")})
		handle(it)
	}
}

// Key identifies the item. It stays the same if the exporter retries with a different encoding.
func (it Item) Key() string { return Key(it.Name, int64(it.Time), it.Attributes) }

// Key builds an event key from a name, a time and attributes.
func Key(name string, time int64, attributes otel.Attributes) string {
	return strconv.FormatInt(time, 10) + "-" + strconv.FormatUint(xxhash.Sum64String(name+"\n"+attributes.String()), 16)
}

// Emit adds an event, by default with the item's time and key.
func (it Item) Emit(e contracts.Event) {
	e.Time = cmp.Or(e.Time, it.Time)
	e.Key = cmp.Or(e.Key, it.Key())
	it.Out.Emit(e)
}

// Message emits a prompt or a reply. If the harness was configured to redact the text, a prompt is still emitted,
// because it starts a turn.
func (it Item) Message(e contracts.Event, text jsonl.Raw) {
	e.Text = text.String()
	if e.Text == "<REDACTED>" || e.Text == "[REDACTED]" {
		e.Text = ""
	}
	if e.Text != "" {
		it.Out.Proves(e.Kind.Capability())
	}
	if e.Text != "" || e.Kind == contracts.KindPrompt {
		it.Emit(e)
	}
}
