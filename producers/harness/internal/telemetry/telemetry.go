// Package telemetry is what the harnesses share in reading their OTLP exports.
package telemetry

import (
	"cmp"
	"strconv"

	"github.com/cespare/xxhash/v2"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
	"github.com/ebo/ebo/producers/internal/otel"
)

// otherService is the type of what a collector put into the same export.
const otherService = "other-service"

// Channel describes one signal. Each is a channel of its own, since they repeat each other.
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
	// Signal is the source's first. A source is of one channel, so no other is read.
	Signal string `json:",omitzero"`
}

// Item is a record on its way to events.
type Item struct {
	*otel.Item
	Out *contracts.Output
	// Session is empty if the item names none. It must then give no event.
	Session string
}

// Read makes each item of the export a record, and passes on those of the harness.
func (r *Reader) Read(export *otel.Export, of *contracts.Telemetry, out *contracts.Output, read func(Item)) {
	for item := range export.Items() {
		out.Element(item.Raw)
		if !item.From(of) {
			out.Type(otherService)
			continue
		}
		if r.Signal = cmp.Or(r.Signal, item.Signal); r.Signal != item.Signal {
			out.Type(item.Signal + " among " + r.Signal)
			continue
		}
		it := Item{Item: item, Out: out, Session: item.Session(of, item.Attributes)}
		out.Type(item.Signal + "/" + item.Name)
		out.Session(contracts.Session{ID: it.Session, Channel: channelName(item.Signal), Version: item.Resource.Text("service.version")})
		read(it)
	}
}

// Key identifies the item, also in a retry that is encoded differently.
func (it Item) Key() string { return Key(it.Name, int64(it.Time), it.Attributes) }

// Key identifies what has a name, a time and attributes.
func Key(name string, time int64, attributes otel.Attributes) string {
	return strconv.FormatInt(time, 10) + "-" + strconv.FormatUint(xxhash.Sum64String(name+"\n"+attributes.String()), 16)
}

// Emit adds an event, by default with the item's time and key.
func (it Item) Emit(e contracts.Event) {
	e.Time, e.Key = cmp.Or(e.Time, it.Time), cmp.Or(e.Key, it.Key())
	it.Out.Emit(e)
}

// Message emits a prompt or a reply. If the harness was set to withhold its text, a
// prompt still starts a turn.
func (it Item) Message(e contracts.Event, text jsonl.Raw) {
	if e.Text = text.String(); e.Text == "<REDACTED>" || e.Text == "[REDACTED]" {
		e.Text = ""
	}
	if e.Text != "" {
		it.Out.Proves(e.Kind.Capability())
	}
	if e.Text != "" || e.Kind == contracts.KindPrompt {
		it.Emit(e)
	}
}
