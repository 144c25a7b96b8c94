package page

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
)

func days(dates ...string) (all []*query.Group) {
	for _, date := range dates {
		g := &query.Group{
			Key: map[string]*string{"day": &date}, States: map[contracts.State]int{contracts.StateCompleted: 3}, Observations: map[string]*query.ObservationTotal{},
		}
		for _, bucket := range tokenBuckets {
			g.Observations[bucket.observation] = &query.ObservationTotal{Observation: contracts.Exactly(100)}
		}
		g.Observations[contracts.EstimatedCost] = &query.ObservationTotal{Observation: contracts.Unknown("no price")}
		all = append(all, g)
	}
	return all
}

func TestDaysFallIntoPeriodsThatFit(t *testing.T) {
	for _, c := range []struct {
		dates, step, links string
	}{
		{"2026-03-04", "day", "2026-03-04..2026-03-04"},
		{"2026-01-04 2026-01-05 2026-01-11 2026-06-01", "week", "2025-12-29..2026-01-04 2026-01-05..2026-01-11 2026-06-01..2026-06-07"},
		{"2024-01-31 2024-02-29 2026-06-01", "month", "2024-01-01..2024-01-31 2024-02-01..2024-02-29 2026-06-01..2026-06-30"},
		{"1970-01-02 2026-06-01", "year", "1970-01-01..1970-12-31 2026-01-01..2026-12-31"},
	} {
		dates := strings.Fields(c.dates)
		s := &Summary{Days: days(append(dates, "")...), Link: func(pairs ...string) string { return pairs[1] }}
		activity := s.TimeCharts().([]*columnChart)[0]
		var links []string
		for _, col := range activity.Columns {
			links = append(links, col.Href)
		}
		got := strings.Join(links, " ")
		if got != c.links || !strings.HasSuffix(activity.Axis, c.step) || *activity.Series[0].Amount.Value != float64(3*len(dates)) {
			t.Errorf("%s: %s, with %v in %s", c.dates, activity.Axis, *activity.Series[0].Amount.Value, got)
		}
		if s.Undated() != 3 {
			t.Errorf("%s: %d attempts are said to have no date, of 3", c.dates, s.Undated())
		}
	}
}

func TestAnUnknownAmountIsMarkedAndNotDrawn(t *testing.T) {
	charts := (&Summary{Days: days("2026-03-04")}).TimeCharts().([]*columnChart)
	if tokens := charts[1]; tokens.Partial || tokens.Top != 400 || tokens.Columns[0].Layers[2].Top != 300 {
		t.Errorf("tokens: %+v", tokens)
	}
	if cost := charts[2]; !cost.Columns[0].Partial || cost.Columns[0].Height != 0 || cost.Series[0].Amount.Value != nil {
		t.Errorf("cost: %+v", cost)
	}
}

func TestDiffKeepsWhatDidNotChange(t *testing.T) {
	for _, c := range []struct{ removed, added, want string }{
		{"a\nsame\nb\n", "same\nc\nd", "-a[]| same[]|-b[]|+c[]|+d[]"},
		{"", "new", "+new[]"},
		{"return größe + 1", "return grüße + 1", "-return [größe] + 1|+return [grüße] + 1"},
		{"call(a)", "call(a, b)", "-call(a[])|+call(a[, b])"},
		{"        one thing", "        quite another", "-        one thing[]|+        quite another[]"},
	} {
		var lines []string
		for _, l := range diff(contracts.Change{Removed: c.removed, Added: c.added}) {
			lines = append(lines, l.Sign+l.Before+"["+l.Changed+"]"+l.After)
		}
		if d := cmp.Diff(c.want, strings.Join(lines, "|")); d != "" {
			t.Error(d)
		}
	}
}
