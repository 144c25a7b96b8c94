package main

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/projectors"
)

// filterFlags adds the flags that select attempts.
func filterFlags(cmd *cobra.Command, filter *contracts.Filter) {
	filter.Where = map[string][]string{}
	pairFlag(cmd, "where", "only attempts with this `KEY=VALUE`: a field of the row, a label or an observation (repeatable)",
		func(key, value string) error {
			filter.Where[key] = append(filter.Where[key], value)
			return nil
		})
	var keys, rules []string
	for _, field := range projectors.Fields() {
		keys = append(keys, field+"=")
	}
	_ = cmd.RegisterFlagCompletionFunc("where", cobra.FixedCompletions(keys, cobra.ShellCompDirectiveNoSpace|cobra.ShellCompDirectiveNoFileComp))
	for _, rule := range projectors.Rules() {
		rules = append(rules, rule.ID)
	}
	cmd.Flags().StringSliceVar(&filter.Findings, "finding", nil, "only attempts that this `rule` flagged (repeatable)")
	complete(cmd, "finding", rules)
	timeFlag(cmd, &filter.Since, "since", "only attempts that started at or after this `time`: 2026-01-05, 2026-01-05T10:00, yesterday, 7d")
	timeFlag(cmd, &filter.Until, "until", "only attempts that started before this `time`, or up to the end of this day")
}

func complete(cmd *cobra.Command, flag string, values []string) {
	_ = cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp))
}

func pairFlag(cmd *cobra.Command, name, usage string, set func(key, value string) error) {
	cmd.Flags().Func(name, usage, func(text string) error {
		key, value, found := strings.Cut(text, "=")
		if key = strings.TrimSpace(key); !found || key == "" {
			return contracts.Usagef("write it as KEY=VALUE")
		}
		return set(key, strings.TrimSpace(value))
	})
}

// labelFlag adds --label. Labels travel in each message's headers, so they are bounded.
func labelFlag(cmd *cobra.Command) map[string]string {
	const maxLabels, maxLabel = 32, 512
	labels := map[string]string{}
	pairFlag(cmd, "label", "give the attempts this `KEY=VALUE`; task, condition, trial, model and verified fill those fields (repeatable)",
		func(key, value string) (err error) {
			switch labels[key] = value; {
			case len(labels) > maxLabels || len(key)+len(value) > maxLabel:
				return fmt.Errorf("there may be %d labels of %d bytes each", maxLabels, maxLabel)
			case key == "trial":
				if _, err = strconv.ParseUint(value, 10, 31); err != nil {
					return contracts.Usagef("a trial is a whole number")
				}
			case key == "verified":
				if _, err = strconv.ParseBool(strings.ToLower(value)); err != nil {
					return contracts.Usagef("verified is true or false")
				}
			}
			return nil
		})
	return labels
}

// choiceFlag adds a flag that takes one of some values, in any letter case.
func choiceFlag[T ~string](cmd *cobra.Command, into *T, name, usage string, choices []T) {
	var names []string
	for _, choice := range choices {
		names = append(names, string(choice))
	}
	cmd.Flags().Func(name, usage, func(text string) error {
		if *into = T(strings.ToLower(text)); !slices.Contains(choices, *into) {
			return fmt.Errorf("it is one of %s", strings.Join(names, ", "))
		}
		return nil
	})
	complete(cmd, name, names)
}

func timeFlag(cmd *cobra.Command, into *contracts.Time, name, usage string) {
	cmd.Flags().Var(&timeValue{into: into, endOfDay: name == "until"}, name, usage)
}

// timeValue keeps its text, as a later flag may name the zone that it is in.
type timeValue struct {
	into     *contracts.Time
	text     string
	endOfDay bool
}

func (v *timeValue) String() string { return v.text }
func (v *timeValue) Type() string   { return "time" }

func (v *timeValue) Set(text string) error {
	v.text = text
	return v.readIn(time.Local)
}

func (v *timeValue) readIn(zone *time.Location) error {
	t, wholeDay, err := parseTime(v.text, time.Now().In(zone))
	if wholeDay && v.endOfDay {
		t = t.AddDate(0, 0, 1)
	}
	// Zero would mean no bound at all.
	*v.into = max(contracts.TimeOf(t), 1)
	return err
}

// readTimesIn reads the times of a command's filters again, in the zone of this name.
func readTimesIn(cmd *cobra.Command, name string) error {
	zone, err := time.LoadLocation(name)
	if err != nil {
		return contracts.Usagef("%q is not a time zone; give a name such as Europe/Paris or UTC", name)
	}
	for _, bound := range []string{"since", "until"} {
		if flag := cmd.Flag(bound); flag.Changed {
			err = errors.Join(err, flag.Value.(*timeValue).readIn(zone))
		}
	}
	return err
}

var daysAgo = regexp.MustCompile(`^(\d{1,5}) ?(D|DAYS?|W|WEEKS?)$`)

// parseTime reads an instant, a day, or a time ago. Without a zone, it is in now's.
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

// needs accepts one argument that is not empty.
func needs(what string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) != 1 || args[0] == "" {
			return contracts.Usagef("%s takes one argument: %s", cmd.Name(), what)
		}
		return nil
	}
}
