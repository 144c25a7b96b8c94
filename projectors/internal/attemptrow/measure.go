package attemptrow

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/contracts/study"
	"github.com/ebo/ebo/projectors/assertions"
	"github.com/ebo/ebo/projectors/observations"
)

// Measure is a number that an attempt may have.
type Measure struct {
	// Name is the long form, KIND:NAME, and Short is the short form.
	Name, Short, Unit string
	// Needs lists the capabilities that a source must have.
	Needs []contracts.Capability
	// Outcome marks a measure of how the attempt ended. An attempt has it even if its capture was cut off.
	Outcome bool
	// Custom marks an observation that only some formats have.
	Custom bool
	// Rubric and Assessment are set for a judge's measure. Its Of is nil until [Measure.By] has chosen an author.
	Rubric     string
	Assessment contracts.Assessment
	// Of returns an attempt's value, or else why it has none.
	Of func(*Row) (value float64, problem string)
}

// The measures of how an attempt ended.
var (
	Verified = Measure{Name: "verified:verifier-passed", Short: "verified", Unit: query.UnitShare, Outcome: true, Of: func(row *Row) (float64, string) {
		if row.VerifierError {
			return 0, query.VerifierBroke
		}
		if row.Verified == "" {
			return 0, "no verifier gave a result"
		}
		return indicator(row.Verified == "true"), ""
	}}
	Score = Measure{Name: "verified:" + study.Score, Short: study.Score, Unit: contracts.UnitAsRecorded, Outcome: true, Of: func(row *Row) (float64, string) {
		at := row.Index(study.Score)
		if at < 0 {
			return 0, "no verifier gave a score"
		}
		return row.Values[at], row.Gap(at)
	}}
	Completed             = stateMeasure("attempt:terminal-completed", "completed", func(row *Row) bool { return row.State == contracts.StateCompleted })
	InfrastructureFailure = stateMeasure("attempt:infrastructure-failure", "infrastructure_failure", func(row *Row) bool {
		return row.Cause == contracts.CauseInfrastructure
	})
)

func stateMeasure(name, short string, holds Predicate) Measure {
	return Measure{Name: name, Short: short, Unit: query.UnitShare, Outcome: true, Of: func(row *Row) (float64, string) {
		switch row.State {
		case contracts.StateRunning:
			return 0, "it is still running"
		case contracts.StateUnknown:
			return 0, "the source does not say how it ended"
		}
		return indicator(holds(row)), ""
	}}
}

func indicator(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}

// ParseMeasure reads a measure's name, in its long or its short form.
func ParseMeasure(name string) (Measure, error) {
	kind, short, long := strings.Cut(strings.TrimSpace(name), ":")
	if !long {
		kind, short = "", kind
	}
	matches := func(other string) bool {
		return strings.EqualFold(strings.ReplaceAll(short, "_", "-"), strings.ReplaceAll(other, "_", "-"))
	}
	for _, m := range []Measure{Verified, Score, Completed, InfrastructureFailure} {
		if own, rest, _ := strings.Cut(m.Name, ":"); (kind == "" || kind == own) && (matches(rest) || matches(m.Short)) {
			return m, nil
		}
	}
	rule := slices.IndexFunc(Rules, func(r contracts.Rule) bool { return matches(r.ID) })
	switch {
	case short == "":
	case rule >= 0 && (kind == "" || kind == "finding"):
		return findingMeasure(rule), nil
	case kind == "finding":
		return Measure{}, unknownRuleError(short)
	case kind == "rubric":
		return rubricMeasure(short)
	case kind == "" || kind == "structural":
		if i := slices.IndexFunc(Standard, func(d contracts.Definition) bool { return matches(d.Name) }); i >= 0 {
			short = Standard[i].Name
		}
		return observationMeasure(short), nil
	}
	return Measure{}, UnknownMeasureError(name)
}

// Measures lists the short names of the measures that every attempt may have.
func Measures() []string {
	return append([]string{Verified.Short, Score.Short, Completed.Short, InfrastructureFailure.Short}, countedKeys()...)
}

// UnknownMeasureError returns the error for a name that no measure has.
func UnknownMeasureError(name string) error {
	return contracts.Usagef("there is no measure %q; give rubric:ID, or one of %s", name, strings.Join(Measures(), ", "))
}

func findingMeasure(rule int) Measure {
	id := Rules[rule].ID
	return Measure{Name: "finding:" + id, Short: id, Unit: query.UnitShare, Needs: assertions.Needs(id), Of: func(row *Row) (float64, string) {
		return indicator(row.Tallies[rule].Flagged > 0), row.Tallies[rule].Undecidable
	}}
}

func observationMeasure(name string) Measure {
	standard := StandardIndex(name)
	m := Measure{Name: "structural:" + name, Short: name, Unit: observations.Define(name).Unit, Needs: observations.Needs(name), Custom: standard < 0}
	m.Of = func(row *Row) (float64, string) {
		at := standard
		if at < 0 {
			at = row.Index(name)
			if at < 0 {
				return 0, "its format has no such measure"
			}
		}
		gap := row.Gap(at)
		if gap != "" && !math.IsNaN(row.Values[at]) {
			gap = query.LowerBound(gap)
		}
		return row.Values[at], gap
	}
	return m
}

func rubricMeasure(text string) (Measure, error) {
	id, assessment, _ := strings.Cut(text, "=")
	m := Measure{Name: "rubric:" + text, Short: text, Unit: query.UnitShare, Rubric: id, Assessment: cmp.Or(contracts.Assessment(assessment), contracts.Adverse)}
	if !slices.Contains(contracts.Assessments(), m.Assessment) {
		return m, contracts.Usagef("the assessment %q is not one of %v", assessment, contracts.Assessments())
	}
	return m, nil
}

// By completes a rubric's measure. It takes the author whose assessments count, and whether unreviewed assessments count.
func (m Measure) By(author contracts.Author, unreviewed bool) Measure {
	m.Of = func(row *Row) (float64, string) {
		for i := range row.JudgeResults {
			if j := &row.JudgeResults[i]; j.Author == author {
				assessment, problem := j.Value(unreviewed)
				return indicator(assessment == m.Assessment), problem
			}
		}
		return 0, NotJudged
	}
	return m
}
