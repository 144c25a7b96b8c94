package page

import (
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
)

// columnChart is a chart of stacked amounts over time. Its vertical axis runs from 0 to Top, and its horizontal axis has Slots columns.
type columnChart struct {
	Title, Axis, Unit string
	Series            []layer
	Columns           []column
	YTicks, XTicks    []tick
	Top, Slots        float64
	// Partial is set if any column is partial.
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

// series is an observation to draw. If observation is empty, it is the number of attempts that started.
type series struct{ name, class, observation string }

var tokenBuckets = []series{
	{"output", "s1", contracts.OutputTokens}, {"input", "s2", contracts.InputTokens},
	{"cache write", "s3", contracts.CacheWriteTokens}, {"cache read", "s4", contracts.CacheReadTokens},
}

func (s series) amountIn(g *query.Group) contracts.Observation {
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

// TimeCharts gives the charts of activity, tokens and cost, or none if no attempt has a time.
func (s *Summary) TimeCharts() any {
	periods, length := periodsOf(s.Days)
	if len(periods) == 0 {
		return nil
	}
	chart := func(title, axis, unit string, all ...series) *columnChart {
		c := &columnChart{Title: title, Axis: axis + " per " + length.name, Unit: unit, Slots: float64(len(periods)), XTicks: length.ticks(periods)}
		c.fill(s, periods, all)
		return c
	}
	return []*columnChart{
		chart("Activity", "attempts started", "attempts", series{"attempts", "s1", ""}),
		chart("Usage", "tokens", "tokens", tokenBuckets...),
		chart("Estimated cost", "US dollars", "USD", series{"at list prices", "s1", contracts.EstimatedCost}),
	}
}

// Undated counts the attempts that the charts over time leave out, because their start time is unknown.
func (s *Summary) Undated() (n int) {
	for _, g := range s.Days {
		if keyOf(g, "day") == "" {
			n += startedIn(g)
		}
	}
	return n
}

func (c *columnChart) fill(s *Summary, periods []period, all []series) {
	link := func(first, last period, observation string) string {
		days := first.from.Format(time.DateOnly) + ".." + last.to.AddDate(0, 0, -1).Format(time.DateOnly)
		if observation == "" {
			return s.URL("started", days)
		}
		return s.URL("active", days, "sort", "-"+observation)
	}
	for _, current := range all {
		c.Series = append(c.Series, layer{Name: current.name, Class: current.class, Href: link(periods[0], periods[len(periods)-1], current.observation)})
	}
	for slot, p := range periods {
		col := column{Name: p.name, Slot: float64(slot), Href: link(p, p, all[0].observation)}
		for i, current := range all {
			l := layer{Name: current.name, Class: current.class}
			for _, g := range p.days {
				l.Amount = l.Amount.Plus(current.amountIn(g), false)
			}
			if l.Amount.Value != nil {
				l.Height = *l.Amount.Value
			}
			col.Height += l.Height
			col.Partial = col.Partial || l.Amount.Lacking > 0
			l.Top = col.Height
			c.Series[i].Amount = c.Series[i].Amount.Plus(l.Amount, false)
			col.Layers = append(col.Layers, l)
		}
		if col.Height > 0 || col.Partial {
			c.Columns = append(c.Columns, col)
			c.Top = max(c.Top, col.Height)
			c.Partial = c.Partial || col.Partial
		}
	}
	c.setYAxis()
}

// setYAxis raises Top to a round number, and sets the ticks up to it.
func (c *columnChart) setYAxis() {
	step := TickStep(c.Top, 4)
	if c.Unit != "USD" {
		step = max(math.Floor(step), 1)
	}
	steps := max(math.Ceil(c.Top/step), 1)
	c.Top = steps * step
	for i := range int(steps) + 1 {
		at := float64(i) * step
		label := formatSI(at)
		if c.Unit == "USD" {
			label = "$" + label
		}
		c.YTicks = append(c.YTicks, tick{at, label})
	}
}

// TickStep returns the smallest round step (1, 2 or 5 times a power of ten) that covers a length in at most maxSteps steps.
func TickStep(length float64, maxSteps int) float64 {
	if length <= 0 {
		return 1
	}
	minStep := length / float64(maxSteps)
	magnitude := math.Pow(10, math.Floor(math.Log10(minStep)))
	for _, factor := range []float64{1, 2, 5} {
		if factor*magnitude >= minStep {
			return factor * magnitude
		}
	}
	return 10 * magnitude
}

// formatSI formats a number with an SI prefix, but with B for billions.
func formatSI(n float64) string {
	prefix := ""
	if n >= 1000 {
		n, prefix = humanize.ComputeSI(n)
	}
	return strconv.FormatFloat(n, 'f', -1, 32) + strings.Replace(prefix, "G", "B", 1)
}
