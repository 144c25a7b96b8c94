package insights

import (
	"cmp"
	"maps"

	"github.com/cespare/xxhash/v2"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/projectors/internal/insights"
	"github.com/ebo/ebo/projectors/internal/insights/diagnosis"
)

// Bounds on the memory of a query. Beyond these it grows only by a few words for each attempt, and for each attempt of a group.
const (
	maxCandidates = 200_000
	maxGroups     = 5_000
	maxVariants   = 256
)

// selection is the attempts that pass a filter, and their groups.
type selection struct {
	attempts []attempt
	// ofRepository counts the attempts of each repository.
	ofRepository map[string]int
	costUSD      float64
	// truncated counts the attempts whose summary leaves something out.
	truncated int
	groups    []*group
	// order caches the chronology.
	order *chronology
}

// group is the occurrences of one topic. A general group has a topic without a name, and holds the occurrences with any name.
type group struct {
	topic insights.Topic
	class diagnosis.Class
	// general is nil for a general group.
	general *group
	insights.Amounts
	first, last contracts.Time
	// members are indexes of the selection's attempts, in ascending order.
	members []int32

	lines, templates, names variants[string]
	mends                   variants[insights.Change]
	examples                examples
	// listedParts are the groups with a name that are listed beside this general one.
	listedParts []*group
	// quoted are the attempts whose text its row has.
	quoted []string
}

func idOf(t insights.Topic) string { return contracts.DeriveID("insight", t.Kind, t.Key, t.Name) }

func generalOf(t insights.Topic) insights.Topic {
	t.Name = ""
	return t
}

// topicsOf returns the topics of the groups that a tally belongs to, the general one first.
func topicsOf(t *insights.Tally) []insights.Topic {
	if t.Name == "" {
		return []insights.Topic{t.Topic}
	}
	return []insights.Topic{generalOf(t.Topic), t.Topic}
}

func hashOf(t insights.Topic) uint64 {
	return xxhash.Sum64String(t.Kind + "\x00" + t.Key + "\x00" + t.Name)
}

// recurring reads the attempts once, and returns a test for the topics that more than one of them has. Most topics are of one
// attempt only, and this keeps their text out of memory. If there are too many, the rarest are dropped.
func recurring(all attempts) func(insights.Topic) bool {
	type seen struct{ attempts, latest int32 }
	counts := map[uint64]seen{}
	keepAtMost := func(limit int) {
		for least := int32(1); least == 1 || len(counts) > limit; least++ {
			maps.DeleteFunc(counts, func(_ uint64, s seen) bool { return s.attempts <= least })
		}
	}
	var number int32
	for _, summary := range all {
		number++
		for i := range summary.Tallies {
			for _, topic := range topicsOf(&summary.Tallies[i]) {
				hash := hashOf(topic)
				if s := counts[hash]; s.latest != number {
					counts[hash] = seen{s.attempts + 1, number}
				}
			}
		}
		if len(counts) > maxCandidates {
			keepAtMost(maxCandidates / 2)
		}
	}
	keepAtMost(maxGroups)
	return func(t insights.Topic) bool { return counts[hashOf(t)].attempts > 0 }
}

// collect reads the attempts, and makes a group of each wanted topic.
func collect(all attempts, wanted func(insights.Topic) bool) *selection {
	s, groups := &selection{ofRepository: map[string]int{}}, map[insights.Topic]*group{}
	for one, summary := range all {
		for i := range summary.Tallies {
			for _, topic := range topicsOf(&summary.Tallies[i]) {
				g := groups[topic]
				if g == nil && len(groups) < maxGroups && wanted(topic) {
					g = &group{topic: topic, general: groups[generalOf(topic)]}
					groups[topic] = g
					s.groups = append(s.groups, g)
				}
				if g != nil {
					g.add(int32(len(s.attempts)), one.id, &summary.Tallies[i])
				}
			}
		}
		s.attempts = append(s.attempts, one)
		s.ofRepository[one.place.repository]++
		s.costUSD += summary.CostUSD
		if summary.Truncated {
			s.truncated++
		}
	}
	return s
}

func (g *group) add(member int32, attempt string, t *insights.Tally) {
	if len(g.members) == 0 || g.members[len(g.members)-1] != member {
		g.members = append(g.members, member)
	}
	g.Add(t.Amounts)
	g.class = cmp.Or(g.class, t.Class)
	g.first, g.last = insights.Earlier(g.first, t.First), max(g.last, t.Last)
	g.lines.add(t.Line, attempt, t.Amounts)
	g.names.add(t.Name, attempt, t.Amounts)
	if t.Template != "" {
		g.templates.add(t.Template, attempt, t.Amounts)
	}
	for _, mend := range t.Mends {
		v := g.mends.add(mend.Change, attempt, t.Amounts)
		// The shortest command makes the clearest advice.
		if v != nil && (v.mend.How == "" || len(mend.Worked) < len(v.mend.Worked)) {
			v.mend, v.source = mend, attempt
		}
		if v != nil && t.Example.Mended == mend.Change {
			v.examples.add(example{t.Example, attempt})
		}
	}
	g.examples.add(example{t.Example, attempt})
}
