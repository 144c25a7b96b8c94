package attemptrow

import (
	"cmp"
	"math"
	"slices"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/projectors/observations"
)

// Amounts is the observations of an attempt, or of a part of one.
type Amounts struct {
	// Values are in the order of [Standard], and then of the brief's Extra. NaN is no value.
	Values []float64
	Gaps   []Gap
	// RateDate is the date of the oldest prices behind the estimated cost.
	RateDate string
}

// Gap says why the value at an index is unknown, or only a lower bound.
type Gap struct {
	At     int
	Reason string
}

// Gap returns why a value is not exact, or nothing if it is.
func (a *Amounts) Gap(at int) string {
	for i := range a.Gaps {
		if a.Gaps[i].At == at {
			return a.Gaps[i].Reason
		}
	}
	return ""
}

// Part is the amounts that lie in one place. It lists only those that it has.
type Part struct {
	observations.Place
	At []int
	Amounts
}

// Extent says whether a report by day, model or subagent needs the attempt's parts.
type Extent struct {
	// From and To are the first and the last quarter of an hour that has a part.
	From, To contracts.Time
	// OtherModel and Subagents are set if a part is not the main model's, or the main agent's.
	OtherModel, Subagents bool
}

// StandardIndex returns where an observation is in [Standard], or -1.
func StandardIndex(name string) int {
	return slices.IndexFunc(Standard, func(d contracts.Definition) bool { return d.Name == name })
}

// Index returns where an observation is in the brief's values, or -1.
func (b *Row) Index(name string) int {
	if i := slices.Index(b.Extra, name); i >= 0 {
		return len(Standard) + i
	}
	return StandardIndex(name)
}

func (b *Row) setAmounts(all map[string]contracts.Observation) {
	for i, d := range Standard {
		b.add(i, all[d.Name])
	}
	for _, name := range observations.Names(all) {
		if StandardIndex(name) < 0 {
			b.add(len(b.Values), all[name])
			b.Extra = append(b.Extra, name)
		}
	}
}

func (a *Amounts) add(at int, o contracts.Observation) {
	a.Values, a.RateDate = append(a.Values, *cmp.Or(o.Value, new(math.NaN()))), cmp.Or(o.RateDate, a.RateDate)
	if o.Value == nil || o.Lacking > 0 {
		a.Gaps = append(a.Gaps, Gap{at, cmp.Or(o.Reason, "it was not recorded")})
	}
}

func (b *Row) divide(cells []observations.Cell) []Part {
	parts, extent := make([]Part, len(cells)), Extent{From: b.Started, To: b.Started}
	for i, cell := range cells {
		parts[i].Place = cell.Place
		for _, name := range observations.Names(cell.Values) {
			if at := b.Index(name); at >= 0 {
				parts[i].At = append(parts[i].At, at)
				parts[i].add(at, cell.Values[name])
			}
		}
		extent.From, extent.To = min(extent.From, cell.Quarter), max(extent.To, cell.Quarter)
		extent.OtherModel, extent.Subagents = extent.OtherModel || cell.Model != b.Model, extent.Subagents || cell.Subagent != ""
	}
	b.Extent = extent
	return parts
}

// Sum returns what some of the attempt's parts add up to. A count that none of them has
// is zero, unless the attempt's own is unknown; a peak or a duration that none has is left without a value.
func (b *Row) Sum(parts []*Part) Amounts {
	sum := Amounts{Values: make([]float64, len(b.Values))}
	for at := range sum.Values {
		sum.Values[at] = math.NaN()
	}
	for _, part := range parts {
		for i, at := range part.At {
			switch value, total := part.Values[i], &sum.Values[at]; {
			case math.IsNaN(value):
			case math.IsNaN(*total):
				*total = value
			case isPeak(at):
				*total = max(*total, value)
			default:
				*total += value
			}
		}
		sum.Gaps, sum.RateDate = append(sum.Gaps, part.Gaps...), Oldest(sum.RateDate, part.RateDate)
	}
	for at, value := range sum.Values {
		switch {
		case !math.IsNaN(value) || sum.Gap(at) != "":
		case math.IsNaN(b.Values[at]):
			sum.Gaps = append(sum.Gaps, Gap{at, b.Gap(at)})
		case !isPeak(at) && at != durationIndex:
			sum.Values[at] = 0
		}
	}
	return sum
}

var durationIndex = StandardIndex(contracts.Duration)

func isPeak(at int) bool { return at < len(Standard) && Standard[at].Peak }

// Oldest returns the earlier of two dates, either of which may be missing.
func Oldest(x, y string) string { return min(cmp.Or(x, y), cmp.Or(y, x)) }
