package page

import (
	"time"

	"github.com/ebo/ebo/contracts/query"
)

// A chart has at least minPeriods columns, and at most maxPeriods unless it spans more years than that.
const minPeriods, maxPeriods = 10, 62

// period is the range of days in one column. Its dates are calendar dates, without a time zone.
type period struct {
	name     string
	from, to time.Time
	days     []*query.Group
}

// periodLength is a day, a week, a month or a year.
type periodLength struct {
	name         string
	months, days int
	// title and label are time layouts, for a column's tooltip and for the axis.
	title, label string
	start        func(time.Time) time.Time
}

var periodLengths = []periodLength{
	{"day", 0, 1, "Mon 2 Jan 2006", "2 Jan", func(t time.Time) time.Time { return t }},
	{"week", 0, 7, "Week of 2 Jan 2006", "2 Jan", func(t time.Time) time.Time { return t.AddDate(0, 0, -(int(t.Weekday())+6)%7) }},
	{"month", 1, 0, "January 2006", "Jan 2006", func(t time.Time) time.Time { return t.AddDate(0, 0, 1-t.Day()) }},
	{"year", 12, 0, "2006", "2006", func(t time.Time) time.Time { return t.AddDate(0, 0, 1-t.YearDay()) }},
}

func (s periodLength) after(t time.Time, n int) time.Time { return t.AddDate(0, n*s.months, n*s.days) }

// periodsOf puts the groups of a report by day into the shortest periods that fit a chart.
func periodsOf(groups []*query.Group) (all []period, s periodLength) {
	var (
		dates []time.Time
		days  []*query.Group
	)
	for _, g := range groups {
		if date, err := time.Parse(time.DateOnly, keyOf(g, "day")); err == nil {
			dates = append(dates, date)
			days = append(days, g)
		}
	}
	if len(dates) == 0 {
		return nil, s
	}
	first := dates[0]
	last := dates[len(dates)-1]
	for _, s = range periodLengths {
		if s.after(s.start(first), maxPeriods).After(last) {
			break
		}
	}
	if padded := s.after(s.start(last), 1-minPeriods); padded.Before(first) {
		first = padded
	}
	for from := s.start(first); !from.After(last); from = s.after(from, 1) {
		p := period{name: from.Format(s.title), from: from, to: s.after(from, 1)}
		for len(dates) > 0 && dates[0].Before(p.to) {
			p.days = append(p.days, days[0])
			dates = dates[1:]
			days = days[1:]
		}
		all = append(all, p)
	}
	return all, s
}

// ticks labels a few periods. It avoids the chart's edges, which would cut a label off.
func (s periodLength) ticks(all []period) (ticks []tick) {
	interval := (len(all) + 3) / 4
	label := s.label
	if s.months == 0 && all[0].from.Year() != all[len(all)-1].from.Year() {
		label += " ’06"
	}
	for i := (len(all) - 1) % interval / 2; i < len(all); i += interval {
		ticks = append(ticks, tick{float64(i) + 0.5, all[i].from.Format(label)})
	}
	return ticks
}
