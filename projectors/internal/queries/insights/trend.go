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
	places := s.placesOf(g)
	// had says for each comparable attempt, from the oldest, whether it had it.
	var had []bool
	for _, member := range s.byStart() {
		if one := s.attempts[member]; places[one.place] && one.started != 0 {
			had = append(had, g.has(member))
		}
	}
	first := slices.Index(had, true)
	if first < 0 {
		return trend{text: "Its attempts have no times, so it is unknown whether it still happens."}
	}
	since := 0
	for !had[len(had)-1-since] {
		since++
	}
	noun := "attempt"
	if len(had) < len(s.attempts) {
		noun = "comparable attempt"
	}
	// It has stopped if so long a run without it would have had a chance of under 5% at its earlier rate. The first attempt that had
	// it only starts the count, and two more without it are assumed, so that a short run proves little.
	rate := float64(countTrue(had)-1) / float64(len(had)-since-first+1)
	latest := had[max(len(had)-latestAttempts, 0):]
	switch {
	case since >= 5 && math.Pow(1-rate, float64(since)) < 0.05:
		return trend{true, fmt.Sprintf("Seems to have stopped: none in the %s since.", count(since, noun))}
	case since >= latestAttempts:
		return trend{text: fmt.Sprintf("None in the %s since, but it was too rare to tell whether it has stopped.", count(since, noun))}
	case since >= 5:
		return trend{text: fmt.Sprintf("In %d of the latest %s, but not in the last %d.", countTrue(latest), count(len(latest), noun), since)}
	}
	return trend{text: fmt.Sprintf("Still happens: in %d of the latest %s.", countTrue(latest), count(len(latest), noun))}
}

// placesOf returns the places where something has happened.
func (s *selection) placesOf(g *group) map[place]bool {
	places := map[place]bool{}
	for _, member := range g.members {
		places[s.attempts[member].place] = true
	}
	return places
}

// byStart returns the indexes of the attempts, the oldest first.
func (s *selection) byStart() []int32 {
	if s.order == nil {
		for i := range s.attempts {
			s.order = append(s.order, int32(i))
		}
		slices.SortStableFunc(s.order, func(x, y int32) int { return cmp.Compare(s.attempts[x].started, s.attempts[y].started) })
	}
	return s.order
}

func countTrue(all []bool) (n int) {
	for _, is := range all {
		if is {
			n++
		}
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
