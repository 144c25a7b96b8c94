// Package otel reads an OTLP export in its JSON encoding.
package otel

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
)

// The signals, as OTLP's paths name them.
const (
	Logs    = "logs"
	Traces  = "traces"
	Metrics = "metrics"
)

const maxResourceAttributes = 256

// Export is the body of a request. It is decoded only down to its items, which are
// the records that events cite.
type Export struct {
	Logs    []resource `json:"resourceLogs"`
	Traces  []resource `json:"resourceSpans"`
	Metrics []resource `json:"resourceMetrics"`
}

type resource struct {
	Resource struct {
		Attributes Attributes `json:"attributes"`
	} `json:"resource"`
	Logs    []scope `json:"scopeLogs"`
	Traces  []scope `json:"scopeSpans"`
	Metrics []scope `json:"scopeMetrics"`
}

type scope struct {
	Scope struct {
		Name string `json:"name"`
	} `json:"scope"`
	Logs    []jsonl.Raw `json:"logRecords"`
	Traces  []jsonl.Raw `json:"spans"`
	Metrics []jsonl.Raw `json:"metrics"`
}

// ExportIn decodes a file's first record as an export. The result is empty if the record is not one.
func ExportIn(record jsonl.Fields) *Export {
	return &Export{
		Logs: jsonl.As[[]resource](record["resourceLogs"]), Traces: jsonl.As[[]resource](record["resourceSpans"]),
		Metrics: jsonl.As[[]resource](record["resourceMetrics"]),
	}
}

// Empty reports whether the export has no resources.
func (e *Export) Empty() bool { return len(e.Logs)+len(e.Traces)+len(e.Metrics) == 0 }

// Items yields the export's log records, spans and metrics.
func (e *Export) Items() iter.Seq[*Item] {
	signals := []string{Logs, Traces, Metrics}
	return func(yield func(*Item) bool) {
		for _, r := range slices.Concat(e.Logs, e.Traces, e.Metrics) {
			// Every item searches these attributes, so their number is bounded to keep the work linear.
			attributes := r.Resource.Attributes[:min(len(r.Resource.Attributes), maxResourceAttributes)]
			for _, s := range slices.Concat(r.Logs, r.Traces, r.Metrics) {
				for i, items := range [][]jsonl.Raw{s.Logs, s.Traces, s.Metrics} {
					for _, raw := range items {
						if raw.IsObject() && !yield(readItem(signals[i], raw, attributes, s.Scope.Name)) {
							return
						}
					}
				}
			}
		}
	}
}

// HasItemsFrom reports whether any item of the export comes from the harness that t describes.
func (e *Export) HasItemsFrom(t *contracts.Telemetry) bool {
	for item := range e.Items() {
		if item.IsFrom(t) {
			return true
		}
	}
	return false
}

// Item is one log record, span or metric.
type Item struct {
	Signal string
	Raw    jsonl.Raw
	// Name is empty for a log record that is not an event.
	Name string
	// Time is when a log record was made, or a span ended.
	Time contracts.Time
	// For a metric, Attributes holds the attributes of the first point.
	Attributes
	// Points holds the data points of a metric that is a sum.
	Points   []Point
	Resource Attributes
	scope    string
}

// Point is a sum over the time from Start to Time.
type Point struct {
	Attributes Attributes `json:"attributes"`
	Start      Nanos      `json:"startTimeUnixNano"`
	Time       Nanos      `json:"timeUnixNano"`
	Double     jsonl.Raw  `json:"asDouble"`
	Int        jsonl.Raw  `json:"asInt"`
}

// Value returns the sum, if the point has one.
func (p *Point) Value() (float64, bool) { return parseNumber(slices.Concat(p.Double, p.Int)) }

func readItem(signal string, raw jsonl.Raw, resource Attributes, scope string) *Item {
	fields := jsonl.As[struct {
		Name       string     `json:"name"`
		EventName  string     `json:"eventName"`
		Time       Nanos      `json:"timeUnixNano"`
		Observed   Nanos      `json:"observedTimeUnixNano"`
		End        Nanos      `json:"endTimeUnixNano"`
		Attributes Attributes `json:"attributes"`
		Sum        struct {
			Points []Point `json:"dataPoints"`
		} `json:"sum"`
	}](raw)
	item := &Item{
		Signal: signal, Raw: raw, Name: fields.Name, Time: cmp.Or(fields.Time, fields.End, fields.Observed).Time(),
		Attributes: fields.Attributes, Points: fields.Sum.Points, Resource: resource, scope: scope,
	}
	// Rust's exporter fills eventName with a place in the source, such as "event src/a.rs:7".
	if signal == Logs && !strings.Contains(fields.EventName, " ") {
		item.Name = fields.EventName
	}
	if signal == Logs {
		item.Name = cmp.Or(item.Text("event.name"), item.Name)
	}
	if len(item.Points) > 0 {
		item.Attributes = item.Points[0].Attributes
	}
	return item
}

// IsFrom reports whether the item comes from the harness that t describes. Users and host programs can rename the
// service, so the names of the scope and of the item, which the harness's own code sets, are checked too.
func (it *Item) IsFrom(t *contracts.Telemetry) bool {
	return slices.ContainsFunc(t.Names, func(start string) bool {
		return strings.HasPrefix(it.scope, start) || strings.HasPrefix(it.Name, start) || strings.HasPrefix(it.Resource.Text("service.name"), start)
	})
}

// SessionID returns the session that the given attributes or the item's resource name, or "" if they name none.
func (it *Item) SessionID(t *contracts.Telemetry, in Attributes) string {
	for _, key := range t.Session {
		if id := cmp.Or(in.Raw(key).String(), it.Resource.Raw(key).String()); id != "" {
			return id
		}
	}
	return ""
}
