package comparison

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts/query"
)

// summarize says which rates stand out, and which other keys could be the cause.
func (c *rateComparer) summarize() string {
	r := c.result
	var certain, asRecorded []string
	judged := 0
	for _, m := range r.Measures {
		switch {
		case m.Direction == query.DirectionTooFew || m.Direction == query.DirectionUnavailable:
			continue
		case m.OnlyAsRecorded:
			asRecorded = append(asRecorded, describeChange(m))
		case m.Direction != query.DirectionUnclear:
			certain = append(certain, describeChange(m))
		}
		judged++
	}
	switch {
	case r.Left.Attempts == 0 || r.Right.Attempts == 0:
		return "There is nothing to compare: a side has no attempt that counts."
	case judged == 0:
		return fmt.Sprintf("There is too little to tell: a difference needs at least %d independent attempts or tasks on each side.", minUnits)
	case len(certain)+len(asRecorded) == 0:
		return "Nothing stands out: each difference may be chance."
	}
	var sentences []string
	subject := fmt.Sprintf("Compared with %s, %s", query.SideLabel(r.Left.Name), query.SideLabel(r.Right.Name))
	if len(certain) > 0 {
		sentences = append(sentences, subject+" had "+list(certain)+".")
		subject = "It also"
	}
	if len(asRecorded) > 0 {
		sentences = append(sentences, subject+" seems to have had "+list(asRecorded)+", but gaps in the records could explain that.")
	}
	var others []string
	for _, i := range c.otherDifferences() {
		others = append(others, mixKeys[i])
	}
	if len(others) > 0 {
		sentences = append(sentences, "The cause may be that the sides also differ in "+list(others)+".")
	}
	return strings.Join(sentences, " ")
}

// otherDifferences returns the indexes of the [mixKeys] in which the sides differ, though they were not chosen or matched by them.
func (c *rateComparer) otherDifferences() (all []int) {
	for i, key := range mixKeys {
		if !slices.Contains(c.declared, key) && !slices.Contains(c.result.MatchBy, key) && c.mixes[i].differs() {
			all = append(all, i)
		}
	}
	return all
}

// describeChange returns words such as "25% fewer failures per call".
func describeChange(m *query.ComparedRate) string {
	from, to := *m.Left.Value, *m.Right.Value
	word := "more"
	switch {
	case to < from && (m.Unit == "USD" || m.Unit == "seconds"):
		word = "less"
	case to < from:
		word = "fewer"
	}
	switch {
	case from == 0 || to == 0:
		return word + " " + m.Title
	case to >= 2*from:
		return fmt.Sprintf("%.1f times the %s", to/from, m.Title)
	}
	return fmt.Sprintf("%.0f%% %s %s", 100*max(to-from, from-to)/from, word, m.Title)
}

func list(items []string) string {
	last := len(items) - 1
	if last == 0 {
		return items[0]
	}
	return strings.Join(items[:last], ", ") + " and " + items[last]
}

func (c *rateComparer) caveats() (all []string) {
	r := c.result
	for side, cohort := range []query.Cohort{r.Left, r.Right} {
		if cohort.Attempts == 0 {
			all = append(all, fmt.Sprintf("no attempt counts on the %s side, %s", sideNames[side], cohort.Name))
		}
	}
	if len(all) > 0 {
		return all
	}
	for _, i := range c.otherDifferences() {
		var usual [2]string
		for side := range usual {
			value, share := c.mixes[i].commonest(side)
			usual[side] = fmt.Sprintf("%.0f%% %s", 100*share, cmp.Or(value, "unknown"))
		}
		all = append(all, fmt.Sprintf("the sides also differ in %s (left %s, right %s), which may be the cause", mixKeys[i], usual[left], usual[right]))
	}
	if !r.Matched {
		all = append(all, unmatchedCaveat)
	}
	return all
}
