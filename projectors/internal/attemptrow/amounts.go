package attemptrow

import (
	"cmp"
	"math"
	"slices"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/study"
	"github.com/ebo/ebo/projectors/observations"
)

// Amounts is the observations of an attempt, or of a part of one.
type Amounts struct {
	// Values are in the order of [Standard], followed by the row's Extra. NaN stands for an unknown value.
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

// Gap returns the reason why a value is not exact, or "" if it is exact.
func (a *Amounts) Gap(at int) string {
	for i := range a.Gaps {
		if a.Gaps[i].At == at {
			return a.Gaps[i].Reason
		}
	}
	return ""
}

// Part holds the amounts that belong to one place. It has only some values, and At gives their indexes in the row's values.
type Part struct {
	observations.Place
	At []int
	Amounts
}

// Extent says whether a report by day, model or subagent needs the attempt's parts.
type Extent struct {
	// From and To are the first and the last quarter of an hour that has a part.
	From, To contracts.Time
	// OtherModel is set if a part belongs to another model than the main one, and Subagents if a part belongs to a subagent.
	OtherModel, Subagents bool
}

// StandardIndex returns the index of an observation in [Standard], or -1.
func StandardIndex(name string) int {
	return slices.IndexFunc(Standard, func(d contracts.Definition) bool { return d.Name == name })
}

// Index returns the index of an observation in the row's values, or -1.
func (row *Row) Index(name string) int {
	if i := slices.Index(row.Extra, name); i >= 0 {
		return len(Standard) + i
	}
	return StandardIndex(name)
}

func (row *Row) setAmounts(all map[string]contracts.Observation) {
	for i, d := range Standard {
		row.add(i, all[d.Name])
	}
	for _, name := range observations.Names(all) {
		if StandardIndex(name) < 0 {
			row.add(len(row.Values), all[name])
			row.Extra = append(row.Extra, name)
		}
	}
}

func (a *Amounts) add(at int, o contracts.Observation) {
	a.Values = append(a.Values, *cmp.Or(o.Value, new(math.NaN())))
	a.RateDate = cmp.Or(o.RateDate, a.RateDate)
	if o.Value == nil || o.Lacking > 0 {
		a.Gaps = append(a.Gaps, Gap{at, cmp.Or(o.Reason, "it was not recorded")})
	}
}

func (row *Row) divide(cells []observations.Cell) []Part {
	parts, extent := make([]Part, len(cells)), Extent{From: row.Started, To: row.Started}
	for i, cell := range cells {
		parts[i].Place = cell.Place
		for _, name := range observations.Names(cell.Values) {
			if at := row.Index(name); at >= 0 {
				parts[i].At = append(parts[i].At, at)
				parts[i].add(at, cell.Values[name])
			}
		}
		extent.From = min(extent.From, cell.Quarter)
		extent.To = max(extent.To, cell.Quarter)
		extent.OtherModel = extent.OtherModel || cell.Model != row.Model
		extent.Subagents = extent.Subagents || cell.Subagent != ""
	}
	row.Extent = extent
	return parts
}

// Sum adds up some of the attempt's parts. A count that none of the parts has is zero, unless it is unknown for the whole
// attempt. A peak or a duration that none of them has is left without a value, and the active time of parts that did
// work, or whose work is not recorded, is then unknown.
func (row *Row) Sum(parts []*Part) Amounts {
	sum := Amounts{Values: make([]float64, len(row.Values))}
	for at := range sum.Values {
		sum.Values[at] = math.NaN()
	}
	for _, part := range parts {
		for i, at := range part.At {
			value, total := part.Values[i], &sum.Values[at]
			switch {
			case math.IsNaN(value):
			case math.IsNaN(*total):
				*total = value
			case isPeak(at):
				*total = max(*total, value)
			default:
				*total += value
			}
		}
		sum.Gaps = append(sum.Gaps, part.Gaps...)
		sum.RateDate = EarlierDate(sum.RateDate, part.RateDate)
	}
	mayHaveWorked := slices.ContainsFunc(workIndexes, func(at int) bool { return sum.Values[at] > 0 || sum.Gap(at) != "" })
	// No part has the verifier's score. It lies with the attempt's start, as the duration does.
	score := row.Index(study.Score)
	if score >= 0 && slices.ContainsFunc(parts, func(part *Part) bool { return slices.Contains(part.At, durationIndex) }) {
		sum.Values[score] = row.Values[score]
	}
	for at, value := range sum.Values {
		switch {
		case !math.IsNaN(value) || sum.Gap(at) != "":
		case math.IsNaN(row.Values[at]):
			sum.Gaps = append(sum.Gaps, Gap{at, row.Gap(at)})
		case at == activeIndex && mayHaveWorked:
			sum.Gaps = append(sum.Gaps, Gap{at, "the records do not show its time apart from that of other work"})
		case !isPeak(at) && at != durationIndex && at != score:
			sum.Values[at] = 0
		}
	}
	return sum
}

var (
	durationIndex, activeIndex = StandardIndex(contracts.Duration), StandardIndex(contracts.ActiveSeconds)
	// workIndexes are of the observations that show that a model worked.
	workIndexes = []int{StandardIndex(contracts.OutputTokens), StandardIndex(contracts.ModelRequests), StandardIndex(contracts.ToolCalls)}
)

// With returns a copy of the amounts, in which some standard observations are those of other.
func (a *Amounts) With(other Amounts, replaced func(contracts.Definition) bool) Amounts {
	mixed := Amounts{Values: slices.Clone(a.Values), RateDate: a.RateDate}
	for at := range mixed.Values {
		from := a
		if at < len(Standard) && replaced(Standard[at]) {
			from = &other
		}
		mixed.Values[at] = from.Values[at]
		if reason := from.Gap(at); reason != "" {
			mixed.Gaps = append(mixed.Gaps, Gap{at, reason})
		}
	}
	return mixed
}

func isPeak(at int) bool { return at < len(Standard) && Standard[at].Peak }

// EarlierDate returns the earlier of two dates, either of which may be missing.
func EarlierDate(x, y string) string { return min(cmp.Or(x, y), cmp.Or(y, x)) }
