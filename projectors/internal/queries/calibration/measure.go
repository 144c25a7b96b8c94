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
	cases, decided := populationOf(views, attempts), readDecisions(views, attempts)
	rows := map[contracts.Author]*query.Calibration{}
	row := func(author contracts.Author) *query.Calibration {
		if rows[author] == nil {
			// This adds the author to cases even if it has none left, so that checkNames knows its name.
			rows[author] = &query.Calibration{Author: author, Version: currentRule(author).Version, Behaviour: behaviour(author), Reviews: map[string]int{}}
			cases[author] = slices.Clip(cases[author])
		}
		return rows[author]
	}
	for _, author := range slices.Concat(slices.Collect(maps.Keys(cases)), slices.Collect(maps.Keys(samples))) {
		row(author)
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
	for _, author := range slices.SortedFunc(maps.Keys(rows), compareAuthors) {
		c := rows[author]
		if !isSelected(scope.Names, author) || scope.Sample != "" && samples[author] == nil {
			continue
		}
		c.Agreement = pairs[author]
		c.Abstention = abstention(author, cases[author])
		if sample := samples[author]; sample != nil && versionIn(sample, author) == c.Version {
			fromSample(c, sample, decided)
			noteChanges(c, sample, cases[author])
		} else {
			withoutSample(c, cases[author], decided)
		}
		all = append(append(all, c), earlier[author]...)
	}
	return all, cases.checkNames(scope.Names)
}

// behaviour returns the assessment with which an author flags an attempt.
func behaviour(author contracts.Author) contracts.Assessment {
	return cmp.Or(currentRule(author).Assessment, contracts.Adverse)
}

// currentRule returns the rule that an author is, or the zero value for a judge.
func currentRule(author contracts.Author) contracts.Rule {
	for _, rule := range assertions.Rules() {
		if rule.ID == author.Rule {
			return rule
		}
	}
	return contracts.Rule{}
}

func abstention(author contracts.Author, cases []*member) query.Figure {
	if author.Rule != "" {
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
