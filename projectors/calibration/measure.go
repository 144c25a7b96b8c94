package calibration

import (
	"cmp"
	"maps"
	"slices"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/projectors"
	"github.com/ebo/ebo/projectors/assertions"
	"github.com/ebo/ebo/projectors/statistics"
)

// Calibration is what reviews show of one author.
type Calibration struct {
	contracts.Author `json:",inline"`
	// Version is the rule's. An earlier version has a row of its own, if it was reviewed.
	Version    int  `json:"version,omitzero"`
	Superseded bool `json:"superseded,omitzero"`
	// Behaviour is the assessment that precision, recall and the rates are about.
	Behaviour contracts.Assessment `json:"behaviour"`
	// Sample is the id of the sample behind those figures, if there is one.
	Sample        string `json:"sample,omitzero"`
	Precision     Figure `json:"precision"`
	Recall        Figure `json:"recall"`
	RawRate       Figure `json:"rawRate"`
	CorrectedRate Figure `json:"correctedRate"`
	// Abstention is a judge's, out of the attempts that it has answered for by now.
	Abstention Figure `json:"abstention"`
	// Failures counts its failed judgments, which are in no figure.
	Failures int `json:"failures"`
	// Reviews counts the author's assertions by their state, sampled or not.
	Reviews   map[string]int `json:"reviews"`
	Agreement []Pair         `json:"agreement"`
	Caveats   []string       `json:"caveats"`
}

// Figure is a proportion with its 95% interval, or the reason why there is none.
type Figure struct {
	Value    *float64             `json:"value"`
	Interval *statistics.Interval `json:"interval"`
	// Population counts the attempts that the figure speaks for, and Reviewed those of them that were settled.
	Population int    `json:"population"`
	Reviewed   int    `json:"reviewed,omitzero"`
	Reason     string `json:"reason,omitzero"`
}

func figure(e *statistics.Estimate, population, reviewed int, reason string) Figure {
	if e == nil {
		return Figure{Population: population, Reviewed: reviewed, Reason: reason}
	}
	return Figure{Value: &e.Value, Interval: &e.Interval, Population: population, Reviewed: reviewed}
}

func measure(views projectors.Views, attempts []string, scope Scope) (all []*Calibration, err error) {
	drawn, samples, err := scope.samples(views)
	if err != nil {
		return nil, err
	}
	cases, decided := census(views, attempts), readDecisions(views, attempts)
	rows := map[contracts.Author]*Calibration{}
	row := func(by contracts.Author) *Calibration {
		if rows[by] == nil {
			// An author with no case left is still known by its name.
			rows[by], cases[by] = &Calibration{Author: by, Version: currentRule(by).Version, Behaviour: behaviour(by), Reviews: map[string]int{}}, slices.Clip(cases[by])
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
			c.fromSample(sample, decided)
			c.noteChanges(sample, cases[by])
		} else {
			c.withoutSample(cases[by], decided)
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

func abstention(by contracts.Author, cases []*member) Figure {
	if by.Rule != "" {
		return Figure{Reason: "a rule does not abstain"}
	}
	abstained := 0
	for _, m := range cases {
		if m.assessment == contracts.Unflagged {
			abstained++
		}
	}
	return figure(statistics.Proportion(abstained, len(cases)), len(cases), 0, "the judge has no current answer")
}
