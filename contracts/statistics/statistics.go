// Package statistics describes samples and their uncertainty.
//
// Every interval is a two-sided 95% one. Results depend on the arguments alone, and
// a figure for which the sample is too small is nil, never zero.
package statistics

import (
	"math"
	"slices"
	"strconv"
)

// Z is the 97.5th percentile of the standard normal distribution.
const Z = 1.959963984540054

// Interval is a lower and an upper bound.
type Interval [2]float64

// Round keeps twelve significant digits, which hides the last bits in which
// processors and orders of summation differ.
func Round(x float64) float64 {
	if x == math.Trunc(x) {
		return x + 0 // a negative zero becomes zero
	}
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(x, 'e', 11, 64), 64)
	return rounded
}

// Share returns part over whole, or nil if the whole is empty.
func Share[N ~int | ~float64](part, whole N) *float64 {
	if whole == 0 {
		return nil
	}
	return new(Round(float64(part) / float64(whole)))
}

// Wilson returns the score interval of a proportion, or nil if the counts are not one.
func Wilson[N ~int | ~float64](successes, trials N) *Interval {
	if trials <= 0 || successes < 0 || successes > trials {
		return nil
	}
	k, n := float64(successes), float64(trials)
	centre, reach := (k+Z*Z/2)/(n+Z*Z), Z*math.Sqrt(k*(n-k)/n+Z*Z/4)/(n+Z*Z)
	bounds := Interval{Round(centre - reach), Round(centre + reach)}
	if successes == 0 {
		bounds[0] = 0
	}
	if successes == trials {
		bounds[1] = 1
	}
	return &bounds
}

// quantile interpolates between the two nearest of some sorted values, as R, NumPy
// and spreadsheets do by default. There must be at least one.
func quantile(sorted []float64, q float64) float64 {
	whole, fraction := math.Modf(q * float64(len(sorted)-1))
	below := sorted[int(whole)]
	if fraction == 0 {
		return below
	}
	return below + fraction*(sorted[int(whole)+1]-below)
}

// Spread says where a sample's values lie.
type Spread struct {
	Mean   float64 `json:"mean"`
	Min    float64 `json:"min"`
	Q1     float64 `json:"q1"`
	Median float64 `json:"median"`
	Q3     float64 `json:"q3"`
	Max    float64 `json:"max"`
}

// SpreadOf sorts the values and describes them. It returns nil if there are none.
func SpreadOf(values []float64) *Spread {
	if len(values) == 0 {
		return nil
	}
	slices.Sort(values)
	at := func(q float64) float64 { return Round(quantile(values, q)) }
	return &Spread{Mean: Round(Mean(values)), Min: at(0), Q1: at(0.25), Median: at(0.5), Q3: at(0.75), Max: at(1)}
}

// Mean returns the average of at least one value.
func Mean(values []float64) float64 {
	sum := 0.0
	for _, value := range values {
		sum += value
	}
	return sum / float64(len(values))
}

// PassAny is pass@k: the chance that at least one of k trials passes, when they are
// drawn without replacement from a task's trials. k must not exceed the trials.
func PassAny(passed, trials, k int) float64 { return 1 - PassAll(trials-passed, trials, k) }

// PassAll is pass^k: the chance that all of k such trials pass.
func PassAll(passed, trials, k int) float64 {
	chance := 1.0
	for i := range k {
		chance *= float64(max(passed-i, 0)) / float64(trials-i)
	}
	return chance
}
