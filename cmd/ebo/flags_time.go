package main

import (
	"errors"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/ebo/ebo/contracts"
)

func timeFlag(cmd *cobra.Command, into *contracts.Time, name, usage string) {
	cmd.Flags().Var(&timeValue{into: into, endOfDay: name == "until"}, name, usage)
}

// timeValue is the value of a time flag. It keeps its text, because a later flag may name another time zone.
type timeValue struct {
	into *contracts.Time
	text string
	// endOfDay makes a date without a time mean the end of that day.
	endOfDay bool
}

func (v *timeValue) String() string { return v.text }

func (v *timeValue) Type() string { return "time" }

func (v *timeValue) Set(text string) error {
	v.text = text
	return v.parseIn(time.Local)
}

func (v *timeValue) parseIn(zone *time.Location) error {
	t, wholeDay, err := parseTime(v.text, time.Now().In(zone))
	if wholeDay && v.endOfDay {
		t = t.AddDate(0, 0, 1)
	}
	// Zero would mean no bound at all.
	*v.into = max(contracts.TimeOf(t), 1)
	return err
}

// reparseTimeFlags parses --since and --until again, in the named time zone.
func reparseTimeFlags(cmd *cobra.Command, name string) error {
	zone, err := time.LoadLocation(name)
	if err != nil {
		return contracts.Usagef("%q is not a time zone; give a name such as Europe/Paris or UTC", name)
	}
	for _, bound := range []string{"since", "until"} {
		if flag := cmd.Flag(bound); flag.Changed {
			err = errors.Join(err, flag.Value.(*timeValue).parseIn(zone))
		}
	}
	return err
}

// parseTimeBound parses a time as --since does or, for an upper bound, as --until does.
func parseTimeBound(text string, upper bool) (t contracts.Time, err error) {
	err = (&timeValue{into: &t, endOfDay: upper}).Set(text)
	return t, err
}

var daysAgo = regexp.MustCompile(`^(\d{1,5}) ?(D|DAYS?|W|WEEKS?)$`)

// parseTime parses an instant, a day, or a time ago. A text that names no zone is taken to be in the zone of now.
func parseTime(text string, now time.Time) (t time.Time, wholeDay bool, err error) {
	text = strings.TrimSuffix(strings.ToUpper(strings.TrimSpace(text)), " AGO")
	if back := slices.Index([]string{"TODAY", "YESTERDAY"}, text); back >= 0 {
		return time.Date(now.Year(), now.Month(), now.Day()-back, 0, 0, 0, 0, now.Location()), true, nil
	}
	if match := daysAgo.FindStringSubmatch(text); match != nil {
		days, _ := strconv.Atoi(match[1])
		if match[2][0] == 'W' {
			days *= 7
		}
		return now.AddDate(0, 0, -days), false, nil
	}
	if ago, err := time.ParseDuration(strings.ToLower(text)); err == nil {
		return now.Add(-ago.Abs()), false, nil
	}
	for _, day := range []string{"2006-1-2", "2006/1/2", "2006.1.2", "20060102", "2 Jan 2006", "2 January 2006", "Jan 2, 2006", "January 2, 2006"} {
		for _, clock := range []string{"", "T15:04", "T15:04:05", "T15:04Z07:00", "T15:04:05Z07:00", "T15:04:05Z0700"} {
			for _, layout := range []string{day + clock, day + strings.Replace(clock, "T", " ", 1)} {
				if t, err := time.ParseInLocation(layout, text, now.Location()); err == nil {
					return t, clock == "", nil
				}
			}
		}
	}
	return t, false, contracts.Usagef("write a time with its year first, as in 2026-01-05 or 2026-01-05T10:00:00Z, or as today, yesterday, 90m or 7d")
}

// localZone returns the name of the user's time zone, to send to the node. The node may have
// been started in another zone, or run on another machine.
func localZone() string {
	name := time.Local.String()
	if name == "Local" {
		name, _ = filepath.EvalSymlinks("/etc/localtime")
	}
	if _, named, found := strings.Cut(name, "zoneinfo/"); found {
		name = named
	}
	if _, err := time.LoadLocation(name); err != nil || name == "" {
		return "Local"
	}
	return name
}
