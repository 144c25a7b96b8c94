package render

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/jedib0t/go-pretty/v6/text"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/contracts/statistics"
	"github.com/ebo/ebo/producers/review"
)

// sampleNews says how a sample that was just drawn differs from the one before.
func sampleNews(items, added int) string {
	switch added {
	case items:
		return "The sample has " + Count(items, "item") + " to decide."
	case 0:
		return "Nothing new was drawn: the last sample had the same " + Count(items, "item") + ". Another seed or a larger size draws others, if there are any."
	}
	return fmt.Sprintf("The sample has %s, %d of them new. Decisions on the others carry over.", Count(items, "item"), added)
}

// Sample writes how many cases were drawn for each rule or rubric and each assessment.
func (p *Printer) Sample(s review.Drawn) {
	g := grid{headers: []string{"rule or rubric", "assessment", ">attempts", ">drawn"}}
	// Each row sums up a run of adjacent strata.
	for i := 0; i < len(s.Strata); {
		sum := s.Strata[i]
		for i++; i < len(s.Strata) && s.Strata[i].Author == sum.Author && s.Strata[i].Assessment == sum.Assessment; i++ {
			sum.Population += s.Strata[i].Population
			sum.Drawn += s.Strata[i].Drawn
		}
		g.add(Line(sum.String()), Line(assessmentName(sum.Assessment)), fmt.Sprint(sum.Population), fmt.Sprint(sum.Drawn))
	}
	p.note(0, sampleNews(s.Items, s.New), text.Bold)
	p.Say("")
	p.table(&g)
	p.Say("\nSample %s, seed %d. Go through it: %s", idPrefix(s.ID, shortID), s.Seed, p.Command("review"))
}

// ReviewImport says how many rows of a review sheet were recorded.
func (p *Printer) ReviewImport(counts review.ImportCounts) {
	line := "Recorded " + Count(counts.Added, "decision")
	if counts.Replaced > 0 {
		line += ", in place of " + Count(counts.Replaced, "earlier one")
	}
	if counts.Known > 0 {
		line += fmt.Sprintf(". Known already: %d", counts.Known)
	}
	if counts.Blank > 0 {
		line += fmt.Sprintf(". Left blank: %d", counts.Blank)
	}
	p.Say("%s.", line)
}

const calibrationNote = "Ranges are 95% intervals. An attempt counts as reviewed once its reviewers agree to confirm or to reject."

// calibrationAnswer says how far a rule or a judge can be trusted. It gives only intervals, as a few reviews allow a wide range.
func calibrationAnswer(c *query.Calibration) string {
	var clauses []string
	if c.Precision.Value != nil {
		clauses = append(clauses, "is right in "+wholePercents(*c.Precision.Interval)+" of the attempts that it flags")
	}
	if c.Recall.Value != nil {
		clauses = append(clauses, "finds "+wholePercents(*c.Recall.Interval)+" of the real cases")
	}
	switch {
	case len(clauses) == 0 && c.Precision.Population == 0:
		return "It has flagged no attempt."
	case len(clauses) == 0:
		return "Too little of a sample has been reviewed to say how often it is right."
	}
	return "It " + strings.Join(clauses, ", and ") + "."
}

// wholePercents rounds an interval outwards.
func wholePercents(bounds statistics.Interval) string {
	return fmt.Sprintf("%.0f%% to %.0f%%", math.Floor(statistics.Round(100*bounds[0])), math.Ceil(statistics.Round(100*bounds[1])))
}

// NamedFigure is one of a calibration's figures, with its name and what it rests on, or else why it is unknown.
type NamedFigure struct {
	query.Figure
	Name, Basis string
}

// calibrationFigures returns the figures that every rule and judge has.
func calibrationFigures(c *query.Calibration) []NamedFigure {
	reviewed := func(f query.Figure, noun string) string {
		return cmp.Or(f.Reason, fmt.Sprintf("%d of %s reviewed", f.Reviewed, Count(f.Population, noun)))
	}
	return []NamedFigure{
		{c.Precision, "flags that are right", reviewed(c.Precision, "flagged attempt")},
		{c.Recall, "real cases found", reviewed(c.Recall, "attempt")},
		{c.RawRate, "attempts flagged", cmp.Or(c.RawRate.Reason, fmt.Sprintf("%d of %s", c.Precision.Population, Count(c.RawRate.Population, "attempt")))},
		{c.CorrectedRate, "attempts that really show it", reviewed(c.CorrectedRate, "attempt")},
	}
}

