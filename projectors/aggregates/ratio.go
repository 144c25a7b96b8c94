package aggregates

import (
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/contracts/statistics"
)

// ratio accumulates the numerator, the denominator and the exclusions of a metric.
type ratio struct {
	numerator, denominator float64
	exclusions             query.Exclusions
	lacking                int
}

func (c *ratio) add(numerator, denominator float64, problem string) {
	if problem != "" {
		c.exclusions.Add(problem, 1)
		return
	}
	c.numerator += numerator
	c.denominator += denominator
}

func (c ratio) metric(unit, population string) query.Metric {
	m := query.Metric{
		Status: "available", Population: population, Unit: unit,
		Numerator: statistics.Round(c.numerator), Denominator: c.denominator, Exclusions: c.exclusions,
	}
	if c.denominator == 0 {
		m.Status = "unavailable"
	}
	return m
}

func (c ratio) rate(unit, population string) *query.Rate {
	m := c.metric(unit, population)
	return &query.Rate{Metric: m, Value: statistics.Share(m.Numerator, m.Denominator), Interval: statistics.Wilson(m.Numerator, m.Denominator), Lacking: c.lacking}
}
