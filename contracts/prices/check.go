package prices

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/ebo/ebo/contracts/parse/config"
)

// maxNumber is far above any rate or factor, and keeps every estimate finite.
const maxNumber = 1e9

func (t *Table) check(faults config.Faults) {
	if t.Schema != Schema {
		faults.Add("schema", "must be %s", Schema)
	}
	checkDate(faults, "date", t.Date)
	if len(t.Models) == 0 {
		faults.Add("models", "must list at least one model")
	}
	taken := make(map[string]bool)
	for i := range t.Models {
		t.Models[i].check(faults.In("models[%d]", i), taken)
	}
}

func (m *Model) check(faults config.Faults, taken map[string]bool) {
	for i, name := range m.names() {
		field := "name"
		if i > 0 {
			field = fmt.Sprintf("aliases[%d]", i-1)
		}
		if fold(name) == "" {
			faults.Add(field, "is missing")
		} else if taken[fold(name)] {
			faults.Add(field, "%q is listed twice", name)
		}
		taken[fold(name)] = true
	}
	m.TokenRates.check(faults)
	previous := ""
	for i, period := range m.Earlier {
		faults := faults.In("earlier[%d]", i)
		period.check(faults)
		checkDate(faults, "before", period.Before)
		if isDay(period.Before) && period.Before <= previous {
			faults.Add("before", "must be later than %s; list the oldest rates first", previous)
		}
		previous = period.Before
	}
	m.checkTiers(faults.In("tiers"))
	if m.Regional != nil && !isFactor(*m.Regional) {
		faults.Add("regional", "must be a factor above zero, such as 1.1")
	}
	if m.WebSearch != nil && !isPrice(*m.WebSearch) {
		faults.Add("webSearch", "must be US dollars for a thousand searches")
	}
	if strings.TrimSpace(m.Source) == "" {
		faults.Add("source", "is missing; say where the rates come from, such as the price list's URL")
	}
	checkDate(faults, "date", m.Date)
}

// checkTiers also puts the tiers' names in lower case, as Estimate looks them up.
func (m *Model) checkTiers(faults config.Faults) {
	if len(m.Tiers) == 0 {
		return
	}
	tiers := make(map[string]float64)
	for _, name := range slices.Sorted(maps.Keys(m.Tiers)) {
		factor, lower := m.Tiers[name], strings.ToLower(name)
		if !isFactor(factor) {
			faults.Add(name, "must be a factor above zero, such as 0.5 or 2")
		}
		if _, twice := tiers[lower]; twice {
			faults.Add(name, "is listed twice")
		}
		tiers[lower] = factor
	}
	m.Tiers = tiers
}

func (r TokenRates) check(faults config.Faults) {
	r.Rates.check(faults)
	var previous int64
	for i, long := range r.LongContext {
		faults := faults.In("longContext[%d]", i)
		long.check(faults)
		if long.Above <= previous {
			faults.Add("above", "must be a number of tokens greater than %d", previous)
		}
		previous = long.Above
	}
}

func (r Rates) check(faults config.Faults) {
	for _, rate := range []struct {
		field    string
		value    *float64
		required bool
	}{
		{"input", r.Input, true},
		{"cacheRead", r.CacheRead, false},
		{"cacheWrite", r.CacheWrite, false},
		{"cacheWriteHour", r.CacheWriteHour, false},
		{"output", r.Output, true},
	} {
		switch {
		case rate.value == nil && rate.required:
			faults.Add(rate.field, "is missing; give US dollars for a million tokens")
		case rate.value == nil:
		case *rate.value < 0:
			faults.Add(rate.field, "must not be negative")
		case *rate.value > maxNumber:
			faults.Add(rate.field, "is not a possible price")
		}
	}
}

func checkDate(faults config.Faults, field, date string) {
	if !isDay(date) {
		faults.Add(field, "must be a day, as YYYY-MM-DD")
	}
}

func isDay(text string) bool {
	_, err := time.Parse(time.DateOnly, text)
	return err == nil
}

func isPrice(n float64) bool { return n >= 0 && n <= maxNumber }

func isFactor(n float64) bool { return n > 0 && n <= maxNumber }
