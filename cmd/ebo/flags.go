package main

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/projectors"
)

// filterFlags adds the flags that select attempts.
func filterFlags(cmd *cobra.Command, filter *contracts.Filter) {
	filter.Where = map[string][]string{}
	conditionFlag(cmd, filter, filter.Where, "where",
		"only attempts with this `KEY=VALUE`, or 'KEY>N' or 'KEY<N', such as repository=shop,\n"+
			"file=cart.go, commit=3f2a9c1, 'tool_calls>50' or a label of yours (repeatable)")
	var keys, rules []string
	for _, field := range projectors.FilterKeys() {
		keys = append(keys, field+"=")
	}
	_ = cmd.RegisterFlagCompletionFunc("where", cobra.FixedCompletions(keys, cobra.ShellCompDirectiveNoSpace|cobra.ShellCompDirectiveNoFileComp))
	for _, rule := range projectors.Rules() {
		rules = append(rules, rule.ID)
	}
	cmd.Flags().StringSliceVar(&filter.Findings, "finding", nil, "only attempts that this `rule` flagged (repeatable)")
	completeFlag(cmd, "finding", rules)
	timeFlag(cmd, &filter.Since, "since", "only attempts that started at or after this `time`:\n2026-01-05, 2026-01-05T10:00, yesterday, 7d")
	timeFlag(cmd, &filter.Until, "until", "only attempts that started before this `time`, or up to the end of this day")
}

// conditionFlag adds a repeatable flag whose conditions go into where. Their days are in the user's time zone.
func conditionFlag(cmd *cobra.Command, filter *contracts.Filter, where map[string][]string, name, usage string) {
	cmd.Flags().Func(name, usage, func(text string) error {
		filter.Zone = localZone()
		return contracts.AddCondition(where, text)
	})
}

// withLimit adds --limit to a command that prints a list. [emitEach] and [writeTable] apply it: they stop reading the answer,
// which ends the node's work on it.
func (a *app) withLimit(cmd *cobra.Command) *cobra.Command {
	limitFlag(cmd, &a.limit, "list only the first `N`")
	return cmd
}

// limitFlag adds --limit, which takes a whole number that is not negative.
func limitFlag(cmd *cobra.Command, into *int, usage string) {
	cmd.Flags().Func("limit", usage, func(text string) (err error) {
		*into, err = strconv.Atoi(text)
		if err != nil || *into < 0 {
			return contracts.Usagef("it is a whole number, and cannot be negative")
		}
		return nil
	})
}

// completeFlag gives a flag a fixed list of values for shell completion.
func completeFlag(cmd *cobra.Command, flag string, values []string) {
	_ = cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp))
}

// pairFlag adds a repeatable flag that takes KEY=VALUE.
func pairFlag(cmd *cobra.Command, name, usage string, set func(key, value string) error) {
	cmd.Flags().Func(name, usage, func(text string) error {
		key, value, found := strings.Cut(text, "=")
		key = strings.TrimSpace(key)
		if !found || key == "" {
			return contracts.Usagef("write it as KEY=VALUE")
		}
		return set(key, strings.TrimSpace(value))
	})
}

// labelFlag adds --label. Labels are sent in the headers of every message, so their number and size are limited.
func labelFlag(cmd *cobra.Command) map[string]string {
	const maxLabels, maxLabelBytes = 32, 512
	labels := map[string]string{}
	pairFlag(cmd, "label", "give the attempts this `KEY=VALUE`; task, condition, trial, model and verified fill those fields (repeatable)",
		func(key, value string) error {
			labels[key] = value
			switch {
			case len(labels) > maxLabels || len(key)+len(value) > maxLabelBytes:
				return fmt.Errorf("there may be %d labels of %d bytes each", maxLabels, maxLabelBytes)
			case key == "trial":
				if _, err := strconv.ParseUint(value, 10, 31); err != nil {
					return contracts.Usagef("a trial is a whole number")
				}
			case key == "verified":
				if _, err := strconv.ParseBool(strings.ToLower(value)); err != nil {
					return contracts.Usagef("verified is true or false")
				}
			}
			return nil
		})
	return labels
}

// choiceFlag adds a flag that takes one of a list of values, in any letter case.
func choiceFlag[T ~string](cmd *cobra.Command, into *T, name, usage string, choices []T) {
	var names []string
	for _, choice := range choices {
		names = append(names, string(choice))
	}
	cmd.Flags().Func(name, usage, func(text string) error {
		*into = T(strings.ToLower(text))
		if !slices.Contains(choices, *into) {
			return fmt.Errorf("it is one of %s", strings.Join(names, ", "))
		}
		return nil
	})
	completeFlag(cmd, name, names)
}

// oneArg accepts exactly one argument, which must not be empty. The error describes it as what.
func oneArg(what string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) != 1 || args[0] == "" {
			return contracts.Usagef("%s takes one argument: %s", cmd.Name(), what)
		}
		return nil
	}
}

func attemptPolicyFlag(cmd *cobra.Command, policy *query.AttemptPolicy) {
	choiceFlag(cmd, policy, "attempts", "`which` attempts of a run count: all (the default), or the latest, however it ended",
		[]query.AttemptPolicy{query.AllAttempts, query.LatestAttempts})
}

// formatFlag adds --format, and sets the command's PreRunE. The choice json means the same as --json.
func (a *app) formatFlag(cmd *cobra.Command, choices ...string) *string {
	format := new(string)
	choiceFlag(cmd, format, "format", "the `format`: "+strings.Join(choices, ", "), choices)
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if a.json && *format != "" && *format != "json" {
			return contracts.Usagef("--json and --format %s ask for different things", *format)
		}
		a.json = a.json || *format == "json"
		return nil
	}
	return format
}

func trimAll(keys []string) []string {
	for i, key := range keys {
		keys[i] = strings.TrimSpace(key)
	}
	return keys
}