// agreementFigures returns a figure for each two reviewers who decided the same items.
func agreementFigures(c *query.Calibration) (all []NamedFigure) {
	for _, pair := range c.Agreement {
		basis := fmt.Sprintf("%s and %s, on %s", pair.Reviewers[0], pair.Reviewers[1], Count(pair.Items, "item"))
		all = append(all, NamedFigure{query.Figure{Value: &pair.Raw, Interval: &pair.Interval}, "reviewers agree", basis})
	}
	return all
}

// calibrationNotes says what the figures leave out.
func calibrationNotes(c *query.Calibration) (notes []string) {
	if c.Superseded {
		notes = append(notes, fmt.Sprintf("This is version %d, which is no longer in use.", c.Version))
	}
	if abstains := c.Abstention.Value; abstains != nil && *abstains > 0 {
		notes = append(notes, fmt.Sprintf("It abstains on %s of %s.", formatPercent(abstains), Count(c.Abstention.Population, "attempt")))
	}
	if c.Failures > 0 {
		notes = append(notes, "Left out: "+Count(c.Failures, "failed judgment")+".")
	}
	if counts := reviewCounts(c); counts != "" {
		notes = append(notes, "All that it reported, in the sample or not: "+counts+".")
	}
	for _, caveat := range c.Caveats {
		notes = append(notes, "Note: "+caveat+".")
	}
	return notes
}

// isUnreviewedRule reports whether a calibration is that of a rule in use, of which nobody has reviewed anything.
func isUnreviewedRule(c *query.Calibration) bool {
	hasReviews := c.Precision.Reviewed+c.Recall.Reviewed != 0 || len(c.Agreement) > 0 || reviewCounts(c) != ""
	return c.Rule != "" && !c.Superseded && !hasReviews
}

// reviewedCalibrations returns those whose figures are shown. One that was asked for alone always is.
func reviewedCalibrations(all []*query.Calibration) []*query.Calibration {
	if len(all) == 1 {
		return all
	}
	return slices.DeleteFunc(slices.Clone(all), isUnreviewedRule)
}

// unreviewedRules names the others.
func unreviewedRules(all []*query.Calibration) (names []string) {
	for _, c := range all {
		if len(all) > 1 && isUnreviewedRule(c) {
			names = append(names, c.Rule)
		}
	}
	return names
}

// Calibration writes the figures of each rule and judge. The rules that nobody has reviewed share one line.
func (p *Printer) Calibration(all []*query.Calibration) {
	for _, c := range reviewedCalibrations(all) {
		p.calibration(c)
	}
	unreviewed := unreviewedRules(all)
	if len(unreviewed) > 0 {
		p.note(0, "Not reviewed: "+strings.Join(unreviewed, ", ")+".")
	}
	if len(unreviewed) < len(all) {
		p.note(0, calibrationNote, text.Faint)
	} else {
		p.Say("To measure them: %s, and then %s", p.Command("review sample"), p.Command("review"))
	}
}

func (p *Printer) calibration(c *query.Calibration) {
	p.Say("%s", p.bold(Line(c.String())))
	p.note(2, calibrationAnswer(c))
	g := grid{headers: []string{"", ">", "", ""}}
	for _, f := range append(calibrationFigures(c), agreementFigures(c)...) {
		if f.Value == nil {
			g.add("  "+f.Name, unknown, "", Line(f.Basis))
		} else {
			g.add("  "+f.Name, formatPercent(f.Value), intervalInWords(*f.Interval), Line(f.Basis))
		}
	}
	p.table(&g)
	for _, note := range calibrationNotes(c) {
		p.note(2, note, text.Faint)
	}
	p.Say("")
}

func intervalInWords(bounds statistics.Interval) string {
	return formatPercent(&bounds[0]) + " to " + formatPercent(&bounds[1])
}

// reviewCounts counts the assertions of a rule or judge by their state of review. It is empty if none has been reviewed.
func reviewCounts(c *query.Calibration) string {
	if _, waiting := c.Reviews[contracts.ReviewProposed]; len(c.Reviews) == 0 || waiting && len(c.Reviews) == 1 {
		return ""
	}
	return formatReviewStates(c.Reviews)
}
