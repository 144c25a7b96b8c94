package page

import (
	"time"

	"github.com/ebo/ebo/contracts/query"
)

// A chart has at least and, unless it spans centuries, at most so many columns.
const fewPeriods, manyPeriods = 10, 62

// period is the days of one column. Its dates are those of a calendar, in no zone.
type period struct {
	name     string
	from, to time.Time
	days     []*query.Group
}

// step is a length of period.
type step struct {
	name         string
	months, days int
	// title and label are layouts, for a column and for the axis.
	title, label string
	start        func(time.Time) time.Time
}

var steps = []step{
	{"day", 0, 1, "Mon 2 Jan 2006", "2 Jan", func(t time.Time) time.Time { return t }},
	{"week", 0, 7, "Week of 2 Jan 2006", "2 Jan", func(t time.Time) time.Time { return t.AddDate(0, 0, -(int(t.Weekday())+6)%7) }},
	{"month", 1, 0, "January 2006", "Jan 2006", func(t time.Time) time.Time { return t.AddDate(0, 0, 1-t.Day()) }},
	{"year", 12, 0, "2006", "2006", func(t time.Time) time.Time { return t.AddDate(0, 0, 1-t.YearDay()) }},
}

func (s step) after(t time.Time, n int) time.Time { return t.AddDate(0, n*s.months, n*s.days) }

// periodsOf puts the groups of a report by day into the shortest periods that fit a chart.
func periodsOf(groups []*query.Group) (all []period, s step) {
	var (
		dates []time.Time
		days  []*query.Group
	)
	for _, g := range groups {
		if date, err := time.Parse(time.DateOnly, keyOf(g, "day")); err == nil {
			dates, days = append(dates, date), append(days, g)
		}
	}
	if len(dates) == 0 {
		return nil, s
	}
	first, last := dates[0], dates[len(dates)-1]
	for _, s = range steps {
		if s.after(s.start(first), manyPeriods).After(last) {
			break
		}
	}
	if padded := s.after(s.start(last), 1-fewPeriods); padded.Before(first) {
		first = padded
	}
	for from := s.start(first); !from.After(last); from = s.after(from, 1) {
		p := period{name: from.Format(s.title), from: from, to: s.after(from, 1)}
		for len(dates) > 0 && dates[0].Before(p.to) {
			p.days, dates, days = append(p.days, days[0]), dates[1:], days[1:]
		}
		all = append(all, p)
	}
	return all, s
}

// dates labels a few periods, away from the edges that would cut a label.
func (s step) dates(all []period) (ticks []tick) {
	every, label := (len(all)+3)/4, s.label
	if s.months == 0 && all[0].from.Year() != all[len(all)-1].from.Year() {
		label += " ’06"
	}
	for i := (len(all) - 1) % every / 2; i < len(all); i += every {
		ticks = append(ticks, tick{float64(i) + 0.5, all[i].from.Format(label)})
	}
	return ticks
}
