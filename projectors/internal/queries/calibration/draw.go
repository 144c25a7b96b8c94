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

// pile is the cases of a stratum, or of all strata with one author and assessment.
type pile struct {
	contracts.Stratum
	members []*member
}

// draw gives each author's each assessment an equal part of the sample, since a rare one
// tells as much about errors as a common one, and divides that part among harnesses and models.
func draw(all population, request query.DrawRequest) (*contracts.Sample, error) {
	if request.Size < 1 || request.Size > query.MaxSampleSize {
		return nil, contracts.Usagef("a sample has from 1 to %d cases", query.MaxSampleSize)
	}
	if err := all.checkNames(request.Names); err != nil {
		return nil, err
	}
	// A case's lot depends on nothing else, so a larger sample keeps most of a smaller one.
	lot := func(parts ...string) string {
		return contracts.DeriveID(append(parts, strconv.FormatUint(request.Seed, 10))...)
	}
	var groups []*pile
	for _, by := range slices.SortedFunc(maps.Keys(all), compareAuthors) {
		if named(request.Names, by) {
			groups = append(groups, divide(all[by], func(m *member) contracts.Stratum { return contracts.Stratum{Author: by, Assessment: m.assessment} })...)
		}
	}
	if len(groups) == 0 {
		return nil, contracts.Missingf("there is nothing to sample: no attempt passes the filter that a rule or a judge could assess; 'ebo attempts' lists what is stored")
	}
	if request.Size < len(groups) {
		return nil, contracts.Usagef("a sample needs a case for each assessment of each rule and rubric; give a size of %d or more, or keep to some with --only", len(groups))
	}
	deal(groups, request.Size, func(*pile) int { return 1 })

	sample := &contracts.Sample{Seed: request.Seed, Filter: request.Filter}
	turn := map[string]float64{}
	for _, group := range groups {
		strata, author := group.strata(), group.String()
		deal(strata, group.Drawn, func(p *pile) int { return p.Population })
		for _, stratum := range strata {
			lots := map[string]*member{}
			for _, m := range stratum.members {
				lots[lot(author, m.attempt)] = m
			}
			for rank, key := range slices.Sorted(maps.Keys(lots))[:stratum.Drawn] {
				m := lots[key]
				c := contracts.Case{
					Attempt: m.attempt, Harness: m.harness, Stratum: len(sample.Strata),
					Chance: *statistics.Share(stratum.Drawn, stratum.Population), Assertions: m.claims(group.Author),
				}
				sample.Cases, turn[c.Assertions[0]] = append(sample.Cases, c), float64(rank)/float64(stratum.Drawn)
			}
			stratum.Version = currentRule(group.Author).Version
			sample.Strata = append(sample.Strata, stratum.Stratum)
		}
	}
	slices.SortFunc(sample.Cases, func(x, y contracts.Case) int {
		p, q := x.Assertions[0], y.Assertions[0]
		return cmp.Or(cmp.Compare(turn[p], turn[q]), strings.Compare(p, q))
	})
	content, err := streams.Encode(sample)
	sample.ID = contracts.DeriveID("sample", string(content))
	return sample, err
}

// divide sorts cases into piles, the largest first.
func divide(members []*member, place func(*member) contracts.Stratum) []*pile {
	piles := map[contracts.Stratum]*pile{}
	for _, m := range members {
		key := place(m)
		if piles[key] == nil {
			piles[key] = &pile{Stratum: key}
		}
		piles[key].members = append(piles[key].members, m)
		piles[key].Population++
	}
	return slices.SortedFunc(maps.Values(piles), func(x, y *pile) int {
		return cmp.Or(cmp.Compare(y.Population, x.Population),
			cmp.Compare(x.Assessment, y.Assessment), cmp.Compare(x.Harness, y.Harness), cmp.Compare(x.Model, y.Model))
	})
}

// strata divides a group by harness and model. Every stratum gets a case, so the
// smallest are pooled where they would otherwise use up the group's part.
func (group *pile) strata() []*pile {
	all := divide(group.members, func(m *member) contracts.Stratum {
		return contracts.Stratum{Author: group.Author, Assessment: group.Assessment, Harness: m.harness, Model: m.model}
	})
	most := max(min(group.Drawn, 6), group.Drawn/3)
	if len(all) <= most || group.Drawn == group.Population {
		return all
	}
	rest := &pile{Stratum: contracts.Stratum{Author: group.Author, Assessment: group.Assessment, Pooled: true}}
	for _, small := range all[most-1:] {
		rest.members, rest.Population = append(rest.members, small.members...), rest.Population+small.Population
	}
	return append(all[:most-1], rest)
}

// deal hands out places in proportion to a weight, by Adams's method: each pile gets
// one before any gets two, and none gets more than it has cases.
func deal(piles []*pile, places int, weight func(*pile) int) {
	for range places {
		var next *pile
		for _, p := range piles {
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
