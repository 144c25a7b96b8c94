package calibration

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/contracts/statistics"
	"github.com/ebo/ebo/streams"
)

// caseGroup holds the cases of one stratum, or of all strata with the same author and assessment.
type caseGroup struct {
	contracts.Stratum
	members []*member
}

// draw gives each assessment of each author an equal part of the sample, because a rare assessment tells as much about errors
// as a common one. It divides each part among harnesses and models.
func draw(all population, request query.DrawRequest) (*contracts.Sample, error) {
	if request.Size < 1 || request.Size > query.MaxSampleSize {
		return nil, contracts.Usagef("a sample has from 1 to %d cases", query.MaxSampleSize)
	}
	if err := all.checkNames(request.Names); err != nil {
		return nil, err
	}
	// Cases are drawn in the order of a random key. The key depends only on the case and the seed, so a larger sample keeps most of
	// a smaller one.
	randomKey := func(parts ...string) string {
		return contracts.DeriveID(append(parts, strconv.FormatUint(request.Seed, 10))...)
	}
	var groups []*caseGroup
	for _, author := range slices.SortedFunc(maps.Keys(all), compareAuthors) {
		if isSelected(request.Names, author) {
			byAssessment := func(m *member) contracts.Stratum { return contracts.Stratum{Author: author, Assessment: m.assessment} }
			groups = append(groups, groupCases(all[author], byAssessment)...)
		}
	}
	if len(groups) == 0 {
		return nil, contracts.Missingf("there is nothing to sample: no attempt passes the filter that a rule or a judge could assess; " +
			"'ebo attempts' lists what is stored")
	}
	if request.Size < len(groups) {
		return nil, contracts.Usagef("a sample needs a case for each assessment of each rule and rubric; "+
			"give a size of %d or more, or keep to some with --only", len(groups))
	}
	apportion(groups, request.Size, func(*caseGroup) int { return 1 })

	sample := &contracts.Sample{Seed: request.Seed, Filter: request.Filter}
	reviewOrder := map[string]float64{} // interleaves the strata, so that the start of the sample covers them all
	for _, group := range groups {
		strata, author := group.strata(), group.String()
		apportion(strata, group.Drawn, func(p *caseGroup) int { return p.Population })
		for _, stratum := range strata {
			byKey := map[string]*member{}
			for _, m := range stratum.members {
				byKey[randomKey(author, m.attempt)] = m
			}
			for rank, key := range slices.Sorted(maps.Keys(byKey))[:stratum.Drawn] {
				m := byKey[key]
				c := contracts.Case{
					Attempt: m.attempt, Harness: m.harness, Stratum: len(sample.Strata),
					Chance: *statistics.Share(stratum.Drawn, stratum.Population), Assertions: m.claims(group.Author),
				}
				sample.Cases = append(sample.Cases, c)
				reviewOrder[c.Assertions[0]] = float64(rank) / float64(stratum.Drawn)
			}
			stratum.Version = currentRule(group.Author).Version
			sample.Strata = append(sample.Strata, stratum.Stratum)
		}
	}
	slices.SortFunc(sample.Cases, func(x, y contracts.Case) int {
		p, q := x.Assertions[0], y.Assertions[0]
		return cmp.Or(cmp.Compare(reviewOrder[p], reviewOrder[q]), strings.Compare(p, q))
	})
	content, err := streams.Encode(sample)
	sample.ID = contracts.DeriveID("sample", string(content))
	return sample, err
}

// groupCases sorts cases into groups, the largest first.
func groupCases(members []*member, stratumOf func(*member) contracts.Stratum) []*caseGroup {
	groups := map[contracts.Stratum]*caseGroup{}
	for _, m := range members {
		key := stratumOf(m)
		if groups[key] == nil {
			groups[key] = &caseGroup{Stratum: key}
		}
		groups[key].members = append(groups[key].members, m)
		groups[key].Population++
	}
	return slices.SortedFunc(maps.Values(groups), func(x, y *caseGroup) int {
		return cmp.Or(cmp.Compare(y.Population, x.Population),
			cmp.Compare(x.Assessment, y.Assessment), cmp.Compare(x.Harness, y.Harness), cmp.Compare(x.Model, y.Model))
	})
}

// strata divides a group by harness and model. Every stratum gets a case, so the smallest strata are pooled if they would
// otherwise use up the group's part.
func (group *caseGroup) strata() []*caseGroup {
	all := groupCases(group.members, func(m *member) contracts.Stratum {
		return contracts.Stratum{Author: group.Author, Assessment: group.Assessment, Harness: m.harness, Model: m.model}
	})
	most := max(min(group.Drawn, 6), group.Drawn/3)
	if len(all) <= most || group.Drawn == group.Population {
		return all
	}
	rest := &caseGroup{Stratum: contracts.Stratum{Author: group.Author, Assessment: group.Assessment, Pooled: true}}
	for _, small := range all[most-1:] {
		rest.members = append(rest.members, small.members...)
		rest.Population += small.Population
	}
	return append(all[:most-1], rest)
}

// apportion divides places among groups in proportion to a weight, by Adams's method: each group gets one before any gets two,
// and none gets more than it has cases.
func apportion(groups []*caseGroup, places int, weight func(*caseGroup) int) {
	for range places {
		var next *caseGroup
		for _, p := range groups {
			if p.Drawn < p.Population && (next == nil || p.Drawn*weight(next) < next.Drawn*weight(p)) {
				next = p
			}
		}
		if next == nil {
			return
		}
		next.Drawn++
	}
}
