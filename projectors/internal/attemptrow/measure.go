package attemptrow

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/projectors/assertions"
	"github.com/ebo/ebo/projectors/observations"
)

// Measure is a number that an attempt may have.
type Measure struct {
	// Name is in its long form, and Short is what follows its kind.
	Name, Short, Unit string
	// Needs is what a source must show.
	Needs []contracts.Capability
	// Outcome marks a measure of how the attempt ended, which a capture that was cut off still has.
	Outcome bool
	// Custom marks an observation that only some formats have.
	Custom bool
	// Rubric and Assessment are those of a judge's measure, which has no Of until [Measure.By].
	Rubric     string
	Assessment contracts.Assessment
	// Of returns an attempt's value, or else why it has none.
	Of func(*Row) (value float64, problem string)
}

// The measures of how an attempt ended.
var (
	Verified = Measure{Name: "verified:verifier-passed", Short: "verified", Unit: query.UnitShare, Outcome: true, Of: func(b *Row) (float64, string) {
		if b.Verified == "" {
			return 0, "no verifier gave a result"
		}
		return one(b.Verified == "true"), ""
	}}
	Completed = ending("attempt:terminal-completed", "completed", func(b *Row) bool { return b.State == contracts.StateCompleted })
	Broke     = ending("attempt:infrastructure-failure", "infrastructure_failure", func(b *Row) bool { return b.Cause == contracts.CauseInfrastructure })
)

func ending(name, short string, holds Test) Measure {
	return Measure{Name: name, Short: short, Unit: query.UnitShare, Outcome: true, Of: func(b *Row) (float64, string) {
		switch b.State {
		case contracts.StateRunning:
			return 0, "it is still running"
		case contracts.StateUnknown:
			return 0, "the source does not say how it ended"
		}
		return one(holds(b)), ""
	}}
}

func one(holds bool) float64 {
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
	alike := func(other string) bool {
		return strings.EqualFold(strings.ReplaceAll(short, "_", "-"), strings.ReplaceAll(other, "_", "-"))
	}
	for _, m := range []Measure{Verified, Completed, Broke} {
		if own, rest, _ := strings.Cut(m.Name, ":"); (kind == "" || kind == own) && (alike(rest) || alike(m.Short)) {
			return m, nil
		}
	}
	switch rule := slices.IndexFunc(Rules, func(r contracts.Rule) bool { return alike(r.ID) }); {
	case short == "":
	case rule >= 0 && (kind == "" || kind == "finding"):
		return finding(rule), nil
	case kind == "finding":
		return Measure{}, noRule(short)
	case kind == "rubric":
		return rubric(short)
	case kind == "" || kind == "structural":
		if i := slices.IndexFunc(Standard, func(d contracts.Definition) bool { return alike(d.Name) }); i >= 0 {
			short = Standard[i].Name
		}
		return structural(short), nil
	}
	return Measure{}, NoMeasure(name)
}

// Measures lists the short names of the measures that every attempt may have.
func Measures() []string {
	names := []string{Verified.Short, Completed.Short, Broke.Short}
	for _, d := range Standard {
		names = append(names, d.Name)
	}
	for _, rule := range Rules {
		names = append(names, rule.ID)
	}
	return names
}

// NoMeasure is the error for a name that is no measure's.
func NoMeasure(name string) error {
	return contracts.Usagef("there is no measure %q; give rubric:ID, or one of %s", name, strings.Join(Measures(), ", "))
}

func finding(rule int) Measure {
	id := Rules[rule].ID
	return Measure{Name: "finding:" + id, Short: id, Unit: query.UnitShare, Needs: assertions.Needs(id), Of: func(b *Row) (float64, string) {
		return one(b.Tallies[rule].Flagged > 0), b.Tallies[rule].Undecidable
	}}
}

func structural(name string) Measure {
	standard := StandardIndex(name)
	m := Measure{Name: "structural:" + name, Short: name, Unit: observations.Define(name).Unit, Needs: observations.Needs(name), Custom: standard < 0}
	m.Of = func(b *Row) (float64, string) {
		at := standard
		if at < 0 {
			if at = b.Index(name); at < 0 {
				return 0, "its format has no such measure"
			}
		}
		gap := b.Gap(at)
		if gap != "" && !math.IsNaN(b.Values[at]) {
			gap = query.LowerBound(gap)
		}
		return b.Values[at], gap
	}
	return m
}

func rubric(text string) (Measure, error) {
	id, assessment, _ := strings.Cut(text, "=")
	m := Measure{Name: "rubric:" + text, Short: text, Unit: query.UnitShare, Rubric: id, Assessment: cmp.Or(contracts.Assessment(assessment), contracts.Adverse)}
	if !slices.Contains(contracts.Assessments(), m.Assessment) {
		return m, contracts.Usagef("the assessment %q is not one of %v", assessment, contracts.Assessments())
	}
	return m, nil
}

// By completes a rubric's measure with whose assessments count, and whether unreviewed ones do.
func (m Measure) By(author contracts.Author, unreviewed bool) Measure {
	m.Of = func(b *Row) (float64, string) {
		for i := range b.Judged {
			if j := &b.Judged[i]; j.Author == author {
				assessment, problem := j.Value(unreviewed)
				return one(assessment == m.Assessment), problem
			}
		}
		return 0, NotJudged
	}
	return m
}
