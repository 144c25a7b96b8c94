package page

import (
	"cmp"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
)

// columns is a chart of stacked amounts over time. Its lengths are out of Top and of Slots.
type columns struct {
	Title, Axis, Unit string
	Series            []layer
	Columns           []column
	Levels, Dates     []tick
	Top, Slots        float64
	// Partial is set if any column is.
	Partial bool
}

type column struct {
	Name, Href string
	Slot       float64
	Layers     []layer
	Height     float64
	// Partial marks a column that lacks some of its amounts.
	Partial bool
}

// layer is one series' amount in a column, or in all of them.
type layer struct {
	Name, Class, Href string
	Amount            contracts.Observation
	Top, Height       float64
}

type tick struct {
	At    float64
	Label string
}

// series is an observation to draw, or without one the attempts that started.
type series struct{ name, class, observation string }

var tokenBuckets = []series{
	{"output", "s1", contracts.OutputTokens}, {"input", "s2", contracts.InputTokens},
	{"cache write", "s3", contracts.CacheWriteTokens}, {"cache read", "s4", contracts.CacheReadTokens},
}

func (s series) of(g *query.Group) contracts.Observation {
	if s.observation != "" {
		return g.Observations[s.observation].Observation
	}
	return contracts.Exactly(float64(startedIn(g)))
}

// startedIn counts the attempts whose start lies in a group.
func startedIn(g *query.Group) (started int) {
	for _, n := range g.States {
		started += n
	}
	return started
}

// OverTime gives the charts of activity, tokens and cost, or none if no attempt has a time.
func (s *Summary) OverTime() any {
	periods, step := periodsOf(s.Days)
	if len(periods) == 0 {
		return nil
	}
	chart := func(title, axis, unit string, all ...series) *columns {
		c := &columns{Title: title, Axis: axis + " per " + step.name, Unit: unit, Slots: float64(len(periods)), Dates: step.dates(periods)}
		c.fill(s, periods, all)
		return c
	}
	return []*columns{
		chart("Activity", "attempts started", "attempts", series{"attempts", "s1", ""}),
		chart("Usage", "tokens", "tokens", tokenBuckets...),
		chart("Estimated cost", "US dollars", "USD", series{"at list prices", "s1", contracts.EstimatedCost}),
	}
}

// Undated counts the attempts that those charts lack, as their start has no time.
func (s *Summary) Undated() (n int) {
	for _, g := range s.Days {
		if keyOf(g, "day") == "" {
			n += startedIn(g)
		}
	}
	return n
}

func (c *columns) fill(s *Summary, periods []period, all []series) {
	for _, each := range all {
		c.Series = append(c.Series, layer{Name: each.name, Class: each.class, Href: s.To("sort", "-"+cmp.Or(each.observation, "started"))})
	}
	for slot, p := range periods {
		from, to := p.from.Format(time.DateOnly), p.to.AddDate(0, 0, -1).Format(time.DateOnly)
		col := column{Name: p.name, Slot: float64(slot), Href: s.To("active", from+".."+to)}
		if all[0].observation == "" {
			col.Href = s.To("started", from+".."+to)
		}
		for i, each := range all {
			l := layer{Name: each.name, Class: each.class}
			for _, g := range p.days {
				l.Amount = l.Amount.Plus(each.of(g), false)
			}
			if l.Amount.Value != nil {
				l.Height = *l.Amount.Value
			}
			col.Height, col.Partial = col.Height+l.Height, col.Partial || l.Amount.Lacking > 0
			l.Top, c.Series[i].Amount = col.Height, c.Series[i].Amount.Plus(l.Amount, false)
			col.Layers = append(col.Layers, l)
		}
		if col.Height > 0 || col.Partial {
			c.Columns, c.Top, c.Partial = append(c.Columns, col), max(c.Top, col.Height), c.Partial || col.Partial
		}
	}
	c.scale()
}

// scale raises the top to a round number, and sets the levels below it.
func (c *columns) scale() {
	step := Step(c.Top, 4)
	if c.Unit != "USD" {
		step = max(math.Floor(step), 1)
	}
	steps := max(math.Ceil(c.Top/step), 1)
	c.Top = steps * step
	for i := range int(steps) + 1 {
		at := float64(i) * step
		label := brief(at)
		if c.Unit == "USD" {
			label = "$" + label
		}
		c.Levels = append(c.Levels, tick{at, label})
	}
}

// Step returns the least round number of which so many cover a length.
func Step(length float64, many int) float64 {
	if length <= 0 {
		return 1
	}
	least := length / float64(many)
	magnitude := math.Pow(10, math.Floor(math.Log10(least)))
	for _, factor := range []float64{1, 2, 5} {
		if factor*magnitude >= least {
			return factor * magnitude
		}
	}
	return 10 * magnitude
}

func brief(n float64) string {
	prefix := ""
	if n >= 1000 {
		n, prefix = humanize.ComputeSI(n)
	}
	return strconv.FormatFloat(n, 'f', -1, 32) + strings.Replace(prefix, "G", "B", 1)
}
