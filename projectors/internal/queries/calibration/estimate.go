package calibration

import (
	"fmt"
	"slices"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/contracts/statistics"
)

// A corrected rate needs minReviews decided cases among the flagged attempts and among the others, or all of them if there are
// fewer. The strata with a decided case must hold the share minCoverage of the attempts.
const (
	minReviews  = 10
	minCoverage = 0.8
)

// strataTotals sums up the strata of the flagged attempts, or of the other attempts. covered counts the attempts in strata that
// have a decided case.
type strataTotals struct{ size, checked, covered int }

func sumStrata(strata []statistics.Stratum) (s strataTotals) {
	for _, stratum := range strata {
		s.size += stratum.Size
		s.checked += stratum.Checked
		if stratum.Checked > 0 {
			s.covered += stratum.Size
		}
	}
	return s
}

func (s strataTotals) enough() bool {
	return s.checked >= min(minReviews, s.size) && float64(s.covered) >= minCoverage*float64(s.size)
}

// fromSample fills in the figures, which describe the attempts as they were at the draw.
func fromSample(c *query.Calibration, sample *contracts.Sample, decided decisions) {
	c.Sample = sample.ID
	strata, unsettled := make([]statistics.Stratum, len(sample.Strata)), 0
	for _, drawn := range sample.Cases {
		if stratum := sample.Strata[drawn.Stratum]; stratum.Author == c.Author {
			shows, settled := decided.truth(drawn.Assertions, stratum.Assessment, c.Behaviour)
			addReview(&strata[drawn.Stratum], shows, settled)
			if !settled && decided.anyDecided(drawn.Assertions) {
				unsettled++
			}
		}
	}
	var audit statistics.Audit
	for i, stratum := range sample.Strata {
		strata[i].Size = stratum.Population
		switch {
		case stratum.Author != c.Author:
		case stratum.Assessment == c.Behaviour:
			audit.Flagged = append(audit.Flagged, strata[i])
		default:
			audit.Unflagged = append(audit.Unflagged, strata[i])
		}
	}
	flagged, others := fromAudit(c, audit)
	all, checked := flagged.size+others.size, flagged.checked+others.checked
	reason := "the reviews have found no case of the behaviour"
	if audit.Rate() == nil {
		reason = "it needs reviews of both flagged and other attempts"
	}
	c.Recall = figure(audit.Recall(), all, checked, reason)
	c.CorrectedRate = figure(audit.Rate(), all, checked, "")
	if !flagged.enough() || !others.enough() {
		c.CorrectedRate = figure(nil, all, checked, fmt.Sprintf("it needs %d flagged and %d other attempts reviewed, across harnesses and models, and has %d and %d",
			min(minReviews, flagged.size), min(minReviews, others.size), flagged.checked, others.checked))
	}
	if unsettled > 0 {
		c.Caveats = append(c.Caveats, fmt.Sprintf("sampled attempts left out as disputed, half reviewed or of insufficient evidence: %d", unsettled))
	}
	if uncovered := all - flagged.covered - others.covered; uncovered > 0 && checked > 0 {
		c.Caveats = append(c.Caveats, fmt.Sprintf("attempts unlike any reviewed one in harness, model or assessment: %d", uncovered))
	}
}

// withoutSample gives a precision from whatever people chose to review.
func withoutSample(c *query.Calibration, cases []*member, decided decisions) {
	var flagged, others statistics.Stratum
	for _, m := range cases {
		if m.assessment != c.Behaviour {
			others.Size++
			continue
		}
		flagged.Size++
		shows, settled := decided.truth(m.assertionIDs, m.assessment, c.Behaviour)
		addReview(&flagged, shows, settled)
	}
	fromAudit(c, statistics.Audit{Flagged: []statistics.Stratum{flagged}, Unflagged: []statistics.Stratum{others}})
	c.Recall = figure(nil, len(cases), 0, "no sample has been drawn")
	c.CorrectedRate = c.Recall
	if flagged.Checked > 0 && flagged.Checked < flagged.Size {
		c.Caveats = append(c.Caveats, "the reviews are not of a random sample, so the precision may not hold for the rest")
	}
}

// fromAudit fills in the figures that need no review of an unflagged attempt.
func fromAudit(c *query.Calibration, audit statistics.Audit) (flagged, others strataTotals) {
	flagged = sumStrata(audit.Flagged)
	others = sumStrata(audit.Unflagged)
	reason := "no flagged attempt has been reviewed"
	if flagged.size == 0 {
		reason = "no attempt was flagged"
	}
	c.Precision = figure(audit.Precision(), flagged.size, flagged.checked, reason)
	c.RawRate = figure(statistics.Proportion(flagged.size, flagged.size+others.size), flagged.size+others.size, 0, "no attempt has been assessed")
	return flagged, others
}

func addReview(s *statistics.Stratum, shows, settled bool) {
	if settled {
		s.Checked++
		if shows {
			s.True++
		}
	}
}

// noteChanges adds caveats on how the author's cases have changed since the draw.
func noteChanges(c *query.Calibration, sample *contracts.Sample, cases []*member) {
	now, changed := map[string]*member{}, 0
	for _, m := range cases {
		now[m.attempt] = m
	}
	for _, drawn := range sample.Cases {
		if sample.Strata[drawn.Stratum].Author != c.Author {
			continue
		}
		if m := now[drawn.Attempt]; m == nil || !slices.Equal(m.claims(c.Author), drawn.Assertions) {
			changed++
		}
	}
	if changed > 0 {
		c.Caveats = append(c.Caveats, fmt.Sprintf("sampled attempts that have changed since the draw: %d; draw again to measure the present ones", changed))
	}
	if len(cases) != c.RawRate.Population {
		c.Caveats = append(c.Caveats, fmt.Sprintf("the figures are for the %d attempts that the sample was drawn from, and there are %d in all",
			c.RawRate.Population, len(cases)))
	}
}
