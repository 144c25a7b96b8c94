package insights

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/shellword"
	"github.com/ebo/ebo/contracts/query"
)

// latestAttempts is how many attempts count as the latest.
const latestAttempts = 20

type trend struct {
	stopped bool
	text    string
}

// trendOf says whether something still happens. It reads no clock: it compares the latest attempts with the earlier ones, among
// those of the harnesses and repositories where it has happened.
func (s *selection) trendOf(g *group) trend {
	order := s.chronology()
	var ranks []int32
	for _, member := range g.members {
		if s.attempts[member].started != 0 {
			ranks = append(ranks, order.ranks[member])
		}
	}
	if len(ranks) == 0 {
		return trend{text: "Its attempts have no times, so it is unknown whether it still happens."}
	}
	slices.Sort(ranks)
	places := s.placesOf(g)
	total, since := order.countAfter(-1, places), order.countAfter(ranks[len(ranks)-1], places)
	noun := "attempt"
	if total < len(s.attempts) {
		noun = "comparable attempt"
	}
	// It has stopped if so long a run without it would have had a chance of under 5% at its earlier rate. The first attempt that had
	// it only starts the count, and two more without it are assumed, so that a short run proves little.
	rate := float64(len(ranks)-1) / float64(order.countAfter(ranks[0], places)-since+2)
	latest, inLatest := min(total, latestAttempts), 0
	for inLatest < len(ranks) && order.countAfter(ranks[len(ranks)-1-inLatest], places) < latest {
		inLatest++
	}
	switch {
	case since >= 5 && math.Pow(1-rate, float64(since)) < 0.05:
		return trend{true, fmt.Sprintf("Seems to have stopped: none in the %s since.", count(since, noun))}
	case since >= latestAttempts:
		return trend{text: fmt.Sprintf("None in the %s since, but it was too rare to tell whether it has stopped.", count(since, noun))}
	case since >= 5:
		return trend{text: fmt.Sprintf("In %d of the latest %s, but not in the last %d.", inLatest, count(latest, noun), since)}
	}
	return trend{text: fmt.Sprintf("Still happens: in %d of the latest %s.", inLatest, count(latest, noun))}
}

// placesOf returns the places where something has happened.
func (s *selection) placesOf(g *group) map[place]bool {
	places := map[place]bool{}
	for _, member := range g.members {
		places[s.attempts[member].place] = true
	}
	return places
}

// chronology is the order in which a selection's attempts started. With it, a trend takes time for a group's own attempts only.
type chronology struct {
	// ranks holds each attempt's index in that order.
	ranks []int32
	// ofPlace holds the ascending ranks of each place's attempts that have a time.
	ofPlace map[place][]int32
}

func (s *selection) chronology() *chronology {
	if s.order != nil {
		return s.order
	}
	byStart := make([]int32, len(s.attempts))
	for i := range byStart {
		byStart[i] = int32(i)
	}
	slices.SortFunc(byStart, func(x, y int32) int {
		return cmp.Or(cmp.Compare(s.attempts[x].started, s.attempts[y].started), cmp.Compare(x, y))
	})
	s.order = &chronology{ranks: make([]int32, len(byStart)), ofPlace: map[place][]int32{}}
	for rank, i := range byStart {
		s.order.ranks[i] = int32(rank)
		if one := s.attempts[i]; one.started != 0 {
			s.order.ofPlace[one.place] = append(s.order.ofPlace[one.place], int32(rank))
		}
	}
	return s.order
}

// countAfter returns how many attempts of some places have a greater rank.
func (c *chronology) countAfter(rank int32, places map[place]bool) (n int) {
	for p := range places {
		upTo, _ := slices.BinarySearch(c.ofPlace[p], rank+1)
		n += len(c.ofPlace[p]) - upTo
	}
	return n
}

// absence is the trend of an insight that no selected attempt has. It counts only the attempts of the places where it has
// happened, because the others cannot show that it has stopped.
func (s *selection) absence(places map[place]bool, filter contracts.Filter) string {
	counted, noun := 0, "attempt"
	for _, one := range s.attempts {
		if places[one.place] {
			counted++
		} else {
			noun = "comparable attempt"
		}
	}
	switch {
	case len(s.attempts) == 0 && filter.Since != 0:
		return "No attempt has started since then, so it is too early to tell."
	case len(s.attempts) == 0:
		return "No attempt matches."
	case counted == 0 && filter.Since != 0:
		return "No attempt of a harness and repository that had it has started since then, so it is too early to tell."
	case counted == 0:
		return fmt.Sprintf("None in the %s selected. It happened only with other harnesses or in other repositories.", count(len(s.attempts), "attempt"))
	case filter.Since != 0:
		return fmt.Sprintf("None in the %s since then.", count(counted, noun))
	}
	return fmt.Sprintf("None in the %s selected.", count(counted, noun))
}

// checkCommand returns the command that looks for an insight in the attempts that started after it last happened.
func checkCommand(id string, last contracts.Time, filter contracts.Filter) string {
	words := []string{"ebo", "insights", id[:query.ShortInsightID]}
	for _, key := range slices.Sorted(maps.Keys(filter.Where)) {
		for _, value := range filter.Where[key] {
			words = append(words, "--where", shellword.Quote(contracts.FormatCondition(key, []string{value})))
		}
	}
	for _, rule := range filter.Findings {
		words = append(words, "--finding", shellword.Quote(rule))
	}
	if last != 0 {
		words = append(words, "--since", last.UTC().Add(time.Minute).Format("2006-01-02T15:04Z"))
	}
	return strings.Join(words, " ")
}
