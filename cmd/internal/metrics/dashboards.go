package metrics

import "fmt"

// dashboard is the content of a Grafana dashboard. [dashboard.model] converts it to Grafana's format.
type dashboard struct {
	uid, title, since string
	// stats are single numbers, shown in a row above the charts.
	stats, charts []panel
}

type panel struct{ title, unit, legend, query string }

// growth returns a PromQL query for how much a total rose between two points of a chart. It avoids PromQL's increase, which
// would take the drop after an erasure for a counter reset, and draw the whole total as new.
func growth(by, metric string) string {
	return fmt.Sprintf("sum by (%s) (clamp_min(delta(%s[$__rate_interval]), 0)) * $__interval_ms / $__rate_interval_ms", by, filterByHarness(metric))
}

func filterByHarness(metric string) string { return metric + `{harness=~"$harness"}` }

func total(by, metric string) string {
	return fmt.Sprintf("sum by (%s) (%s)", by, filterByHarness(metric))
}

func ratio(by, numerator, denominator string) string {
	return total(by, numerator) + " / " + total(by, denominator)
}

func dashboards() []dashboard {
	return []dashboard{{
		uid: "ebo-pipeline", title: "ebo: pipeline", since: "now-6h",
		stats: []panel{
			{"Node answers", "bool_yes_no", "", "ebo_up"}, {"Views answer", "bool_yes_no", "", "ebo_views_up"},
			{"Log is damaged", "bool_yes_no", "", "ebo_log_damaged"}, {"Failed projectors", "short", "", "sum(ebo_projector_failed)"},
			{"Workers", "short", "", "ebo_workers"}, {"Runners", "short", "", "ebo_runners"},
		},
		charts: []panel{
			{"Projector lag, in messages", "short", "{{projector}}", "ebo_projector_lag_messages"},
			{"Messages appended a second", "short", "appends", "rate(ebo_log_appends_total[$__rate_interval])"},
			{"Log size", "decbytes", "log", "ebo_log_bytes"},
			{"Messages in the log", "short", "messages", "ebo_log_messages"},
			{"Records of unknown types", "short", "{{harness}}", total("harness", "ebo_unmapped_records")},
			{"Attempts by how well they were captured", "short", "{{qualification}}", total("qualification", "ebo_attempts_captured")},
		},
	}, {
		uid: "ebo-behaviour", title: "ebo: behaviour", since: "now-7d",
		stats: []panel{
			{"Attempts", "short", "", total("", "ebo_attempts")}, {"Tool calls", "short", "", total("", "ebo_tool_calls_total")},
			{"Tokens", "short", "", total("", "ebo_tokens_total")}, {"Estimated cost", "currencyUSD", "", total("", "ebo_estimated_cost_usd")},
		},
		charts: []panel{
			{"Attempts by state", "short", "{{state}}", total("state", "ebo_attempts")},
			{"New tool calls", "short", "{{harness}}", growth("harness", "ebo_tool_calls_total")},
			{"New tokens", "short", "{{bucket}}", growth("bucket", "ebo_tokens_total")},
			{"New estimated cost", "currencyUSD", "{{harness}}", growth("harness", "ebo_estimated_cost_usd")},
			{"Share of all calls that failed", "percentunit", "{{harness}}", ratio("harness", "ebo_tool_failures_total", "ebo_tool_calls_total")},
			{"Share of all eligible turns that were flagged", "percentunit", "{{rule}}", ratio("rule", "ebo_findings_total", "ebo_eligible_turns_total")},
			{"New findings", "short", "{{rule}}", growth("rule", "ebo_findings_total")},
			{"Attempts with a verifier's result", "short", "{{result}}", total("result", "ebo_attempts_verified")},
			{"New provider errors", "short", "{{harness}}", growth("harness", "ebo_provider_errors_total")},
			{"Attempts with an unknown or partial value", "short", "{{observation}}", total("observation", "ebo_attempts_lacking") + " > 0"},
		},
	}}
}

type object = map[string]any

// model returns the dashboard as Grafana stores one, on a grid that is 24 wide.
func (d dashboard) model() object {
	source := object{"type": "prometheus", "uid": dataSourceID}
	var panels []object
	add := func(kind string, p panel, x, y, width, height int) {
		defaults := object{"unit": p.unit, "noValue": "unknown", "color": object{"mode": "palette-classic"}}
		if kind == "stat" {
			defaults["color"] = object{"mode": "fixed", "fixedColor": "text"}
		}
		panels = append(panels, object{
			"id": len(panels) + 1, "type": kind, "title": p.title, "datasource": source, "interval": "30s",
			"gridPos": object{"x": x, "y": y, "w": width, "h": height}, "fieldConfig": object{"defaults": defaults, "overrides": []any{}},
			"targets": []object{{
				"refId": "A", "datasource": source, "expr": p.query, "legendFormat": p.legend, "instant": kind == "stat", "range": kind != "stat",
			}},
		})
	}
	for i, p := range d.stats {
		add("stat", p, i*24/len(d.stats), 0, 24/len(d.stats), 4)
	}
	for i, p := range d.charts {
		add("timeseries", p, i%2*12, 4+i/2*8, 12, 8)
	}
	return object{
		"uid": d.uid, "title": d.title, "tags": []string{"ebo"}, "schemaVersion": 39, "refresh": "1m", "time": object{"from": d.since, "to": "now"},
		"panels": panels, "templating": object{"list": []object{{
			"name": "harness", "type": "query", "datasource": source, "query": "label_values(ebo_attempts, harness)",
			"refresh": 2, "multi": true, "includeAll": true, "allValue": ".*", "current": object{"text": "All", "value": "$__all"},
		}}},
	}
}
