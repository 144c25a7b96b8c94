package calibration

import (
	"cmp"
	"maps"
	"slices"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/contracts/statistics"
	"github.com/ebo/ebo/projectors/assertions"
	"github.com/ebo/ebo/projectors/internal/worker"
)

func figure(e *statistics.Estimate, population, reviewed int, reason string) query.Figure {
	if e == nil {
		return query.Figure{Population: population, Reviewed: reviewed, Reason: reason}
	}
	return query.Figure{Value: &e.Value, Interval: &e.Interval, Population: population, Reviewed: reviewed}
}

func measure(views worker.Views, attempts []string, scope query.SampleScope) (all []*query.Calibration, err error) {
	drawn, samples, err := samplesIn(scope, views)
	if err != nil {
		return nil, err
	}
	cases, decided := census(views, attempts), readDecisions(views, attempts)
	rows := map[contracts.Author]*query.Calibration{}
	row := func(by contracts.Author) *query.Calibration {
		if rows[by] == nil {
			// An author with no case left is still known by its name.
			rows[by], cases[by] = &query.Calibration{Author: by, Version: currentRule(by).Version, Behaviour: behaviour(by), Reviews: map[string]int{}}, slices.Clip(cases[by])
		}
		return rows[by]
	}
	for _, by := range slices.Concat(slices.Collect(maps.Keys(cases)), slices.Collect(maps.Keys(samples))) {
		row(by)
	}
	for _, id := range attempts {
		for _, a := range assertions.Of(views, id) {
			row(a.Author()).Reviews[a.Review]++
		}
		for j := range assertions.JudgmentsOf(views, id) {
			if j.Outcome == contracts.OutcomeFailed {
				row(j.Author()).Failures++
			}
		}
	}
	pairs, earlier := decided.agreement(views), earlierVersions(views, attempts, drawn, decided)
	for _, by := range slices.SortedFunc(maps.Keys(rows), compareAuthors) {
		c := rows[by]
		if !named(scope.Names, by) || scope.Sample != "" && samples[by] == nil {
			continue
		}
		c.Agreement, c.Abstention = pairs[by], abstention(by, cases[by])
		if sample := samples[by]; sample != nil && versionIn(sample, by) == c.Version {
			fromSample(c, sample, decided)
			noteChanges(c, sample, cases[by])
		} else {
			withoutSample(c, cases[by], decided)
		}
		all = append(append(all, c), earlier[by]...)
	}
	return all, cases.checkNames(scope.Names)
}

// behaviour returns the assessment with which an author flags an attempt.
func behaviour(by contracts.Author) contracts.Assessment {
	return cmp.Or(currentRule(by).Assessment, contracts.Adverse)
}

// currentRule returns the rule that an author is, or the zero value for a judge.
func currentRule(by contracts.Author) contracts.Rule {
	for _, rule := range assertions.Rules() {
		if rule.ID == by.Rule {
			return rule
		}
	}
	return contracts.Rule{}
}

func abstention(by contracts.Author, cases []*member) query.Figure {
	if by.Rule != "" {
		return query.Figure{Reason: "a rule does not abstain"}
	}
	abstained := 0
	for _, m := range cases {
		if m.assessment == contracts.Unflagged {
			abstained++
		}
	}
	return figure(statistics.Proportion(abstained, len(cases)), len(cases), 0, "the judge has no current answer")
}
