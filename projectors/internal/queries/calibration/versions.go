package calibration

import (
	"cmp"
	"slices"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/contracts/statistics"
	"github.com/ebo/ebo/projectors/assertions"
	"github.com/ebo/ebo/projectors/internal/worker"
)

type ruleVersion struct {
	contracts.Author
	version int
}

// versionIn returns the version of a rule that a sample was drawn from, or 0 for a judge.
func versionIn(sample *contracts.Sample, author contracts.Author) int {
	at := slices.IndexFunc(sample.Strata, func(s contracts.Stratum) bool { return s.Author == author })
	return sample.Strata[at].Version
}

// earlierVersions measures each earlier version of a rule whose findings were reviewed, the newest first.
// The figures come from the version's latest sample, or else from the findings that people chose to review.
func earlierVersions(views worker.Views, attempts []string, samples []*contracts.Sample, decided decisions) map[contracts.Author][]*query.Calibration {
	sampled := map[ruleVersion]*contracts.Sample{}
	for _, sample := range samples {
		for _, c := range sample.Cases {
			if decided.anyDecided(c.Assertions) {
				stratum := sample.Strata[c.Stratum]
				sampled[ruleVersion{stratum.Author, stratum.Version}] = sample
			}
		}
	}
	reviewed := reviewedFindings(views, attempts)
	// A version that was sampled gets a row even if none of its findings was reviewed.
	for key := range sampled {
		reviewed[key] = slices.Clip(reviewed[key])
	}
	rows := map[contracts.Author][]*query.Calibration{}
	for key, cases := range reviewed {
		if key.version == currentRule(key.Author).Version {
			continue
		}
		c := &query.Calibration{Author: key.Author, Version: key.version, Superseded: true, Behaviour: behaviour(key.Author), Reviews: map[string]int{}}
		c.Abstention = abstention(key.Author, nil)
		for _, id := range slices.Concat(cases...) {
			c.Reviews[decided[id].Review()]++
		}
		if sample := sampled[key]; sample != nil {
			fromSample(c, sample, decided)
		} else {
			fromReviewsAlone(c, cases, decided)
		}
		rows[key.Author] = append(rows[key.Author], c)
	}
	for _, versions := range rows {
		slices.SortFunc(versions, func(x, y *query.Calibration) int { return cmp.Compare(y.Version, x.Version) })
	}
	return rows
}

// reviewedFindings returns, for each version of a rule, the ids of the findings that were reviewed under it, attempt by attempt.
func reviewedFindings(views worker.Views, attempts []string) map[ruleVersion][][]string {
	all := map[ruleVersion][][]string{}
	for _, attempt := range attempts {
		ids := map[ruleVersion][]string{}
		for _, a := range assertions.IncludingWithdrawn(views, attempt) {
			for _, d := range a.Decisions {
				if key := (ruleVersion{a.Author(), d.Version}); !slices.Contains(ids[key], a.ID) {
					ids[key] = append(ids[key], a.ID)
				}
			}
		}
		for key := range ids {
			all[key] = append(all[key], ids[key])
		}
	}
	return all
}

// fromReviewsAlone gives a precision for a version of which only the reviewed findings are left.
func fromReviewsAlone(c *query.Calibration, cases [][]string, decided decisions) {
	var flagged statistics.Stratum
	for _, ids := range cases {
		shows, settled := decided.truth(ids, c.Behaviour, c.Behaviour)
		addReview(&flagged, shows, settled)
	}
	c.Precision = figure(statistics.Proportion(flagged.True, flagged.Checked), len(cases), flagged.Checked, "no flagged attempt has been settled")
	c.Recall = query.Figure{Reason: "no sample of this version was reviewed"}
	c.RawRate, c.CorrectedRate = c.Recall, c.Recall
	c.Caveats = append(c.Caveats, "only the reviewed findings of this version are kept, and they are no random sample")
}
