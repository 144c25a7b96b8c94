package render

import (
	"fmt"
	"strings"

	"github.com/jedib0t/go-pretty/v6/text"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/contracts/statistics"
	"github.com/ebo/ebo/producers/review"
)

// Sample writes how many cases were drawn for each rule or rubric and each assessment.
func (p *Printer) Sample(s *contracts.Sample) {
	g := grid{headers: []string{"rule or rubric", "assessment", ">attempts", ">drawn", ">strata"}}
	// Each row sums up a run of adjacent strata.
	for i := 0; i < len(s.Strata); {
		sum, strata := s.Strata[i], 1
		for i++; i < len(s.Strata) && s.Strata[i].Author == sum.Author && s.Strata[i].Assessment == sum.Assessment; i++ {
			sum.Population += s.Strata[i].Population
			sum.Drawn += s.Strata[i].Drawn
			strata++
		}
		g.add(Line(sum.String()), Line(string(sum.Assessment)), fmt.Sprint(sum.Population), fmt.Sprint(sum.Drawn), fmt.Sprint(strata))
	}
	p.table(&g)
	items := 0
	for _, c := range s.Cases {
		items += len(c.Assertions)
	}
	p.Say("\nSample %s, with seed %d, has %s and %s to decide.", idPrefix(s.ID, shortID), s.Seed, Count(len(s.Cases), "case"), Count(items, "item"))
	p.Say("Go through it: %s", p.Command("review --reviewer NAME"))
}

// ReviewImport says how many rows of a review sheet were recorded.
func (p *Printer) ReviewImport(counts review.ImportCounts) {
	p.Say("Recorded %s. Known already: %d. Left blank: %d.", Count(counts.Added, "decision"), counts.Known, counts.Blank)
}

// Calibration writes the figures of each rule and judge. The rules that nobody has reviewed share one line.
func (p *Printer) Calibration(all []*query.Calibration) {
	var unreviewed []string
	for _, c := range all {
		isCurrentRule := c.Rule != "" && !c.Superseded
		hasReviews := c.Precision.Reviewed+c.Recall.Reviewed != 0 || len(c.Agreement) > 0 || reviewCounts(c) != ""
		if len(all) > 1 && isCurrentRule && !hasReviews {
			unreviewed = append(unreviewed, c.Rule)
		} else {
			p.calibration(c)
		}
	}
	if len(unreviewed) > 0 {
		p.note(0, "Not reviewed: "+strings.Join(unreviewed, ", ")+".")
	}
	if len(unreviewed) < len(all) {
		p.note(0, "Intervals are 95%. An attempt is settled once its reviewers agree to confirm or to reject.", text.Faint)
	} else {
		p.Say("To measure them: %s, and then %s", p.Command("review sample"), p.Command("review"))
	}
}

func (p *Printer) calibration(c *query.Calibration) {
	about := "flags what is " + string(c.Behaviour)
	if c.Superseded {
		about = fmt.Sprintf("version %d, which is no longer in use", c.Version)
	}
	if c.Sample != "" {
		about += "; sample " + idPrefix(c.Sample, shortID)
	}
	p.Say("%s  %s", p.bold(Line(c.String())), p.faint(about))
	g := grid{headers: []string{"", ">", "", ""}}
	add := func(name string, f query.Figure, basis string) {
		if f.Value == nil {
			g.add("  "+name, unknown, "", f.Reason)
		} else {
			g.add("  "+name, formatPercent(f.Value), intervalInWords(*f.Interval), basis)
		}
	}
	settled := func(f query.Figure, noun string) string {
		return fmt.Sprintf("%d settled of %s", f.Reviewed, Count(f.Population, noun))
	}
	add("precision", c.Precision, settled(c.Precision, "flagged attempt"))
	add("recall", c.Recall, settled(c.Recall, "attempt"))
	add("raw rate", c.RawRate, fmt.Sprintf("%d flagged of %s", c.Precision.Population, Count(c.RawRate.Population, "attempt")))
	add("corrected rate", c.CorrectedRate, settled(c.CorrectedRate, "attempt"))
	if c.Rubric != "" {
		add("abstention", c.Abstention, fmt.Sprintf("of %s; %s left out", Count(c.Abstention.Population, "attempt"), Count(c.Failures, "failed judgment")))
	}
	for _, pair := range c.Agreement {
		kappa := "undefined"
		if pair.Kappa != nil {
			kappa = fmt.Sprintf("%.2f", *pair.Kappa)
		}
		g.add("  agreement", formatPercent(&pair.Raw), intervalInWords(pair.Interval),
			fmt.Sprintf("kappa %s; %s and %s on %s", kappa, Line(pair.Reviewers[0]), Line(pair.Reviewers[1]), Count(pair.Items, "item")))
	}
	if len(c.Agreement) == 0 && !c.Superseded {
		g.add("  agreement", unknown, "", "no item has had two reviewers")
	}
	p.table(&g)
	if reviewCounts(c) != "" {
		p.note(2, "Its assertions: "+reviewCounts(c)+".", text.Faint)
	}
	for _, caveat := range c.Caveats {
		p.note(2, "Note: "+caveat+".", text.FgYellow)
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
