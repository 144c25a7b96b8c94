package tabular

import (
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/projectors"
	"github.com/ebo/ebo/streams"
)

// jsonList formats a list as JSON. An empty list gives "", which is written as null.
func jsonList[E any](all []E) string {
	if len(all) == 0 {
		return ""
	}
	data, _ := streams.Encode(all) // the values were decoded from JSON, so they can be encoded
	return string(data)
}

// Attempts returns the columns of attempts, including one for each of the labels, and one for each extra (format-specific) observation.
func Attempts(labels, extra []string) []Column[*contracts.Attempt] {
	type row = *contracts.Attempt
	columns := []Column[row]{
		text("id", func(a row) string { return a.ID }),
		text("harness", func(a row) string { return a.Harness }),
		text("session", func(a row) string { return a.Session }),
		text("model", func(a row) string { return contracts.OrEmpty(a.Model) }),
		text("project", func(a row) string { return contracts.OrEmpty(a.Project) }),
		text("repository", func(a row) string { return contracts.OrEmpty(a.Repository) }),
		text("branch", func(a row) string { return contracts.OrEmpty(a.Branch) }),
		text("version", func(a row) string { return contracts.OrEmpty(a.Version) }),
		timestamp("started", func(a row) contracts.Time { return a.Started }),
		timestamp("ended", func(a row) contracts.Time { return a.Ended }),
		text("title", func(a row) string { return a.Title }),
		text("study", func(a row) string { return contracts.OrEmpty(a.Study) }),
		text("task", func(a row) string { return contracts.OrEmpty(a.Task) }),
		text("condition", func(a row) string { return contracts.OrEmpty(a.Condition) }),
		count("trial", func(a row) contracts.Count { return a.Trial }),
		text("state", func(a row) contracts.State { return a.State }),
		text("cause", func(a row) contracts.Cause { return a.Cause }),
		text("qualification", func(a row) contracts.Qualification { return a.Qualification }),
		text("gaps", func(a row) string { return jsonList(a.Gaps) }),
		boolean("verified", func(a row) *bool { return a.Verified }),
		integer("records_mapped", func(a row) int { return a.Records.Mapped }),
		integer("records_unmapped", func(a row) int { return a.Records.Unmapped }),
		integer("records_malformed", func(a row) int { return a.Records.Malformed }),
	}
	for _, d := range projectors.Observations() {
		columns = append(columns, observation(d.Name, d.Unit != "USD" && d.Unit != "seconds"))
	}
	columns = append(columns, text("lower_bounds", func(a row) string {
		isExact := func(name string) bool { return a.Observations[name].Lacking == 0 }
		return jsonList(slices.DeleteFunc(projectors.ObservationNames(a.Observations), isExact))
	}))
	for _, rule := range projectors.Rules() {
		columns = append(columns, boolean("finding_"+strings.ReplaceAll(rule.ID, "-", "_"), func(a row) *bool { return a.Findings[rule.ID] }))
	}
	for _, name := range extra {
		c := observation(name, false)
		c.name = "measure_" + name
		columns = append(columns, c)
	}
	for _, key := range labels {
		columns = append(columns, text("label_"+key, func(a row) string { return a.Labels[key] }))
	}
	return columns
}

func observation(name string, isCount bool) Column[*contracts.Attempt] {
	if !isCount {
		return float(name, func(a *contracts.Attempt) *float64 { return a.Observations[name].Value })
	}
	return count(name, func(a *contracts.Attempt) contracts.Count {
		if value := a.Observations[name].Value; value != nil {
			return contracts.Known(int64(*value))
		}
		return contracts.Count{}
	})
}

