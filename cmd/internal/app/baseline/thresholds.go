package baseline

import (
	"maps"
	"math"
	"os"
	"slices"

	"github.com/ebo/ebo/contracts/parse/config"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/contracts/statistics"
	"github.com/ebo/ebo/contracts/study"
	"github.com/ebo/ebo/projectors"
)

// thresholdsSchema names the format of a file of thresholds.
const thresholdsSchema = "ebo.thresholds/v1"

// The metrics of a task other than the measures of its attempts.
const (
	acceptance = "acceptance"
	completion = "completion"
	retries    = "retries"
)

// Thresholds say how far runs may fall behind a baseline.
type Thresholds struct {
	Schema string `json:"schema"`
	// MinSamples is how many values each side needs, for each task and metric.
	MinSamples int `json:"minSamples"`
	// AllowUndecided lets a check succeed if it is neither a pass nor a regression.
	AllowUndecided bool             `json:"allowUndecided"`
	Limits         map[string]Limit `json:"limits"`
}

// Limit is how far a metric may move. Where a direction has both an amount and a percentage
// of the baseline, the greater is allowed, so that an amount can stand for noise.
type Limit struct {
	MaxRise        *float64 `json:"maxRise,omitzero"`
	MaxRisePercent *float64 `json:"maxRisePercent,omitzero"`
	MaxDrop        *float64 `json:"maxDrop,omitzero"`
	MaxDropPercent *float64 `json:"maxDropPercent,omitzero"`
}

// LoadThresholds reads a YAML or JSON file.
func LoadThresholds(path string) (*Thresholds, error) {
	t := &Thresholds{Schema: thresholdsSchema, MinSamples: 3}
	return t, config.Load(os.Open, path, t, t.check)
}

func (t *Thresholds) check(f config.Faults) {
	if t.Schema != thresholdsSchema {
		f.Add("schema", "must be %s", thresholdsSchema)
	}
	if t.MinSamples < 1 {
		f.Add("minSamples", "must be at least 1")
	}
	if len(t.Limits) == 0 {
		f.Add("limits", "is required, such as {acceptance: {maxDrop: 0.1}}")
	}
	for _, name := range slices.Sorted(maps.Keys(t.Limits)) {
		in, l := f.In("limits.%s", name), t.Limits[name]
		m, known := metricOf(name)
		bounds := slices.DeleteFunc([]*float64{l.MaxRise, l.MaxRisePercent, l.MaxDrop, l.MaxDropPercent}, func(bound *float64) bool { return bound == nil })
		switch {
		case !known:
			in.Add("", "is no metric; give %s, %s, %s, score, an observation such as duration_seconds, or a finding", acceptance, completion, retries)
		case len(bounds) == 0:
			in.Add("", "needs one of maxRise, maxRisePercent, maxDrop and maxDropPercent")
		case slices.ContainsFunc(bounds, func(bound *float64) bool { return *bound < 0 }):
			in.Add("", "a limit is not below zero")
		case m.unit == query.UnitShare && (l.MaxRise != nil && *l.MaxRise >= 1 || l.MaxDrop != nil && *l.MaxDrop >= 1):
			in.Add("", "a share moves by at most 1, so this could never fail; write ten points as 0.1")
		}
	}
}

// bounds returns the least and the greatest value that are allowed, each nil if there is none.
func (l Limit) bounds(baseline float64) (low, high *float64) {
	bound := func(amount, percent *float64, sign float64) *float64 {
		if amount == nil && percent == nil {
			return nil
		}
		allowed := 0.0
		if amount != nil {
			allowed = *amount
		}
		if percent != nil {
			allowed = max(allowed, *percent*math.Abs(baseline)/100)
		}
		return new(statistics.Round(baseline + sign*allowed))
	}
	return bound(l.MaxDrop, l.MaxDropPercent, -1), bound(l.MaxRise, l.MaxRisePercent, 1)
}

// fell reports whether a value has dropped by more than the limit. Either may be infinite.
func (l Limit) fell(before, now float64) bool {
	if math.IsInf(before, 1) {
		return l.MaxDrop != nil || l.MaxDropPercent != nil
	}
	low, _ := l.bounds(before)
	return low != nil && now < *low-tolerance(before)
}

// rose reports whether a value has risen by more than the limit. Either may be infinite.
func (l Limit) rose(before, now float64) bool {
	if math.IsInf(before, 1) {
		return false
	}
	_, high := l.bounds(before)
	return high != nil && now > *high+tolerance(*high)
}

// tolerance keeps rounding errors from failing a value that is exactly at its limit.
func tolerance(value float64) float64 { return 1e-9 * math.Abs(value) }

// metric is something that each sample may have a value for.
type metric struct {
	unit string
	// median is set for a metric that is compared by its median. The others are rates, which are compared by their means.
	median bool
	// population describes the samples that have a value, for a message.
	population string
	of         func(*query.BaselineSample) (value float64, has bool)
	// bound, if set, gives the lower bound of a sample that has no value.
	bound func(*query.BaselineSample) (value float64, has bool)
}

func metricOf(name string) (_ metric, known bool) {
	indicator := func(value *bool) (float64, bool) {
		if value != nil && *value {
			return 1, true
		}
		return 0, value != nil
	}
	m, err := projectors.ParseMeasure(name)
	switch {
	case name == acceptance || m.Outcome && m.Short == "verified":
		return metric{unit: query.UnitShare, population: "with a verdict", of: func(s *query.BaselineSample) (float64, bool) {
			return indicator(s.Accepted)
		}}, true
	case name == completion || m.Outcome && m.Short == "completed":
		return metric{unit: query.UnitShare, population: "whose end is known", of: func(s *query.BaselineSample) (float64, bool) {
			return indicator(s.Completed)
		}}, true
	case name == retries:
		return metric{unit: "retries per run", population: "in all", of: func(s *query.BaselineSample) (float64, bool) {
			return float64(len(s.Attempts) - 1), true
		}}, true
	case m.Outcome && m.Short == study.Score:
		return metric{unit: m.Unit, population: "with a score", of: func(s *query.BaselineSample) (float64, bool) {
			value, has := s.Measures[m.Short]
			return value, has
		}}, true
	case gateUnits[name] != "":
		return metric{unit: gateUnits[name], median: name == checkTime, population: "of the gate that have it", of: func(s *query.BaselineSample) (float64, bool) {
			value, has := s.Measures[name]
			return value, has
		}}, true
	case err != nil || m.Custom || m.Outcome || m.Rubric != "":
		return metric{}, false
	case m.Unit == query.UnitShare:
		return metric{unit: m.Unit, population: "that can show it", of: func(s *query.BaselineSample) (float64, bool) {
			value, has := s.Measures[m.Short]
			return value, has
		}}, true
	}
	// A run that gave up early was quick and cheap, which is no improvement.
	ifCompleted := func(s *query.BaselineSample, values map[string]float64) (float64, bool) {
		value, has := values[m.Short]
		return value, has && s.Completed != nil && *s.Completed
	}
	return metric{
		unit: m.Unit, median: true, population: "that completed and have a value",
		of:    func(s *query.BaselineSample) (float64, bool) { return ifCompleted(s, s.Measures) },
		bound: func(s *query.BaselineSample) (float64, bool) { return ifCompleted(s, s.LowerBounds) },
	}, true
}
