package baseline

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/contracts/statistics"
)

// Status is the outcome of a check.
type Status string

// The statuses.
const (
	Pass          Status = "pass"
	Insufficient  Status = "insufficient-data"
	NotComparable Status = "not-comparable"
	Regression    Status = "regression"
)

// Statuses lists them from the best to the worst.
func Statuses() []Status { return []Status{Pass, Insufficient, NotComparable, Regression} }

// Result is the outcome of checking some runs against a baseline.
type Result struct {
	// Status is the worst of the checks'.
	Status Status `json:"status"`
	// Succeeded is set for a pass, and for anything but a regression if the thresholds allow that.
	Succeeded      bool     `json:"succeeded"`
	AllowUndecided bool     `json:"allowUndecided"`
	Checks         []Check  `json:"checks"`
	Notes          []string `json:"notes"`
}

// Check is one metric of one task.
type Check struct {
	Task   string `json:"task"`
	Metric string `json:"metric"`
	Unit   string `json:"unit"`
	// Statistic is median, or mean for a rate.
	Statistic string `json:"statistic"`
	Status    Status `json:"status"`
	// Reason says why the check did not pass.
	Reason   string   `json:"reason,omitzero"`
	Baseline Estimate `json:"baseline"`
	Current  Estimate `json:"current"`
	// Low and High bound what the thresholds allow. They, and Change, are null where nothing was compared.
	Low    *float64 `json:"low"`
	High   *float64 `json:"high"`
	Change *float64 `json:"change"`
	// RelativeChange is also null where the baseline is zero.
	RelativeChange *float64 `json:"relativeChange"`
}

// Estimate is one side of a check.
type Estimate struct {
	Value *float64 `json:"value"`
	// Samples counts the samples behind the value, and Runs all the side's runs of the task.
	Samples int `json:"samples"`
	Runs    int `json:"runs"`
	// Lacking counts the samples that are lower bounds, if they make the value a lower bound too.
	Lacking int `json:"lacking,omitzero"`
	// greatest is the most that the value can be.
	greatest float64
}

// Check compares some samples with the baseline, task by task. Samples that are in the baseline do not count.
func (b *Baseline) Check(samples []*query.BaselineSample, t *Thresholds) *Result {
	r := &Result{Status: Pass, AllowUndecided: t.AllowUndecided}
	newSamples, current := slices.DeleteFunc(slices.Clone(samples), b.containsFunc()), map[string]replicas{}
	if own := len(samples) - len(newSamples); own > 0 {
		r.Notes = append(r.Notes, fmt.Sprintf("runs that are the baseline's own, and so are left out: %d", own))
	}
	for _, task := range byTask(newSamples) {
		current[task[0].Task] = task
	}
	for _, recorded := range byTask(b.Samples) {
		task := recorded[0].Task
		reason := whyNotComparable(recorded, current[task])
		for _, name := range slices.Sorted(maps.Keys(t.Limits)) {
			c := t.checkOne(name, recorded, current[task], reason)
			r.Checks = append(r.Checks, c)
			if slices.Index(Statuses(), c.Status) > slices.Index(Statuses(), r.Status) {
				r.Status = c.Status
			}
		}
		delete(current, task)
	}
	if len(current) > 0 {
		r.Notes = append(r.Notes, "tasks that the baseline lacks, and so are not checked: "+strings.Join(slices.Sorted(maps.Keys(current)), ", "))
	}
	if slices.ContainsFunc(slices.Concat(b.Samples, newSamples), func(s *query.BaselineSample) bool { return s.Trial == "" && len(s.Attempts) > 1 }) {
		r.Notes = append(r.Notes, "attempts of a task that have no trial count as retries of one run; label their trials if they are separate runs")
	}
	if len(r.Checks) == 0 {
		r.Status = Insufficient
		r.Notes = append(r.Notes, "the baseline has no runs")
	}
	r.Succeeded = r.Status == Pass || t.AllowUndecided && r.Status != Regression
	return r
}

// whyNotComparable says why a task's samples cannot be compared with the baseline's, or returns "".
func whyNotComparable(recorded, current replicas) string {
	if len(current) == 0 {
		return ""
	}
	before, now := recorded.criteria(), current.criteria()
	switch {
	case recorded.whyNotReplicas() != "":
		return "the baseline's runs " + recorded.whyNotReplicas()
	case current.whyNotReplicas() != "":
		return "the current runs " + current.whyNotReplicas()
	case recorded[0].TaskRevision != current[0].TaskRevision:
		return fmt.Sprintf("the task's revision is %q, and was %q in the baseline; record a new one", current[0].TaskRevision, recorded[0].TaskRevision)
	case len(before) > 0 && len(now) > 0 && !slices.Equal(before, now):
		return fmt.Sprintf("the task is checked for %s, and was for %s in the baseline", strings.Join(now, ", "), strings.Join(before, ", "))
	}
	return ""
}

func (t *Thresholds) checkOne(name string, recorded, current replicas, incomparable string) Check {
	m, _ := metricOf(name)
	c := Check{Task: recorded[0].Task, Metric: name, Unit: m.unit, Statistic: "mean", Status: Pass, Baseline: m.estimate(recorded), Current: m.estimate(current)}
	if m.median {
		c.Statistic = "median"
	}
	switch {
	case incomparable != "":
		c.Status, c.Reason = NotComparable, incomparable
	case len(current) == 0:
		c.Status, c.Reason = Insufficient, "there is no new run of the task"
	case min(c.Baseline.Samples, c.Current.Samples) < t.MinSamples:
		c.Status, c.Reason = Insufficient, fmt.Sprintf("each side needs %d runs %s; the baseline has %d, and the current runs %d",
			t.MinSamples, m.population, c.Baseline.Samples, c.Current.Samples)
	default:
		c.decide(t.Limits[name])
	}
	return c
}

// decide compares the current value with the baseline's. A pass or a regression must hold whatever the true values behind the
// lower bounds on either side are.
func (c *Check) decide(limit Limit) {
	before, now := *c.Baseline.Value, *c.Current.Value
	c.Low, c.High = limit.bounds(before)
	if c.Baseline.Lacking+c.Current.Lacking == 0 {
		c.Change = new(statistics.Round(now - before))
		c.RelativeChange = statistics.Share(now-before, math.Abs(before))
	}
	switch {
	case limit.fell(before, c.Current.greatest):
		c.Status, c.Reason = Regression, "it fell by more than its limit"
	case limit.rose(c.Baseline.greatest, now):
		c.Status, c.Reason = Regression, "it rose by more than its limit"
	case limit.fell(c.Baseline.greatest, now) || limit.rose(before, c.Current.greatest):
		c.Status, c.Reason = Insufficient, "some runs have only a lower bound, and what they lack decides whether it is within its limit"
	}
}

func (m metric) estimate(samples replicas) Estimate {
	var values, bounds []float64
	for _, s := range samples {
		if value, has := m.of(s); has {
			values = append(values, value)
		} else if m.bound != nil {
			if value, has := m.bound(s); has {
				bounds = append(bounds, value)
			}
		}
	}
	e := Estimate{Samples: len(values) + len(bounds), Runs: len(samples)}
	if e.Samples == 0 {
		return e
	}
	if !m.median {
		e.greatest = statistics.Round(statistics.Mean(values))
		e.Value = new(e.greatest)
		return e
	}
	least, greatest := statistics.MedianRange(values, bounds)
	e.Value = new(statistics.Round(least))
	e.greatest = greatest
	if greatest > least {
		e.Lacking = len(bounds)
	} else {
		e.greatest = *e.Value
	}
	return e
}
