// Package metrics exports the pipeline's health and the agents' behaviour to Prometheus,
// and writes dashboards for them. Each label has a fixed set of values: none comes from a record.
package metrics

import (
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/producers/harness"
	"github.com/ebo/ebo/streams"
)

// scrapeTimeout is shorter than Prometheus's default timeout, so that a scrape still reports the lag when the views are behind.
const scrapeTimeout = 5 * time.Second

// Handler answers each scrape from the node's queries.
func Handler(connect func(context.Context) (*nats.Conn, error)) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), scrapeTimeout)
		defer cancel()
		s := &scrape{Registry: prometheus.NewRegistry(), gauges: map[string]*prometheus.GaugeVec{}, counters: map[string]*prometheus.CounterVec{}}
		conn, err := connect(ctx)
		up := err == nil && s.collectPipeline(ctx, conn) == nil
		s.gauge("up", "Whether the node answered.", boolValue(up))
		viewsUp := up && s.collectBehaviour(ctx, conn) == nil
		s.gauge("views_up", "Whether the views caught up in time. Without that, the metrics of behaviour are missing.", boolValue(viewsUp))
		promhttp.HandlerFor(s, promhttp.HandlerOpts{}).ServeHTTP(w, r)
	})
}

// scrape accumulates the metrics of one response.
type scrape struct {
	*prometheus.Registry
	gauges   map[string]*prometheus.GaugeVec
	counters map[string]*prometheus.CounterVec
}

func splitLabels(labels []string) (names, values []string) {
	for pair := range slices.Chunk(labels, 2) {
		names = append(names, pair[0])
		values = append(values, pair[1])
	}
	return names, values
}

// gauge adds a value to a series. Its labels are given as names and values in turn.
func (s *scrape) gauge(name, help string, value float64, labels ...string) {
	names, values := splitLabels(labels)
	if s.gauges[name] == nil {
		s.gauges[name] = prometheus.NewGaugeVec(prometheus.GaugeOpts{Namespace: "ebo", Name: name, Help: help}, names)
		s.MustRegister(s.gauges[name])
	}
	s.gauges[name].WithLabelValues(values...).Add(value)
}

func (s *scrape) counter(name, help string, value float64, labels ...string) {
	names, values := splitLabels(labels)
	if s.counters[name] == nil {
		s.counters[name] = prometheus.NewCounterVec(prometheus.CounterOpts{Namespace: "ebo", Name: name + "_total", Help: help}, names)
		s.MustRegister(s.counters[name])
	}
	// Token counts come from a harness unchecked, and a counter panics on a negative value.
	s.counters[name].WithLabelValues(values...).Add(max(value, 0))
}

func boolValue(b bool) float64 {
	if b {
		return 1
	}
	return 0
}

func (s *scrape) collectPipeline(ctx context.Context, conn *nats.Conn) error {
	status, err := streams.One(ctx, conn, query.Status, struct{}{})
	if err != nil {
		return err
	}
	s.gauge("log_bytes", "The size of the log.", float64(status.Log.Bytes))
	s.gauge("log_messages", "The messages that the log holds.", float64(status.Log.Messages))
	s.counter("log_appends", "The messages ever appended, which is the log's last position.", float64(status.Log.Position))
	s.gauge("log_damaged", "Whether the log is known to be damaged.", boolValue(status.Damage != ""))
	s.gauge("workers", "The workers of a cluster. A node has none.", float64(len(status.Workers)))
	for _, p := range status.Projectors {
		lag := p.Lag
		failed := p.Error != ""
		for _, worker := range status.Workers {
			for _, other := range worker.Projectors {
				if other.Name == p.Name {
					lag = max(lag, other.Lag)
					failed = failed || other.Error != ""
				}
			}
		}
		s.gauge("projector_lag_messages", "The messages that a view does not yet reflect, on the worker that is furthest behind.",
			float64(lag), "projector", p.Name)
		s.gauge("projector_failed", "Whether a projector has stopped at an error, on any worker.", boolValue(failed), "projector", p.Name)
	}
	return nil
}

