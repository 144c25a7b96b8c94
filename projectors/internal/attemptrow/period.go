package attemptrow

import (
	"fmt"
	"time"

	"github.com/ebo/ebo/contracts"
)

// Periods maps each key that is a stretch of the calendar to the function that names a time's. The names sort as the times do.
var Periods = map[string]func(time.Time) string{
	"day":   func(t time.Time) string { return t.Format(time.DateOnly) },
	"month": func(t time.Time) string { return t.Format("2006-01") },
	"week": func(t time.Time) string {
		year, week := t.ISOWeek()
		return fmt.Sprintf("%04d-W%02d", year, week)
	},
}

// Zone returns the time zone with an IANA name, or UTC for none.
func Zone(name string) (*time.Location, error) {
	zone, err := time.LoadLocation(name)
	if err != nil {
		return nil, contracts.Usagef("%q is not a time zone; give a name such as Europe/Paris or UTC", name)
	}
	return zone, nil
}

// PeriodNamer returns the function that names the period of a time, or gives "" for an unknown time. The key is one of
// [Periods]. It caches by the quarter of an hour, which lies within one day in every time zone.
func PeriodNamer(key string, zone *time.Location) func(contracts.Time) string {
	format, names := Periods[key], map[contracts.Time]string{}
	return func(t contracts.Time) string {
		if t == 0 {
			return ""
		}
		t -= t % contracts.Time((15 * time.Minute).Microseconds())
		if names[t] == "" {
			names[t] = format(t.UTC().In(zone))
		}
		return names[t]
	}
}
