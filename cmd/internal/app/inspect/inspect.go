// Package inspect gathers what is known of one attempt, event or finding, for 'ebo show' and 'ebo events'.
package inspect

import (
	"context"
	"io"
	"slices"
	"strings"

	"github.com/nats-io/nats.go"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/contracts/study"
	"github.com/ebo/ebo/producers/harness"
	"github.com/ebo/ebo/streams"
)

// Overview is an attempt without its events.
type Overview struct {
	query.AttemptDetail `json:",inline"`
	Summary             Summary                `json:"summary"`
	Assertions          []*contracts.Assertion `json:"assertions"`
	Sources             []contracts.Source     `json:"sources"`
	// Telemetry is null for a harness that exports none.
	Telemetry *Telemetry `json:"telemetry"`
	// Run is what the runner recorded, if the attempt belongs to a study.
	Run *study.Attempt `json:"run,omitzero"`
	// LaneEvents is nil unless the attempt is a lab's lane in a browser, whose actions are its summary.
	LaneEvents []*contracts.Event `json:"-"`
}

// IsLaneDetail reports whether an event is of a lane in a browser, and says nothing about what its participant did or met.
func IsLaneDetail(e *contracts.Event) bool {
	isOrdinary := e.Kind == contracts.KindProcess && (e.State == contracts.StateRunning || e.State == contracts.StateUnknown && e.Exit.N == 0)
	return e.Harness == study.BrowserHarness && (isOrdinary || e.Kind == contracts.KindMeasure || e.Kind == contracts.KindUsage)
}

// Detail is everything that is shown of one attempt.
type Detail struct {
	*Overview `json:",inline"`
	// Citations holds, for each observation, the ids of the events that it counts.
	Citations map[string][]string `json:"citations"`
	// Tools holds, for each tool, its share of the observations that are broken down by tool.
	Tools       map[string]map[string]float64 `json:"tools"`
	Definitions []contracts.Definition        `json:"definitions"`
	Timeline    []*contracts.Event            `json:"timeline"`
}

// Telemetry says which telemetry signals have arrived for an attempt.
type Telemetry struct {
	Arrived bool     `json:"arrived"`
	Signals []string `json:"signals"`
}

// Summarize gathers the overview of the attempt whose id, or session id, starts with name.
func Summarize(ctx context.Context, conn *nats.Conn, name string) (*Overview, error) {
	attempt, err := streams.One(ctx, conn, query.Attempt, name)
	if err != nil {
		return nil, err
	}
	summary, err := streams.One(ctx, conn, query.Summary, attempt.ID)
	if err != nil {
		return nil, err
	}
	o := &Overview{AttemptDetail: attempt, Summary: Summary{AttemptSummary: *summary}, Telemetry: telemetryOf(attempt.Harness, attempt.Channels)}
	for result, err := range streams.Ask(ctx, conn, query.StudyResult, o.ID) {
		if err != nil {
			return nil, err
		}
		o.Run = &result.Attempt
	}
	if o.Assertions, err = streams.All(ctx, conn, query.Assertions, contracts.Filter{Attempt: o.ID}); err != nil {
		return nil, err
	}
	if o.Harness == study.BrowserHarness {
		o.LaneEvents, err = streams.All(ctx, conn, query.Events, query.EventsRequest{Filter: contracts.Filter{Attempt: o.ID}})
		if err != nil {
			return nil, err
		}
	}
	o.Sources, err = streams.All(ctx, conn, query.Sources, query.SourcesRequest{Attempt: o.ID})
	return o, err
}

// Expand adds to an overview the attempt's events, and what each observation rests on.
func Expand(ctx context.Context, conn *nats.Conn, o *Overview) (_ *Detail, err error) {
	d := &Detail{Overview: o}
	for observation, err := range streams.Ask(ctx, conn, query.Observations, d.ID) {
		if err != nil {
			return nil, err
		}
		d.addObservation(observation)
	}
	d.Timeline, err = streams.All(ctx, conn, query.Events, query.EventsRequest{Filter: contracts.Filter{Attempt: d.ID}})
	return d, err
}

func (d *Detail) addObservation(o query.ExplainedObservation) {
	if d.Citations == nil {
		d.Citations = map[string][]string{}
		d.Tools = map[string]map[string]float64{}
	}
	d.Definitions = append(d.Definitions, o.Definition)
	d.Citations[o.Name] = o.Citations
	for tool, value := range o.Tools {
		if d.Tools[tool] == nil {
			d.Tools[tool] = map[string]float64{}
		}
		d.Tools[tool][o.Name] = value
	}
}

// telemetryOf lists the telemetry signals among an attempt's channels. It returns nil for a harness that exports none.
func telemetryOf(harnessName string, channels []string) *Telemetry {
	adapter := harness.Named(harnessName)
	if adapter == nil || adapter.Harness().Telemetry == nil {
		return nil
	}
	t := &Telemetry{}
	for _, channel := range adapter.Harness().Channels {
		if channel.Signal != "" && slices.Contains(channels, channel.Name) {
			t.Arrived = true
			t.Signals = append(t.Signals, channel.Signal)
		}
	}
	return t
}

// WriteTrajectory writes an attempt in the ATIF format.
func WriteTrajectory(ctx context.Context, conn *nats.Conn, name string, out io.Writer) error {
	detail, err := streams.One(ctx, conn, query.Attempt, name)
	if err != nil {
		return err
	}
	events := streams.Ask(ctx, conn, query.Events, query.EventsRequest{Filter: contracts.Filter{Attempt: detail.ID}})
	return harness.Named("atif").(contracts.Writer).Write(out, &detail.Attempt, events)
}

// CitedEvents returns the set of the ids of the events that one observation of an attempt counts.
func CitedEvents(ctx context.Context, conn *nats.Conn, attempt, observation string) (map[string]bool, error) {
	if attempt == "" {
		return nil, contracts.Usagef("--observation needs an ATTEMPT")
	}
	var (
		cited  map[string]bool
		others []string
	)
	for o, err := range streams.Ask(ctx, conn, query.Observations, attempt) {
		if err != nil {
			return nil, err
		}
		if o.Name != observation {
			others = append(others, o.Name)
			continue
		}
		if cited == nil {
			cited = map[string]bool{}
		}
		for _, id := range o.Citations {
			cited[id] = true
		}
	}
	if cited == nil {
		return nil, contracts.Usagef("there is no observation %q; the attempt has %s", observation, strings.Join(others, ", "))
	}
	return cited, nil
}