// Events returns the columns of events.
func Events() []Column[*contracts.Event] {
	type row = *contracts.Event
	return []Column[row]{
		text("id", func(e row) string { return e.ID }),
		text("attempt", func(e row) string { return e.Attempt }),
		text("harness", func(e row) string { return e.Harness }),
		integer("sequence", func(e row) int { return e.Order }), // ORDER is a reserved word in SQL
		integer("turn", func(e row) int { return e.Turn }),
		timestamp("time", func(e row) contracts.Time { return e.Time }),
		text("family", func(e row) contracts.Family { return e.Family }),
		text("phase", func(e row) contracts.Phase { return e.Phase }),
		text("kind", func(e row) contracts.Kind { return e.Kind }),
		text("agent", func(e row) string { return e.Agent }),
		text("parent", func(e row) string { return e.Parent }),
		text("name", func(e row) string { return e.Name }),
		text("text", func(e row) string { return e.Text }),
		boolean("truncated", func(e row) *bool { return &e.Truncated }),
		text("secrets", func(e row) string { return jsonList(e.Secrets) }),
		text("model", func(e row) string { return e.Model }),
		count("input_tokens", func(e row) contracts.Count { return e.Usage.Input }),
		count("cache_read_tokens", func(e row) contracts.Count { return e.Usage.CacheRead }),
		count("cache_write_tokens", func(e row) contracts.Count { return e.Usage.CacheWrite }),
		count("output_tokens", func(e row) contracts.Count { return e.Usage.Output }),
		boolean("cumulative", func(e row) *bool { return &e.Cumulative }),
		float("value", func(e row) *float64 { return e.Value }),
		text("call_id", func(e row) string { return e.Call }),
		text("tool", func(e row) string { return e.Tool }),
		text("action", func(e row) contracts.Action { return e.Action }),
		text("server", func(e row) string { return e.Server }),
		text("command", func(e row) string { return e.Command }),
		text("path", func(e row) string { return e.Path }),
		text("changes", func(e row) string { return jsonList(e.Changes) }),
		text("status", func(e row) contracts.Status { return e.Status }),
		count("exit", func(e row) contracts.Count { return e.Exit }),
		boolean("heuristic", func(e row) *bool { return &e.Heuristic }),
		text("child", func(e row) string { return e.Child }),
		text("state", func(e row) contracts.State { return e.State }),
		text("cause", func(e row) contracts.Cause { return e.Cause }),
		text("native_id", func(e row) string { return e.NativeID }),
		text("native_parent", func(e row) string { return e.NativeParent }),
		text("cite_source", func(e row) string { return e.Cite.Source }),
		integer("cite_generation", func(e row) int { return e.Cite.Generation }),
		integer("cite_offset", func(e row) int64 { return e.Cite.Offset }),
		integer("cite_length", func(e row) int64 { return e.Cite.Length }),
		boolean("output_not_final", func(e row) *bool { return &e.Usage.NotFinal }),
		boolean("side_request", func(e row) *bool { return &e.SideRequest }),
		text("reason", func(e row) string { return e.Reason }),
	}
}

// Assertions returns the columns of assertions.
func Assertions() []Column[*contracts.Assertion] {
	type row = *contracts.Assertion
	return []Column[row]{
		text("id", func(a row) string { return a.ID }),
		text("attempt", func(a row) string { return a.Attempt }),
		text("harness", func(a row) string { return a.Harness }),
		text("kind", func(a row) string { return a.Kind }),
		text("rule", func(a row) string { return a.Rule }),
		count("rule_version", func(a row) contracts.Count { return contracts.Count{N: int64(a.Version), Known: a.Rule != ""} }),
		text("rubric", func(a row) string { return a.Rubric }),
		text("rubric_version", func(a row) string { return a.RubricVersion }),
		text("evaluator", func(a row) string { return a.Evaluator }),
		text("category", func(a row) contracts.Category { return a.Category }),
		text("dimension", func(a row) string { return a.Dimension }),
		text("assessment", func(a row) contracts.Assessment { return a.Assessment }),
		integer("turn", func(a row) int { return a.Turn }),
		timestamp("time", func(a row) contracts.Time { return a.Time }),
		text("rationale", func(a row) string { return a.Rationale }),
		text("alternative", func(a row) string { return a.Alternative }),
		text("citations", func(a row) string { return jsonList(a.Citations) }),
		text("review", func(a row) string { return a.Review }),
		boolean("stale", func(a row) *bool { return &a.Stale }),
	}
}