// harnessLabel limits the label's values to the known harnesses, since a publisher can use any name.
func harnessLabel(name string) string {
	if slices.Contains(harness.Names(), name) {
		return name
	}
	return "other"
}

func (s *scrape) collectBehaviour(ctx context.Context, conn *nats.Conn) error {
	groups, err := streams.All(ctx, conn, query.Report, query.ReportRequest{By: []string{"harness", "qualification"}})
	if err != nil {
		return err
	}
	runners, err := streams.All(ctx, conn, query.Runners, struct{}{})
	if err != nil {
		return err
	}
	unmapped, err := streams.All(ctx, conn, query.Coverage, struct{}{})
	if err != nil {
		return err
	}
	present := 0.0
	for _, runner := range runners {
		present += boolValue(!runner.Gone)
	}
	s.gauge("runners", "The runners at work on studies.", present)
	const unmappedHelp = "Stored records of a type that ebo does not know."
	for _, row := range unmapped {
		s.gauge("unmapped_records", unmappedHelp, float64(row.Records), "harness", harnessLabel(row.Harness))
	}
	for _, g := range groups[1:] {
		name := harnessLabel(*g.Key["harness"])
		s.gauge("unmapped_records", unmappedHelp, 0, "harness", name)
		s.gauge("attempts_captured", "Attempts, by how well they were captured.",
			float64(g.Attempts), "harness", name, "qualification", *g.Key["qualification"])
		s.collectGroup(g, name)
	}
	return nil
}

var (
	states = []contracts.State{
		contracts.StateRunning, contracts.StateCompleted, contracts.StateFailed, contracts.StateStopped, contracts.StateInterrupted, contracts.StateUnknown,
	}
	counterObservations = []string{
		contracts.ToolCalls, contracts.ToolFailures, contracts.RepeatedCalls, contracts.PermissionDenials, contracts.TestRuns,
		contracts.ModelRequests, contracts.ProviderErrors, contracts.Compactions, contracts.Turns,
	}
	tokenBuckets = map[string]string{
		contracts.InputTokens: "input", contracts.CacheReadTokens: "cache_read", contracts.CacheWriteTokens: "cache_write", contracts.OutputTokens: "output",
	}
)

func (s *scrape) collectGroup(g *query.Group, name string) {
	for _, state := range states {
		s.gauge("attempts", "Attempts, by their state.", float64(g.States[state]), "harness", name, "state", string(state))
	}
	verified := g.Rates["verified"]
	for result, n := range map[string]float64{"passed": verified.Numerator, "failed": verified.Denominator - verified.Numerator} {
		s.gauge("attempts_verified", "Attempts that have a verifier's result.", n, "harness", name, "result", result)
	}
	for observation, m := range g.Observations {
		bucket := tokenBuckets[observation]
		isCost := observation == contracts.EstimatedCost
		if bucket == "" && !isCost && !slices.Contains(counterObservations, observation) {
			continue
		}
		s.gauge("attempts_lacking", "Attempts whose value of an observation is unknown or partial.",
			float64(m.Lacking), "harness", name, "observation", observation)
		switch {
		case m.Value == nil: // no series, rather than a zero
		case isCost:
			s.gauge("estimated_cost_usd", "What the tokens would cost at list prices. It is no charge, and changes with the price table.",
				*m.Value, "harness", name)
		case bucket != "":
			s.counter("tokens", "Tokens, in four disjoint buckets.", *m.Value, "harness", name, "bucket", bucket)
		default:
			s.counter(observation, "The observation "+observation+", over all attempts that show it.", *m.Value, "harness", name)
		}
	}
	for rule, f := range g.Findings {
		if f.Exclusions.Count() < g.Attempts {
			s.counter("findings", "Turns that a rule flagged, whatever reviewers said.", f.Numerator+float64(f.Rejected), "harness", name, "rule", rule)
			s.counter("eligible_turns", "Turns that a rule could have flagged.", f.Denominator, "harness", name, "rule", rule)
		}
	}
}
